"""A study's jobs, and the settings that each one may see.

Snakemake reruns a job when its params change, but compares only plain values. So a job gets a
plain dict of just the config keys that it reads: another key can neither rerun it nor, unseen,
change its result.
"""

from dataclasses import dataclass
from typing import Any

from farmpipe.config.root import Config
from farmpipe.methods.registry import METHODS, reference_rows
from farmpipe.runner.fingerprints import (
    code_hashes,
    file_digests,
    fingerprint,
    located,
    software_versions,
)
from farmpipe.runner.resources import batch_size, split_cost

Settings = dict[str, Any]

REFERENCES = "references"
"""Stands in a job's name for all the reference rows, which are quick and share their jobs."""

_SPLITTING = ("seed", "evaluation.test_size", "evaluation.stratify")


@dataclass(frozen=True)
class Plan:
    """Holds only what JSON can, so that jobs on a cluster get the plan as it was at the start."""

    config: Settings
    files: list[str]
    annotation_files: list[str]
    validation_files: dict[str, list[str]]
    digests: dict[str, str]
    file_mb: float
    versions: dict[str, str]
    code: str
    report_code: str

    @classmethod
    def of(cls, config: Config) -> "Plan":
        """Paths start at the working directory."""
        files, annotation = config.data.files(), config.data.annotation_files()
        validation = {cohort.name: cohort.files(config.data) for cohort in config.validation}
        others = [path for paths in validation.values() for path in paths]
        digests = file_digests([*files, *annotation, *others])
        size = sum(located(path).stat().st_size for path in files if path in digests) / 1e6
        versions = software_versions()
        settings = config.model_dump(mode="json")
        code = code_hashes(versions)
        return cls(settings, files, annotation, validation, digests, size, versions, *code)

    def settings(self, *keys: str) -> Settings:
        """These dotted keys, nested as in the config."""
        chosen: Settings = {}
        for key in sorted(set(keys)):
            section, _, name = key.partition(".")
            if name:
                chosen[section] = chosen.get(section, {}) | {name: self.config[section][name]}
            else:
                chosen[section] = self.config[section]
        return chosen

    def digests_of(self, paths: list[str]) -> dict[str, str | None]:
        return {path: self.digests.get(path) for path in paths}

    def load_settings(self) -> Settings:
        data = [f"data.{key}" for key in self.config["data"] if key != "annotation"]
        return self.settings(*data, "outcome", "covariates", "group")

    @property
    def cohort_name(self) -> str:
        """Each cohort has its own file, so a load that fails cannot remove the last good one."""
        return fingerprint([self.load_settings(), self.digests_of(self.files), self.code])

    def validation(self, name: str) -> Settings:
        return next(cohort for cohort in self.config["validation"] if cohort["name"] == name)

    def validation_settings(self, name: str) -> Settings:
        """What loading a validation cohort reads."""
        entry = {key: value for key, value in self.validation(name).items() if key != "standardize"}
        return self.load_settings() | {"validation": entry}

    @property
    def selectors(self) -> list[str]:
        return self.config["methods"]

    @property
    def rows(self) -> list[str]:
        """Every row of the comparison, in order."""
        return [*self.selectors, *self.methods(REFERENCES)]

    def methods(self, job: str) -> list[str]:
        return reference_rows(bool(self.config["covariates"])) if job == REFERENCES else [job]

    def uses_factors(self, job: str) -> bool:
        return any(METHODS[method].uses_factors for method in self.methods(job))

    @property
    def factor_scaling(self) -> str:
        return "robust" if self.config["factors"]["robust"] else "plain"

    def scaling(self, job: str) -> str:
        return self.factor_scaling if self.uses_factors(job) else "plain"

    def fit_settings(self, job: str, *others: str) -> Settings:
        keys = [key for method in self.methods(job) for key in METHODS[method].settings]
        return self.settings(*keys, *(["factors"] if self.uses_factors(job) else []), *others)

    def split_settings(self, job: str) -> Settings:
        """Without the number of splits: split i depends on the seed and on i alone."""
        return self.fit_settings(job, *_SPLITTING)

    def batches(self) -> list[dict[str, str | int]]:
        """The wildcards of each batch of splits. More splits leave full batches alone."""
        splits = self.config["evaluation"]["splits"]
        batches: list[dict[str, str | int]] = []
        for job in (*self.selectors, REFERENCES):
            size = batch_size(self.file_mb * split_cost(self.fit_settings(job)))
            for start in range(0, splits, size):
                batches.append({"job": job, "start": start, "stop": min(start + size, splits)})
        return batches

    @property
    def has_assay(self) -> bool:
        return any(METHODS[method].is_assay for method in self.selectors)

    @property
    def has_effects(self) -> bool:
        return bool(self.config["covariates"]) or self.config["outcome"]["type"] == "survival"

    def provenance(self) -> Settings:
        """What the report records about how its results were made."""
        return {
            "config": self.config,
            "seed": self.config["seed"],
            "versions": self.versions,
            "digests": self.digests,
            "code": self.code,
        }

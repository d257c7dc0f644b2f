"""A study's jobs, and the settings that each one may see.

Snakemake reruns a job when its params change, but compares only plain values. So a job gets the
dump of just the settings that it reads, from which the objects are made again. Another key
can then neither rerun it nor, unseen, change its result.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from itertools import chain
from typing import Any

from pydantic import BaseModel

from farmpipe.config.compare import CompareEntry
from farmpipe.config.files import paths_of
from farmpipe.config.outcomes import SeveralOutcomes
from farmpipe.config.provenance import Provenance
from farmpipe.config.root import Config
from farmpipe.methods.base import CUTOFF_FOLDS, Method, Role
from farmpipe.methods.compared.loading import classes_in
from farmpipe.methods.references import RandomGenes
from farmpipe.methods.registry import methods_of
from farmpipe.methods.study_rows import Design
from farmpipe.readers.digests import file_digests
from farmpipe.runner.code_hashes import SourceTree
from farmpipe.runner.estimator_code import estimator_digest
from farmpipe.runner.fingerprints import fingerprint, software_versions
from farmpipe.runner.input_sizes import input_extent
from farmpipe.runner.resources import batch_size

Settings = dict[str, Any]

REFERENCE_JOB = "references"
"""Stands in a job's name for all the reference rows, which are quick and share their jobs."""
_OUTCOMES_OF_A_PATTERN = 500
_SMALL_VALUES = 10**7


def dump(settings: BaseModel) -> Settings:
    """Return settings as the plain values that Snakemake can compare."""
    return settings.model_dump(mode="json")


def any_of(names: Iterable[str]) -> str:
    """Return the constraint of a wildcard that stands for one of these names, or for none."""
    return "|".join(map(re.escape, names)) or "(?!)"


@dataclass(frozen=True)
class Plan:
    """Its fields are JSON's values, so that cluster jobs get the plan as it was at the start."""

    config: Settings
    """With `outcomes`, that of the first, for what all of them share."""
    outcomes: Settings | None
    """The whole config as it was typed, if it has `outcomes`."""
    digests: dict[str, str]
    values: int
    """About how many the training matrices hold."""
    versions: dict[str, str]
    code: dict[str, str]
    """The digest of the code that each module of `farmpipe.stages` runs."""
    estimators: dict[str, str]
    """The digest of each estimator's code, by its name in `compare`."""

    @classmethod
    def of(cls, study: Config | SeveralOutcomes) -> "Plan":
        """Paths start at the working directory."""
        config = study if isinstance(study, Config) else study.examples[0]
        outcomes = None if isinstance(study, Config) else study.values
        digests = file_digests(config.all_files())
        matrices = paths_of(*(entry.expression for entry in config.entries))
        values = sum(input_extent(path).cells for path in matrices)
        versions = software_versions()
        estimators = {
            row.name: estimator_digest([row.estimator, *classes_in(row.params)])
            for row in config.compare
            if row.estimator
        }
        if estimators:
            versions["scikit-learn"] = version("scikit-learn")
        code = SourceTree(versions).stage_hashes()
        return cls(dump(config), outcomes, digests, values, versions, code, estimators)

    @cached_property
    def typed(self) -> Config:
        return Config.model_validate(self.config)

    @property
    def gene_set_files(self) -> list[str]:
        return paths_of(self.typed.gene_sets)

    @property
    def files(self) -> list[str]:
        """Those that the only training cohort, or all of several, are loaded from."""
        entry = self.typed.only_entry
        return entry.files() if entry else list(chain(*self.member_files.values()))

    @property
    def member_files(self) -> dict[str, list[str]]:
        """By name, where there are several training cohorts. Each is loaded with its annotation."""
        return {name: self.typed.entry(name).all_files() for name in self.typed.cohort_names}

    @property
    def annotation_files(self) -> list[str]:
        entry = self.typed.only_entry
        return entry.annotation_files() if entry else []

    @property
    def validation_files(self) -> dict[str, list[str]]:
        return {
            cohort.name: cohort.files(self.typed.only_entry) for cohort in self.typed.validation
        }

    @property
    def expected_outcomes(self) -> int:
        """A guess, for the resources of the job that finds out."""
        entries = SeveralOutcomes(self.outcomes).entries if self.outcomes else []
        return sum(_OUTCOMES_OF_A_PATTERN if entry.columns else 1 for entry in entries)

    @property
    def is_grouped(self) -> bool:
        """Whether the jobs are so many and so short that a cluster should get them in groups."""
        return bool(self.outcomes) and self.values <= _SMALL_VALUES

    @property
    def list_files(self) -> list[str]:
        return self.typed.list_files()

    def digests_of(self, paths: list[str]) -> dict[str, str | None]:
        return {path: self.digests.get(path) for path in paths}

    @property
    def cohort_name(self) -> str:
        """Each cohort has its own file, so a load that fails cannot remove the last good one."""
        if self.member_files:
            members = [dump(self.typed.member_settings(name)) for name in self.member_files]
            settings = [*members, dump(self.typed.pool_settings())]
        else:
            settings = [dump(self.typed.cohort_settings())]
        return fingerprint([settings, self.digests_of(self.files), self.code["load"]])

    def stage(self, name: str) -> dict[str, str]:
        """Return the param that names a rule's function in `farmpipe.stages`, as `load.pool`."""
        return {"name": name, "code": self.code[name.partition(".")[0]]}

    @cached_property
    def methods(self) -> list[Method]:
        """Every row of the comparison but the random genes, in order."""
        methods = methods_of(self.typed)
        for position, method in enumerate(methods):
            if code := self.estimators.get(method.name):
                methods[position] = method.model_copy(update={"code": code})
        return methods

    @property
    def compared(self) -> dict[str, CompareEntry]:
        return {entry.name: entry for entry in self.typed.compare}

    @property
    def listing(self) -> list[str]:
        """The entries of `compare` that have given genes."""
        return [entry.name for entry in self.typed.compare if entry.genes or entry.sets]

    @cached_property
    def design(self) -> Design:
        return Design.of(self.typed).model_copy(update={"methods": self.methods})

    @property
    def subject_entries(self) -> list[str]:
        """The entries with given genes that are the primary row, or may have it as a set."""
        return [entry.name for entry in self.typed.primary_entries if entry.name in self.listing]

    @property
    def subject_design(self) -> Settings | None:
        """The design with those entries alone, if there are any."""
        methods = [method for method in self.methods if method.name in self.subject_entries]
        return dump(self.design.model_copy(update={"methods": methods})) if methods else None

    def subject_for(self, name: str) -> str | None:
        """Name the primary row for an entry of sets, if neither they nor it learn any weights."""
        config, entry = self.typed, self.compared[name]
        entries = [entry, *config.primary_entries]
        are_fixed = len(entries) > 1 and all(each.is_fixed for each in entries)
        has_direction = config.outcome.type != "multiclass"
        return config.primary_method if entry.sets and are_fixed and has_direction else None

    @property
    def random_genes(self) -> RandomGenes:
        return RandomGenes.of(self.typed)

    @cached_property
    def jobs(self) -> dict[str, list[Method]]:
        """The methods that each fitting job runs."""
        jobs: dict[str, list[Method]] = {}
        for method in self.methods:
            job = REFERENCE_JOB if method.role is Role.REFERENCE else method.name
            jobs.setdefault(job, []).append(method)
        return jobs

    def rows(self, job: str | None = None) -> list[Method]:
        """Return the methods of a job, the one method of this name, or all."""
        return self.jobs.get(job or "") or [m for m in self.methods if job in (None, m.name)]

    def frozen(self, job: str | None = None) -> list[str]:
        """Return the names of those `rows` that have a model file."""
        return [method.name for method in self.rows(job) if method.is_frozen]

    def dumps(self, *jobs: str) -> list[Settings]:
        """Return the `rows` of these jobs, for a rule's params."""
        return [dump(method) for job in jobs for method in self.rows(job)]

    def needs_lists(self, job: str) -> bool:
        return any(method.needs_lists for method in self.rows(job))

    def uses_factors(self, job: str) -> bool:
        return any(method.factors for method in self.rows(job))

    @property
    def factor_scaling(self) -> str:
        return "robust" if self.typed.factors.robust else "plain"

    def scaling(self, job: str) -> str:
        return self.factor_scaling if self.uses_factors(job) else "plain"

    def cost(self, job: str) -> int:
        """Return what one split of a job costs, in cross-validated lasso paths."""
        refits = 0 if self.typed.cutoff_seed is None else CUTOFF_FOLDS
        return max(row.cost * (1 + refits * (not row.has_folds)) for row in self.jobs[job])

    def batches(self) -> list[dict[str, str | int]]:
        """Return the wildcards of each batch of splits. More splits leave full batches alone."""
        splits = self.typed.evaluation.splits
        batches: list[dict[str, str | int]] = []
        for job in self.jobs:
            size = batch_size(self.values * self.cost(job))
            for start in range(0, splits, size):
                batches.append({"job": job, "start": start, "stop": min(start + size, splits)})
        return batches

    @property
    def evaluates(self) -> bool:
        """Whether any training sample is held out, by a split or with its cohort."""
        return self.typed.evaluation.splits > 0

    @property
    def leaves_cohorts_out(self) -> bool:
        return self.evaluates and bool(self.typed.cohort_names)

    @property
    def has_assay(self) -> bool:
        return any(method.is_assay for method in self.methods)

    @property
    def analysis(self) -> str:
        """A digest of all that the results depend on."""
        return fingerprint([dump(self.provenance()), self.outcomes])

    def provenance(self) -> Provenance:
        """Return what the report records about how its results were made."""
        code = fingerprint(self.code)
        return Provenance(
            config=self.typed, versions=self.versions, digests=self.digests, code=code
        )

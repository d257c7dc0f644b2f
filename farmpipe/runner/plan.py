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
from typing import Any

from pydantic import BaseModel

from farmpipe.config.compare import CompareEntry
from farmpipe.config.files import paths_of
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
    files: list[str]
    """Those that the training cohort, or all of several, are loaded from."""
    member_files: dict[str, list[str]]
    """By name, where there are several training cohorts. Each is loaded with its annotation."""
    annotation_files: list[str]
    validation_files: dict[str, list[str]]
    digests: dict[str, str]
    values: int
    """About how many the training matrices hold."""
    versions: dict[str, str]
    code: dict[str, str]
    """The digest of the code that each module of `farmpipe.stages` runs."""
    estimators: dict[str, str]
    """The digest of each estimator's code, by its name in `compare`."""

    @classmethod
    def of(cls, config: Config) -> "Plan":
        """Paths start at the working directory."""
        members = {name: config.entry(name).all_files() for name in config.cohort_names}
        files, annotation = [path for paths in members.values() for path in paths], []
        if entry := config.only_entry:
            files, annotation = entry.files(), entry.annotation_files()
        validation = {cohort.name: cohort.files(config.only_entry) for cohort in config.validation}
        others = [path for paths in validation.values() for path in paths]
        others += [*paths_of(config.gene_sets), *config.list_files()]
        others += [path for entry in config.compare for path in entry.files()]
        digests = file_digests([*files, *annotation, *others])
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
        return cls(
            dump(config),
            files,
            members,
            annotation,
            validation,
            digests,
            values,
            versions,
            code,
            estimators,
        )

    @cached_property
    def typed(self) -> Config:
        return Config.model_validate(self.config)

    @property
    def gene_set_files(self) -> list[str]:
        return paths_of(self.typed.gene_sets)

    @property
    def all_files(self) -> list[str]:
        paths = {*self.files, *self.annotation_files, *self.gene_set_files, *self.list_files}
        return sorted(paths.union(self.compared_files, *self.validation_files.values()))

    @property
    def list_files(self) -> list[str]:
        return self.typed.list_files()

    @property
    def compared_files(self) -> list[str]:
        return [path for entry in self.typed.compare for path in entry.files()]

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

    @property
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

    @property
    def jobs(self) -> dict[str, list[Method]]:
        """The methods that each fitting job runs."""
        jobs: dict[str, list[Method]] = {}
        for method in self.methods:
            job = REFERENCE_JOB if method.role is Role.REFERENCE else method.name
            jobs.setdefault(job, []).append(method)
        return jobs

    def names(self, job: str | None = None) -> list[str]:
        """Return the names of one job's methods, or of all."""
        return [method.name for method in (self.jobs[job] if job else self.methods)]

    def frozen(self, job: str | None = None) -> list[str]:
        """Return those of `names` that have a model file."""
        return [m.name for m in (self.jobs[job] if job else self.methods) if m.is_frozen]

    def dumps(self, job: str | None = None) -> list[Settings]:
        """Return one job's methods, or all, for a rule's params."""
        return [dump(method) for method in (self.jobs[job] if job else self.methods)]

    def needs_lists(self, job: str) -> bool:
        return any(method.needs_lists for method in self.jobs[job])

    def uses_factors(self, job: str) -> bool:
        return any(method.factors for method in self.jobs[job])

    @property
    def factor_scaling(self) -> str:
        return "robust" if self.typed.factors.robust else "plain"

    def scaling(self, job: str) -> str:
        return self.factor_scaling if self.uses_factors(job) else "plain"

    def cost(self, job: str) -> int:
        """Return what one split of a job costs, in cross-validated lasso paths."""
        fits = 1 if self.typed.cutoff_seed is None else 1 + CUTOFF_FOLDS
        return fits * max(method.cost for method in self.jobs[job])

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
        return fingerprint(dump(self.provenance()))

    def provenance(self) -> Provenance:
        """Return what the report records about how its results were made."""
        code = fingerprint(self.code)
        return Provenance(
            config=self.typed, versions=self.versions, digests=self.digests, code=code
        )

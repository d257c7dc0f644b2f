"""The files of a study with several outcomes, which are read once for all of them."""

from collections.abc import Collection, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np

from farmpipe.cohorts.building import Recipe
from farmpipe.cohorts.clinical_rows import copies_of_columns
from farmpipe.cohorts.outcomes.reading import outcome_columns
from farmpipe.cohorts.sample_tables.cohort_files import read_samples
from farmpipe.cohorts.sample_tables.samples import SampleFilter
from farmpipe.config.files import CohortFiles
from farmpipe.core.errors import InputError, TooFewError
from farmpipe.readers.tables.sample_table import SampleTable

_COPY = "An outcome of the study under another name"


class AbsentOutcomeError(TooFewError):
    """A cohort's table has no column for the outcome."""


class SharedFiles:
    """Gives each outcome its own copy of a cohort's samples, without the other outcomes."""

    def __init__(self, folder: Path, named: Collection[str], shown: Sequence[str]) -> None:
        """`named` are all columns that the config names, and each outcome keeps those `shown`."""
        self._folder, self._named, self._shown = folder, sorted(named), shown
        self._read: dict[tuple[object, ...], SampleFilter] = {}
        self._free: dict[int, set[str]] = {}
        self.outcome_columns: Collection[str] = ()
        """Set this before any outcome is read. Its patterns first need `columns_of`."""

    def columns_of(self, files: CohortFiles) -> list[str]:
        """Return the columns of a training cohort's table."""
        return list(self._samples(files, "data", False, None).table.columns)

    def read(self, recipe: Recipe, folder: Path) -> SampleFilter:
        """Stand in for `read_files`."""
        files, audit = recipe.files, recipe.audit
        shared = self._samples(
            files, recipe.section, recipe.tables_are_optional, recipe.usual_scale
        )
        table, wanted = shared.table, outcome_columns(recipe.outcome)
        try:
            for name in wanted:
                table.column(name, "outcomes")
        except InputError as error:
            raise AbsentOutcomeError(str(error)) from None
        wanted += [*recipe.columns, *files.subset, *self._shown]
        wanted += [*(audit.batch or []), *(audit.technical or [])]
        kept = self._free_columns(shared) | {c.name for c in map(table.find, wanted) if c}
        columns = {name: column for name, column in table.columns.items() if name in kept}
        matrix = shared.matrix
        matrix = replace(matrix, values=np.copy(matrix.values), symbols=copy(matrix.symbols))
        flow, notes, warnings = deepcopy(shared.flow), copy(shared.notes), copy(shared.warnings)
        return SampleFilter(matrix, SampleTable(columns, table.notes), flow, notes, warnings)

    def _samples(
        self, files: CohortFiles, section: str, are_optional: bool, scale: str | None
    ) -> SampleFilter:
        files = files.model_copy(update={"subset": {}})
        key = files.model_dump_json(), section, are_optional, scale
        if key not in self._read:
            self._read[key] = read_samples(
                files, self._folder, section, self._named, are_optional, scale
            )
        return self._read[key]

    def _free_columns(self, samples: SampleFilter) -> set[str]:
        """Return the columns that are no outcome. The first call drops the rows that are one."""
        if id(samples) not in self._free:
            taken = {c.name for c in map(samples.table.find, self.outcome_columns) if c}
            self._free[id(samples)] = samples.table.columns.keys() - taken
            _drop_copies(samples, taken)
        return self._free[id(samples)]


def _drop_copies(samples: SampleFilter, outcomes: Collection[str]) -> None:
    matrix, rows = samples.matrix, sorted(copies_of_columns(samples, outcomes))
    names = [matrix.genes[row] for row in rows]
    matrix.other_rows = [*matrix.other_rows, *((name, _COPY) for name in names)]
    matrix.not_genes = [*matrix.not_genes, *names]
    matrix.keep_rows(~np.isin(np.arange(len(matrix.genes)), rows))

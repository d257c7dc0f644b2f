"""Reading one of several training cohorts. What depends on the others waits for `pooling`."""

from dataclasses import replace
from pathlib import Path

from farmpipe.cohorts.building import Selection
from farmpipe.cohorts.covariates import covariate_columns, is_numeric
from farmpipe.cohorts.loading import select_training_samples, training_cohort
from farmpipe.cohorts.outcomes.reading import outcome_columns
from farmpipe.cohorts.sample_tables.clinical import holds_ids
from farmpipe.config.inputs import CohortSettings, MemberSettings
from farmpipe.core.cohort import Member
from farmpipe.core.errors import InputError
from farmpipe.core.text import listing
from farmpipe.readers.files.source import as_cell
from farmpipe.readers.genes.annotation import read_symbols
from farmpipe.readers.tables.sample_table import Column


def load_member(settings: MemberSettings, folder: Path = Path()) -> Member:
    """Read a cohort's files. A message about them names the cohort."""
    try:
        return _load(settings, folder)
    except InputError as error:
        raise InputError(f"Cohort {settings.name}: {error}") from None


def _load(settings: MemberSettings, folder: Path) -> Member:
    own = settings.cohort
    selection = select_training_samples(own, folder, is_pooled=True)
    cells = _cells(selection, own)
    cohort, expression, _ = training_cohort(selection, own, [], folder)
    if (group := own.audit.group) and not selection.table.find(group.column):
        note = f"This cohort has no column {group.column}, so that gives no groups."
        cohort = replace(cohort, notes=[*cohort.notes, note])
    if settings.annotation:
        genes = [*cohort.genes, *expression.spare_genes]
        cohort = cohort.with_symbols(read_symbols(settings.annotation, genes, folder))
    optional = [*(own.audit.batch or []), *(own.audit.technical or [])]
    if group:
        optional.append(group.column)
    source = selection.matrix.source
    return Member(
        name=settings.name,
        cohort=cohort,
        cells=cells,
        patient_labels=selection.audit.groups.labellings,
        spare_genes=list(expression.spare_genes),
        lacking=[column for column in optional if not selection.table.find(column)],
        has_gene_list=own.data.genes is not None,
        matrix_file=str(source.path / (source.sheet or "")),
    )


def _cells(selection: Selection, settings: CohortSettings) -> dict[str, list[str]]:
    """Return the covariates under the names that the config gives, and then the other columns.

    Those of the outcome are left out, as each cohort codes them in its own way.
    """
    table, samples = selection.table, selection.names
    for setting in settings.covariates:
        if not table.find(setting.column):
            raise InputError(
                f"it has no column {setting.column}, and every cohort needs every covariate. Add "
                f"it to {table.files}, or remove the covariate or this cohort. The columns are "
                f"{listing(table.columns, 20)}."
            )
    cells = {}
    covariates = covariate_columns(selection, settings.covariates)
    for column, setting in zip(covariates, settings.covariates, strict=True):
        labels = column.labels(samples)
        if not any(labels):
            raise InputError(
                f"the covariate {column.name} is missing in every sample. Fill it in, or remove "
                "the covariate or this cohort."
            )
        is_number = is_numeric(column, samples, setting)
        cells[setting.column] = _numbers(column, samples) if is_number else labels
    outcome = [table.column(name, "outcome") for name in outcome_columns(settings.outcome)]
    used = {column.name for column in (*covariates, *outcome)}
    for name, column in table.columns.items():
        if name in used or column.has_conflict or holds_ids(column.labels(samples), samples):
            continue
        try:
            cells[name] = _numbers(column, samples)
        except InputError:
            cells[name] = column.labels(samples)
    return cells


def _numbers(column: Column, samples: list[str]) -> list[str]:
    """Return the numbers in one style, with their unit if the cells have one."""
    cells, unit = map(as_cell, column.numbers(samples).tolist()), column.unit
    return [f"{cell} {unit}" if cell and unit else cell for cell in cells]

"""From the files that a config names to the training cohort."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.building import (
    Reader,
    Recipe,
    Selection,
    assemble,
    read_files,
    select_samples,
)
from farmpipe.cohorts.clinical_rows import blank_clinical_rows
from farmpipe.cohorts.covariates import covariate_columns, is_numeric, learn_covariates
from farmpipe.cohorts.flow import Flow, count_unfit
from farmpipe.cohorts.gene_identity.names import settled_symbols
from farmpipe.cohorts.genes.gene_lists import choose_genes
from farmpipe.cohorts.outcomes.reading import OutcomeReading, outcome_columns
from farmpipe.cohorts.sample_tables.clinical import clinical_table, encode, holds_ids
from farmpipe.cohorts.values.counts import (
    FEWEST_NORMALISATION_GENES,
    learn_profile,
    log_depth,
    read_counts,
)
from farmpipe.cohorts.values.cycles import implied_scale
from farmpipe.cohorts.values.detection import Detection
from farmpipe.cohorts.values.expression import (
    LogExpression,
    describe_values,
    log_expression,
    merge_repeated_genes,
)
from farmpipe.cohorts.values.floor import training_floor
from farmpipe.cohorts.values.scale import check_scale, looks_unlogged, scale_warnings
from farmpipe.config.files import SharedGenes
from farmpipe.config.inputs import CohortSettings, MemberSettings
from farmpipe.core.arrays import Columns, Indices
from farmpipe.core.assumptions import Assumption
from farmpipe.core.cohort import Coding, Cohort, Covariate, Member
from farmpipe.core.errors import InputError
from farmpipe.core.text import listing
from farmpipe.preprocess.screening import Screening, screen_genes
from farmpipe.readers.files.source import as_cell
from farmpipe.readers.genes.annotation import read_symbols
from farmpipe.readers.tables.sample_table import Column


class _Genes(NamedTuple):
    flow: Flow
    """The rows that this keeps are analysed."""
    in_file: Indices
    """The rows that are genes, whether listed or not."""
    shared: Indices
    """The rows that the matrices of `shared_with` have too. Only they may normalise counts."""
    notes: list[str]


def load_cohort(
    settings: CohortSettings, folder: Path = Path(), read: Reader = read_files
) -> tuple[Cohort, Columns]:
    """Return a sole training cohort, with the coding learned from it, and its clinical table."""
    selection = _select_training_samples(settings, folder, read, is_pooled=False)
    covariates = learn_covariates(selection, settings.covariates)
    cohort, expression, screening = _training_cohort(selection, settings, covariates, folder)
    notes = cohort.notes + count_unfit(expression.flow, screening)
    cohort = replace(cohort, gene_flow=expression.flow.steps, notes=notes)
    clinical = clinical_table(selection.table, selection.names, covariates)
    return cohort.with_symbols(selection.matrix.symbols), clinical


def _training_cohort(
    selection: Selection, settings: CohortSettings, covariates: list[Covariate], folder: Path
) -> tuple[Cohort, LogExpression, Screening]:
    """Make a training cohort, sole or one of several, with its genes on the log scale."""
    coded = encode(selection.table, selection.names, covariates)
    data, matrix, kept = settings.data, selection.matrix, selection.kept
    clinical_rows = blank_clinical_rows(selection)
    stated = data.scale or implied_scale(matrix)
    scale_notes = check_scale(matrix, kept, stated)
    if not data.scale:
        kind = "qPCR cycles, by their name or their wells" if stated else "logged already"
        scale_notes.insert(0, Assumption("scale", f"The values are {kind}.", "data.scale"))
    is_large = looks_unlogged(matrix, kept)
    floor = training_floor(matrix.values, kept, stated or "log")
    scale = "log" if stated in (None, "as_is") else stated
    averaged = Detection(matrix.values, scale).averaged_genes(matrix.genes, kept)
    coding = Coding(scale, averaged_genes=averaged)
    genes = _select_genes(selection, coding, clinical_rows, data.shared_genes, folder)
    not_genes = {matrix.genes[row] for rows in clinical_rows.values() for row in rows}
    not_genes.update(matrix.not_genes)
    coding = replace(
        coding,
        covariates=covariates,
        quantity=data.stated_quantity,
        large_values=is_large,
        pseudocount=floor.pseudocount,
        clinical_rows=sorted(not_genes.difference(matrix.genes[row] for row in genes.in_file)),
        outcome_transform=settings.outcome.transform or "none",
        outcome_unit=selection.outcome.unit,
        outcome=settings.outcome.model_dump(mode="json", exclude_defaults=True),
    )
    if scale == "counts":
        expression, coding = _normalised_counts(selection, genes, coding)
    else:
        values = log_expression(matrix, genes.flow.kept, kept, scale)
        expression = LogExpression(values, genes.flow.names, [], genes.flow, [], floor.level)
    screening = screen_genes(expression.values, expression.floor)
    expression = expression._replace(notes=describe_values(expression.values, scale, screening))
    notes = selection.notes + scale_notes + floor.notes + genes.notes
    warnings = selection.warnings + scale_warnings(matrix, kept, scale)
    selection = replace(selection, notes=notes, warnings=warnings)
    return assemble(selection, coding, coded, expression), expression, screening


def _select_training_samples(
    settings: CohortSettings, folder: Path, read: Reader, is_pooled: bool
) -> Selection:
    """Read a training cohort's samples. One of several cohorts may lack the audit's columns."""
    columns = [covariate.column for covariate in settings.covariates]
    if group := settings.audit.group:
        columns.append(group.column)
    recipe = Recipe(
        "data",
        settings.data,
        settings.outcome,
        settings.audit,
        columns,
        is_one_of_several=is_pooled,
        reading=OutcomeReading(settings.unit, is_pooled),
    )
    return select_samples(recipe, folder, read)


def _select_genes(
    selection: Selection,
    coding: Coding,
    clinical_rows: dict[str, set[int]],
    wanted: SharedGenes,
    folder: Path,
) -> _Genes:
    genes = merge_repeated_genes(selection.matrix, coding)
    for reason, rows in clinical_rows.items():
        genes.drop(reason, (row in rows for row in genes.kept))
    all_genes = genes.kept
    if not len(all_genes):
        raise selection.matrix.source.fault(f"no gene is left. {genes.summary()}.")
    symbols = selection.matrix.symbols
    if wanted.shared_with:
        symbols = settled_symbols(genes.names, symbols)
    shared, notes = choose_genes(genes, symbols, wanted, folder)
    return _Genes(genes, all_genes, shared, notes)


def _normalised_counts(
    selection: Selection, genes: _Genes, coding: Coding
) -> tuple[LogExpression, Coding]:
    """Return the expression by the profile of all samples, and the coding with that profile."""
    matrix, samples, rows = selection.matrix, selection.kept, genes.flow.kept
    others = np.empty(0, dtype=np.intp)
    if len(rows) < FEWEST_NORMALISATION_GENES:
        others = np.setdiff1d(genes.shared, rows)
    counts = read_counts(matrix, rows, others, samples)
    profile = learn_profile(matrix, counts, samples)
    values, floor = counts.log_expression(profile), counts.expression_floor(profile)
    expression = LogExpression(
        values,
        genes.flow.names,
        absent_genes=[],
        flow=genes.flow,
        notes=[],
        floor=floor,
        log_depth=log_depth(matrix, genes.in_file, samples),
        counts=counts,
        spare_genes=[matrix.genes[row] for row in others],
    )
    names = [matrix.genes[row] for row in np.concatenate([rows, others])[profile.rows]]
    return expression, replace(coding, normalisation_genes=names, profile=profile.counts.tolist())


def load_member(
    settings: MemberSettings, folder: Path = Path(), read: Reader = read_files
) -> Member:
    """Read a cohort's files. A message about them names the cohort."""
    try:
        return _load(settings, folder, read)
    except InputError as error:
        raise type(error)(f"Cohort {settings.name}: {error}") from None


def _load(settings: MemberSettings, folder: Path, read: Reader) -> Member:
    stated = settings.cohort
    selection = _select_training_samples(stated, folder, read, is_pooled=True)
    cells = _cells(selection, stated)
    cohort, expression, _ = _training_cohort(selection, stated, [], folder)
    if (group := stated.audit.group) and not selection.table.find(group.column):
        note = f"This cohort has no column {group.column}, so that gives no groups."
        cohort = replace(cohort, notes=[*cohort.notes, note])
    if settings.annotation:
        genes = [*cohort.genes, *expression.spare_genes]
        cohort = cohort.with_symbols(read_symbols(settings.annotation, genes, folder))
    optional = [*(stated.audit.batch or []), *(stated.audit.technical or [])]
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
        has_gene_list=stated.data.genes is not None,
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

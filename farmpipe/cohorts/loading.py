"""From the files that a config names to the training cohort."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.building import Recipe, Selection, assemble, select_samples
from farmpipe.cohorts.clinical_rows import blank_clinical_rows
from farmpipe.cohorts.covariates import learn_covariates
from farmpipe.cohorts.flow import Flow
from farmpipe.cohorts.gene_identity.names import settled_symbols
from farmpipe.cohorts.genes.gene_lists import choose_genes
from farmpipe.cohorts.genes.unfit_genes import count_unfit, describe_values
from farmpipe.cohorts.outcomes.reading import OutcomeReading
from farmpipe.cohorts.sample_tables.clinical import clinical_table, encode
from farmpipe.cohorts.values.counts import (
    FEWEST_NORMALISATION_GENES,
    learn_profile,
    log_depth,
    read_counts,
)
from farmpipe.cohorts.values.cycles import implied_scale
from farmpipe.cohorts.values.detection import Detection
from farmpipe.cohorts.values.expression import LogExpression, log_expression, merge_repeated_genes
from farmpipe.cohorts.values.floor import training_floor
from farmpipe.cohorts.values.scale import check_scale, looks_unlogged, scale_warnings
from farmpipe.config.files import SharedGenes
from farmpipe.config.inputs import CohortSettings
from farmpipe.core.arrays import Columns, Indices
from farmpipe.core.assumptions import Assumption
from farmpipe.core.cohort import Coding, Cohort, Covariate
from farmpipe.preprocess.screening import Screening, screen_genes


class _Genes(NamedTuple):
    flow: Flow
    """Its kept rows are analysed."""
    in_file: Indices
    """The rows that are genes, whether listed or not."""
    shared: Indices
    """Those that the matrices of `shared_with` have too. Only they may normalise counts."""
    notes: list[str]


def load_cohort(settings: CohortSettings, folder: Path = Path()) -> tuple[Cohort, Columns]:
    """Return a sole training cohort, with the coding learned from it, and its clinical table."""
    selection = select_training_samples(settings, folder, is_pooled=False)
    covariates = learn_covariates(selection, settings.covariates)
    cohort, expression, screening = training_cohort(selection, settings, covariates, folder)
    notes = cohort.notes + count_unfit(expression.flow, screening)
    cohort = replace(cohort, gene_flow=expression.flow.steps, notes=notes)
    clinical = clinical_table(selection.table, selection.names, covariates)
    return cohort.with_symbols(selection.matrix.symbols), clinical


def training_cohort(
    selection: Selection, settings: CohortSettings, covariates: list[Covariate], folder: Path
) -> tuple[Cohort, LogExpression, Screening]:
    """Make a training cohort, sole or one of several, with its genes on the log scale."""
    coded = encode(selection.table, selection.names, covariates)
    data, matrix, kept = settings.data, selection.matrix, selection.kept
    clinical_rows = blank_clinical_rows(selection)
    stated = data.scale or implied_scale(matrix)
    scale_notes = check_scale(matrix, kept, stated, "data.scale")
    if not data.scale:
        kind = "qPCR cycles, since some wells are undetermined" if stated else "logged already"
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
    warnings = selection.warnings + scale_warnings(matrix, kept, scale, "data.scale")
    selection = replace(selection, notes=notes, warnings=warnings)
    return assemble(selection, coding, coded, expression), expression, screening


def select_training_samples(settings: CohortSettings, folder: Path, is_pooled: bool) -> Selection:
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
    return select_samples(recipe, folder)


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

"""From the files that a config names to the training cohort."""

from pathlib import Path
from typing import Any

import numpy as np

from farmpipe.cohorts import expression, groups
from farmpipe.cohorts.covariates import clinical_table, column_of, encode, learn_covariates
from farmpipe.cohorts.flow import Flow
from farmpipe.cohorts.outcomes import NamedOutcome, read_outcome
from farmpipe.cohorts.samples import Samples, keep_subset, read_samples
from farmpipe.core.arrays import Columns, Floats, Indices
from farmpipe.core.cohort import Coding, Cohort
from farmpipe.core.dataset import MIN_EXPRESSED_SHARE, Dataset
from farmpipe.core.errors import InputError
from farmpipe.core.text import counted, listing
from farmpipe.readers.source import Source
from farmpipe.readers.table_files import read_gene_list

FEWEST_NORMALISATION_GENES = 1000
"""A shorter list of genes is normalised over the whole file: its own quartile would be signal."""


def load_cohort(settings: dict[str, Any], folder: Path = Path()) -> tuple[Cohort, Columns]:
    """The cohort and its clinical table, from `data`, `outcome`, `covariates` and `group`."""
    data, outcome, group = settings["data"], settings["outcome"], settings["group"]
    named = [*settings["covariates"], *filter(None, [group])]
    samples = read_samples(data, folder, [*outcome_columns(outcome), *map(column_of, named)])
    groups.check_group_repeats(samples, group)
    named_outcome = select_samples(samples, data["subset"], outcome)
    codes, patients = groups.find_groups(samples, group)
    covariates = learn_covariates(samples, settings["covariates"], outcome_columns(outcome))
    matrix, kept = samples.matrix, samples.flow.kept
    table, names = samples.table.take(kept), groups.distinct_names(samples.names)
    coded, covariate_notes = encode(table, names, covariates)

    scale = data["scale"] or "log"
    samples.notes.extend(expression.check_scale(matrix, kept, data["scale"], "data.scale"))
    is_large = expression.looks_unlogged(matrix, kept)
    genes, normalisation = _select_genes(samples, scale, data["genes"], folder)
    values = expression.log_expression(matrix, genes.kept, kept, scale, normalisation)

    is_counts = scale == "counts"
    floor = expression.EXPRESSION_FLOOR if is_counts else None
    normalisation_genes = [matrix.genes[row] for row in normalisation] if is_counts else []
    cohort = Cohort(
        Dataset(values, named_outcome.outcome, coded, codes, floor),
        genes.names,
        names,
        Coding(scale, normalisation_genes, covariates, data["quantity"], is_large),
        outcome_name=samples.table.column(outcome["column"], "outcome.column").name,
        time_name=outcome["time"] or "",
        classes=named_outcome.classes,
        patients=patients,
        simulated=data["simulated"],
        sample_flow=samples.flow.steps,
        gene_flow=genes.steps,
        notes=samples.notes + covariate_notes + _describe_values(values, scale, floor),
    )
    return cohort, clinical_table(table, names, covariates)


def outcome_columns(outcome: dict[str, Any]) -> list[str]:
    return list(filter(None, [outcome["column"], outcome["time"]]))


def select_samples(
    samples: Samples, subset: dict[str, Any], outcome: dict[str, Any]
) -> NamedOutcome:
    keep_subset(samples, subset)
    named = read_outcome(samples, outcome)
    if "sample_type" not in subset:
        groups.check_tissues(samples, named.outcome)
    return named


def _select_genes(samples: Samples, scale: str, listed: Any, folder: Path) -> tuple[Flow, Indices]:
    """The genes to analyse, and the rows over which counts are normalised."""
    genes = expression.distinct_genes(samples.matrix, scale)
    _drop_clinical_rows(genes, samples)
    all_genes = genes.kept
    if not len(all_genes):
        raise samples.matrix.source.fault(f"no gene is left. {genes.summary()}.")
    if listed is not None:
        _keep_listed(genes, listed, folder, samples.notes)
    return genes, genes.kept if len(genes.kept) >= FEWEST_NORMALISATION_GENES else all_genes


def _drop_clinical_rows(genes: Flow, samples: Samples) -> None:
    """An outcome left among the genes would predict itself. A gene MYCN beside its status stays."""
    matrix, kept = samples.matrix, samples.flow.kept
    clinical = {name.casefold(): name for name in samples.table.columns}

    def is_copy(row: int) -> bool:
        name = clinical.get(matrix.genes[row].casefold())
        if name is None:
            return False
        if len(np.unique(matrix.values[row, kept])) == 2:
            return True
        try:
            values = samples.column(name, "data.samples").numbers(samples.names)
        except InputError:
            return False
        return np.allclose(values, matrix.values[row, kept], rtol=1e-3, equal_nan=True)

    genes.drop("Copy of a column of the sample table", map(is_copy, genes.kept))


def _keep_listed(genes: Flow, setting: Any, folder: Path, notes: list[str]) -> None:
    listed = setting if isinstance(setting, list) else read_gene_list(Source.of(setting, folder))
    wanted, present = set(listed), set(genes.names)
    if not wanted & present:
        raise InputError(
            f"No gene of data.genes is in the matrix. The list has {listing(listed) or 'none'}; "
            f"the matrix has {listing(genes.names)}."
        )
    genes.drop("Not in data.genes", (gene not in wanted for gene in genes.names))
    if absent := sorted(wanted - present):
        notes.append(
            f"The matrix lacks {counted(len(absent), 'name')} of data.genes: {listing(absent)}."
        )


def _describe_values(values: Floats, scale: str, floor: float | None) -> list[str]:
    notes = []
    blocks = np.array_split(values, 16)
    if scale == "linear":
        notes.append("Values are taken as log2(x + 1).")
    if floor is not None:
        low = sum(
            int(((block >= floor).mean(axis=1) < MIN_EXPRESSED_SHARE).sum()) for block in blocks
        )
        notes.append(
            "Counts are taken as log2(1 + count / size factor), by upper quartile. Each fit drops "
            f"the genes that its training samples hardly express: {low:,} on all samples."
        )
    if missing := sum(np.count_nonzero(np.isnan(block)) for block in blocks):
        notes.append(
            f"Missing expression values: {missing:,} ({missing / values.size:.2%}). Each fit fills "
            "them with the gene's training mean, and drops genes that are mostly missing."
        )
    if constant := int((np.fmax.reduce(values, axis=1) == np.fmin.reduce(values, axis=1)).sum()):
        notes.append(f"Each fit drops constant genes: {constant:,} on all samples.")
    return notes

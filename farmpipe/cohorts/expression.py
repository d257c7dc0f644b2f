"""Taking a matrix's genes, each once, to the log scale."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.flow import Flow
from farmpipe.cohorts.ids import positions
from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.preprocess import normalise
from farmpipe.readers.matrix import WorkingMatrix

_NOT_A_GENE = re.compile(
    r"__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:(grand )?total)"
)
_MOST_MISSING_COUNTS = 0.5
"""With a larger share missing, a sample's quartile is over other genes than the other samples'."""
_FEWEST_BLOCK_SAMPLES = 16
"""Columns are gathered at least this many at a time, since one alone wastes each cache line."""


class LogExpression(NamedTuple):
    """The expression of a cohort's samples, with the record of how it was made."""

    values: Floats
    """(genes, samples)"""
    genes: list[str]
    absent_genes: list[str]
    """Those that were asked for and that the file lacks. Their rows are NaN."""
    flow: Flow
    notes: list[str]
    floor: float | None = None
    """As `Dataset.expression_floor`."""
    log_depth: Floats | None = None
    """As `Dataset.log_depth`."""


def merge_repeated_genes(matrix: WorkingMatrix, scale: str) -> Flow:
    """Merge each gene's rows into its first, in place, and return the rows that are genes."""
    flow = Flow("Genes in the expression file", matrix.genes)
    flow.drop("No id", (not gene for gene in flow.names))
    flow.drop("Summary row, not a gene", (bool(_NOT_A_GENE.fullmatch(gene)) for gene in flow.names))
    rows = positions(matrix.genes)
    for repeats in rows.values():
        if len(repeats) > 1:
            matrix.merge_rows_in_place(repeats, summed=scale == "counts")
    how = "summed" if scale == "counts" else "averaged"
    flow.drop(f"Repeated id, {how}", (rows[matrix.genes[row]][0] != row for row in flow.kept))
    return flow


def empty_samples(matrix: WorkingMatrix, scale: str | None) -> Mask:
    """Mark the samples without any value, or with only zeros on an unlogged scale."""
    largest = np.fmax.reduce(matrix.values, axis=0)
    if scale in ("counts", "linear"):
        return np.isnan(largest) | (largest == 0)
    return np.isnan(largest)


def _size_factors(matrix: WorkingMatrix, genes: Indices, samples: Indices) -> Floats:
    """Return each sample's size factor over `genes`, refusing counts that cannot give one."""
    factors = np.empty(len(samples))
    block = max(normalise.BLOCK_VALUES // len(genes), _FEWEST_BLOCK_SAMPLES)
    for start in range(0, len(samples), block):
        columns = matrix.values.T[np.ix_(samples[start : start + block], genes)]
        for position, counts in enumerate(columns, start):
            sample = matrix.samples[samples[position]]
            if (counts < 0).any():
                gene = matrix.genes[genes[np.argmax(counts < 0)]]
                raise matrix.source.fault(f"the count of {gene} in sample {sample} is negative.")
            if not (counts > 0).any() or np.isnan(counts).mean() > _MOST_MISSING_COUNTS:
                raise matrix.source.fault(f"sample {sample} has too few counts to be normalised.")
            factors[position] = normalise.size_factor(counts)
    return factors


def log_depth(matrix: WorkingMatrix, genes: Indices, samples: Indices) -> Floats:
    """Return log2 of each sample's total count over `genes`."""
    is_gene = np.isin(np.arange(len(matrix.genes)), genes)[:, None]
    totals = np.sum(matrix.values, axis=0, where=is_gene & ~np.isnan(matrix.values))
    return np.log2(totals[samples])


def log_expression(
    matrix: WorkingMatrix,
    genes: Indices,
    samples: Indices,
    scale: str,
    normalisation: Sequence[int] | Indices,
) -> Floats:
    """Return (genes, samples) on the log scale. Counts are scaled over the `normalisation` rows."""
    factors: Floats | None = None
    if scale == "counts":
        factors = _size_factors(matrix, np.asarray(normalisation), samples)
    elif scale == "linear":
        factors = np.ones(len(samples))
    return normalise.log_expression(matrix.values, genes, samples, factors)

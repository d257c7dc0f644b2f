"""Taking a matrix's genes, each once, to the log scale."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.flow import Flow
from farmpipe.cohorts.ids import positions
from farmpipe.cohorts.values.detection import Detection
from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.cohort import Coding
from farmpipe.core.counts import Counts
from farmpipe.core.transforms import LAST_CYCLE
from farmpipe.preprocess import normalise
from farmpipe.preprocess.screening import Screening
from farmpipe.readers.matrix import WorkingMatrix, merged_rows
from farmpipe.readers.tables.gene_ids import dates_numbered

_BLOCKS = 16
"""Values are counted in this many parts, so that the masks stay small beside the matrix."""


class LogExpression(NamedTuple):
    """The expression of a cohort's samples, with the record of how it was made."""

    values: Floats
    """(genes, samples)"""
    genes: list[str]
    absent_genes: list[str]
    """The genes that were asked for and that the file lacks. Their rows are NaN."""
    flow: Flow
    notes: list[str]
    floor: float | None = None
    """The cohort's entry in `Dataset.floors`."""
    log_depth: Floats | None = None
    """The cohort's `Dataset.log_depth`."""
    counts: Counts | None = None
    """The cohort's entry in `Dataset.counts`."""
    spare_genes: Sequence[str] = ()
    """The rows of `counts` that follow those of `genes`."""


def merge_repeated_genes(matrix: WorkingMatrix, coding: Coding) -> Flow:
    """Merge each gene's rows into its first, in place, and return the rows that are genes."""
    if coding.dates_apart:
        matrix.genes = dates_numbered(matrix.genes)
    flow = Flow("Genes in the expression file", matrix.genes + [n for n, _ in matrix.other_rows])
    reasons = [""] * len(matrix.genes) + [reason for _, reason in matrix.other_rows]
    for reason in filter(None, dict.fromkeys(reasons)):
        flow.drop(reason, (reasons[row] == reason for row in flow.kept))
    scale, rows = coding.scale, positions(matrix.genes)
    detection = Detection(matrix.values, scale, coding.averaged_genes)
    for gene, repeats in rows.items():
        if len(repeats) > 1:
            values = detection.counted(gene, repeats)
            matrix.values[repeats[0]] = merged_rows(values, summed=scale == "counts")
    how = "summed" if scale == "counts" else "averaged"
    flow.drop(f"Repeated id, {how}", (rows[matrix.genes[row]][0] != row for row in flow.kept))
    return flow


def empty_samples(matrix: WorkingMatrix, scale: str | None) -> Mask:
    """Mark the samples without any value, or with only zeros on an unlogged scale."""
    largest = np.fmax.reduce(matrix.values, axis=0)
    if scale in ("counts", "linear"):
        return np.isnan(largest) | (largest == 0)
    return np.isnan(largest)


def log_expression(matrix: WorkingMatrix, genes: Indices, samples: Indices, scale: str) -> Floats:
    """Return (genes, samples) on the log scale, of values that are not counts."""
    if scale == "ct":
        return normalise.log_expression(LAST_CYCLE - matrix.values, genes, samples, None)
    factors = np.ones(len(samples)) if scale == "linear" else None
    return normalise.log_expression(matrix.values, genes, samples, factors)


def describe_values(values: Floats, scale: str, screening: Screening) -> list[str]:
    """Return notes on how the values were logged, and on those that are missing."""
    notes = []
    if scale == "linear":
        notes.append("Values are taken as log2(x + 1).")
    if scale == "counts":
        notes.append("Counts are taken as log2(1 + count / size factor), by the median of ratios.")
    blocks = np.array_split(values, _BLOCKS)
    if missing := sum(np.count_nonzero(np.isnan(block)) for block in blocks):
        filling = "Each fit fills them with the gene's training mean."
        if screening.low_fill is not None:
            filling = (
                "They are commoner in low genes, so they are taken as not detected, and each fit "
                "fills them just below the gene's lowest training value."
            )
        notes.append(
            f"Missing expression values: {missing:,} ({missing / values.size:.2%}). {filling}"
        )
    return notes

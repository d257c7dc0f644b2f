"""Taking a matrix's genes, each once, to the log scale."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.flow import Flow
from farmpipe.cohorts.ids import positions
from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.counts import Counts
from farmpipe.core.transforms import LAST_CYCLE
from farmpipe.preprocess import normalise
from farmpipe.readers.matrix import WorkingMatrix
from farmpipe.readers.tables.date_genes import dates_numbered

_SUMMARY = re.compile(
    r"(X?__|N.|Unassigned.)?_*(no.?features?|ambiguous|ambiguity|too.low.aQual|not.aligned"
    r"|alignment.not.unique|unmapped|multi.?mapping)|Unassigned[_.]\w+"
    r"|(grand.?)?totals?(.(reads|counts?))?:?|sum|mean|average|median",
    re.IGNORECASE,
)
"""What HTSeq, STAR, featureCounts and spreadsheets add, also as R and other tools respell it."""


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
    """Its entry in `Dataset.floors`."""
    log_depth: Floats | None = None
    """As `Dataset.log_depth`."""
    counts: Counts | None = None
    """Its entry in `Dataset.counts`."""
    spare_genes: Sequence[str] = ()
    """The rows of `counts` that follow those of `genes`."""


def summary_rows(names: Iterable[str]) -> Mask:
    """Mark the names of totals, and of the reads that a counter gave to no gene."""
    return np.array([_SUMMARY.fullmatch(name) is not None for name in names], dtype=bool)


def merge_repeated_genes(matrix: WorkingMatrix, scale: str, dates_apart: bool = True) -> Flow:
    """Merge each gene's rows into its first, in place, and return the rows that are genes.

    With `dates_apart`, rows whose id is the same date are different genes, and are numbered.
    """
    if dates_apart:
        matrix.genes = dates_numbered(matrix.genes)
    flow = Flow("Genes in the expression file", matrix.genes)
    flow.drop("No id", (not gene for gene in flow.names))
    flow.drop("Summary row, not a gene", summary_rows(flow.names))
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


def log_expression(matrix: WorkingMatrix, genes: Indices, samples: Indices, scale: str) -> Floats:
    """Return (genes, samples) on the log scale, of values that are not counts."""
    if scale == "ct":
        return normalise.log_expression(LAST_CYCLE - matrix.values, genes, samples, None)
    factors = np.ones(len(samples)) if scale == "linear" else None
    return normalise.log_expression(matrix.values, genes, samples, factors)

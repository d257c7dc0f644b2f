"""Telling which genes a fit on all samples drops, and how it treats the values of the others."""

import numpy as np

from farmpipe.cohorts.flow import Flow
from farmpipe.core.arrays import Floats
from farmpipe.preprocess.screening import Screening

_BLOCKS = 16
"""Values are counted in this many parts, so that the masks stay small beside the matrix."""


def count_unfit(genes: Flow, screening: Screening) -> list[str]:
    """Count in the flow the genes that a fit on all samples drops, and return a note on them.

    The matrix keeps those genes, since each split decides for itself.
    """
    left = np.ones(len(genes.kept), dtype=bool)
    for reason, is_unfit in (
        ("Mostly missing", screening.mostly_missing),
        ("Hardly expressed", screening.hardly_expressed),
        ("Constant", screening.constant),
    ):
        genes.drop(reason, is_unfit[left])
        left &= ~is_unfit
    if left.all():
        return []
    return [
        "The genes analysed are those of a fit on all samples. Each split decides anew which "
        "are mostly missing, hardly expressed or constant."
    ]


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

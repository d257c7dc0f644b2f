"""Decide which genes a fit uses, and what stands for their missing values, without the outcome."""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.dataset import MIN_EXPRESSED_SHARE, Dataset
from farmpipe.core.errors import InputError
from farmpipe.core.rows import average_ranks, evenly_spaced, means_and_sds
from farmpipe.core.within import as_index

MIN_OBSERVED_SHARE = 0.5
"""A gene that is observed in fewer samples would consist mostly of its mean."""
MIN_DETECTED_SHARE = 0.1
"""The same limit where the missing values are the low ones, and so say something."""
_FEWEST_DETECTED = 3
"""In a small cohort that share is one or two values, which may be false identifications."""
_LEAST_CONCORDANCE = 0.7
"""How often a missing value must belong to a lower gene than an observed value does.

Gaps at random give 0.5, and a detection limit 0.8 or more.
"""
_LEAST_Z = 3.0
"""The rank correlation across genes must reach this z, so that a few low genes decide nothing."""
_SDS_BELOW_LOWEST = 0.5
"""A low fill lies this many typical SDs under the gene's lowest value.

That is about the mean of a normal distribution's lower tail, measured from where it is cut.
"""
_SAMPLED_GENES = 2000
"""Enough for a typical SD."""
_BLOCK_VALUES = 2**20
"""Bounds the copy of sparse counts, whose genes are mostly 0 in any two samples."""
_ROUNDING = 1e-12
"""A gene whose range is a smaller share of its values is constant."""


class Screening(NamedTuple):
    """Which of p genes are unfit for use, and how the gaps of the others are filled."""

    mostly_missing: Mask
    hardly_expressed: Mask
    constant: Mask
    low_fill: Floats | None
    """(p,) what stands for a value too low to detect. None if a gap takes the gene's mean."""

    @property
    def kept(self) -> Indices:
        """The rows that are analysed."""
        return np.flatnonzero(~(self.mostly_missing | self.hardly_expressed | self.constant))


def screen_genes(expression: Floats, floor: float | None = None) -> Screening:
    """Judge (p, n) expression. A gene is hardly expressed if it seldom reaches `floor`."""
    return _with_genes_left(_screen(expression, floor), expression.shape[1])


def screen_cohorts(data: Dataset) -> tuple[Screening, dict[int, Floats]]:
    """Judge the genes in each cohort. Return the verdict on all, and the cohorts' low fills.

    A gene must be measured and expressed in every cohort, and vary within some batch.
    """
    if data.outcome.batches is None:
        only = screen_genes(data.expression, data.floors.get(0))
        return only, {} if only.low_fill is None else {0: only.low_fill}
    missing, hardly_expressed = np.zeros((2, len(data.expression)), dtype=bool)
    constant, low_fills = np.ones(len(data.expression), dtype=bool), {}
    for cohort, rows in data.outcome.cohort_rows().items():
        expression = data.expression[:, as_index(rows)]
        screened = _screen(expression, data.floors.get(cohort))
        missing |= screened.mostly_missing
        hardly_expressed |= screened.hardly_expressed
        if screened.low_fill is not None:
            low_fills[cohort] = screened.low_fill
        batches = data.outcome.take(rows).batch_rows()
        if len(batches) == 1:
            constant &= screened.constant
            continue
        for members in batches.values():
            constant &= ~_varies(expression[:, as_index(members)], screened.low_fill)
    shared_fill = low_fills.get(0) if data.outcome.cohorts is None else None
    screening = Screening(missing, hardly_expressed, constant, shared_fill)
    return _with_genes_left(screening, len(data)), low_fills


def _screen(expression: Floats, floor: float | None) -> Screening:
    p, n = expression.shape
    observed = _observed_counts(expression)
    low_fill, fewest = None, MIN_OBSERVED_SHARE * n
    if _missing_are_low(expression, observed):
        lowest = np.fmin.reduce(expression, axis=1).astype(np.float64)
        low_fill = lowest - _SDS_BELOW_LOWEST * _typical_sd(expression, observed)
        fewest = min(fewest, max(MIN_DETECTED_SHARE * n, _FEWEST_DETECTED))
    hardly_expressed = np.zeros(p, dtype=bool)
    if floor is not None:
        expressed = np.count_nonzero(expression >= floor, axis=1)
        hardly_expressed = expressed < MIN_EXPRESSED_SHARE * n
    return Screening(observed < fewest, hardly_expressed, ~_varies(expression, low_fill), low_fill)


def _varies(expression: Floats, low_fill: Floats | None) -> Mask:
    """Mark the genes that have two different values once their gaps are filled."""
    # Two samples settle it for nearly all genes.
    first, last = expression[:, 0], expression[:, -1]
    varies = np.abs(first - last) > _ROUNDING * (np.abs(first) + np.abs(last))
    rows = np.flatnonzero(~varies)
    for block in np.array_split(rows, 1 + len(rows) * expression.shape[1] // _BLOCK_VALUES):
        values = expression[block]
        lowest, highest = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
        if low_fill is not None:
            lowest = np.where(np.isnan(values).any(axis=1), low_fill[block], lowest)
        varies[block] = highest - lowest > _ROUNDING * np.abs(highest)
    return varies


def _with_genes_left(screening: Screening, n: int) -> Screening:
    if not len(screening.kept):
        raise InputError(
            "No gene is left: each is constant, mostly missing or hardly expressed "
            f"in the {n} training samples."
        )
    return screening


def _observed_counts(expression: Floats) -> Indices:
    """Count each gene's values. Only a gene whose sum is NaN needs a second look."""
    n = expression.shape[1]
    counts = np.full(len(expression), n)
    incomplete = np.isnan(expression @ np.ones(n, dtype=expression.dtype))
    counts[incomplete] -= np.count_nonzero(np.isnan(expression[incomplete]), axis=1)
    return counts


def _missing_are_low(expression: Floats, observed: Indices) -> bool:
    """Return whether, across genes, gaps plainly grow commoner as the observed mean falls."""
    rows = np.flatnonzero(observed)
    present = observed[rows]
    missing = expression.shape[1] - present
    if len(np.unique(missing)) < 2:
        return False
    level = average_ranks(means_and_sds(expression)[0][rows])
    if not np.ptp(level):
        return False
    correlation = np.corrcoef(level, average_ranks(missing))[0, 1]
    if correlation * np.sqrt(len(rows) - 1) > -_LEAST_Z:
        return False
    order = np.argsort(level)
    missing, present = missing[order], present[order]
    present_above = present.sum() - np.cumsum(present) + present / 2
    return missing @ present_above / missing.sum() / present.sum() >= _LEAST_CONCORDANCE


def _typical_sd(expression: Floats, observed: Indices) -> float:
    rows = evenly_spaced(np.flatnonzero(observed), _SAMPLED_GENES)
    return float(np.median(means_and_sds(expression[rows])[1]))

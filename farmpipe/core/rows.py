"""Statistics of each row of a matrix in which NaN marks a missing value."""

import math
from collections.abc import Sequence

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask

_BLOCK_VALUES = 2**17
"""Rows are taken about this many values at a time, so that temporary copies stay in the cache."""


def filled(values: Floats, fill: Floats) -> Floats:
    """Return a float64 copy of (k, n) `values` with each row's gaps set to its `fill`."""
    copy = values.astype(np.float64)
    np.copyto(copy, fill[:, None], where=np.isnan(values))
    return copy


def means_and_sds(values: Floats) -> tuple[Floats, Floats]:
    """Return each row's mean and SD (divisor n) over the values that it has; NaN if it has none."""
    means, sds = [], []
    for block in np.array_split(values, 1 + values.size // _BLOCK_VALUES):
        count = np.count_nonzero(~np.isnan(block), axis=1)
        mean = ratio(_sums(block), count)
        means.append(mean)
        sds.append(np.sqrt(ratio(np.nansum((block - mean[:, None]) ** 2, axis=1), count)))
    return np.concatenate(means), np.concatenate(sds)


def _sums(values: Floats) -> Floats:
    """Add up each row's values. `np.nansum` would copy the matrix even if none is missing."""
    sums = values.sum(axis=1, dtype=np.float64)
    if (gaps := np.isnan(sums)).any():
        sums[gaps] = np.nansum(values[gaps], axis=1, dtype=np.float64)
    return sums


def observed_means(values: Floats, weights: Floats | None = None) -> Floats:
    """Return each row's mean under any weights of the columns, and 0 for a row without values."""
    if weights is None:
        return _sums(values) / np.maximum(np.add.reduce(~np.isnan(values), axis=1), 1)
    return np.nan_to_num(ratio(np.nan_to_num(values) @ weights, ~np.isnan(values) @ weights))


def with_mean_one(weights: Floats) -> Floats:
    """Scale weights so that they add up to their number."""
    return weights / weights.mean()


def weighted_columns(values: Floats, weights: Floats | None) -> Floats:
    """Return (..., n) values times the roots of any weights, so that products are weighted sums."""
    return values if weights is None else values * np.sqrt(weights).astype(values.dtype)


def z_scores(values: Floats, mean: Floats, sd: Floats) -> Floats:
    """Return each row in SDs from its mean, with a missing value at the mean."""
    return np.nan_to_num((values - mean[:, None]) / sd[:, None])


def quantiles(values: Floats, shares: Sequence[float]) -> Floats:
    """Return the (shares, k) quantiles of each row's values; NaN if it has none.

    `np.nanquantile` gives the same, but loops over the rows in Python and warns of empty ones.
    """
    if not values.shape[1]:
        return np.full((len(shares), len(values)), np.nan)
    ordered = np.sort(values, axis=1)
    last = np.full(len(ordered), ordered.shape[1] - 1)
    incomplete = np.isnan(ordered[:, -1])
    last[incomplete] -= np.isnan(ordered[incomplete]).sum(axis=1)
    position = np.maximum(last, 0) * np.array(shares)[:, None]
    rows = np.arange(len(ordered))
    below = ordered[rows, np.floor(position).astype(int)].astype(np.float64)
    above = ordered[rows, np.ceil(position).astype(int)]
    return below + (position - np.floor(position)) * (above - below)


def medians(values: Floats) -> Floats:
    """Return the median of each row's values; NaN if it has none."""
    return quantiles(values, [0.5])[0]


def average_ranks(values: Floats) -> Floats:
    """Return the ranks from 1 of one row without gaps. Tied values share their mean rank."""
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right") + 1) / 2


def has_values(values: Floats) -> Mask:
    """Mark the rows that are not all missing."""
    return ~np.isnan(np.fmax.reduce(values, axis=1))


def varying(values: Floats) -> Mask:
    """Mark the rows that have two different values."""
    return np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)


def evenly_spaced(rows: Indices, most: int) -> Indices:
    """Return at most `most` of the rows, at equal steps from the first."""
    step = max(math.ceil(len(rows) / most), 1)
    return rows[::step]


def ratio(numerator: Floats, denominator: Floats | Indices) -> Floats:
    """Divide, giving NaN where the denominator is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.nan)

"""Rows of values in which NaN marks a missing one."""

import numpy as np

from farmpipe.core.arrays import Floats, Mask


def filled(values: Floats, fill: Floats) -> Floats:
    """A float64 copy of (k, n) `values` with each row's missing entries set to its `fill`."""
    copy = values.astype(np.float64)
    np.copyto(copy, fill[:, None], where=np.isnan(values))
    return copy


def observed_means(values: Floats) -> Floats:
    """(k,) each row's mean, and 0 for a row without values."""
    return np.nansum(values, axis=1) / np.maximum(np.count_nonzero(~np.isnan(values), axis=1), 1)


def varying(values: Floats) -> Mask:
    """(k,) the rows that have two different values."""
    return np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)

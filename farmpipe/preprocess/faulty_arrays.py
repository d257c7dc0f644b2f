"""Find the arrays that the typical samples cannot explain."""

import numpy as np
from scipy.linalg.lapack import dpstrf

from farmpipe.core.arrays import Floats, Indices, Mask

MOST_FAULTY_SHARE = 1 / 3
"""Where more arrays stand out, they are a part of the cohort and not a fault."""
_MOST_DISTANCE = 2.5
"""A faulty array lies this many median distances out, as hardly any real one does. Set by trial."""
_FEWEST_GENES = 50
"""With fewer, one extreme value or mere chance makes a sample's distance."""
_FEWEST_SAMPLES = 10
"""Fewer do not show what is typical."""


def sound_arrays(values: Floats) -> Indices:
    """Return the columns of standardised (p, n) `values` that are not faulty.

    The typical samples are those nearest to the means, so arrays with one fault in common do not
    vouch for each other. A sample that is far out along a factor is explained, and stays.
    """
    p, n = values.shape
    if p < _FEWEST_GENES or n < _FEWEST_SAMPLES:
        return np.arange(n)
    coordinates = _coordinates(values)
    squares = np.square(coordinates).sum(axis=0)
    is_typical = squares <= np.quantile(squares, 1 - MOST_FAULTY_SHARE)
    distance = unexplained_lengths(coordinates, is_typical)
    is_far = distance > _MOST_DISTANCE * np.median(distance)
    return np.flatnonzero(is_typical | ~is_far)


def _coordinates(values: Floats) -> Floats:
    """Return the samples in at most n dimensions, with the same distances between them."""
    if len(values) <= values.shape[1]:
        return values.astype(np.float64)
    factor, order, rank, _ = dpstrf((values.T @ values).astype(np.float64))
    return np.triu(factor)[:rank, np.argsort(order)]


def unexplained_lengths(values: Floats, is_typical: Mask) -> Floats:
    """Return the length of what a ridge regression on the other typical samples leaves of each.

    The coefficients sum to 1, which frees them of the genes' distorted means. With T the m typical
    samples about their mean, the ridge r is their mean square, and a sample x about that mean has
    the residual r (TT' + rI)⁻¹ x. Leaving a typical one out divides that by 1 − its leverage.
    """
    centred = values - values[:, is_typical].mean(axis=1, keepdims=True)
    typical, m = centred[:, is_typical], is_typical.sum()
    ridge = np.square(typical).sum() / m
    if ridge <= 0:
        return np.zeros(len(is_typical))
    solved = np.linalg.inv(typical @ typical.T + ridge * np.eye(len(values))) @ centred
    leverages = is_typical * (1 / m + (centred * solved).sum(axis=0))
    return ridge * np.linalg.norm(solved, axis=0) / (1 - leverages)

"""Find the arrays that the typical samples cannot explain."""

import numpy as np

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
    gram = (values.T @ values).astype(np.float64)
    is_typical = gram.diagonal() <= np.quantile(gram.diagonal(), 1 - MOST_FAULTY_SHARE)
    distance = unexplained_lengths(gram, is_typical)
    is_far = distance > _MOST_DISTANCE * np.median(distance)
    return np.flatnonzero(is_typical | ~is_far)


def unexplained_lengths(gram: Floats, is_typical: Mask) -> Floats:
    """Return the length of what a ridge regression on the other typical samples leaves of each.

    `gram` is Z'Z. The coefficients sum to 1, which frees them of the genes' distorted means. The
    ridge r is the mean squared distance of the m typical samples from their mean. With G their
    Gram matrix about it and A = (G + rI)⁻¹ − 11'/(mr), a typical sample's residual is Z A_i / A_ii.
    """
    n, m = len(gram), int(is_typical.sum())
    to_mean = gram[is_typical].mean(axis=0)
    centred = gram - to_mean - to_mean[:, None] + to_mean[is_typical].mean()
    among_typical = centred[np.ix_(is_typical, is_typical)]
    ridge = among_typical.diagonal().mean()
    if ridge <= 0:
        return np.zeros(n)
    inverse = np.linalg.inv(among_typical + ridge * np.eye(m)) - 1 / (m * ridge)
    residuals = np.eye(n)
    residuals[is_typical] -= inverse @ centred[is_typical]
    residuals[np.ix_(is_typical, is_typical)] = inverse / inverse.diagonal()
    squares = np.sum(residuals * (centred @ residuals), axis=0)
    return np.sqrt(np.maximum(squares, 0))

"""Standardise the shared gene matrix for each fold, with vectors in place of copies."""

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.kernel import kernel

# A variance below either of these is float32 rounding: the gene is constant within the fit.
_LEAST_VARIANCE = 1e-10
_LEAST_SHARE_OF_SQUARE = 1e-5


def moments(genes: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return (m, p) means and inverse SDs (0 if constant) under m weightings that sum to 1."""
    mean, inverse_sd = np.empty((2, len(weights), len(genes)), dtype=np.float32)
    _set_moments(genes, weights.astype(np.float32), mean, inverse_sd)
    return mean, inverse_sd


@kernel
def _set_moments(genes: Floats, weights: Floats, mean: Floats, inverse_sd: Floats) -> None:
    for j in range(len(genes)):
        for fit in range(len(weights)):
            first, second = np.float32(0.0), np.float32(0.0)
            for i in range(genes.shape[1]):
                weighted = weights[fit, i] * genes[j, i]
                first += weighted
                second += weighted * genes[j, i]
            variance = second - first * first
            varies = variance > _LEAST_VARIANCE + _LEAST_SHARE_OF_SQUARE * second
            mean[fit, j] = first
            inverse_sd[fit, j] = 1 / np.sqrt(variance) if varies else 0.0


@kernel
def gather(genes: Floats, members: Indices, mean: Floats, inverse_sd: Floats, out: Floats) -> None:
    """Copy the members' rows into `out`, standardised."""
    for slot, j in enumerate(members):
        center, factor = mean[j], inverse_sd[j]
        for i in range(genes.shape[1]):
            out[slot, i] = (genes[j, i] - center) * factor

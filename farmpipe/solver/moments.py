"""Each fit's own standardisation of the shared gene matrix, kept as vectors and not as copies."""

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.kernel import kernel

# A variance below either of these is float32 rounding: the gene is constant within the fit.
_LEAST_VARIANCE = 1e-10
_LEAST_SHARE_OF_SQUARE = 1e-5


def moments(genes: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """(m, p) means and inverse SDs (0 if constant) under m rows of weights that each sum to 1."""
    mean, inverse = np.empty((2, len(weights), len(genes)), dtype=np.float32)
    _set_moments(genes, weights.astype(np.float32), mean, inverse)
    return mean, inverse


@kernel
def _set_moments(genes: Floats, weights: Floats, mean: Floats, inverse: Floats) -> None:
    for j in range(len(genes)):
        for fit in range(len(weights)):
            first, second = np.float32(0.0), np.float32(0.0)
            for i in range(genes.shape[1]):
                weighted = weights[fit, i] * genes[j, i]
                first += weighted
                second += weighted * genes[j, i]
            variance = second - first * first
            varies = variance > _LEAST_VARIANCE + _LEAST_SHARE_OF_SQUARE * second
            mean[fit, j], inverse[fit, j] = first, 1 / np.sqrt(variance) if varies else 0.0


@kernel
def gather(genes: Floats, members: Indices, mean: Floats, inverse: Floats, out: Floats) -> None:
    """Copy the members' rows into `out`, standardised."""
    for slot, j in enumerate(members):
        center, factor = mean[j], inverse[j]
        for i in range(genes.shape[1]):
            out[slot, i] = (genes[j, i] - center) * factor

"""Standardise the shared gene matrix for each fold, with vectors in place of copies."""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.kernel import helper, kernel
from farmpipe.solver.vectors import products

# A variance below either of these is float32 rounding: the gene is constant within the fit.
_LEAST_VARIANCE = 1e-10
_LEAST_SHARE_OF_SQUARE = 1e-5
_BLOCK_VALUES = 2**18
"""So many values are squared at a time, which keeps them in the processor's cache."""


class Genes(NamedTuple):
    """The shared matrix, with what standardises it for one fit. All are float32."""

    values: Floats
    """(p, n)"""
    mean: Floats
    inverse_sd: Floats


def moments(genes: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return (m, p) means and inverse SDs (0 if constant) under m weightings that sum to 1."""
    mean, inverse_sd = np.empty((2, len(weights), len(genes)), dtype=np.float32)
    rows = max(_BLOCK_VALUES // genes.shape[1], 1)
    for start in range(0, len(genes), rows):
        block = slice(start, start + rows)
        mean[:, block] = products(weights, genes[block])
        inverse_sd[:, block] = products(weights, np.square(genes[block]))
    _to_inverse_sds(mean.ravel(), inverse_sd.ravel())
    return mean, inverse_sd


@kernel
def _to_inverse_sds(means: Floats, mean_squares: Floats) -> None:
    for j in range(len(means)):
        variance = mean_squares[j] - means[j] * means[j]
        varies = variance > _LEAST_VARIANCE + _LEAST_SHARE_OF_SQUARE * mean_squares[j]
        mean_squares[j] = np.float32(1.0) / np.sqrt(variance) if varies else np.float32(0.0)


@helper
def gather(genes: Genes, members: Indices, out: Floats) -> None:
    """Copy the members' rows into `out`, standardised."""
    for slot, j in enumerate(members):
        center, factor = genes.mean[j], genes.inverse_sd[j]
        for i in range(genes.values.shape[1]):
            out[slot, i] = (genes.values[j, i] - center) * factor

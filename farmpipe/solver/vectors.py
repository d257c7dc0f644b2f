"""Float32 vectors, laid out so that compiled loops over them fill whole registers."""

import math

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.kernel import helper, kernel

PADDING = 64
"""Rows are aligned to, and a multiple of, this many values. Tuned by timing."""

_LANES = 16
"""The float32 values in the widest register."""

_Four = tuple[np.float32, np.float32, np.float32, np.float32]


def padded(rows: int, n: int) -> Floats:
    """Return aligned rows of float32 zeros, each with room for n values."""
    width = n + -n % PADDING
    memory = np.zeros(rows * width + PADDING, dtype=np.float32)
    start = -memory.ctypes.data // memory.itemsize % PADDING
    return memory[start : start + rows * width].reshape(rows, width)


@helper
def dot(first: Floats, second: Floats) -> np.float32:
    """Return the inner product, over the length of the first vector."""
    total = np.float32(0.0)
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@helper
def add_multiple(total: Floats, factor: float | np.float32, vector: Floats) -> None:
    """Add factor · vector to `total`, over the length of `total`."""
    for i in range(len(total)):
        total[i] += factor * vector[i]


@helper
def weighted_dot(weights: Floats, first: Floats, second: Floats) -> np.float32:
    """Return the inner product under these weights."""
    total = np.float32(0.0)
    for i in range(len(weights)):
        total += weights[i] * first[i] * second[i]
    return total


def products(vectors: Floats, genes: Floats) -> Floats:
    """Return vectors @ genes.T in float32, for (m, n) vectors and (p, n) finite float32 genes.

    BLAS first copies the genes into blocks, which for a dozen vectors takes as long as multiplying.
    Here three genes meet four vectors at a time, so that twelve sums stay in registers.
    """
    m, (p, n) = len(vectors), genes.shape
    block = padded(m + -m % 4, n)
    block[:m, :n] = vectors
    out = np.empty((len(block), p), np.float32)
    # To fill its last register a gene is read on into the next, which meets the vectors' padding.
    # The last genes have too few values after them, so they are read from a longer copy.
    inner = max(p - math.ceil(_LANES / n), 0)
    _multiply(block, genes.ravel(), n, 0, inner, out)
    _multiply(block, np.append(genes[inner:], np.zeros(_LANES, np.float32)), n, inner, p, out)
    return out[:m]


@kernel
def _multiply(vectors: Floats, values: Floats, n: int, first: int, end: int, out: Floats) -> None:
    """Fill `out` for the genes from `first` up to `end`, which lie in a row in `values`."""
    zero = np.float32(0.0)
    for a in range(first, end, 3):
        b, c = min(a + 1, end - 1), min(a + 2, end - 1)
        gene_a = values[(a - first) * n :]
        gene_b = values[(b - first) * n :]
        gene_c = values[(c - first) * n :]
        for row in range(0, len(vectors), 4):
            sums_a = sums_b = sums_c = (zero, zero, zero, zero)
            for i in range(n + -n % _LANES):
                four = (
                    vectors[row, i],
                    vectors[row + 1, i],
                    vectors[row + 2, i],
                    vectors[row + 3, i],
                )
                sums_a = _plus_multiple(sums_a, gene_a[i], four)
                sums_b = _plus_multiple(sums_b, gene_b[i], four)
                sums_c = _plus_multiple(sums_c, gene_c[i], four)
            for k in range(4):
                out[row + k, a], out[row + k, b], out[row + k, c] = sums_a[k], sums_b[k], sums_c[k]


@helper
def _plus_multiple(sums: _Four, factor: np.float32, four: _Four) -> _Four:
    return (
        sums[0] + factor * four[0],
        sums[1] + factor * four[1],
        sums[2] + factor * four[2],
        sums[3] + factor * four[3],
    )

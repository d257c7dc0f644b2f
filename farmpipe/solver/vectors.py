"""Float32 vectors, laid out so that compiled loops over them fill whole registers."""

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.kernel import helper

PADDING = 64
"""Rows are aligned to, and a multiple of, this many values. Tuned by timing."""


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

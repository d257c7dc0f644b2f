"""Standardised genes, kept apart from the code that makes them so that reading needs no Numba."""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.dataset import Dataset
from farmpipe.core.rows import filled


class BatchLevels(NamedTuple):
    """(batches, p') each, for the batches of the training samples in the order of their codes."""

    center: Floats
    fill: Floats


class Standardized(NamedTuple):
    """values = (expression[genes, samples] − center) / scale, with `fill` for a missing value.

    With batches, a sample's own batch gives the centre and the fill, and `scale` is the pooled SD
    within batches. `center` and `fill` are then for samples of no known batch.
    """

    values: Floats
    """(p', n') float32, each row with mean 0 and variance 1 (divisor n')."""
    genes: Indices
    """(p',) the rows of the expression matrix that were kept."""
    samples: Indices
    """(n',) its columns: all, unless faulty arrays were set aside."""
    center: Floats
    scale: Floats
    fill: Floats
    fills_low: bool
    """Whether `fill` stands for a value too low to detect. Otherwise it is the mean."""
    batches: BatchLevels | None = None

    def apply(self, expression: Floats) -> Floats:
        """Return new samples on the training samples' scale, as (p', m) float64."""
        values = filled(expression[self.genes], self.fill)
        return (values - self.center[:, None]) / self.scale[:, None]

    def samples_of(self, data: Dataset) -> Dataset:
        """Return the part of the training data that `values` describes."""
        if len(self.samples) == len(data):
            return data
        return data.take(self.samples)


def no_genes(n: int) -> Standardized:
    """Return n samples without genes."""
    values, nothing = np.empty((0, n), dtype=np.float32), np.empty(0)
    return Standardized(values, np.arange(0), np.arange(n), nothing, nothing, nothing, False)

"""Standardised genes, kept apart from the code that makes them so that reading needs no Numba."""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.rows import filled


class Standardized(NamedTuple):
    """values = (clip(expression[genes], lower, upper) − center) / scale, and 0 where missing."""

    values: Floats
    """(p', n) float32, each row with mean 0 and variance 1 (divisor n)."""
    genes: Indices
    """(p',) the rows of the expression matrix that were kept."""
    center: Floats
    scale: Floats
    lower: Floats
    upper: Floats

    def apply(self, expression: Floats) -> Floats:
        """Return new samples on the training samples' scale, as (p', m) float64."""
        values = filled(expression[self.genes], self.center)
        np.clip(values, self.lower[:, None], self.upper[:, None], out=values)
        return (values - self.center[:, None]) / self.scale[:, None]

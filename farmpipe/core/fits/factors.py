"""Latent factors: Z = B F + U, with Z (p, n), loadings B (p, K) and scores F (K, n)."""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats


class Factors(NamedTuple):
    scores: Floats
    """(K, n) orthogonal rows with mean 0 and variance 1."""
    loadings: Floats
    """(p, K)"""
    eigenvalues: Floats
    """The leading eigenvalues of Z'Z, descending. All of them would sum to n · p."""

    def remove_from(self, values: Floats) -> Floats:
        """Return U = Z − B F, in the precision of Z."""
        if not len(self.scores):
            return values
        common = self.loadings.astype(values.dtype) @ self.scores.astype(values.dtype)
        return np.subtract(values, common, out=common)

    def projection(self) -> Floats:
        """Return the (K, p) matrix (B'B)⁻¹B', which gives a new sample's factor scores."""
        return self.loadings.T / self._squares()[:, None]

    def gene_weights(self, coefficients: Floats) -> Floats:
        """Return the (p,) weights on z that give the same score as `coefficients` on factors."""
        return (coefficients / self._squares()) @ self.loadings.T

    def _squares(self) -> Floats:
        return np.einsum("pk,pk->k", self.loadings, self.loadings)


def no_factors(values: Floats) -> Factors:
    """Return K = 0 factors for (p, n) values."""
    return Factors(np.empty((0, values.shape[1])), np.empty((len(values), 0)), np.empty(0))

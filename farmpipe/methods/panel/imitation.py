"""The least-squares problem of reproducing a score with a few genes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from farmpipe.core.arrays import Floats, Indices

NEGLIGIBLE = 1e-6
"""A share of variance that float32 cannot tell from 0."""
OFFSET_SDS = 3.0
"""Genes are chosen as if samples had offsets of this many typical SDs. More changes little."""


@dataclass(frozen=True)
class Imitation:
    """Minimise ‖target − b'X‖² + Σ ridge · (b − prior)², with b = 0 for all but a few genes."""

    genes: Floats
    """(p, n) float32 X, standardised."""
    target: Floats
    """(n,)"""
    covariates: Floats
    """(c, n) orthonormal rows that are always in the model."""
    ridge: Floats
    """(p,)"""
    prior: Floats
    """(p,)"""
    sds: Floats
    """(p,) of the genes' log expression, whose weights are b / sds."""
    sums_to_zero: bool = False
    """Whether those weights must. A single gene's weight is free all the same."""

    def aimed_at(self, chosen: Indices) -> "Imitation":
        """Return the problem of reproducing what these genes make of the target."""
        prior = np.zeros(len(self.prior))
        prior[chosen] = self.coefficients(chosen)
        return replace(self, target=self.score(chosen), prior=prior)

    def replacement_gains(self, chosen: Indices) -> Floats:
        """Return (k, p) how far each gene would lower the objective, in each chosen one's place.

        Taking gene i out of a ridge with the inverse Gram matrix H takes H_i H_i' / H_ii from H.
        """
        offset, columns = self._offset, self._residuals(self.genes[chosen])
        products = self._products(columns) + np.outer(offset[chosen], offset)
        inverse = np.linalg.inv(products[:, chosen] + np.diag(self.ridge[chosen]))
        on_chosen, diagonal = inverse @ products, np.diag(inverse)[:, None]
        overlap = self._overlap()
        coefficients = inverse @ overlap[chosen]
        overlap = overlap - coefficients @ products + on_chosen * coefficients[:, None] / diagonal
        squares = self._squares + np.square(offset) - (products * on_chosen).sum(axis=0)
        return np.square(overlap) / np.maximum(
            squares + np.square(on_chosen) / diagonal, self.ridge
        )

    def coefficients(self, chosen: Indices) -> Floats:
        """Fit the ridge, which shares the weight among alike genes, and undo its shrinkage."""
        columns = self._residuals(self.genes[chosen])
        gram, overlap = columns @ columns.T, columns @ self.target
        total = 1 / self.sds[chosen]
        penalised = gram + np.diag(self.ridge[chosen])
        pulled = overlap + self.ridge[chosen] * self.prior[chosen]
        fitted, direction = np.linalg.solve(penalised, np.column_stack([pulled, total])).T
        if self.sums_to_zero and len(chosen) > 1:
            fitted = fitted - direction * (total @ fitted) / (total @ direction)
        return fitted * (fitted @ overlap) / (fitted @ gram @ fitted or 1.0)

    def score(self, chosen: Indices) -> Floats:
        """Return these genes' imitation of what the covariates leave of the target."""
        return self._residuals(self.coefficients(chosen) @ self.genes[chosen])

    def explained(self, chosen: Indices) -> float:
        """Return the share of the target's variance, beyond the covariates, that they reproduce."""
        score, target = self.score(chosen), self._residuals(self.target)
        return float(score @ score / (target @ target or 1.0))

    def products_with(self, gene: int) -> Floats:
        """Return a gene's (p,) row of X X' beyond the covariates, with the offset's term."""
        return self._products(self._residuals(self.genes[gene])) + self._offset * self._offset[gene]

    def _overlap(self) -> Floats:
        """Return the (p,) right-hand side of the normal equations, for a target of length 1."""
        target = self._residuals(self.target)
        length = np.linalg.norm(target) or np.inf
        return self._products(target / length) + self.ridge * self.prior / length

    @cached_property
    def _offset(self) -> Floats:
        """(p,) one more sample, with the target 0, in which all log expression is raised alike."""
        if not self.sums_to_zero:
            return np.zeros(len(self.sds))
        return np.sqrt(self.genes.shape[1]) * OFFSET_SDS * np.median(self.sds) / self.sds

    @cached_property
    def _squares(self) -> Floats:
        """(p,) each gene's sum of squares beyond the covariates, plus its ridge."""
        taken = np.square(self._products(self.covariates)).sum(axis=0)
        return self.genes.shape[1] - taken + self.ridge

    def _products(self, values: Floats) -> Floats:
        """Return the (..., p) products of (..., n) values with every gene."""
        return (self.genes @ values.T.astype(np.float32)).T.astype(np.float64)

    def _residuals(self, values: Floats) -> Floats:
        return values - values @ self.covariates.T @ self.covariates


class Growth:
    """What each gene would add to an imitation, as genes join it one at a time.

    Each adds a row to a Cholesky factor, over all genes, of X X' + diag(ridge) + the offset's term.
    """

    def __init__(self, problem: Imitation, most: int) -> None:
        self._problem, self._overlap = problem, problem._overlap()
        self._squares = problem._squares + np.square(problem._offset)
        self._factor, self._size = np.empty((most, len(problem.genes)), np.float32), 0

    def gains(self) -> Floats:
        """Return (p,) how far each gene would lower the objective."""
        # The first gene is also the panel of one, which cannot cancel an offset.
        squares = self._squares if self._size else self._problem._squares
        return np.square(self._overlap) / np.maximum(squares, self._problem.ridge)

    def add(self, gene: int, products: Floats) -> None:
        """Take in a gene, given `Imitation.products_with` it."""
        earlier = self._factor[: self._size]
        pivot = np.sqrt(max(self._squares[gene], self._problem.ridge[gene]))
        self._factor[self._size] = row = (products - earlier[:, gene] @ earlier) / pivot
        self._overlap -= row * (self._overlap[gene] / pivot)
        self._squares -= np.square(row)
        self._size += 1

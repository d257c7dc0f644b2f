"""A t test on normal scores, whose far tail holds however few the events or skewed the genes."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import orth
from scipy.special import ndtri, stdtr

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.within import indicators, members
from farmpipe.kernel import kernel

ROUNDING = 1e-8
"""The share of a variance that float32 and the estimated factors cannot tell from 0."""
_COLLINEAR = 1e-6
"""A direction of the fixed columns with a smaller share of the largest is float32 rounding."""
_LEAST_TAIL = 1e-300
"""Keeps z finite where a p-value would underflow."""
_DECIMALS = 5
"""Standardised float32 values that agree to this many decimals are tied."""
_LEAST_RECOVERED_SHARE = 0.99
"""CR2 is unbiased, and recovers all of the variance, unless one group alone settles some."""


class _Groups(NamedTuple):
    order: Indices
    starts: Indices

    @classmethod
    def of(cls, codes: Indices) -> "_Groups":
        order = np.argsort(codes, kind="stable")
        return cls(order, np.unique(codes[order], return_index=True)[1])

    def sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values[..., self.order], self.starts, axis=-1)


class RankTest(NamedTuple):
    """The test of the outcome's coefficient in: normal scores of a gene ~ outcome + fixed."""

    fixed: Floats
    """(n, q) an orthonormal basis of the batches' intercepts and the fixed columns."""
    contrast: Floats
    """(n,) a gene times this is the outcome's least-squares coefficient."""
    weights: Floats
    """(n,) of the residuals in that coefficient's variance."""
    groups: _Groups | None
    df: float
    batches: list[Indices]
    """The samples of each."""

    @classmethod
    def of(
        cls, outcome: Floats, fixed: Floats, codes: Indices | None, batches: Indices | None
    ) -> "RankTest | None":
        """Set up the test, or return None where the design leaves nothing to test."""
        n = len(outcome)
        others = orth(np.vstack([np.ones(n), indicators(batches, n), fixed]).T, rcond=_COLLINEAR)
        centred = outcome - outcome.mean()
        alone = centred - others @ (centred @ others)
        df = n - others.shape[1] - 1
        if alone @ alone <= ROUNDING * (centred @ centred) or df < 1:
            return None
        contrast = alone / (alone @ alone)
        if codes is None:
            weights = np.full(n, np.sqrt(contrast @ contrast / df))
            return cls(others, contrast, weights, None, df, members(batches, n))
        groups = _Groups.of(codes)
        basis = np.column_stack([others, alone / np.linalg.norm(alone)])
        robust = _cluster_robust(contrast, basis, groups)
        if robust is None:
            return None
        return cls(others, contrast, robust[0], groups, robust[1], members(batches, n))

    def coefficients(self, genes: Floats) -> Floats:
        """Return the outcome's least-squares coefficient for each of (g, n) genes."""
        return genes @ self.contrast

    def deviates(self, genes: Floats) -> Floats:
        """Return the z with the p-value of each standardised gene, ranked after its adjustment.

        A gene that is mostly zeros has scores that are tied, or ordered by the fixed columns. The
        few values left would decide its test, so the variance lost in that way counts as noise.
        """
        scores = self._adjusted(self._scores(self._adjusted(genes).round(_DECIMALS)))
        n, length = len(self.contrast), self.contrast @ self.contrast
        untied = self._scores(np.arange(n, dtype=np.float64)[None])
        lost = np.maximum(_sum_of_squares(untied) - _sum_of_squares(scores), 0.0)
        coefficients = self.coefficients(scores)
        terms = (scores - np.outer(coefficients, self.contrast / length)) * self.weights
        if self.groups is not None:
            terms = self.groups.sums(terms)
        variance = _sum_of_squares(terms) + length * lost / (n - self.fixed.shape[1] - 1)
        t = coefficients / np.sqrt(np.maximum(variance, ROUNDING * length))
        return np.copysign(ndtri(np.maximum(stdtr(self.df, -np.abs(t)), _LEAST_TAIL)), t)

    def _scores(self, genes: Floats) -> Floats:
        """Rank within each batch, which gives a gene the same spread and shape in all of them."""
        if len(self.batches) == 1:
            return normal_scores(genes)
        scores = np.empty(genes.shape)
        for rows in self.batches:
            scores[:, rows] = normal_scores(np.take(genes, rows, axis=1))
        return scores

    def _adjusted(self, genes: Floats) -> Floats:
        return genes - genes @ self.fixed @ self.fixed.T


def normal_scores(rows: Floats) -> Floats:
    """Return Φ⁻¹((rank − ½) / n) in each row. Ties share their mean rank."""
    n = rows.shape[1]
    scores = np.empty(rows.shape)
    of_half_ranks = ndtri(np.arange(1, 2 * n) / (2 * n))
    _set_scores(rows, np.argsort(rows, axis=1), of_half_ranks, scores)
    return scores


@kernel
def _set_scores(rows: Floats, order: Indices, of_half_ranks: Floats, scores: Floats) -> None:
    """Give each run of equal values the score of its middle: ranks 1, 1.5, 2 and so on."""
    n = rows.shape[1]
    for row in range(len(rows)):
        first = 0
        for last in range(n):
            if last == n - 1 or rows[row, order[row, last + 1]] > rows[row, order[row, last]]:
                for position in range(first, last + 1):
                    scores[row, order[row, position]] = of_half_ranks[first + last]
                first = last + 1


def _cluster_robust(
    contrast: Floats, basis: Floats, groups: _Groups
) -> tuple[Floats, float] | None:
    """Return the residuals' weights in the sandwich variance, and its degrees of freedom.

    This is Bell and McCaffrey's CR2: a group's weights are (I − H_gg)^(−1/2) times its part of the
    contrast, with H = basis · basis'. For balanced pairs it gives the paired t test. There is
    no such variance where one group alone settles part of the contrast.
    """
    weights = np.empty(len(contrast))
    for rows in np.split(groups.order, groups.starts[1:]):
        vectors, roots, _ = np.linalg.svd(basis[rows], full_matrices=False)
        left = 1 - roots**2
        stretch = np.where(left > ROUNDING, left, np.inf) ** -0.5
        part = contrast[rows]
        weights[rows] = part + vectors @ ((stretch - 1) * (part @ vectors))
    # The group sums have covariance diag(within) − shared' shared, whose spectrum sets the df.
    within, shared = groups.sums(weights**2), groups.sums(basis.T * weights)
    lost = _sum_of_squares(shared.T)
    squares = within @ within - 2 * within @ lost + np.sum((shared @ shared.T) ** 2)
    if (within - lost).sum() < _LEAST_RECOVERED_SHARE * (contrast @ contrast):
        return None
    return weights, float((within - lost).sum() ** 2 / squares)


def _sum_of_squares(rows: Floats) -> Floats:
    return np.einsum("gi,gi->g", rows, rows)

"""Ridge fits of many small sets of genes at once, each with the penalty that its data favour."""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.solver.losses import Response, derivatives, deviance, has_intercept, is_least_squares
from farmpipe.solver.regression import regress

SIGNAL_TO_NOISE = np.geomspace(0.01, 1000, 11)
"""What each penalty expects: the variance of a set's signal over that of one sample's noise.

The least leaves a set without signal a score to be ranked by.
"""
_MOST_STEPS = 50
"""A safeguard. Newton's method takes about five."""
_MOST_HALVINGS = 20
"""They shorten a step to a millionth."""
_TOLERANCE = 1e-3
"""The last step is the one that is forecast to gain less deviance than this in every set."""
_VALUES_AT_ONCE = 2**22
"""Bounds the memory of large sets."""


class RidgeFits(NamedTuple):
    intercepts: Floats
    """(s,)"""
    fixed: Floats
    """(s, q)"""
    coefficients: Floats
    """(s, k)"""
    ridges: Floats
    """(s,) the prior precision that each set's genes were given."""


class Ridge:
    """Minimises deviance + ridge · Σ coefficient², beside (q, n) columns that every set shares.

    The last of those may be hundreds of batches' indicators. Once they are 0 outside their batches,
    their block of the Hessian is diagonal, so no set needs its own copy of them.
    """

    def __init__(self, response: Response, fixed: Floats, weights: Floats, fixed_ridge: float):
        self._response, self._weights = response, weights
        self._null = regress(response, fixed, weights, fixed_ridge)
        count = _count_indicators(fixed) if has_intercept(response.loss) else 0
        self._first_indicator = 1 + len(fixed) - count
        # The intercept, which has no prior here, takes up what the indicators are moved by.
        self._moves = np.append(
            np.zeros(len(fixed) - count), fixed[len(fixed) - count :].min(axis=1)
        )
        self._shared = np.vstack([np.ones(len(weights)), fixed - self._moves[:, None]])
        on_intercept = 0.0 if has_intercept(response.loss) else 1.0
        self._prior = np.append(on_intercept, np.full(len(fixed), fixed_ridge))

    def fit(self, genes: Floats, sets: np.ndarray) -> RidgeFits:
        """Fit each row of the (s, k) `sets`, which are rows of the standardised `genes`."""
        count = min(1 + sets.size * genes.shape[1] // _VALUES_AT_ONCE, len(sets))
        fits = [self._fit(genes[part].astype(np.float64)) for part in np.array_split(sets, count)]
        return RidgeFits(*map(np.concatenate, zip(*fits, strict=True)))

    def _fit(self, columns: Floats) -> RidgeFits:
        """Fit (s, k, n) columns. More genes than samples are rotated into n that span the same."""
        _, k, n = columns.shape
        rotation = None
        if k > n:
            rotation, columns = np.linalg.qr(columns)
        ridges = self._most_likely_ridges(columns, k)
        shared, on_genes = self._newton(columns, ridges)
        if rotation is not None:
            on_genes = _times(rotation, on_genes)
        intercepts = shared[:, 0] - shared[:, 1:] @ self._moves
        return RidgeFits(intercepts, shared[:, 1:], on_genes, ridges)

    def _most_likely_ridges(self, columns: Floats, genes: int) -> Floats:
        """Maximise the marginal likelihood, taking the deviance as quadratic about the null fit.

        With information d and gradient z along each of a set's principal axes, twice its logarithm
        is Σ z² / (d + ridge) − Σ log(1 + d / ridge). Least squares also estimates the noise.
        """
        residual, curvature = derivatives(self._response, self._null.score, self._weights)
        shared, weighted = self._shared, columns * curvature
        overlap = weighted @ shared.T
        inverse = np.linalg.inv((shared * curvature) @ shared.T + np.diag(self._prior))
        information, axes = np.linalg.eigh(weighted @ columns.mT - overlap @ inverse @ overlap.mT)
        information, gradient = np.maximum(information, 0), _times(axes.mT, columns @ residual)
        ridges = max(genes, 1) * (curvature.mean() or 1.0) / SIGNAL_TO_NOISE
        gain = (gradient**2 / (information + ridges[:, None, None])).sum(axis=2)
        if is_least_squares(self._response.loss):
            left = np.maximum(self._null.deviance - gain, np.finfo(float).tiny)
            gain = -(len(residual) - len(shared)) * np.log(left)
        complexity = np.log1p(information / ridges[:, None, None]).sum(axis=2)
        return ridges[np.argmax(gain - complexity, axis=0)]

    def _newton(self, columns: Floats, ridges: Floats) -> tuple[Floats, Floats]:
        """Return (s, 1 + q) and (s, k) coefficients. Cox's steps leave out cross-curvatures."""
        (count, k, _), response, weights = columns.shape, self._response, self._weights
        dense, indicators = np.split(self._shared, [self._first_indicator])
        design = np.concatenate([columns, np.tile(dense, (count, 1, 1))], axis=1)
        width = design.shape[1]
        precision = np.hstack([np.outer(ridges, np.ones(k)), np.tile(self._prior, (count, 1))])
        intercept = self._null.intercept + self._null.coefficients @ self._moves
        start = np.concatenate([np.zeros(k), [intercept], self._null.coefficients])
        coefficients = np.tile(start, (count, 1))

        def scores(trial: Floats) -> Floats:
            return _times(design.mT, trial[:, :width]) + trial[:, width:] @ indicators

        def objective(trial: Floats) -> Floats:
            return deviance(response, scores(trial), weights) + (precision * trial**2).sum(axis=1)

        best = objective(coefficients)
        for _ in range(_MOST_STEPS):
            parts = [derivatives(response, score, weights) for score in scores(coefficients)]
            residual, curvature = np.stack(parts, axis=1)
            slope = np.hstack([_times(design, residual), residual @ indicators.T])
            slope -= precision * coefficients
            step = _newton_step(design, indicators, curvature, precision, slope)
            unsettled = (step * slope).sum(axis=1) > _TOLERANCE
            if is_least_squares(response.loss) or not unsettled.any():
                coefficients += step
                break
            for _ in range(_MOST_HALVINGS):
                reached = objective(coefficients + step)
                if not (too_far := unsettled & (reached > best)).any():
                    break
                step[too_far] /= 2
            coefficients, best = coefficients + step, reached
        return coefficients[:, k:], coefficients[:, :k]


def _count_indicators(fixed: Floats) -> int:
    """Count the last rows that each have two values, and the higher at samples of their own."""
    taken = np.zeros(fixed.shape[1], dtype=bool)
    for count, row in enumerate(fixed[::-1]):
        is_high = row > row.min()
        if (row[is_high] < row.max()).any() or taken[is_high].any():
            return count
        taken |= is_high
    return len(fixed)


def _newton_step(
    design: Floats, indicators: Floats, curvature: Floats, precision: Floats, slope: Floats
) -> Floats:
    """Solve for the step of (s, d, n) columns and then of (b, n) indicators that share no sample.

    The Hessian is [[A, C], [C', D]] with D diagonal, so the d columns have the system A − C D⁻¹ C'.
    """
    count, width, n = design.shape
    weighted = design * curvature[:, None]
    cross = (weighted.reshape(-1, n) @ indicators.T).reshape(count, width, len(indicators))
    diagonal = curvature @ np.square(indicators).T + precision[:, width:]
    scaled = cross / diagonal[:, None]
    hessian = weighted @ design.mT - scaled @ cross.mT
    hessian[:, np.arange(width), np.arange(width)] += precision[:, :width]
    left = slope[:, :width] - _times(scaled, slope[:, width:])
    step = np.linalg.solve(hessian, left[..., None])[..., 0]
    return np.hstack([step, (slope[:, width:] - _times(cross.mT, step)) / diagonal])


def _times(matrices: Floats, vectors: Floats) -> Floats:
    """Multiply each of (s, a, b) matrices by its own of (s, b) vectors."""
    return (matrices @ vectors[..., None])[..., 0]

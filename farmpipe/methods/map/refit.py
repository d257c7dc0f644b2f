"""Fit a model that differs by one gene from a fitted one, in a few microseconds.

This is `solver.regression.regress` for a sampler's inner loop. The Hessian is kept from fit to fit
and only gains a row, so a fit costs a few passes over its own columns.
"""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.outcomes import LINEAR
from farmpipe.kernel import helper
from farmpipe.solver.losses import Response, deviance_of_one, set_derivatives

NO_ROW = -1

_TOLERANCE = 1e-3
"""A fit ends when a step would gain less than this share of one sample's mean deviance."""
_MOST_STEPS = 50
"""A safeguard, far above what Newton's method needs."""
_OPTIMISM = 4.0
"""A fit is given up when this many times the gain that Newton's method expects would not do."""
_LEAST_PIVOT = 1e-12
"""A pivot below this share of its column's curvature is rounding: the column repeats others."""


class Workspace(NamedTuple):
    """d rows for columns and their coefficients, of which a model uses some."""

    response: Response
    weights: Floats
    slow: float
    """The Hessian is computed anew when a step leaves more than this share of what was to gain."""
    columns: Floats
    """(d, n)"""
    ridge: Floats
    hessian: Floats
    """(d, d) half that of the penalised deviance, where the samples have `reference` curvatures."""
    reference: Floats
    factor: Floats
    """(d, d) the Cholesky factor of the Hessian of the rows that are being fitted."""
    coefficients: Floats
    residual: Floats
    """With `coefficients`, those of the model that the chain is at."""
    trial: Floats
    trial_residual: Floats
    curvature: Floats
    score: Floats
    step: Floats
    factorised: Indices
    """(d,) the rows for which `factor` holds, up to the first `NO_ROW`."""

    @classmethod
    def of(cls, response: Response, weights: Floats, ridge: Floats, slow: float) -> "Workspace":
        """Allocate the arrays, for columns with these prior precisions."""
        d, n = len(ridge), len(weights)
        hessian, factor = np.zeros((2, d, d))
        coefficients, trial, step = np.zeros((3, d))
        reference, residual, trial_residual, curvature, score = np.zeros((5, n))
        kept = (np.zeros((d, n)), ridge, hessian, reference, factor, coefficients, residual)
        scratch = (trial, trial_residual, curvature, score, step)
        return cls(response, weights, slow, *kept, *scratch, np.full(d, NO_ROW))


@helper
def refit(work: Workspace, rows: Indices, dropped: int, added: int, useful: float) -> float:
    """Fit the model of `rows` into `work.trial`, and return its penalised deviance.

    It has lost the row `dropped` and gained the row `added`, either of which may be `NO_ROW`.
    Return infinity as soon as the deviance is plainly going to stay above `useful`.
    """
    _start(work, rows, dropped, added)
    return _descend(work, rows, dropped, useful)


@helper
def refit_under(work: Workspace, rows: Indices, ridge: Floats, useful: float) -> float:
    """Do the same for the present model, with these precisions for its first rows."""
    for place in range(len(rows)):
        change = ridge[place] - work.ridge[place] if place < len(ridge) else 0.0
        work.step[place] = -change * work.coefficients[rows[place]]
    set_ridge(work, ridge)
    _factorise(work, rows)
    _step_from_present(work, rows)
    return _descend(work, rows, NO_ROW, useful)


@helper
def set_ridge(work: Workspace, ridge: Floats) -> None:
    """Give the first rows these prior precisions."""
    for row in range(len(ridge)):
        work.ridge[row] = ridge[row]
        _set_hessian(work, row, row)
    work.factorised[0] = NO_ROW


@helper
def _descend(work: Workspace, rows: Indices, dropped: int, useful: float) -> float:
    """Take Newton steps from the trial."""
    best, expected = np.inf, np.inf
    for _ in range(_MOST_STEPS):
        deviance = _evaluate(work, rows)
        if deviance > best:
            for place in range(len(rows)):
                work.step[place] /= 2
                work.trial[rows[place]] -= work.step[place]
            continue
        best, earlier = deviance, expected
        expected = _newton_step(work, rows)
        if best - _OPTIMISM * expected > useful:
            return np.inf
        if expected <= _TOLERANCE * best / len(work.score) or work.response.loss == LINEAR:
            return best - expected
        if expected > work.slow * earlier:
            _renew_hessian(work, rows, dropped)
            expected = _newton_step(work, rows)
        for place in range(len(rows)):
            work.trial[rows[place]] += work.step[place]
    return np.inf


@helper
def _start(work: Workspace, rows: Indices, dropped: int, added: int) -> None:
    """Start at the minimum of the present model's quadratic approximation."""
    if added != NO_ROW:
        work.coefficients[added] = 0.0
        _set_hessian_row(work, added, rows, dropped)
        for place in range(len(work.factorised)):
            if work.factorised[place] == added:
                work.factorised[place] = NO_ROW
    _factorise(work, rows)
    for place in range(len(rows)):
        row = rows[place]
        work.step[place] = _product(work.columns, row, work.residual) if row == added else 0.0
        if dropped != NO_ROW:
            work.step[place] += work.hessian[row, dropped] * work.coefficients[dropped]
    _step_from_present(work, rows)


@helper
def _step_from_present(work: Workspace, rows: Indices) -> None:
    """Set the trial one Newton step from the present model, given the slope in `work.step`."""
    _solve(work, len(rows))
    for place in range(len(rows)):
        work.trial[rows[place]] = work.coefficients[rows[place]] + work.step[place]


@helper
def _evaluate(work: Workspace, rows: Indices) -> float:
    """Set the trial's residuals and curvatures, and return its penalised deviance."""
    score, columns, penalty = work.score, work.columns, 0.0
    for i in range(len(score)):
        score[i] = 0.0
    for row in rows:
        coefficient = work.trial[row]
        penalty += work.ridge[row] * coefficient * coefficient
        for i in range(len(score)):
            score[i] += coefficient * columns[row, i]
    set_derivatives(work.response, score, work.weights, work.trial_residual, work.curvature)
    return penalty + deviance_of_one(work.response, score, work.weights)


@helper
def _newton_step(work: Workspace, rows: Indices) -> float:
    """Set the step from the trial, and return the deviance that it is expected to gain."""
    for place in range(len(rows)):
        row = rows[place]
        slope = _product(work.columns, row, work.trial_residual)
        work.step[place] = slope - work.ridge[row] * work.trial[row]
    return _solve(work, len(rows))


@helper
def _renew_hessian(work: Workspace, rows: Indices, dropped: int) -> None:
    """Move the Hessian to the trial's curvatures. It keeps the dropped row, which may return."""
    for i in range(len(work.reference)):
        work.reference[i] = work.curvature[i]
    for place in range(len(rows)):
        _set_hessian_row(work, rows[place], rows[: place + 1], dropped)
    if dropped != NO_ROW:
        _set_hessian(work, dropped, dropped)
    work.factorised[0] = NO_ROW
    _factorise(work, rows)


@helper
def _set_hessian_row(work: Workspace, row: int, others: Indices, dropped: int) -> None:
    for other in others:
        _set_hessian(work, row, other)
    if dropped != NO_ROW:
        _set_hessian(work, row, dropped)


@helper
def _set_hessian(work: Workspace, row: int, other: int) -> None:
    columns, reference = work.columns, work.reference
    total = work.ridge[row] if row == other else 0.0
    for i in range(len(reference)):
        total += columns[row, i] * reference[i] * columns[other, i]
    work.hessian[row, other] = work.hessian[other, row] = total


@helper
def _factorise(work: Workspace, rows: Indices) -> None:
    """Update the Cholesky factor from the first row in which it differs from the last one."""
    factor, hessian, kept = work.factor, work.hessian, 0
    while kept < len(rows) and work.factorised[kept] == rows[kept]:
        kept += 1
    for a in range(kept, len(work.factorised)):
        work.factorised[a] = rows[a] if a < len(rows) else NO_ROW
    for a in range(kept, len(rows)):
        for b in range(a + 1):
            left = hessian[rows[a], rows[b]]
            for c in range(b):
                left -= factor[a, c] * factor[b, c]
            if b < a:
                factor[a, b] = left / factor[b, b]
            else:
                factor[a, a] = np.sqrt(max(left, _LEAST_PIVOT * hessian[rows[a], rows[a]]))


@helper
def _solve(work: Workspace, size: int) -> float:
    """Replace the slope in `work.step` by H⁻¹ slope, and return slope' H⁻¹ slope."""
    factor, step, square = work.factor, work.step, 0.0
    for a in range(size):
        left = step[a]
        for b in range(a):
            left -= factor[a, b] * step[b]
        step[a] = left / factor[a, a]
        square += step[a] * step[a]
    for a in range(size - 1, -1, -1):
        solved = step[a] = step[a] / factor[a, a]
        for b in range(a):
            step[b] -= factor[a, b] * solved
    return square


@helper
def _product(columns: Floats, row: int, vector: Floats) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += columns[row, i] * vector[i]
    return total

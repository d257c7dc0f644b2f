"""Newton fits of a few columns, with normal priors on their coefficients."""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.solver.losses import (
    Response,
    derivatives,
    deviance,
    has_intercept,
    information,
    is_least_squares,
)

VAGUE = 1 / 100**2
"""The prior precision of an unpenalised coefficient. It only settles collinear columns."""
WEAKLY_INFORMATIVE = 1 / 2.5**2
"""Its precision where the likelihood has no maximum, for a column with an SD or range of 1."""

_MOST_STEPS = 100
"""A safeguard, far above what Newton's method needs."""
_MOST_HALVINGS = 30
"""They shorten a step to a billionth."""
_TOLERANCE = 1e-9
"""The last step is the one that is forecast to gain less deviance than this."""
_VAGUER = VAGUE / 100
"""Where the samples are separated, this prior moves some score by ln 100 or more."""
_SEPARATING_MOVE = 1.0
"""Well below ln 100, and well above the move where the likelihood has a maximum."""
_ABSURD_RANGE = 100.0
"""Where log odds or log hazards span more, the likelihood is too flat for Newton's method."""


class Regression(NamedTuple):
    """A fit at the mode of its posterior."""

    intercept: float
    coefficients: Floats
    score: Floats
    deviance: float
    """With the penalty, Σ ridge · coefficient²."""
    information: Floats
    """(k + 1, k + 1) half the Hessian of `deviance` at the last step, the intercept first."""


def regress(
    response: Response,
    columns: Floats,
    weights: Floats,
    ridge: float | Floats = VAGUE,
    start: Floats | None = None,
    offset: Floats | float = 0.0,
) -> Regression:
    """Minimise deviance + Σ ridge · coefficient² over (k, n) columns and a free intercept.

    `ridge` is one over the prior variance. `start` is (k + 1,), the intercept first. `offset` is
    added to every score.
    """
    design = np.vstack([np.ones(len(weights)), columns])
    precision = np.empty(len(design))
    # Where the likelihood ignores the intercept, a prior holds it at 0.
    precision[0] = 0.0 if has_intercept(response.loss) else 1.0
    precision[1:] = ridge

    def objective(coefficients: Floats) -> float:
        penalty = precision @ np.square(coefficients)
        return float(deviance(response, offset + coefficients @ design, weights) + penalty)

    coefficients = np.zeros(len(design)) if start is None else start
    best = objective(coefficients)
    for _ in range(_MOST_STEPS):
        score = offset + coefficients @ design
        slope = design @ derivatives(response, score, weights)[0] - precision * coefficients
        hessian = information(response, design, score, weights) + np.diag(precision)
        step = np.linalg.solve(hessian, slope)
        last = is_least_squares(response.loss) or step @ slope < _TOLERANCE
        for _ in range(_MOST_HALVINGS):
            if (trial := objective(coefficients + step)) <= best or last:
                break
            step /= 2
        coefficients, best = coefficients + step, trial
        if last:
            break
    score = offset + coefficients @ design
    return Regression(coefficients[0], coefficients[1:], score, best, hessian)


def separates(response: Response, columns: Floats, weights: Floats) -> bool:
    """Return whether the likelihood keeps rising as some coefficients of these columns grow.

    Only then does a prior that is vaguer still move the scores.
    """
    if is_least_squares(response.loss) or not len(columns):
        return False
    vague = regress(response, columns, weights)
    if np.ptp(vague.score) > _ABSURD_RANGE:
        return True
    start = np.append(vague.intercept, vague.coefficients)
    vaguer = regress(response, columns, weights, _VAGUER, start)
    return bool(np.abs(vaguer.score - vague.score).max() > _SEPARATING_MOVE)

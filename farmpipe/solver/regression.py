"""Newton fits of a few columns, with normal priors on their coefficients."""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.core.outcomes import COX, LINEAR
from farmpipe.solver.losses import Response, derivatives, deviance, information

VAGUE = 1 / 100**2
"""The prior precision of an unpenalised coefficient. It only settles collinear columns."""
WEAKLY_INFORMATIVE = 1 / 2.5**2
"""Its precision where the likelihood has no maximum, for a column with an SD or range of 1."""

_MOST_STEPS = 100
_MOST_HALVINGS = 30
_TOLERANCE = 1e-9
_ABSURD_RANGE = 100.0
"""Of log odds or log hazards. Past it a likelihood is too flat for Newton's method to judge."""


class Regression(NamedTuple):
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
    # Cox's likelihood ignores the intercept, which a prior then holds at 0.
    precision[0], precision[1:] = response.loss == COX, ridge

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
        last = response.loss == LINEAR or step @ slope < _TOLERANCE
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
    """Whether the likelihood keeps rising as some coefficients of these columns grow.

    Only then does a prior that is vaguer still move the scores: by ln 100 or more.
    """
    if response.loss == LINEAR or not len(columns):
        return False
    vague = regress(response, columns, weights)
    if np.ptp(vague.score) > _ABSURD_RANGE:
        return True
    start = np.append(vague.intercept, vague.coefficients)
    vaguer = regress(response, columns, weights, VAGUE / 100, start)
    return bool(np.abs(vaguer.score - vague.score).max() > 1.0)

"""The fits without genes, from which the paths start."""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.solver.descent import EARLIER, Stretch, descend
from farmpipe.solver.gram import MOST_PLACES, Gram
from farmpipe.solver.losses import Response, deviance, is_least_squares
from farmpipe.solver.penalties import Penalty
from farmpipe.solver.problem import Problem, Workspace

_NULL_TOLERANCE = 1e-14
"""Near rounding, since the grid of λ starts from the gradient of the fit without genes."""
_ABOVE_ROUNDING = 1000
"""The grid starts at least this many times above the error of that gradient."""
_LEAST_RELATIVE_SD = 1e-8
"""An outcome whose SD is a smaller share of its mean is constant up to rounding."""


class NullFit(NamedTuple):
    """One fold's fit of the intercept and the fixed columns."""

    problem: Problem
    """With the tolerance for the path."""
    coefficients: Floats
    residual: Floats
    """(n,) float32, over `spread`."""
    spread: float
    """The unit of the residuals: a continuous outcome's SD, and otherwise 1."""
    deviance: float

    @property
    def least_threshold(self) -> float:
        """A grid that started below this would fit rounding errors."""
        return _ABOVE_ROUNDING * _NULL_TOLERANCE**0.5 * self.spread


def fit_without_genes(
    response: Response, ridge: float | Floats, weights: Floats, penalty: Penalty, space: Workspace
) -> NullFit:
    """Fit under (n,) sample weights, with these prior precisions on the fixed columns."""
    total, precision = weights.sum(), np.zeros(space.first_gene)
    precision[1:] = ridge / total
    weights = weights / total
    spread = _spread(response, weights)
    places = min(space.first_gene + 2 * len(weights), MOST_PLACES)
    problem = Problem(
        response=response,
        weights=weights,
        ridge=precision,
        penalty_type=penalty.type,
        most_sweeps=penalty.most_sweeps,
        gene_ridge=(1 / penalty.l1_share - 1) / spread,
        tolerance=_NULL_TOLERANCE * spread**2,
        gram=Gram.empty(places if is_least_squares(response.loss) else 0),
    )
    fit = Stretch.unsolved(np.empty(0, np.int64), np.full(EARLIER + 1, spread), problem)
    descend(problem, fit, 0, False, space.with_room(0))
    null_deviance = float(deviance(response, fit.scores[0], weights))
    tolerance = max(penalty.tolerance * null_deviance, problem.tolerance)
    problem = problem._replace(tolerance=tolerance)
    return NullFit(problem, fit.coefficients[-1], fit.duals[0], spread, null_deviance)


def _spread(response: Response, weights: Floats) -> float:
    if not is_least_squares(response.loss):
        return 1.0
    mean = weights @ response.value
    sd = np.sqrt(weights @ np.square(response.value - mean))
    return float(max(sd, _LEAST_RELATIVE_SD * abs(mean))) or 1.0

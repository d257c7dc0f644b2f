"""Proximal Newton along a few thresholds, on a small dense working set.

Each Newton step replaces the loss by a quadratic with weights W, and sweeps over the columns in
use. Sweeps run in float32, but only on the change of the score within one step. Coefficients,
scores and residuals are float64, so each step also corrects the rounding of the last.
"""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.outcomes import LINEAR
from farmpipe.kernel import helper, kernel
from farmpipe.solver.losses import set_derivatives
from farmpipe.solver.penalties import LASSO
from farmpipe.solver.problem import Problem, Work
from farmpipe.solver.sweeps import minimise_quadratic
from farmpipe.solver.vectors import add_multiple, dot

ENTRY_MARGIN = 1e-5
"""A gene enters when its gradient passes the threshold by this share, which rounding cannot."""
EARLIER = 2
"""How many solutions precede those to be found: a warm start continues the line through two."""

_LEAP = 0.12
"""Coefficients that move by more than this share have leapt to another minimum. Set by trial."""
_MOST_STEP_GROWTH = 2.0
"""From one Newton step to the next, the share that is taken at most doubles."""
_NEAR = 0.85
"""Below this share of the threshold, a gradient is unlikely to pass it next. It affects speed."""


class Stretch(NamedTuple):
    """Solutions at consecutive thresholds."""

    members: Indices
    """The genes of the working set, in ascending order."""
    thresholds: Floats
    """(EARLIER + steps,) beginning with those of the solutions that came before."""
    coefficients: Floats
    """(EARLIER + steps, 1 + q + members) standardised, at each of `thresholds`."""
    scores: Floats
    """(steps, n)"""
    duals: Floats
    """(steps, n) float32, the residuals over the threshold."""
    converged: Mask

    @classmethod
    def unsolved(cls, members: Indices, thresholds: Floats, problem: Problem) -> "Stretch":
        """Return room for the solutions, with all coefficients at 0."""
        steps, n = len(thresholds) - EARLIER, len(problem.weights)
        return cls(
            members,
            thresholds,
            coefficients=np.zeros((len(thresholds), len(problem.ridge) + len(members))),
            scores=np.empty((steps, n)),
            duals=np.empty((steps, n), np.float32),
            converged=np.empty(steps, bool),
        )


@kernel
def descend(problem: Problem, stretch: Stretch, first: int, resumes: bool, work: Work) -> None:
    """Solve a stretch from step `first` on, given the coefficients before and `work.columns`.

    If it `resumes`, the first step starts from the coefficients that it has.
    """
    for j in range(stretch.coefficients.shape[1]):
        work.last_gradient[j] = np.inf
    for step in range(first, len(stretch.scores)):
        row, score = EARLIER + step, stretch.scores[step]
        threshold, solution = stretch.thresholds[row], stretch.coefficients[row]
        if step > first or not resumes:
            _guess(problem, stretch, row)
        count = _activate(problem, solution, score, work)
        stretch.converged[step] = _newton(problem, threshold, count, solution, score, work)
        _set_dual(work.derivatives[0], problem.weights, threshold, stretch.duals[step])


@helper
def _newton(
    problem: Problem, threshold: float, count: int, solution: Floats, score: Floats, work: Work
) -> bool:
    """Take Newton steps from a guess with `count` active columns, and return whether it converged.

    It has converged once the active columns are stationary and no other column would enter.
    """
    _linearise(problem, score, work)
    if problem.penalty_type == LASSO:
        # With one minimum only, the order in which genes enter cannot change the answer.
        count = _admit(len(solution), threshold, _NEAR * threshold, count, work)
    sweeps, step_size = 0, 0.0
    while sweeps < problem.most_sweeps:
        active = work.active[:count]
        taken, stationary = minimise_quadratic(problem, threshold, active, solution, work)
        sweeps += taken
        step_size = 1.0 if stationary else _step_size(problem, step_size, work)
        _move(step_size, active, solution, score, work)
        _linearise(problem, score, work)
        if stationary:
            count = _admit(len(solution), threshold, 0.0, count, work)
            if count == len(active):
                return True
    return False


@helper
def _linearise(problem: Problem, score: Floats, work: Work) -> None:
    """Set the residuals and W at these scores, with float32 copies for the sweeps."""
    residual, curvature = work.derivatives[0], work.derivatives[1]
    set_derivatives(problem.response, score, problem.weights, residual, curvature)
    for i in range(len(score)):
        work.residual[i] = residual[i]
        work.sample_curvature[i] = curvature[i]


@helper
def _set_dual(residual: Floats, weights: Floats, threshold: float, dual: Floats) -> None:
    """Divide the residuals by the threshold, and centre them so that a gradient needs no mean."""
    total = 0.0
    for i in range(len(residual)):
        total += residual[i]
    for i in range(len(residual)):
        dual[i] = (residual[i] - total * weights[i]) / threshold


@helper
def _guess(problem: Problem, stretch: Stretch, row: int) -> None:
    """Guess a solution on the line through the last two."""
    thresholds, coefficients, reach = stretch.thresholds, stretch.coefficients, 0.0
    last_gap = thresholds[row - 2] - thresholds[row - 1]
    if last_gap > 0 and _has_trend(problem, coefficients, row):
        reach = min((thresholds[row - 1] - thresholds[row]) / last_gap, 1.0)
    for j in range(coefficients.shape[1]):
        last = coefficients[row - 1, j]
        guess = last + reach * (last - coefficients[row - 2, j])
        if j >= len(problem.ridge) and guess * last <= 0:
            guess = 0.0
        coefficients[row, j] = guess


@helper
def _activate(problem: Problem, solution: Floats, score: Floats, work: Work) -> int:
    """List and count a solution's active columns, and set its scores."""
    for i in range(len(score)):
        score[i] = 0.0
    count = 0
    for j in range(len(solution)):
        work.is_active[j] = j < len(problem.ridge) or solution[j] != 0
        if work.is_active[j]:
            work.active[count], work.last_gradient[j] = j, np.inf
            count += 1
            add_multiple(score, solution[j], work.columns[j])
    return count


@helper
def _has_trend(problem: Problem, coefficients: Floats, row: int) -> bool:
    """Return whether a guess beyond the last solution is safe, as it is for a convex problem.

    A leap of SCAD or MCP to another local minimum sets no trend. With a linear loss their minima
    lie so close together that any guess may land in another.
    """
    if problem.penalty_type == LASSO:
        return True
    if problem.response.loss == LINEAR:
        return False
    moved, size = 0.0, 0.0
    for j in range(len(problem.ridge), coefficients.shape[1]):
        moved += abs(coefficients[row - 1, j] - coefficients[row - 2, j])
        size += abs(coefficients[row - 1, j])
    return moved <= _LEAP * size


@helper
def _admit(columns: int, threshold: float, least: float, count: int, work: Work) -> int:
    """Activate the columns that break the optimality condition, and return the new count.

    Those whose last gradient was below `least` are passed over.
    """
    entry = threshold * (1.0 + ENTRY_MARGIN)
    for j in range(columns):
        if not work.is_active[j] and work.last_gradient[j] >= least:
            work.last_gradient[j] = abs(dot(work.columns[j], work.residual))
            if work.last_gradient[j] > entry:
                work.is_active[j], work.active[count] = True, j
                count += 1
    return count


@helper
def _step_size(problem: Problem, last: float, work: Work) -> float:
    """Return the share of a Newton step to take, given that of the last one, or 0.

    A step that turns back on the last one shows how far that overshot (Aitken's relaxation). And
    no score may move by more than 1, so that no entry of W changes by more than a factor of e.
    """
    if problem.response.loss == LINEAR:
        return 1.0
    along, length, longest = 0.0, 1e-300, 1.0
    for i in range(len(problem.weights)):
        along += work.sample_curvature[i] * work.last_shift[i] * work.shift[i]
        length += work.sample_curvature[i] * work.last_shift[i] * work.last_shift[i]
        moved = abs(work.shift[i]) if problem.weights[i] > 0 else 0.0
        longest = moved if moved > longest else longest
    relaxed = last / max(1.0 - along / length, 1.0 / _MOST_STEP_GROWTH) if last > 0 else 1.0
    return min(relaxed, 1.0 / longest)


@helper
def _move(step_size: float, active: Indices, solution: Floats, score: Floats, work: Work) -> None:
    """Take a share of the Newton step, which `solution` has taken in full and `score` not yet."""
    add_multiple(score, step_size, work.shift)
    if step_size < 1.0:
        for j in active:
            solution[j] = work.start[j] + step_size * (solution[j] - work.start[j])

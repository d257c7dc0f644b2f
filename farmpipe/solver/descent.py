"""Proximal Newton with coordinate descent, on a small dense working set.

Each Newton step replaces the loss by a quadratic with weights W, and sweeps over the columns in
use. With gradient g_j and curvature v_j = x_j'W x_j, a gene's coefficient becomes
S(g_j + v_j b_j) / v_j, where S is the penalty's thresholding operator. That is exact for the lasso
and elastic net; for SCAD and MCP it is ncvreg's rescaling, whose fixed points satisfy
g_j = sign(b_j) pen'(v_j |b_j|).

Sweeps run in float32, but only on the change of the score within one step. Coefficients, scores
and residuals are float64, so each step also corrects the rounding of the last.
"""

import math
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.outcomes import LINEAR
from farmpipe.kernel import helper, kernel
from farmpipe.solver.losses import Response, set_derivatives
from farmpipe.solver.penalties import LASSO, MCP, MCP_GAMMA, SCAD, SCAD_A, PenaltyType

ENTRY_MARGIN = 1e-5
"""A gene enters when its gradient passes the threshold by this share, which rounding cannot."""
EARLIER = 2
"""How many solutions precede those to be found: a warm start continues the line through two."""

_LEAST_CURVATURE = 1e-12
"""Keeps the update of a constant column from dividing by 0."""
_PADDING = 64
"""Rows are aligned to, and a multiple of, this many values. Tuned by timing."""
_LEAP = 0.12
"""Coefficients that move by more than this share have leapt to another minimum. Set by trial."""
_FORCING = 0.03
"""A quadratic model is solved until its updates have shrunk by this much. Set by trial."""
_SWEEPS_PER_NEWTON_STEP = 100
"""The most sweeps before the residuals are computed afresh. Set by trial."""
_RESCALED_SWEEPS_PER_NEWTON_STEP = 4
"""The same for SCAD and MCP, whose rescaled updates need W to keep up with them. Set by trial."""
_MOST_STEP_GROWTH = 2.0
"""From one Newton step to the next, the share that is taken at most doubles."""


class Problem(NamedTuple):
    """What stays the same along one fit's path."""

    response: Response
    weights: Floats
    """(n,) the sample weights, summing to 1."""
    ridge: Floats
    """(q,) the ridge on each of the first q columns, which have no other penalty."""
    penalty_type: PenaltyType
    most_sweeps: int
    gene_ridge: float
    """The ridge on the other columns, as a multiple of the threshold."""
    tolerance: float
    """Converged when no update has v_j · change² above this."""


class _Work(NamedTuple):
    """Scratch space for k columns and n samples. The float32 arrays are padded."""

    active: Indices
    """(k,) begins with the columns that are swept."""
    is_active: Indices
    column_curvature: Floats
    """(k,) v_j."""
    start: Floats
    """(k,) the coefficients before this Newton step."""
    residual: Floats
    """(n,) float32, under the quadratic model."""
    sample_curvature: Floats
    """(n,) float32 W: each sample's weight times the second derivative of its loss."""
    sample_curvature_64: Floats
    """(n,) W in float64, as `set_derivatives` writes it."""
    shift: Floats
    """(n,) float32, how far this Newton step moves the scores."""
    last_shift: Floats
    """(n,) float32, the same for the step before."""


def padded(rows: int, n: int) -> Floats:
    """Return aligned float32 zeros with room for n samples, so that loops fill whole registers."""
    size = rows * _PADDING * math.ceil(n / _PADDING)
    memory = np.zeros(size + _PADDING, dtype=np.float32)
    start = -memory.__array_interface__["data"][0] // memory.itemsize % _PADDING
    return memory[start : start + size].reshape(rows, -1)


def descend(
    problem: Problem, columns: Floats, thresholds: Floats, coefficients: Floats
) -> tuple[Floats, Floats, Mask]:
    """Solve at each threshold after the first `EARLIER`, whose solutions are given.

    `columns` is from `padded`, with k rows. `coefficients` is (len(thresholds), k), and its later
    rows are filled in. Return the scores, the residuals and whether it converged, for each of them.
    """
    k, n, steps = len(columns), len(problem.weights), len(thresholds) - EARLIER
    residual, sample_curvature, shift, last_shift = padded(4, n)
    work = _Work(
        active=np.empty(k, np.int64),
        is_active=np.empty(k, np.int64),
        column_curvature=np.empty(k),
        start=np.empty(k),
        residual=residual,
        sample_curvature=sample_curvature,
        sample_curvature_64=np.empty(n),
        shift=shift,
        last_shift=last_shift,
    )
    scores, residuals = np.empty((2, steps, n))
    converged = np.empty(steps, dtype=bool)
    _descend(problem, columns, thresholds, coefficients, scores, residuals, converged, work)
    return scores, residuals, converged


@kernel
def _descend(
    problem: Problem,
    columns: Floats,
    thresholds: Floats,
    coefficients: Floats,
    scores: Floats,
    residuals: Floats,
    converged: Mask,
    work: _Work,
) -> None:
    for step in range(len(scores)):
        row, score, residual = EARLIER + step, scores[step], residuals[step]
        count = _warm_start(problem, columns, thresholds, coefficients, row, score, work)
        converged[step] = _newton(
            problem, columns, thresholds[row], count, coefficients[row], score, residual, work
        )


@helper
def _newton(
    problem: Problem,
    columns: Floats,
    threshold: float,
    count: int,
    solution: Floats,
    score: Floats,
    residual: Floats,
    work: _Work,
) -> bool:
    """Take Newton steps from a guess with `count` active columns, and return whether it converged.

    It has converged once the active columns are stationary and no other column would enter.
    """
    _linearise(problem, score, residual, work)
    if problem.penalty_type == LASSO:
        # With one minimum only, the order in which genes enter cannot change the answer.
        count = _admit(columns, threshold, count, work)
    sweeps, step_size = 0, 0.0
    while sweeps < problem.most_sweeps:
        taken, stationary = _minimise_quadratic(problem, columns, threshold, count, solution, work)
        sweeps += taken
        step_size = 1.0 if stationary else _step_size(problem, step_size, work)
        _move(step_size, count, solution, score, work)
        _linearise(problem, score, residual, work)
        if stationary:
            enlarged = _admit(columns, threshold, count, work)
            if enlarged == count:
                return True
            count = enlarged
    return False


@helper
def _linearise(problem: Problem, score: Floats, residual: Floats, work: _Work) -> None:
    """Set the residuals and W at these scores, with float32 copies for the sweeps."""
    set_derivatives(problem.response, score, problem.weights, residual, work.sample_curvature_64)
    for i in range(len(score)):
        work.residual[i] = residual[i]
        work.sample_curvature[i] = work.sample_curvature_64[i]


@helper
def _warm_start(
    problem: Problem,
    columns: Floats,
    thresholds: Floats,
    coefficients: Floats,
    row: int,
    score: Floats,
    work: _Work,
) -> int:
    """Guess a solution on the line through the last two; list and count its active columns."""
    reach = 0.0
    last_gap = thresholds[row - 2] - thresholds[row - 1]
    if last_gap > 0 and _has_trend(problem, coefficients, row):
        reach = min((thresholds[row - 1] - thresholds[row]) / last_gap, 1.0)
    for i in range(len(score)):
        score[i] = 0.0
    count = 0
    for j in range(len(columns)):
        last = coefficients[row - 1, j]
        guess = last + reach * (last - coefficients[row - 2, j])
        if j >= len(problem.ridge) and guess * last <= 0:
            guess = 0.0
        coefficients[row, j] = guess
        work.is_active[j] = j < len(problem.ridge) or guess != 0
        if work.is_active[j]:
            work.active[count] = j
            count += 1
            for i in range(len(score)):
                score[i] += guess * columns[j, i]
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
def _admit(columns: Floats, threshold: float, count: int, work: _Work) -> int:
    """Activate the columns that break the optimality condition, and return the new count."""
    entry = threshold * (1.0 + ENTRY_MARGIN)
    for j in range(len(columns)):
        if not work.is_active[j] and abs(_dot(columns, j, work.residual)) > entry:
            work.is_active[j], work.active[count] = 1, j
            count += 1
    return count


@helper
def _minimise_quadratic(
    problem: Problem, columns: Floats, threshold: float, count: int, solution: Floats, work: _Work
) -> tuple[int, bool]:
    """Sweep under the present W. Return how often, and whether the start was already stationary."""
    for slot in range(count):
        j, curvature = work.active[slot], np.float32(0.0)
        for i in range(len(work.sample_curvature)):
            curvature += work.sample_curvature[i] * columns[j, i] * columns[j, i]
        work.column_curvature[j], work.start[j] = curvature + _LEAST_CURVATURE, solution[j]
    for i in range(len(work.shift)):
        work.last_shift[i], work.shift[i] = work.shift[i], 0.0
    most = _SWEEPS_PER_NEWTON_STEP
    if problem.response.loss != LINEAR and problem.penalty_type != LASSO:
        most = _RESCALED_SWEEPS_PER_NEWTON_STEP
    enough = problem.tolerance
    for taken in range(1, most + 1):
        change = _sweep(problem, columns, threshold, count, solution, work)
        if change <= enough:
            return taken, taken == 1
        if taken == 1 and problem.response.loss != LINEAR:
            enough = max(enough, _FORCING * change)
        if problem.penalty_type == LASSO:
            _shuffle(work.active, count, taken)
    return most, False


@helper
def _shuffle(active: Indices, count: int, seed: int) -> None:
    """Shuffle the active columns, since cyclic order is slow for genes that share a factor."""
    for slot in range(1, count):
        # The linear congruential generator of Numerical Recipes.
        seed = (seed * 1664525 + 1013904223) & 0xFFFFFFFF
        other = (seed * (slot + 1)) >> 32
        active[slot], active[other] = active[other], active[slot]


@helper
def _step_size(problem: Problem, last: float, work: _Work) -> float:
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
def _move(step_size: float, count: int, solution: Floats, score: Floats, work: _Work) -> None:
    """Take a share of the Newton step, which `solution` has taken in full and `score` not yet."""
    for i in range(len(score)):
        score[i] += step_size * work.shift[i]
    if step_size < 1.0:
        for slot in range(count):
            j = work.active[slot]
            solution[j] = work.start[j] + step_size * (solution[j] - work.start[j])


@helper
def _sweep(
    problem: Problem, columns: Floats, threshold: float, count: int, solution: Floats, work: _Work
) -> float:
    """Update each active coefficient once, and return the largest v_j · change²."""
    largest = 0.0
    residual, sample_curvature, shift = work.residual, work.sample_curvature, work.shift
    for slot in range(count):
        j = work.active[slot]
        curvature = work.column_curvature[j]
        target = _dot(columns, j, residual) + curvature * solution[j]
        if j < len(problem.ridge):
            updated = target / (curvature + problem.ridge[j])
        else:
            shrunk = _shrink(problem.penalty_type, target, threshold)
            updated = shrunk / (curvature + problem.gene_ridge * threshold)
        change = np.float32(updated - solution[j])
        if change != 0:
            solution[j] = updated
            largest = max(largest, curvature * change * change)
            for i in range(len(residual)):
                moved = change * columns[j, i]
                shift[i] += moved
                residual[i] -= sample_curvature[i] * moved
    return largest


@helper
def _shrink(penalty_type: PenaltyType, z: float, threshold: float) -> float:
    """Return the t that minimises (t − z)²/2 + pen(|t|), where pen'(0) is `threshold`."""
    size = abs(z)
    shrunk = max(size - threshold, 0.0)
    if penalty_type == MCP:
        shrunk = min(shrunk / (1.0 - 1.0 / MCP_GAMMA), size)
    elif penalty_type == SCAD and size > 2.0 * threshold:
        shrunk = min(((SCAD_A - 1.0) * size - SCAD_A * threshold) / (SCAD_A - 2.0), size)
    return shrunk if z > 0 else -shrunk


@helper
def _dot(columns: Floats, j: int, vector: Floats) -> np.float32:
    total = np.float32(0.0)
    for i in range(len(vector)):
        total += columns[j, i] * vector[i]
    return total

"""Coordinate descent on the quadratic model of one Newton step.

With gradient g_j and curvature v_j = x_j'W x_j, a gene's coefficient becomes
S(g_j + v_j b_j) / v_j, where S is the penalty's thresholding operator. That is exact for the lasso
and elastic net; for SCAD and MCP it is ncvreg's rescaling, whose fixed points satisfy
g_j = sign(b_j) pen'(v_j |b_j|).

An update shifts the scores, from which the next gradient is an inner product. For least squares W
never changes, so it pays to keep the gradients themselves current, by a row of X'WX.
"""

import math

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.outcomes import LINEAR
from farmpipe.kernel import helper
from farmpipe.solver.gram import extend
from farmpipe.solver.penalties import (
    LASSO,
    MCP,
    MCP_GAMMA,
    SCAD,
    SCAD_A,
    SHARP_MCP,
    SHARP_MCP_GAMMA,
    PenaltyType,
)
from farmpipe.solver.problem import Problem, Work
from farmpipe.solver.vectors import PADDING, add_multiple, dot, weighted_dot

_LEAST_CURVATURE = 1e-12
"""Keeps the update of a constant column from dividing by 0."""
_FORCING = 0.03
"""A quadratic model is solved until its updates have shrunk by this much. Set by trial."""
_SWEEPS_PER_NEWTON_STEP = 100
"""The most sweeps before the residuals are computed afresh. Set by trial."""
_RESCALED_SWEEPS_PER_NEWTON_STEP = 4
"""The same for SCAD and MCP, whose rescaled updates need W to keep up with them. Set by trial."""


@helper
def minimise_quadratic(
    problem: Problem, threshold: float, active: Indices, solution: Floats, work: Work
) -> tuple[int, bool]:
    """Sweep under the present W. Return how often, and whether the start was already stationary."""
    is_linear = problem.response.loss == LINEAR
    by_gram = extend(problem.gram, active, work.columns, work.sample_curvature, work.place)
    _start(problem, threshold, active, solution, by_gram, work)
    most = _SWEEPS_PER_NEWTON_STEP
    if not is_linear and problem.penalty_type != LASSO:
        most = _RESCALED_SWEEPS_PER_NEWTON_STEP
    enough = problem.tolerance
    for taken in range(1, most + 1):
        if by_gram:
            change = _sweep_gradients(problem, threshold, active, solution, work)
        else:
            change = _sweep_scores(problem, threshold, active, solution, work)
        if change <= enough:
            break
        if taken == 1 and not is_linear:
            enough = max(enough, _FORCING * change)
        if problem.penalty_type == LASSO:
            _shuffle(active, taken)
    if by_gram:
        for j in active:
            add_multiple(work.shift, np.float32(solution[j] - work.start[j]), work.columns[j])
    return taken, taken == 1


@helper
def _start(
    problem: Problem, threshold: float, active: Indices, solution: Floats, by_gram: bool, work: Work
) -> None:
    """Note where the step starts, with each active column's curvature there."""
    gram = problem.gram
    for j in active:
        column = work.columns[j]
        if by_gram:
            place = work.place[j]
            gram.gradients[place] = dot(column, work.residual)
            curvature = gram.products[place, place]
        else:
            curvature = weighted_dot(work.sample_curvature, column, column)
        work.column_curvature[j], work.start[j] = curvature + _LEAST_CURVATURE, solution[j]
        ridge = problem.ridge[j] if j < len(problem.ridge) else problem.gene_ridge * threshold
        work.gain[j] = 1.0 / (work.column_curvature[j] + ridge)
    for i in range(len(work.shift)):
        work.last_shift[i], work.shift[i] = work.shift[i], 0.0


@helper
def _sweep_scores(
    problem: Problem, threshold: float, active: Indices, solution: Floats, work: Work
) -> float:
    """Update each active coefficient once, and return the largest v_j · change²."""
    residual, sample_curvature, shift = work.residual, work.sample_curvature, work.shift
    largest, change, moved = 0.0, 0.0, work.columns[0]
    for j in active:
        # One pass sums this column's gradient and shifts the scores by the update before. The sums
        # leave that update out, so that they need not wait for it.
        column, earlier, overlap = work.columns[j], np.float32(0.0), np.float32(0.0)
        for i in range(len(shift)):
            earlier += column[i] * (residual[i] - sample_curvature[i] * shift[i])
            overlap += column[i] * sample_curvature[i] * moved[i]
            shift[i] += np.float32(change) * moved[i]
        gradient = float(earlier - change * overlap)
        change, moved = _update(problem, threshold, j, gradient, solution, work), column
        largest = max(largest, work.column_curvature[j] * change * change)
    add_multiple(shift, np.float32(change), moved)
    return largest


@helper
def _sweep_gradients(
    problem: Problem, threshold: float, active: Indices, solution: Floats, work: Work
) -> float:
    """Sweep likewise by the Gram matrix, which leaves the shift behind."""
    gram = problem.gram
    gradients = gram.gradients[: gram.taken[0] + -gram.taken[0] % PADDING]
    largest, change, moved = 0.0, 0.0, gram.products[0]
    for j in active:
        # This gradient is corrected by itself, so that its update need not wait for the others.
        place = work.place[j]
        gradient = gradients[place] - change * moved[place]
        add_multiple(gradients, np.float32(-change), moved)
        change, moved = (
            _update(problem, threshold, j, gradient, solution, work),
            gram.products[place],
        )
        largest = max(largest, work.column_curvature[j] * change * change)
    add_multiple(gradients, np.float32(-change), moved)
    return largest


@helper
def _update(
    problem: Problem,
    threshold: float,
    j: int,
    gradient: float,
    solution: Floats,
    work: Work,
) -> float:
    """Move one coefficient to its best value given the others, and return the change."""
    before = solution[j]
    target = gradient + work.column_curvature[j] * before
    if j >= len(problem.ridge):
        target = _shrink(problem.penalty_type, target, threshold)
    solution[j] = target * work.gain[j]
    return solution[j] - before


@helper
def _shrink(penalty_type: PenaltyType, z: float, threshold: float) -> float:
    """Return the t that minimises (t − z)²/2 + pen(|t|), where pen'(0) is `threshold`."""
    size = abs(z)
    shrunk = max(size - threshold, 0.0)
    if penalty_type in (MCP, SHARP_MCP):
        gamma = MCP_GAMMA if penalty_type == MCP else SHARP_MCP_GAMMA
        shrunk = min(shrunk / (1.0 - 1.0 / gamma), size)
    elif penalty_type == SCAD:
        middle = size * ((SCAD_A - 1.0) / (SCAD_A - 2.0)) - threshold * (SCAD_A / (SCAD_A - 2.0))
        shrunk = min(max(shrunk, middle), size)
    return math.copysign(shrunk, z)


@helper
def _shuffle(active: Indices, seed: int) -> None:
    """Shuffle the active columns, since cyclic order is slow for genes that share a factor."""
    for slot in range(1, len(active)):
        # The linear congruential generator of Numerical Recipes.
        seed = (seed * 1664525 + 1013904223) & 0xFFFFFFFF
        other = (seed * (slot + 1)) >> 32
        active[slot], active[other] = active[other], active[slot]

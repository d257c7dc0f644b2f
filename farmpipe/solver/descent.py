"""Proximal Newton with coordinate descent, on a small dense working set.

Each Newton step replaces the loss by a quadratic with weights W, and sweeps over the columns in
use. With gradient g_j and curvature v_j = x_j'W x_j, a gene's coefficient becomes
threshold(g_j + v_j b_j) / v_j. That is exact for the lasso and elastic net; for SCAD and MCP it is
ncvreg's rescaling, whose fixed points satisfy g_j = sign(b_j) pen'(v_j |b_j|).

Sweeps run in float32, but only on the change of the score within one step. Coefficients, scores
and residuals are float64, so each step also corrects the rounding of the last.
"""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.outcomes import LINEAR
from farmpipe.kernel import helper, kernel
from farmpipe.solver.losses import Response, set_derivatives
from farmpipe.solver.penalties import LASSO, MCP, MCP_GAMMA, SCAD, SCAD_A

ENTRY_MARGIN = 1e-5
"""A gene enters when its gradient passes the threshold by this share, which rounding cannot."""
_LEAST_CURVATURE = 1e-12
_PADDING = 64
_LEAP = 0.12
_FORCING = 0.03
"""A quadratic model is only worth solving until its updates have shrunk by this much."""


class Problem(NamedTuple):
    response: Response
    weights: Floats
    """(n,) summing to 1."""
    ridge: Floats
    """(q,) the ridge on each of the first q columns, which have no other penalty."""
    shape: int
    most_sweeps: int
    gene_ridge: float
    """The ridge on the other columns, as a multiple of the threshold."""
    tolerance: float
    """Converged when no update has v_j · change² above this."""


class _Work(NamedTuple):
    """Scratch space. The first four arrays are by column, the others by sample."""

    active: Indices
    is_active: Indices
    curvature: Floats
    before: Floats
    residual: Floats
    weights: Floats
    shift: Floats
    last_shift: Floats
    exact_weights: Floats


def padded(rows: int, n: int) -> Floats:
    """Aligned float32 zeros with room for n samples, so that loops fill whole registers."""
    size = rows * (n + -n % _PADDING)
    memory = np.zeros(size + _PADDING, dtype=np.float32)
    start = -memory.__array_interface__["data"][0] // 4 % _PADDING
    return memory[start : start + size].reshape(rows, -1)


def descend(
    problem: Problem, columns: Floats, levels: Floats, coefficients: Floats
) -> tuple[Floats, Floats, Mask]:
    """Solve at each of levels[2:], given the solutions at levels[:2] in the first two rows.

    `columns` is from `padded`, with k rows, and `coefficients` is (len(levels), k). Returns the
    scores and the residuals, a row for each level solved, and whether each converged.
    """
    k, n, steps = len(columns), len(problem.weights), len(levels) - 2
    by_column = *np.empty((2, k), np.int64), *np.empty((2, k))
    work = _Work._make((*by_column, *padded(4, n), np.empty(n)))
    scores, residuals = np.empty((2, steps, n))
    converged = np.empty(steps, dtype=bool)
    _descend(problem, columns, levels, coefficients, scores, residuals, converged, work)
    return scores, residuals, converged


@kernel
def _descend(
    problem: Problem,
    columns: Floats,
    levels: Floats,
    coefficients: Floats,
    scores: Floats,
    residuals: Floats,
    converged: Mask,
    work: _Work,
) -> None:
    for step in range(len(scores)):
        score, residual, level = scores[step], residuals[step], levels[step + 2]
        solution = coefficients[step + 2]
        count = _start(problem, columns, levels, coefficients, step + 2, score, work)
        used, stride, settled = 0, 0.0, False
        while True:
            set_derivatives(problem.response, score, problem.weights, residual, work.exact_weights)
            for i in range(len(score)):
                work.residual[i], work.weights[i] = residual[i], work.exact_weights[i]
            if settled or (used == 0 and problem.shape == LASSO):
                count, before = _admit(columns, level, count, work), count
                settled = settled and count == before
            if settled or used >= problem.most_sweeps:
                break
            taken = _minimise_quadratic(problem, columns, level, count, solution, work)
            used, settled = used + taken, taken == 1
            stride = 1.0 if settled else _stride(problem, stride, work)
            _move(stride, count, solution, score, work)
        converged[step] = settled


@helper
def _start(
    problem: Problem,
    columns: Floats,
    levels: Floats,
    coefficients: Floats,
    row: int,
    score: Floats,
    work: _Work,
) -> int:
    """Guess a solution by continuing the line through the last two, and list its columns."""
    reach = 0.0
    if levels[row - 2] > levels[row - 1] and _has_trend(problem, coefficients, row):
        reach = min((levels[row - 1] - levels[row]) / (levels[row - 2] - levels[row - 1]), 1.0)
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
    """Whether a guess beyond the last solution is safe. A convex problem has one minimum only.

    A leap of SCAD or MCP to another local minimum sets no trend. With a linear loss their minima
    lie so close together that any guess may land in another.
    """
    if problem.shape == LASSO or problem.response.loss == LINEAR:
        return problem.shape == LASSO
    moved, size = 0.0, 0.0
    for j in range(len(problem.ridge), coefficients.shape[1]):
        moved += abs(coefficients[row - 1, j] - coefficients[row - 2, j])
        size += abs(coefficients[row - 1, j])
    return moved <= _LEAP * size


@helper
def _admit(columns: Floats, level: float, count: int, work: _Work) -> int:
    """Activate the columns that break the optimality condition, and return the new count."""
    for j in range(len(columns)):
        if not work.is_active[j] and abs(_dot(columns, j, work.residual)) > level * (
            1.0 + ENTRY_MARGIN
        ):
            work.is_active[j], work.active[count] = 1, j
            count += 1
    return count


@helper
def _minimise_quadratic(
    problem: Problem, columns: Floats, level: float, count: int, solution: Floats, work: _Work
) -> int:
    """Sweep under the present weights, and return how often. Once means that nothing moved."""
    for slot in range(count):
        j, curvature = work.active[slot], np.float32(0.0)
        for i in range(len(work.weights)):
            curvature += work.weights[i] * columns[j, i] * columns[j, i]
        work.curvature[j], work.before[j] = curvature + _LEAST_CURVATURE, solution[j]
    for i in range(len(work.shift)):
        work.last_shift[i], work.shift[i] = work.shift[i], 0.0
    # The rescaled updates of SCAD and MCP depend on the weights, which must keep up with them.
    most = 100 if problem.response.loss == LINEAR or problem.shape == LASSO else 4
    enough = problem.tolerance
    for taken in range(1, most + 1):
        change = _sweep(problem, columns, level, count, solution, work)
        if change <= enough:
            break
        if taken == 1 and problem.response.loss != LINEAR:
            enough = max(enough, _FORCING * change)
        if problem.shape == LASSO:
            _shuffle(work.active, count, taken)
    return taken


@helper
def _shuffle(active: Indices, count: int, seed: int) -> None:
    """Cyclic order is the slowest there is for genes that share a factor; a random one is not."""
    for slot in range(1, count):
        seed = (seed * 1664525 + 1013904223) & 0xFFFFFFFF
        other = (seed * (slot + 1)) >> 32
        active[slot], active[other] = active[other], active[slot]


@helper
def _stride(problem: Problem, last: float, work: _Work) -> float:
    """The share of a Newton step to take, after one of which the share `last` (or 0) was taken.

    A step that turns back on the last one shows how far that overshot (Aitken's relaxation). And
    no score may move by more than 1, so that no weight changes by more than a factor of e.
    """
    if problem.response.loss == LINEAR:
        return 1.0
    along, length, longest = 0.0, 1e-300, 1.0
    for i in range(len(problem.weights)):
        along += work.weights[i] * work.last_shift[i] * work.shift[i]
        length += work.weights[i] * work.last_shift[i] * work.last_shift[i]
        moved = abs(work.shift[i]) if problem.weights[i] > 0 else 0.0
        longest = moved if moved > longest else longest
    relaxed = last / max(1.0 - along / length, 0.5) if last > 0 else 1.0
    return min(relaxed, 1.0 / longest)


@helper
def _move(stride: float, count: int, solution: Floats, score: Floats, work: _Work) -> None:
    for i in range(len(score)):
        score[i] += stride * work.shift[i]
    for slot in range(count if stride < 1.0 else 0):
        j = work.active[slot]
        solution[j] = work.before[j] + stride * (solution[j] - work.before[j])


@helper
def _sweep(
    problem: Problem, columns: Floats, level: float, count: int, solution: Floats, work: _Work
) -> float:
    """Update each active coefficient once, and return the largest v_j · change²."""
    largest = 0.0
    residual, weights, shift = work.residual, work.weights, work.shift
    for slot in range(count):
        j = work.active[slot]
        curvature = work.curvature[j]
        target = _dot(columns, j, residual) + curvature * solution[j]
        if j < len(problem.ridge):
            updated = target / (curvature + problem.ridge[j])
        else:
            updated = threshold(problem.shape, target, level) / (
                curvature + problem.gene_ridge * level
            )
        change = np.float32(updated - solution[j])
        if change != 0:
            solution[j] = updated
            largest = max(largest, curvature * change * change)
            for i in range(len(residual)):
                moved = change * columns[j, i]
                shift[i] += moved
                residual[i] -= weights[i] * moved
    return largest


@helper
def threshold(shape: int, z: float, level: float) -> float:
    """The t that minimises (t − z)²/2 + pen(|t|), for a penalty whose slope at 0 is `level`."""
    size = abs(z)
    shrunk = max(size - level, 0.0)
    if shape == MCP:
        shrunk = min(shrunk / (1.0 - 1.0 / MCP_GAMMA), size)
    elif shape == SCAD and size > 2.0 * level:
        shrunk = min(((SCAD_A - 1.0) * size - SCAD_A * level) / (SCAD_A - 2.0), size)
    return shrunk if z > 0 else -shrunk


@helper
def _dot(columns: Floats, j: int, vector: Floats) -> np.float32:
    total = np.float32(0.0)
    for i in range(len(vector)):
        total += columns[j, i] * vector[i]
    return total

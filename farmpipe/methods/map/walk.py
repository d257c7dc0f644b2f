"""The compiled Metropolis-Hastings chain over sets of genes. `ssvs` explains its moves."""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.kernel import helper, kernel
from farmpipe.methods.map.refit import NO_ROW, Workspace, refit, refit_under, set_ridge

_STEPS_PER_LEVEL_MOVE = 40
"""A change of level costs as much as several moves of genes."""


class Proposals(NamedTuple):
    """Distributions over the p + 1 fillers of a slot: each gene, and last, nothing."""

    cumulative: Floats
    """(menus, p + 2) rising from 0 to each menu's weight."""
    mass: Floats
    """(p + 1,) each filler's weight, summed over the menus."""


class Target(NamedTuple):
    """The posterior as a table for each level, which spares the kernel from knowing any prior."""

    candidates: Floats
    scale: Floats
    """(p,) it brings each of the candidates to variance 1."""
    ridges: Floats
    """(levels, first) the prior precisions of the rows that every model has."""
    deviances: Floats
    """(levels, points) ascending."""
    log_odds: Floats
    """(levels, sizes, points) of a model with so many genes and that deviance."""


class Moves(NamedTuple):
    """The accepted moves of genes, in order. Each array has room for one at every step."""

    step: Indices
    dropped: Indices
    added: Indices
    level: Indices
    deviance: Floats


class State(NamedTuple):
    """Which rows of the workspace the model uses: the first `first`, then one for each gene."""

    first: int
    rows: Indices
    """(d,) the model's rows, then the spare ones."""
    trial_rows: Indices
    genes: Indices
    """(d,) the gene that each row holds."""


@kernel
def walk(
    target: Target,
    proposals: Proposals,
    work: Workspace,
    state: State,
    level: int,
    size: int,
    deviance: float,
    uniforms: Floats,
    moves: Moves,
) -> tuple[int, int]:
    """Take a step for each row of four uniform numbers. Return the moves' count and the last level.

    The chain starts at the model in `work` and `state`, which has this level, size and deviance.
    """
    nothing, count = len(target.scale), 0
    log_odds = _log_odds(target, level, size, deviance)
    for step in range(len(uniforms)):
        if len(target.ridges) > 1 and step % _STEPS_PER_LEVEL_MOVE == 0:
            level, log_odds = _move_level(
                target, work, state, level, size, log_odds, uniforms[step]
            )
            continue
        slot = state.first + int(uniforms[step, 0] * (size + 1))
        old = state.genes[state.rows[slot]] if slot < state.first + size else nothing
        new = _draw(proposals, old, uniforms[step, 1], uniforms[step, 2])
        new_size = size + (new != nothing) - (old != nothing)
        if new == old or new_size == target.log_odds.shape[1] or _holds(state, size, new):
            continue
        ratio = proposals.mass[old] * (size + 1) / (proposals.mass[new] * (new_size + 1))
        needed = log_odds + np.log((1.0 - uniforms[step, 3]) / ratio)
        useful = _highest_deviance(target, level, new_size, needed)
        dropped, added = _arrange(state, size, slot, new != nothing)
        if added != NO_ROW:
            state.genes[added] = new
            _load(target.candidates[new], target.scale[new], work.columns[added])
        reached = refit(work, state.trial_rows[: state.first + new_size], dropped, added, useful)
        if not reached < useful:
            continue
        _accept(work, state, size, slot, new != nothing)
        size = new_size
        log_odds = _log_odds(target, level, size, reached)
        moves.step[count], moves.level[count], moves.deviance[count] = step, level, reached
        moves.dropped[count], moves.added[count] = old, new
        count += 1
    return count, level


@helper
def _move_level(
    target: Target,
    work: Workspace,
    state: State,
    level: int,
    size: int,
    log_odds: float,
    uniforms: Floats,
) -> tuple[int, float]:
    """Propose any other level for the same genes, and return the level and log odds after it."""
    levels = len(target.ridges)
    new = (level + 1 + int(uniforms[0] * (levels - 1))) % levels
    useful = _highest_deviance(target, new, size, log_odds + np.log(1.0 - uniforms[1]))
    reached = refit_under(work, state.rows[: state.first + size], target.ridges[new], useful)
    if not reached < useful:
        set_ridge(work, target.ridges[level])
        return level, log_odds
    _keep_trial(work)
    return new, _log_odds(target, new, size, reached)


@helper
def _draw(proposals: Proposals, old: int, for_menu: float, for_filler: float) -> int:
    """Draw a menu by how much it offers the slot's present filler, and a new filler from it."""
    cumulative, left, menu = proposals.cumulative, for_menu * proposals.mass[old], 0
    for menu in range(len(cumulative)):
        left -= cumulative[menu, old + 1] - cumulative[menu, old]
        if left < 0:
            break
    return _interval(cumulative[menu], for_filler * cumulative[menu, -1], 1.0)


@helper
def _holds(state: State, size: int, gene: int) -> bool:
    held = False
    for place in range(state.first, state.first + size):
        held |= state.genes[state.rows[place]] == gene
    return held


@helper
def _arrange(state: State, size: int, slot: int, is_filled: bool) -> tuple[int, int]:
    """List the trial's rows, and return the one that it drops and the one that it adds."""
    rows, end, used = state.rows, state.first + size, 0
    for place in range(end + 1):
        if place != slot or place == end:
            state.trial_rows[used] = rows[place]
            used += 1
    return rows[slot] if slot < end else NO_ROW, rows[end] if is_filled else NO_ROW


@helper
def _load(gene: Floats, scale: float, column: Floats) -> None:
    for i in range(len(gene)):
        column[i] = np.float64(gene[i]) * scale


@helper
def _accept(work: Workspace, state: State, size: int, slot: int, is_filled: bool) -> None:
    """Make the trial the present model. The row of a dropped gene becomes a spare one."""
    rows, last = state.rows, state.first + size - (not is_filled)
    rows[slot], rows[last] = rows[last], rows[slot]
    _keep_trial(work)


@helper
def _keep_trial(work: Workspace) -> None:
    for row in range(len(work.trial)):
        work.coefficients[row] = work.trial[row]
    for i in range(len(work.residual)):
        work.residual[i] = work.trial_residual[i]


@helper
def _log_odds(target: Target, level: int, size: int, deviance: float) -> float:
    log_odds, deviances = target.log_odds[level, size], target.deviances[level]
    at = _interval(deviances, deviance, 1.0)
    share = (deviance - deviances[at]) / (deviances[at + 1] - deviances[at])
    return log_odds[at] + min(max(share, 0.0), 1.0) * (log_odds[at + 1] - log_odds[at])


@helper
def _highest_deviance(target: Target, level: int, size: int, needed: float) -> float:
    """Return the deviance at which the log odds, which fall with it, pass `needed`."""
    log_odds, deviances = target.log_odds[level, size], target.deviances[level]
    if needed <= log_odds[-1]:
        return np.inf
    if needed >= log_odds[0]:
        return -np.inf
    at = _interval(log_odds, needed, -1.0)
    share = (needed - log_odds[at]) / (log_odds[at + 1] - log_odds[at])
    return deviances[at] + share * (deviances[at + 1] - deviances[at])


@helper
def _interval(bounds: Floats, value: float, direction: float) -> int:
    """Return the interval that holds the value, among bounds that rise (1) or fall (−1)."""
    low, high = 0, len(bounds) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if direction * (value - bounds[middle]) >= 0:
            low = middle
        else:
            high = middle
    return low

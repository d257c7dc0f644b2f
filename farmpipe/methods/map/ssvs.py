"""Stochastic search variable selection: Metropolis-Hastings chains over the genes' indicators.

A model of k genes has k + 1 slots, one of them empty. A move clears one slot at random, and
proposes a gene or nothing in its place. So one move adds, drops or swaps, and two nearly identical
genes trade places without passing through a poor model.

Proposals come from menus. A menu holds the forecast posterior of one slot, given the other genes
of a model that some chain has met. A move picks a menu in proportion to what it offers the slot's
present filler, and draws from it. A twin is thus proposed for its twin, without a pass over the
matrix. The test against the fitted model keeps the chain on the posterior, however rough the menus.

A posterior may have several levels, which differ in the priors of the columns that all models have.
The chains then also move between the levels, and their visits are summed over them.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.methods.map.posterior import Posterior
from farmpipe.methods.map.priors import probabilities
from farmpipe.methods.map.refit import Workspace
from farmpipe.methods.map.space import ModelSpace, Support, with_gene, without_gene
from farmpipe.methods.map.visits import Chains
from farmpipe.methods.map.walk import Moves, Proposals, State, Target, walk
from farmpipe.solver.losses import derivatives, has_intercept

MOVES_PER_STEP = 2
"""A step of `map.steps` proposes twice, which is about as good as one draw from the exact odds."""
_WARM_UPS = 3
"""Short runs that are discarded. Each ends at models whose slots become menus."""
_WARM_UP_SHARE = 0.1
"""The length of each, as a share of one round: the customary tenth."""
_SHORTEST_WARM_UP = 400
"""In moves. A chain from no gene needs about as many to find a few strong ones."""
_NEW_MENUS = 16
"""The most that are written between two runs, since each takes a pass over the matrix."""
_TEMPERING = 0.8
"""Menus are flattened by this power, as they also serve other models than their own."""
_GENERAL_SHARE = 0.25
"""The weight of a menu of all that the others offer, which lets a gene enter any slot."""
_UNIFORM_SHARE = 0.1
"""Of that menu, the part that offers every gene alike."""
_SPARE_SIZES = 16
"""A run may reach twice the size of the largest model that a chain starts at, and this more."""
_LOG_ODDS_OF_GAIN = np.linspace(17, -17, 4096)
"""The posterior is tabulated where gain / deviance is e to these powers. They span float32's
precision, and interpolation between them errs by under 0.01 with 2,000 samples."""
_LONGEST_WALK = 100_000
"""Moves in one call of the kernel, which bounds the memory for their random numbers."""
_SLOW, _SLOW_WITH_BACKGROUND = 0.1, 0.5
"""See `Workspace.slow`. A background's columns make a new Hessian dearer than several steps."""


class Position(NamedTuple):
    """Where a chain is."""

    level: int
    support: Support


def sample(
    levels: Sequence[Posterior], starts: list[Position], steps: int, rng: np.random.Generator
) -> Iterator[Chains]:
    """Yield how often a chain from each start has visited each set of genes, after a warm-up.

    The chains go on in rounds of `steps` steps for as long as the caller asks for more.
    """
    states, menus = list(starts), _Menus(levels, rng)
    target_up_to = cache(partial(_target, levels))

    def run(length: int, chains: Chains) -> None:
        menus.extend(states)
        proposals = menus.proposals()
        present = max(len(state.support) for state in states)
        largest = _SPARE_SIZES * (2 + 2 * present // _SPARE_SIZES)
        target = target_up_to(min(largest, levels[0].cap))
        for chain, visits in enumerate(chains):
            for done in range(0, length, _LONGEST_WALK):
                uniforms = rng.random((min(_LONGEST_WALK, length - done), 4))
                states[chain] = _walk(levels, target, proposals, states[chain], uniforms, visits)

    steps *= MOVES_PER_STEP
    for _ in range(_WARM_UPS):
        run(max(int(_WARM_UP_SHARE * steps), _SHORTEST_WARM_UP), [Counter() for _ in starts])
    chains: Chains = [Counter() for _ in starts]
    while True:
        run(steps, chains)
        yield chains


class _Menus:
    """The menus that all chains share."""

    def __init__(self, levels: Sequence[Posterior], rng: np.random.Generator) -> None:
        self._levels, self._rng, self._n_genes = levels, rng, levels[0].space.n_genes
        self._beside: dict[Support, Floats] = {}
        self._served: Counter[int] = Counter()

    def extend(self, states: list[Position]) -> None:
        """Write menus for the slots of these models, first for the genes that have had fewest."""
        nothing = self._n_genes
        slots = [(gene, state) for state in states for gene in (*state.support, nothing)]
        slots = [slots[index] for index in self._rng.permutation(len(slots))]
        enough = len(self._beside) + _NEW_MENUS
        while slots and len(self._beside) < enough:
            gene, state = min(slots, key=lambda slot: self._served[slot[0]])
            slots.remove((gene, state))
            posterior, rest = self._levels[state.level], without_gene(state.support, gene)
            if rest not in self._beside and len(rest) < posterior.cap:
                posterior.space.fit(rest, near=state.support)
                self._beside[rest] = _menu(posterior, rest)
                self._served[gene] += 1

    def proposals(self) -> Proposals:
        """Return the menus as the kernel takes them, the general one last."""
        p, count = self._n_genes, len(self._beside)
        offered = sum(self._beside.values(), np.zeros(p + 1))
        general = offered / max(count, 1) + _UNIFORM_SHARE / p
        general[p] = general[:p].sum()
        general *= _GENERAL_SHARE * max(count, 1) / general.sum()
        cumulative = np.zeros((count + 1, p + 2))
        for row, menu in zip(cumulative, [*self._beside.values(), general], strict=True):
            np.cumsum(menu, out=row[1:])
        return Proposals(cumulative, offered + general)


def _menu(posterior: Posterior, rest: Support) -> Floats:
    """Forecast the odds of each filler, times the chance that its slot is cleared again."""
    size = len(rest) + 1
    gains = posterior.space.gain(rest) + posterior.space.additions(rest).gains
    filled = posterior.at(size, gains) - np.log(size + 1)
    filled[list(rest)] = -np.inf
    menu = probabilities(np.append(filled, posterior.of(rest) - np.log(size)))
    if some_gene := menu[:-1].sum():
        menu[:-1] = some_gene * probabilities(_TEMPERING * filled)
    return menu


def _target(levels: Sequence[Posterior], largest: int) -> Target:
    deviances, log_odds = [], []
    for posterior in levels:
        gains = posterior.space.null.deviance / (1 + np.exp(-_LOG_ODDS_OF_GAIN))
        gains[-1] = 0.0
        deviances.append(posterior.space.null.deviance - gains)
        log_odds.append(posterior.at(np.arange(largest + 1)[:, None], gains))
        log_odds[-1][0] = posterior.of(())
    space, ridges = levels[0].space, np.array([_ridge(level.space, 0) for level in levels])
    return Target(space.candidates, space.scale, ridges, np.array(deviances), np.array(log_odds))


def _walk(
    levels: Sequence[Posterior],
    target: Target,
    proposals: Proposals,
    start: Position,
    uniforms: Floats,
    visits: Counter[Support],
) -> Position:
    """Run one chain from a model, count its visits, and return where it ends."""
    level, support = start
    space, steps = levels[level].space, len(uniforms)
    work, state = _placed(space, support, target.log_odds.shape[1])
    when, dropped, added, where = np.empty((4, steps), dtype=np.int64)
    moves = Moves(when, dropped, added, where, np.empty(steps))
    deviance = space.fit(support).deviance
    count, last_level = walk(
        target, proposals, work, state, level, len(support), deviance, uniforms, moves
    )
    since, accepted = 0, [column[:count].tolist() for column in moves]
    for step, old, new, level, deviance in zip(*accepted, strict=True):
        if step > since:
            visits[support] += step - since
        space, support, since = levels[level].space, without_gene(support, old), step
        if new < space.n_genes:
            support = with_gene(support, new)
        space.gains.setdefault(support, space.null.deviance - deviance)
    visits[support] += steps - since
    return Position(last_level, support)


def _ridge(space: ModelSpace, room: int) -> Floats:
    """Return the prior precisions of the intercept, the fixed columns and `room` genes."""
    # Where the likelihood ignores the intercept, a prior holds it at 0.
    intercept = 0.0 if has_intercept(space.training.response.loss) else 1.0
    return np.append(intercept, space.ridge(room))


def _placed(space: ModelSpace, support: Support, room: int) -> tuple[Workspace, State]:
    """Return a workspace with rows for `room` genes, which holds the fit of this model."""
    fit, response = space.fit(support), space.training.response
    first, used = 1 + len(space.fixed), len(fit.information)
    ridge = _ridge(space, room)
    slow = _SLOW if len(space.fixed) == len(space.training.fixed) else _SLOW_WITH_BACKGROUND
    work = Workspace.of(response, space.weights, ridge, slow)
    design = work.columns[:used]
    design[0], design[1:] = 1.0, space.columns(support)
    work.coefficients[:used] = fit.intercept, *fit.coefficients
    work.residual[:], work.reference[:] = derivatives(response, fit.score, space.weights)
    work.hessian[:used, :used] = (design * work.reference) @ design.T + np.diag(ridge[:used])
    rows, genes = np.arange(len(ridge)), np.zeros(len(ridge), dtype=np.int64)
    genes[first:used] = support
    return work, State(first, rows, rows.copy(), genes)

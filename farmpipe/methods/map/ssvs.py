"""Stochastic search variable selection: a block Gibbs sampler over the genes' indicators.

A model of k genes has k + 1 slots, one of them empty. A step clears one slot at random, and draws
what fills it from all other genes and from nothing. So one move adds, drops or swaps, and two
nearly identical genes trade places without passing through a poor model.

The draw uses forecast gains. A Metropolis-Hastings test against the fitted gain then keeps the
chain on the exact posterior, however rough the forecast.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.methods.map.posterior import Posterior
from farmpipe.methods.map.priors import probabilities
from farmpipe.methods.map.space import Support, with_gene, without_gene

_BURN_IN = 0.1
"""The steps that are discarded first, as a share of one round: the customary tenth."""
_WORTH_A_FIT = 0.05
"""A gene with this chance of being drawn has its forecast replaced by a fit. Set by trial."""
_CACHED_VALUES = 2**22
"""How many genes' odds are remembered over all slots, which bounds the cache at 64 MB."""
_FEWEST_CACHED_SLOTS = 16
"""However many genes there are, a chain keeps returning to the slots of its present model."""
_NOTHING = -1


class _Slot(NamedTuple):
    """The (p + 1,) choices for an empty slot: each gene, and last, nothing."""

    log_odds: Floats
    cumulative: Floats


def sample(
    posterior: Posterior, starts: list[Support], steps: int, rng: np.random.Generator
) -> Iterator[list[Counter[Support]]]:
    """Yield how often a chain from each start has visited each model, after a burn-in.

    The chains go on in rounds of `steps` steps for as long as the caller asks for more.
    """
    cached_slots = max(_CACHED_VALUES // posterior.space.n_genes, _FEWEST_CACHED_SLOTS)
    slot_beside = lru_cache(cached_slots)(partial(_slot, posterior))
    states, burn_in = list(starts), int(_BURN_IN * steps)
    chains: list[Counter[Support]] = [Counter() for _ in starts]
    while True:
        for chain, visits in enumerate(chains):
            for step in range(-burn_in, steps):
                states[chain] = _step(posterior, slot_beside, states[chain], rng)
                if step >= 0:
                    visits[states[chain]] += 1
        burn_in = 0
        yield chains


def _step(
    posterior: Posterior,
    slot_beside: Callable[[Support], _Slot],
    support: Support,
    rng: np.random.Generator,
) -> Support:
    which, draw, test = rng.random(3)
    current = (*support, _NOTHING)[int(which * (len(support) + 1))]
    rest = without_gene(support, current)
    if len(rest) == posterior.cap:
        return support
    posterior.space.gain(rest, near=support)
    slot = slot_beside(rest)
    drawn = int(slot.cumulative.searchsorted(draw * slot.cumulative[-1], side="right"))
    proposal = with_gene(rest, drawn) if drawn < posterior.space.n_genes else rest
    if proposal == support:
        return support
    exact = _log_odds(posterior, proposal, rest) - _log_odds(posterior, support, rest)
    forecast = slot.log_odds[drawn] - slot.log_odds[current]
    return proposal if np.log1p(-test) <= exact - forecast else support


def _slot(posterior: Posterior, rest: Support) -> _Slot:
    space, size = posterior.space, len(rest) + 1
    gains, shortlist = space.additions(rest)
    filled = posterior.at(size, space.gain(rest) + gains) - np.log(size + 1)
    log_odds = np.append(filled, _log_odds(posterior, rest, rest))
    log_odds[list(rest)] = -np.inf
    chances = probabilities(log_odds)
    likely = shortlist[chances[shortlist] > _WORTH_A_FIT]
    if len(likely) and not space.is_linear:
        log_odds[likely] = [_log_odds(posterior, with_gene(rest, gene), rest) for gene in likely]
        chances = probabilities(log_odds)
    return _Slot(log_odds, np.cumsum(chances))


def _log_odds(posterior: Posterior, support: Support, near: Support) -> float:
    """Return the log of a model's posterior odds times its chance of clearing one given slot."""
    return posterior.of(support, near) - np.log(len(support) + 1)

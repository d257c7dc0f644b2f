"""Local search for the posterior mode, by adding, dropping and swapping genes."""

from collections.abc import Iterator

import numpy as np

from farmpipe.methods.map.posterior import Posterior
from farmpipe.methods.map.space import Support, with_gene, without_gene

_REFITS = 3
"""How many of the best forecast moves of one kind are fitted. Set by trial."""
_CLIMBS = 3
"""How many of the best starts are climbed from. Set by trial."""
_EXCHANGE_SPACING = 3
"""One start in this many also has its genes exchanged, which takes many fits. Set by trial."""
_LOOK_AHEAD = 2
"""How many genes are added to a local mode in search of a better one. Set by trial."""
_IMPROVEMENT = 1e-7
"""The least rise in log posterior odds that is a move, so that rounding cannot cause a cycle."""


class Stepwise:
    """A search that leaves every model it fits in the posterior's space."""

    def __init__(self, posterior: Posterior) -> None:
        self.posterior = posterior
        self._larger_of: dict[Support, list[Support]] = {}

    def search(self, starts: list[Support]) -> Support:
        """Climb from the empty model and from the best of the starts, once they are pruned."""
        exchanged = [self._exchanged(start) for start in starts[::-_EXCHANGE_SPACING]]
        pruned = sorted({self._pruned(start) for start in starts + exchanged})
        for start in [*sorted(pruned, key=self.posterior.of, reverse=True)[:_CLIMBS], ()]:
            self._climb(start)
        explored = None
        while (mode := self.posterior.mode()) != explored:
            explored = mode
            self._climb(self._pruned(self._grown(self._climb(mode))))
        return mode

    def _climb(self, support: Support) -> Support:
        while True:
            floor = self.posterior.of(support) + _IMPROVEMENT
            for moves in self._moves(support):
                if moves and self.posterior.of(best := max(moves, key=self.posterior.of)) > floor:
                    support = best
                    break
            else:
                return support

    def _moves(self, support: Support) -> Iterator[list[Support]]:
        """Yield additions and drops together, then the swaps of each gene from the weakest on."""
        space = self.posterior.space
        smaller = [without_gene(support, gene) for gene in space.weakest_first(support)]
        for model in smaller[:_REFITS]:
            space.gain(model, near=support)
        yield self._larger(support) + smaller[:_REFITS]
        for model in smaller:
            space.gain(model, near=support)
            yield [model, *self._larger(model)]

    def _larger(self, support: Support) -> list[Support]:
        if len(support) == self.posterior.cap:
            return []
        if support not in self._larger_of:
            space = self.posterior.space
            genes = space.additions(support).shortlist[:_REFITS]
            self._larger_of[support] = [with_gene(support, gene) for gene in genes]
            for model in self._larger_of[support]:
                space.gain(model, near=support)
        return self._larger_of[support]

    def _grown(self, support: Support) -> Support:
        """Return the model with a few more genes, since some genes pay only together."""
        for _ in range(_LOOK_AHEAD):
            support = max(self._larger(support), key=self.posterior.of, default=support)
        return support

    def _exchanged(self, support: Support) -> Support:
        """Halve the model, then double and halve it again for as long as its gain rises.

        With few samples no true gene stands out until nearly all of them are in the model. Single
        moves cannot cross that valley, and exchanging many genes at once often can.
        """
        space, size = self.posterior.space, len(support) // 2
        best: Support = ()
        while size:
            kept = tuple(sorted(space.elimination(support)[0][:size]))
            if space.gain(kept, near=support) <= space.gain(best):
                break
            best = kept
            support = tuple(sorted([*best, *space.additions(best).shortlist[:size].tolist()]))
        return best

    def _pruned(self, support: Support) -> Support:
        """Return the best model on the way back from this one to the empty one."""
        genes, gains = self.posterior.space.elimination(support)
        sizes = np.arange(min(len(genes), self.posterior.cap) + 1)
        return tuple(sorted(genes[: np.argmax(self.posterior.at(sizes, gains[sizes]))]))

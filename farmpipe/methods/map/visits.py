"""Where the chains have been, in the form that probabilities are read from."""

from collections import Counter
from itertools import chain
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.methods.map.space import Support

Chains = list[Counter[Support]]
"""How many of its moves each chain has ended at each model."""


class Visits(NamedTuple):
    """The models of all chains in one list, and an entry for each gene of each model."""

    n_genes: int
    shares: Floats
    """(chains, models) of each chain's moves."""
    models: Indices
    genes: Indices

    @classmethod
    def of(cls, chains: Chains, n_genes: int) -> "Visits":
        """Flatten the chains. A model is listed once for each chain that met it."""
        supports = list(chain.from_iterable(chains))
        shares, first = np.zeros((len(chains), len(supports))), 0
        for row, counts in zip(shares, chains, strict=True):
            row[first : first + len(counts)] = np.array(list(counts.values())) / counts.total()
            first += len(counts)
        models = np.repeat(np.arange(len(supports)), list(map(len, supports)))
        return cls(n_genes, shares, models, np.fromiter(chain.from_iterable(supports), np.int64))

    def of_first(self, n_genes: int) -> "Visits":
        """Leave the later candidates out of every model."""
        kept = self.genes < n_genes
        return Visits(n_genes, self.shares, self.models[kept], self.genes[kept])

    def by_gene(self) -> Floats:
        """Return the (chains, p) inclusion probabilities."""
        return np.array(
            [np.bincount(self.genes, row[self.models], self.n_genes) for row in self.shares]
        ).clip(max=1.0)

    def of_any(self, genes: Indices) -> Floats:
        """Return each chain's probability that at least one of these genes is in the model."""
        return (self.shares @ self.holding(genes).any(axis=0)).clip(max=1.0)

    def holding(self, genes: Indices) -> Mask:
        """Mark, for each of these genes, the models that hold it."""
        rows = np.full(self.n_genes, len(genes))
        rows[genes] = np.arange(len(genes))
        held = np.zeros((len(genes) + 1, self.shares.shape[1]), dtype=bool)
        held[rows[self.genes], self.models] = True
        return held[:-1]


def disagreement(by_chain: Floats) -> float:
    """Return the furthest that one chain's probability lies from the mean. Chains are rows."""
    return float(np.abs(by_chain - by_chain.mean(axis=0)).max(initial=0.0))

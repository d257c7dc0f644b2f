"""Reproduce one score, or one for each class, with the same few genes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.methods.panel.imitation import NEGLIGIBLE, Growth, Imitation


@dataclass(frozen=True)
class JointImitation:
    """Minimise the sum of the parts' objectives. They differ in target, ridge and prior alone."""

    parts: Sequence[Imitation]
    same_gene: Indices | None = None
    """(p,) a code that the rows of one gene share, if a panel may take only one of them."""

    @property
    def genes(self) -> Floats:
        return self.parts[0].genes

    @property
    def sds(self) -> Floats:
        return self.parts[0].sds

    @property
    def sums_to_zero(self) -> bool:
        return self.parts[0].sums_to_zero

    def summing_to_zero(self, must: bool) -> "JointImitation":
        """Return the problem in which each part's weights must sum to zero, or need not."""
        return replace(self, parts=[replace(part, sums_to_zero=must) for part in self.parts])

    def without_ridge_on(self, genes: Mask) -> "JointImitation":
        parts = [
            replace(part, ridge=np.where(genes, NEGLIGIBLE, part.ridge)) for part in self.parts
        ]
        return replace(self, parts=parts)

    def aimed_at(self, chosen: Indices) -> "JointImitation":
        """Return the problem of reproducing what these genes make of the targets."""
        return replace(self, parts=[part.aimed_at(chosen) for part in self.parts])

    def rows_of_gene(self, row: int) -> Indices:
        """Return the rows that a panel with this one has no more use for, itself included."""
        if self.same_gene is None:
            return np.array([row])
        return np.flatnonzero(self.same_gene == self.same_gene[row])

    def forward_selection(
        self, allowed: Mask, most: int, required: Sequence[Indices] = ()
    ) -> Indices:
        """Add the allowed gene that most lowers the objective, until there are `most`.

        One gene of each `required` group comes first.
        """
        growths = [Growth(part, most) for part in self.parts]
        waiting, is_open = list(required), allowed.copy()
        order: list[int] = []
        while len(order) < most:
            gain = np.sum([growth.gains() for growth in growths], axis=0)
            options = np.concatenate(waiting) if waiting else np.flatnonzero(is_open)
            if not len(options) or not (waiting or gain[options].max() > NEGLIGIBLE):
                break
            best = int(options[gain[options].argmax()])
            waiting = [group for group in waiting if best not in group]
            products = self.parts[0].products_with(best)
            for growth in growths:
                growth.add(best, products)
            is_open[self.rows_of_gene(best)] = False
            order.append(best)
        return np.array(order, dtype=int)

    def replacement_gains(self, chosen: Indices) -> Floats:
        """Return (k, p) how far each gene would lower the objective, in each chosen one's place."""
        return np.sum([part.replacement_gains(chosen) for part in self.parts], axis=0)

    def score(self, chosen: Indices) -> Floats:
        """Return the parts' scores, one after another."""
        return np.concatenate([part.score(chosen) for part in self.parts])

    def explained(self, chosen: Indices) -> float:
        """Return the mean share that these genes reproduce, of the targets that vary."""
        shares = [part.explained(chosen) for part in self.parts if part.target.any()]
        return float(np.mean(shares)) if shares else 0.0

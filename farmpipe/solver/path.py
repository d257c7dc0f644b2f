"""The path solver: every loss and penalty, for several weightings of one matrix at once.

A fold is a weight vector. The folds advance together, so that one matrix product gives every
gene's gradient for all of them.
"""

from collections.abc import Iterable

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.solver.descent import ENTRY_MARGIN
from farmpipe.solver.moments import moments
from farmpipe.solver.penalties import PENALTIES, Penalty
from farmpipe.solver.working_set import Design, FoldPath, Solution, Stretch

GRID_SIZE = 100
STRETCH = 8


class Solver:
    """Fits for the rows of (m, n) `weights`, on a grid of λ set by the first of them."""

    def __init__(
        self,
        design: Design,
        weights: Floats,
        penalty: Penalty,
        lambdas: Floats | None = None,
    ) -> None:
        self.genes, self.done = design.genes, 0
        scalings = zip(*moments(design.genes, weights / weights.sum(axis=1)[:, None]), strict=True)
        self.fits = [
            FoldPath(design, row, scaling, penalty)
            for row, scaling in zip(weights, scalings, strict=True)
        ]
        gradients = self._scan(fit.last for fit in self.fits)
        first = max(float(np.abs(gradients[0]).max()), self.fits[0].least_level)
        if lambdas is None:
            lambdas = first / penalty.l1_share * np.geomspace(1, penalty.depth, GRID_SIZE)
        self.lambdas, self.levels = lambdas, lambdas * penalty.l1_share
        for fit, gradient in zip(self.fits, gradients, strict=True):
            fit.begin(gradient, max(first, self.levels[0]) * (1 + ENTRY_MARGIN))

    def advance(self, steps: int = STRETCH) -> None:
        """Move every fit on by `steps` values of λ, or to the end of the grid."""
        levels = self.levels[self.done : self.done + steps]
        stretches = [fit.propose(levels) for fit in self.fits]
        for fit, stretch, gradient in zip(self.fits, stretches, self._scan(stretches), strict=True):
            fit.complete(stretch, levels, gradient)
        self.done += len(levels)

    def extend(self, steps: list[Solution], most_genes: int) -> list[Solution]:
        """Continue the first fit's `steps` alone, until they saturate or exceed `most_genes`."""
        self.fits, steps = self.fits[:1], list(steps)
        while self.done < len(self.lambdas) and len(within(steps, most_genes)) == len(steps):
            self.advance()
            steps += self.fits[0].steps()
        return steps

    def _scan(self, stretches: Iterable[Stretch]) -> Floats:
        """(m, p) every gene's gradient at the end of each fit's stretch."""
        duals = [stretch.duals[-1] for stretch in stretches]
        # BLAS works on four rows at a time, and is slower on a remainder than on four more.
        spare = duals[:1] * (-len(duals) % 4 if len(duals) > 1 else 0)
        gradients = (np.array(duals + spare, dtype=np.float32) @ self.genes.T)[: len(duals)]
        for fit, gradient in zip(self.fits, gradients, strict=True):
            gradient *= fit.inverse
        return gradients


def solve_path(
    design: Design, weights: Floats, most_genes: int, penalty: Penalty = PENALTIES["lasso"]
) -> list[Solution]:
    """One path under (n,) weights, down the default grid while it has at most `most_genes`."""
    return within(Solver(design, weights[None], penalty).extend([], most_genes), most_genes)


def within(steps: list[Solution], most_genes: int) -> list[Solution]:
    """The steps before the path first exceeds `most_genes` or saturates, but at least one."""
    over = (i for i, step in enumerate(steps) if len(step.genes) > most_genes or step.saturated)
    return steps[: max(next(over, len(steps)), 1)]

"""The path solver: every loss and penalty, for several weightings of one matrix at once.

A fold is a weight vector. The folds advance together, so that one matrix product gives every
gene's gradient for all of them.
"""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Mask
from farmpipe.solver.descent import ENTRY_MARGIN
from farmpipe.solver.losses import deviance, is_least_squares
from farmpipe.solver.moments import Genes, moments
from farmpipe.solver.null_fit import fit_without_genes
from farmpipe.solver.penalties import PENALTIES, Penalty
from farmpipe.solver.problem import Workspace
from farmpipe.solver.vectors import products
from farmpipe.solver.working_set import Design, FoldPath, Solution

GRID_SIZE = 100
"""As in glmnet and ncvreg."""
_SHORTEST_STRETCH, _LONGEST_STRETCH = 3, 12
"""How many values of λ are solved between passes over the whole matrix. Tuned by timing."""
_CHECKPOINTS_PER_STRETCH = 1.3
"""Stretches are sized to need so many checkpoints. On a rough path, a short one wastes less."""
_STEPS_PER_EXTENSION = 8
"""A single path is solved at most so far past where it ends."""
_SATURATED = 0.01
"""With this share of the deviance left, a logistic or Cox fit has only separated the samples."""
_SATURATED_LINEAR = 0.001
"""A linear fit can truly explain 99%, so it goes further."""


class Progress(NamedTuple):
    """What all m fits have reached at each step of one stretch."""

    scores: Floats
    """(m, steps, n)"""
    deviances: Floats
    """(m, steps) the mean over a fit's own samples."""
    saturated: Mask
    """(m, steps) where nothing is left to explain, or the coefficients run off to infinity."""


class Solver:
    """Fits for the rows of (m, n) `weights`, on a grid of λ set by the first of them."""

    def __init__(
        self,
        design: Design,
        weights: Floats,
        penalty: Penalty,
        lambdas: Floats | int = GRID_SIZE,
    ) -> None:
        """`lambdas` is a descending grid, or the number of values in the usual one."""
        self._response = design.response
        self._weights = weights / weights.sum(axis=1)[:, None]
        self.done = 0
        """How many values of λ have been solved."""
        self._stretch = _LONGEST_STRETCH
        means, inverse_sds = design.moments or moments(design.genes, self._weights)
        inverse_sds = inverse_sds * np.asarray(design.emphasis, np.float32)
        space = Workspace(design.fixed)
        nulls = [
            fit_without_genes(design.response, design.ridge, row, penalty, space) for row in weights
        ]
        share = _SATURATED_LINEAR if is_least_squares(design.response.loss) else _SATURATED
        self._least_deviances = share * np.array([[null.deviance] for null in nulls])
        genes = [Genes(design.genes, *of_fit) for of_fit in zip(means, inverse_sds, strict=True)]
        gradients = _gradients(genes, [null.residual[None] for null in nulls])
        entry = max(nulls[0].spread * float(np.abs(gradients[0]).max()), nulls[0].least_threshold)
        if isinstance(lambdas, int):
            ratios = np.geomspace(1, penalty.lambda_min_ratio, lambdas)
            lambdas = entry / penalty.l1_share * ratios
        self.lambdas, self.thresholds = lambdas, lambdas * penalty.l1_share
        start = max(entry, self.thresholds[0]) * (1 + ENTRY_MARGIN)
        self.fits = [
            FoldPath(of_fit, null, gradient[0], start, space)
            for of_fit, null, gradient in zip(genes, nulls, gradients, strict=True)
        ]

    def advance(self, most: int = _LONGEST_STRETCH) -> Progress:
        """Move every fit on by one stretch, of at most `most` values of λ."""
        thresholds = self.thresholds[self.done : self.done + min(most, self._stretch)]
        for fit in self.fits:
            fit.propose(thresholds)
        pending, checkpoints = self.fits, 0
        while pending:
            duals = [fit.checkpoints() for fit in pending]
            checkpoints += sum(map(len, duals))
            gradients = _gradients([fit.genes for fit in pending], duals)
            pairs = zip(pending, gradients, strict=True)
            pending = [fit for fit, gradient in pairs if not fit.accept(gradient)]
        self.done += len(thresholds)
        growth = _CHECKPOINTS_PER_STRETCH * len(self.fits) / checkpoints
        self._stretch = min(max(round(growth * self._stretch), _SHORTEST_STRETCH), _LONGEST_STRETCH)
        return self._progress()

    def drop_folds(self) -> None:
        """Keep the first fit alone, so that no further work goes into the others."""
        self.fits, self._weights = self.fits[:1], self._weights[:1]
        self._least_deviances = self._least_deviances[:1]

    def extend(self, steps: list[Solution], most_genes: int) -> list[Solution]:
        """Return the first fit's `steps`, continued until they saturate or exceed `most_genes`."""
        steps = list(steps)
        while self.done < len(self.lambdas) and len(within(steps, most_genes)) == len(steps):
            steps += self.fits[0].solutions(self.advance(_STEPS_PER_EXTENSION).saturated[0])
        return steps

    def _progress(self) -> Progress:
        scores = np.array([fit.stretch.scores for fit in self.fits])
        converged = np.array([fit.stretch.converged for fit in self.fits])
        deviances = deviance(self._response, scores, self._weights)
        return Progress(scores, deviances, (deviances < self._least_deviances) | ~converged)


def _gradients(genes: list[Genes], duals: list[Floats]) -> list[Floats]:
    """Return the products of each fit's rows of dual points with its standardised genes."""
    stacked = products(np.concatenate(duals), genes[0].values)
    gradients = [stacked[start:end] for start, end in pairwise([0, *accumulate(map(len, duals))])]
    for gradient, of_fit in zip(gradients, genes, strict=True):
        gradient *= of_fit.inverse_sd
    return gradients


def solve_path(
    design: Design, weights: Floats, most_genes: int, penalty: Penalty = PENALTIES["lasso"]
) -> list[Solution]:
    """Follow one path under (n,) weights down the default grid, up to `most_genes` genes."""
    return within(Solver(design, weights[None], penalty).extend([], most_genes), most_genes)


def within(steps: list[Solution], most_genes: int) -> list[Solution]:
    """Return the steps before the path exceeds `most_genes` or saturates, but at least one."""
    for index, step in enumerate(steps):
        if len(step.genes) > most_genes or step.saturated:
            return steps[: max(index, 1)]
    return steps

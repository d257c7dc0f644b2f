"""Choose λ by cross-validation."""

from typing import NamedTuple, assert_never

import numpy as np

from farmpipe.core import outcomes
from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.solver.descent import Stretch
from farmpipe.solver.folds import Folds
from farmpipe.solver.losses import Response, deviance, is_least_squares
from farmpipe.solver.moments import Genes, moments
from farmpipe.solver.path import GRID_SIZE, Progress, Solver
from farmpipe.solver.penalties import LASSO, Penalty
from farmpipe.solver.regression import regress
from farmpipe.solver.working_set import Design, Solution, solutions_of

PATIENCE = 15
"""Steps past the lowest held-out loss. In the benchmarks, stopping there costs no accuracy."""
_TIE = 1e-5
"""Losses within this share are equal. On the flat runs of SCAD and MCP, rounding would choose."""
_HOPELESS = 200.0
"""A rise in the held-out deviance of all samples together that ends a path before `PATIENCE` does.

With many samples, the further steps of SCAD hold hundreds of genes, and cost most of the path.
"""
_OMINOUS, _CAUTIOUS_STEPS = 0.1, 3
"""Once the loss has risen by this share of `_HOPELESS`, the folds take so few steps at a time."""
_OVERFITTED = 0.2
"""A fit is plainly overfitted at this ratio of training to held-out loss. Set by trial."""
_STEPS_PAST_PATIENCE = 4
"""How many steps are taken at a time while only overfitting is waited for."""


class Search(NamedTuple):
    """Which part of the path to follow."""

    lambdas: Floats | int = GRID_SIZE
    """A descending grid, or the number of values in the usual one."""
    patience: int | None = PATIENCE
    """Steps past the lowest held-out loss at which the folds stop; None for the whole grid."""
    keeps_scores: bool = False
    """Whether to keep the folds' scores of their held-out samples."""


class _HeldOut(NamedTuple):
    """The folds' predictions, with an entry for each time that a sample is held out."""

    response: Response
    weights: Floats
    scores: Floats
    """(entries, steps)"""

    def intercept(self, step: int) -> float:
        """Return what must be added to the scores at a step for their mean risk to be right."""
        no_columns = np.empty((0, len(self.weights)))
        offset = self.scores[:, step]
        return regress(self.response, no_columns, self.weights, offset=offset).intercept


class _FoldFits(NamedTuple):
    """One fold's path, as the solver left it."""

    genes: Genes
    stretches: list[Stretch]

    def solution(self, step: int) -> Solution:
        for stretch in self.stretches:
            if step < len(stretch.scores):
                return solutions_of(stretch, self.genes, ~stretch.converged)[step]
            step -= len(stretch.scores)
        raise IndexError("The folds stopped before this step.")


class Tuned(NamedTuple):
    """A path with its cross-validated loss."""

    lambdas: Floats
    steps: list[Solution]
    """The fit on all samples at each of `lambdas`. It may go further than the folds did."""
    loss: Floats
    """The mean held-out deviance of a sample, at each λ that the folds reached."""
    standard_error: Floats
    held_out: _HeldOut | None
    """Kept only where the intercept needs correcting."""
    unseen: Floats | None
    """(n, steps of `loss`) each sample's score by the fold that held it out, if asked for."""
    fold_fits: list[_FoldFits]
    joint_best: int | None = None
    """The step that was chosen together with other paths, if any was."""

    @property
    def best(self) -> int:
        """The step with the least held-out loss."""
        return int(_best_so_far(self.loss)[-1]) if self.joint_best is None else self.joint_best

    def solution(self, step: int, fold: int | None = None) -> Solution:
        """Return the fit at a step, ready to predict with, or that of a fold.

        Under unequal weights, its intercept is moved by what the folds need for their mean
        held-out risk to be right, if they came this far. A weighted fit overfits its heaviest
        samples most. With censoring weights those are the survivors, which leaves the risk of new
        samples too high.
        """
        if fold is not None:
            return self.fold_fits[fold].solution(step)
        solution = self.steps[step]
        if self.held_out is None or step >= self.held_out.scores.shape[1]:
            return solution
        return solution._replace(intercept=solution.intercept + self.held_out.intercept(step))


class _Curves(NamedTuple):
    """(folds, steps) each. Losses are mean deviances."""

    held_out: Floats
    training: Floats
    saturated: Mask


def cross_validate(
    design: Design,
    weights: Floats,
    folds: Folds,
    penalty: Penalty,
    search: Search = Search(),  # noqa: B008
    first: int = 0,
) -> Tuned:
    """Fit all samples and each fold together. The former goes on until it exceeds `first` genes."""
    response, trained, scored = design.response, folds.train * weights, folds.held_out * weights
    solver = Solver(design, np.vstack([weights, trained]), penalty, search.lambdas)
    share = scored.sum(axis=1) / scored.sum()
    # Linear SCAD and MCP can trade a crowd of stand-ins for the true genes late in the path, after
    # a long rise in held-out loss. So they go on until they are plainly overfitted.
    until_overfitted = is_least_squares(response.loss) and penalty.type != LASSO
    corrects_intercept = _biases_intercept(response, weights)
    steps: list[Solution] = []
    stretches: list[_Curves] = []
    scores: list[Floats] = []
    end = len(solver.lambdas) if search.patience is None else search.patience + 1
    # A sum of squares is in the outcome's unit, so no size of it is hopeless.
    hopeless = np.inf if is_least_squares(response.loss) else _HOPELESS / weights.sum()
    is_ominous, fold_fits = False, [_FoldFits(fit.genes, []) for fit in solver.fits[1:]]
    while solver.done < min(end, len(solver.lambdas)):
        left = end - solver.done
        progress = solver.advance(min(left, _CAUTIOUS_STEPS) if is_ominous else left)
        steps += solver.fits[0].solutions(progress.saturated[0])
        for kept, fit in zip(fold_fits, solver.fits[1:], strict=True):
            kept.stretches.append(fit.stretch)
        if corrects_intercept or search.keeps_scores:
            scores.append(progress.scores[1:].swapaxes(1, 2)[scored > 0])
        stretches.append(_curves(progress, response, trained, scored))
        curves = _Curves(*map(np.hstack, zip(*stretches, strict=True)))
        if search.patience is not None:
            end = _end(curves, share, search.patience, until_overfitted, hopeless)
            is_ominous = _rise(share @ curves.held_out)[-1] > _OMINOUS * hopeless
    solver.drop_folds()
    steps = solver.extend(steps, first)
    fold_losses = curves.held_out[:, :end]
    loss = share @ fold_losses
    variance = share @ np.square(fold_losses - loss) / max(len(share) - 1, 1)
    held_out, unseen, (fold, sample) = None, None, np.nonzero(scored)
    if search.keeps_scores:
        unseen = np.zeros((len(weights), len(loss)))
        unseen[sample] = np.hstack(scores)[:, : len(loss)]
    if corrects_intercept:
        observed = response._replace(value=response.value[sample])
        held_out = _HeldOut(observed, scored[fold, sample], np.hstack(scores))
    lambdas = solver.lambdas[: len(steps)]
    return Tuned(lambdas, steps, loss, np.sqrt(variance), held_out, unseen, fold_fits)


def with_moments(design: Design, weights: Floats, folds: Folds) -> Design:
    """Standardise the genes for each fold once, for several cross-validations on these folds."""
    trained = np.vstack([weights, folds.train * weights])
    return design._replace(moments=moments(design.genes, trained / trained.sum(axis=1)[:, None]))


def _biases_intercept(response: Response, weights: Floats) -> bool:
    """Return whether these sample weights leave the mean prediction for new samples wrong."""
    match response.loss:
        case outcomes.LOGISTIC:
            return bool(np.ptp(weights) > 0)
        case outcomes.LINEAR | outcomes.COX:
            return False
        case _:
            assert_never(response.loss)


def _curves(progress: Progress, response: Response, trained: Floats, scored: Floats) -> _Curves:
    """Return the folds' losses over the last stretch.

    Held-out deviance is that of both sides less that of the training side, which for Cox keeps
    whole risk sets.
    """
    inside = progress.deviances[1:]
    both = deviance(response, progress.scores[1:], trained + scored)
    outside = both - inside * trained.sum(axis=1, keepdims=True)
    return _Curves(outside / scored.sum(axis=1, keepdims=True), inside, progress.saturated[1:])


def _end(
    curves: _Curves, share: Floats, patience: int, until_overfitted: bool, hopeless: float
) -> int:
    """Return how many steps the folds take, or at least must take given those so far."""
    loss = share @ curves.held_out
    best = _best_so_far(loss)
    past = np.arange(len(loss)) - best >= patience
    if until_overfitted:
        past &= share @ curves.training < _OVERFITTED * loss
    if len(stops := np.flatnonzero(past | (_rise(loss) > hopeless) | curves.saturated.any(axis=0))):
        return int(stops[0]) + 1
    end = int(best[-1]) + patience + 1
    return end if end > len(loss) else len(loss) + _STEPS_PAST_PATIENCE


def _rise(loss: Floats) -> Floats:
    """Return how far each step's loss lies above the least so far."""
    return loss - np.minimum.accumulate(loss)


def _best_so_far(loss: Floats) -> Indices:
    """Return, after each step, the first step so far with the least loss."""
    falling = -np.minimum.accumulate(loss)
    return np.searchsorted(falling, falling - _TIE * np.abs(falling))

"""Choose λ by cross-validation."""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.outcomes import LINEAR, LOGISTIC
from farmpipe.solver.folds import Folds
from farmpipe.solver.losses import Response, deviance
from farmpipe.solver.path import STRETCH, Solver
from farmpipe.solver.penalties import LASSO, Penalty
from farmpipe.solver.working_set import Design, FoldPath, Solution

PATIENCE = 15
_TIE = 1e-5
_OVERFITTED = 0.2
"""Training loss as a share of held-out loss."""


class Search(NamedTuple):
    """Which part of the path to follow."""

    lambdas: Floats | None = None
    """A descending grid in place of the default one."""
    patience: int | None = PATIENCE
    """Steps past the lowest held-out loss at which the folds stop; None for the whole grid."""


class Tuned(NamedTuple):
    lambdas: Floats
    steps: list[Solution]
    """The fit on all samples at each of `lambdas`. It may go further than the folds did."""
    loss: Floats
    """The mean held-out deviance of a sample, at each λ that the folds reached."""
    standard_error: Floats

    @property
    def best(self) -> int:
        return int(_best_so_far(self.loss)[-1])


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
    whole, *others = solver.fits
    share = scored.sum(axis=1) / scored.sum()
    humps = response.loss == LINEAR and penalty.shape != LASSO
    weighted = response.loss == LOGISTIC and np.ptp(weights) > 0
    steps: list[Solution] = []
    stretches: list[_Curves] = []
    end = len(solver.lambdas) if search.patience is None else search.patience + 1
    while solver.done < min(end, len(solver.lambdas)):
        solver.advance(min(STRETCH, end - solver.done))
        steps += _recentred(whole.steps(), others, response, scored) if weighted else whole.steps()
        stretches.append(_curves(others, response, trained, scored))
        curves = _Curves(*map(np.hstack, zip(*stretches, strict=True)))
        if search.patience is not None:
            end = _end(curves, share, search.patience, humps)
    steps, held_out = solver.extend(steps, first), curves.held_out[:, :end]
    loss = share @ held_out
    variance = share @ np.square(held_out - loss) / max(len(share) - 1, 1)
    return Tuned(solver.lambdas[: len(steps)], steps, loss, np.sqrt(variance))


def _curves(fits: list[FoldPath], response: Response, trained: Floats, scored: Floats) -> _Curves:
    """The folds' losses over the last stretch.

    Held-out deviance is that of both sides less that of the training side, which for Cox keeps
    whole risk sets.
    """
    rows = []
    for fit, train, test in zip(fits, trained, scored, strict=True):
        inside = fit.deviances()
        outside = deviance(response, fit.last.scores, train + test) - inside * train.sum()
        rows.append((outside / test.sum(), inside, fit.saturated(inside)))
    return _Curves(*map(np.array, zip(*rows, strict=True)))


def _recentred(
    steps: list[Solution], fits: list[FoldPath], response: Response, scored: Floats
) -> list[Solution]:
    """Move each intercept by what the folds need for their mean held-out risk to be right.

    A weighted fit overfits its heaviest samples most. With censoring weights those are the
    survivors, which leaves the risk of new samples too high.
    """
    fold, sample = np.nonzero(scored)
    scores = np.array([fit.last.scores for fit in fits])[fold, :, sample]
    weights, offsets = scored[fold, sample], np.zeros(len(steps))
    for _ in range(5):
        risk = 0.5 + np.tanh((scores + offsets) / 2) / 2
        move = weights @ (response.value[sample, None] - risk) / (1 + weights @ (risk - risk**2))
        offsets += move.clip(-1, 1)
    return [s._replace(intercept=s.intercept + o) for s, o in zip(steps, offsets, strict=True)]


def _end(curves: _Curves, share: Floats, patience: int, humps: bool) -> int:
    """How many steps the folds take, or at least must take given those so far."""
    loss = share @ curves.held_out
    best = _best_so_far(loss)
    past = np.arange(len(loss)) - best >= patience
    if humps:
        # Linear SCAD and MCP can trade a crowd of stand-ins for the true genes late in the path,
        # after a long hump in held-out loss. So they go on until they are plainly overfitted.
        past &= share @ curves.training < _OVERFITTED * loss
    if len(stops := np.flatnonzero(past | curves.saturated.any(axis=0))):
        return int(stops[0]) + 1
    end = int(best[-1]) + patience + 1
    return end if end > len(loss) else len(loss) + STRETCH // 2


def _best_so_far(loss: Floats) -> Indices:
    """After each step, the first with the least loss. SCAD and MCP have flat runs of ties."""
    falling = -np.minimum.accumulate(loss)
    return np.searchsorted(falling, falling - _TIE * np.abs(falling))

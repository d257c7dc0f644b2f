"""Choose λ by cross-validation."""

from typing import NamedTuple

import numpy as np

from farmpipe.models.arrays import Floats, Indices, Mask
from farmpipe.models.fit import Design, Step
from farmpipe.models.losses import LINEAR, LOGISTIC, Response, deviance
from farmpipe.models.partition import Folds
from farmpipe.models.path import STRETCH, TOLERANCE, Solver
from farmpipe.models.penalties import LASSO, Penalty

PATIENCE = 15
_TIE = 1e-5


class Search(NamedTuple):
    """How far and how exactly to follow the path."""

    lambdas: Floats | None = None
    """A descending grid in place of the default one."""
    patience: int | None = PATIENCE
    """Steps past the lowest held-out loss at which the folds stop; None for the whole grid."""
    tolerance: float = TOLERANCE


class Tuned(NamedTuple):
    lambdas: Floats
    steps: list[Step]
    """The fit on all samples at each of `lambdas`. It may go further than the folds did."""
    loss: Floats
    """The mean held-out deviance of a sample, at each λ that the folds reached."""
    standard_error: Floats

    @property
    def best(self) -> int:
        return int(_best_so_far(self.loss)[-1])


def cross_validate(
    design: Design,
    weights: Floats,
    folds: Folds,
    penalty: Penalty,
    search: Search = Search(),  # noqa: B008
    first: int = 0,
) -> Tuned:
    """Fit all samples and each fold together. The former goes on until it exceeds `first` genes."""
    trained, scored = folds.train * weights, folds.held_out * weights
    solver = Solver(
        design, np.vstack([weights, trained]), penalty, search.lambdas, search.tolerance
    )
    held_weight = scored.sum(axis=1)
    # Linear SCAD and MCP trade a crowd of stand-ins for the true genes late in the path, after a
    # long hump in held-out loss. So they go on until they are too large to recover.
    humps = design.response.loss == LINEAR and penalty.shape != LASSO
    least_genes = len(weights) // 2 if humps else 0
    steps: list[Step] = []
    held_out, saturated = np.empty((len(scored), 0)), np.empty(0, dtype=bool)
    offsets: list[float] = []
    end = len(solver.lambdas) if search.patience is None else search.patience + 1
    while solver.done < min(end, len(solver.lambdas)):
        solver.advance(min(STRETCH, end - solver.done))
        steps += solver.fits[0].steps()
        deviances, stops = _deviances(solver, design.response, trained, scored)
        held_out = np.hstack([held_out, deviances])
        saturated = np.append(saturated, stops)
        if design.response.loss == LOGISTIC and np.ptp(weights) > 0:
            offsets += list(_held_out_offsets(solver, design.response, scored))
        if search.patience is not None:
            may_stop = np.array([len(step.genes) >= least_genes for step in steps])
            end = _end(held_out.sum(axis=0), saturated, may_stop, search.patience)
    steps = solver.extend(steps, first)
    for index, offset in enumerate(offsets + offsets[-1:] * (len(steps) - len(offsets))):
        steps[index] = steps[index]._replace(intercept=steps[index].intercept + offset)
    loss = held_out[:, :end].sum(axis=0) / held_weight.sum()
    squares = np.square(held_out[:, :end] / held_weight[:, None] - loss)
    variance = np.average(squares, axis=0, weights=held_weight) / max(len(scored) - 1, 1)
    return Tuned(solver.lambdas[: len(steps)], steps, loss, np.sqrt(variance))


def _deviances(
    solver: Solver, response: Response, trained: Floats, scored: Floats
) -> tuple[Floats, Mask]:
    """Over the last stretch: each fold's held-out deviance, and whether any fold has saturated.

    Held-out deviance is that of both sides less that of the training side, which for Cox keeps
    whole risk sets.
    """
    held_out, saturated = [], []
    for fit, train, test in zip(solver.fits[1:], trained, scored, strict=True):
        inside = fit.deviances()
        held_out.append(deviance(response, fit.last.scores, train + test) - inside * train.sum())
        saturated.append(fit.saturated(inside))
    return np.array(held_out), np.any(saturated, axis=0)


def _held_out_offsets(solver: Solver, response: Response, scored: Floats) -> Floats:
    """Over the last stretch: what the intercept lacks for the mean held-out risk to be right.

    A weighted fit overfits its heaviest samples most. With censoring weights those are the
    survivors, which leaves the risk of new samples too high.
    """
    fold, sample = np.nonzero(scored)
    scores = np.array([fit.last.scores for fit in solver.fits[1:]])[fold, :, sample]
    weights, offsets = scored[fold, sample], np.zeros(scores.shape[1])
    for _ in range(5):
        risk = 0.5 + np.tanh((scores + offsets) / 2) / 2
        step = weights @ (response.value[sample, None] - risk) / (1 + weights @ (risk - risk**2))
        offsets += step.clip(-1, 1)
    return offsets


def _end(loss: Floats, saturated: Mask, may_stop: Mask, patience: int) -> int:
    """How many steps the folds take, or at least must take given those so far."""
    best = _best_so_far(loss)
    stops = np.flatnonzero(saturated | (may_stop & (np.arange(len(loss)) - best >= patience)))
    if len(stops):
        return int(stops[0]) + 1
    end = int(best[-1]) + patience + 1
    return end if end > len(loss) else len(loss) + STRETCH


def _best_so_far(loss: Floats) -> Indices:
    """After each step, the first with the least loss. SCAD and MCP have flat runs of ties."""
    falling = -np.minimum.accumulate(loss)
    return np.searchsorted(falling, falling - _TIE * np.abs(falling))

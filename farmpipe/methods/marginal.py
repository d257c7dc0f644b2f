"""The marginal score: each gene counts by its own test, whatever the other genes say.

It averages over the strongest genes where a regression would choose among them, so it has far less
variance in a small cohort.
"""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.core.rows import ratio
from farmpipe.methods.training_set import TrainingSet
from farmpipe.solver.folds import Folds
from farmpipe.solver.losses import derivatives, deviance
from farmpipe.solver.regression import WEAKLY_INFORMATIVE, Regression, regress

POWER = 5
"""A gene's weight is its statistic to this odd power, which is a soft selection. Set by trial."""
_MOST_CORRELATION = 0.99
"""Keeps the statistic of a gene that is the outcome's double finite."""


class Marginal(NamedTuple):
    """The fit to all samples, and then that of each fold."""

    intercepts: Floats
    fixed: Floats
    """(q,) the same for all."""
    weights: Floats
    """(1 + folds, p) on the standardised genes."""
    loss: float
    """The mean held-out deviance of a sample."""


def fit_marginal(training: TrainingSet, folds: Folds, emphasis: Floats) -> Marginal:
    """Weight the genes by their statistics times `emphasis`, and fit the score's slope.

    The slope is fitted to held-out scores, since the training samples' own scores flatter it.
    """
    trained = np.vstack([training.weights, folds.train * training.weights])
    statistics = _statistics(training, trained) * emphasis.astype(np.float32)
    statistics /= np.maximum(np.abs(statistics).max(axis=1, keepdims=True), np.finfo("f4").tiny)
    weights = statistics * np.square(statistics) ** (POWER // 2)
    scores = (weights @ training.candidates).astype(np.float64)
    shares = trained / trained.sum(axis=1, keepdims=True)
    means = (shares * scores).sum(axis=1, keepdims=True)
    sds = np.sqrt((shares * np.square(scores - means)).sum(axis=1, keepdims=True))
    inverse_sds = np.nan_to_num(ratio(np.ones_like(sds), sds))
    scores = (scores - means) * inverse_sds
    fit = _slope_fit(training, (scores[1:] * folds.held_out).sum(axis=0))
    slope, fixed = fit.coefficients[0], fit.coefficients[1:]
    by_fold = fit.intercept + fixed @ training.fixed + slope * scores[1:]
    return Marginal(
        intercepts=fit.intercept - slope * (means * inverse_sds)[:, 0],
        fixed=fixed,
        weights=slope * inverse_sds * weights,
        loss=held_out_loss(training, by_fold, trained[1:]),
    )


def _statistics(training: TrainingSet, trained: Floats) -> Floats:
    """Return (m, p) t statistics, up to a factor, under each of (m, n) sample weights.

    They are of each gene's correlation with the residuals of the fit without genes.
    """
    response, residuals = training.response, np.empty(trained.shape)
    for residual, weights in zip(residuals, trained, strict=True):
        null = regress(response, training.fixed, weights, training.fixed_ridge)
        residual[:] = derivatives(response, null.score, weights)[0]
        residual /= np.sqrt(np.count_nonzero(weights) * residual @ residual) or 1.0
    correlations = residuals.astype(np.float32) @ training.candidates.T
    np.clip(correlations, -_MOST_CORRELATION, _MOST_CORRELATION, out=correlations)
    return correlations / np.sqrt(1 - np.square(correlations))


def _slope_fit(training: TrainingSet, held_out: Floats) -> Regression:
    """Regress the outcome on the held-out scores, then the fixed columns. No slope is negative."""
    ridge = np.append(WEAKLY_INFORMATIVE, np.full(len(training.fixed), training.fixed_ridge))
    columns = np.vstack([held_out, training.fixed])
    fit = regress(training.response, columns, training.weights, ridge)
    if fit.coefficients[0] < 0:
        columns[0] = 0
        fit = regress(training.response, columns, training.weights, ridge)
    return fit


def held_out_loss(training: TrainingSet, scores: Floats, trained: Floats) -> float:
    """Return the loss of the folds' (folds, n) scores, as the lasso's cross-validation has it."""
    total = deviance(training.response, scores, training.weights).sum()
    for score, weights in zip(scores, trained, strict=True):
        total -= deviance(training.response, score, weights)
    return float(total / training.weights.sum())

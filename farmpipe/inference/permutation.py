"""A permutation test of a score against an outcome, which holds however few the events are."""

from collections.abc import Sequence

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.outcomes import Outcome, Target
from farmpipe.core.rows import average_ranks
from farmpipe.core.within import centred_within, indicators, one_of_each, permuted_within
from farmpipe.solver.losses import Response, derivatives
from farmpipe.solver.regression import regress

PERMUTATIONS = 2000
"""The p-value then has a standard error of 0.0035 at 0.025."""
_ROUNDING = 1e-9


def permutation_p(
    score: Floats, outcome: Outcome, groups: Indices, given: Floats, seed: int
) -> float:
    """Return the one-sided p-value of "a higher score means a higher outcome, or earlier event".

    The statistic is Σ residual × rank of the score, where the residuals are those of the outcome's
    regression on the (q, n) columns `given`, and the ranks have those columns projected out.
    Without columns this is Wilcoxon's test, or the log-rank test of a trend, and it is exact.
    Samples are ranked and permuted within their batch, with van Elteren's weights for the batches.
    Only independent samples can be permuted, so a random one stands for each group.
    With (n, K) scores, each class adds its statistic against the rest, weighted as in the mean AUC.
    """
    rng = np.random.default_rng(seed)
    rows = one_of_each(groups, rng)
    outcome, score = outcome.take(rows), score[rows]
    columns = centred_within(given[:, rows], outcome.batches)
    columns = columns[columns.any(axis=1)]
    columns /= columns.std(axis=1, keepdims=True)
    orders = permuted_within(np.arange(len(rows)), outcome.batches, PERMUTATIONS, rng)
    excess = np.zeros(PERMUTATIONS)
    targets: Sequence[Target] = outcome.targets()
    for target, of_target in zip(targets, np.atleast_2d(score.T), strict=True):
        if target.varies():
            ranks, residuals = _ranks(of_target, target, columns), _residuals(target, columns)
            least = ranks @ residuals - _ROUNDING * np.abs(residuals).sum()
            excess += (ranks[orders] @ residuals - least) / (target.value.var() or 1.0)
    return (1 + np.count_nonzero(excess >= 0)) / (1 + PERMUTATIONS)


def _residuals(outcome: Outcome, columns: Floats) -> Floats:
    response, weights = Response.of(outcome), np.ones(len(outcome))
    design = np.vstack([columns, indicators(outcome.batches, len(outcome))])
    return derivatives(response, regress(response, design, weights).score, weights)[0]


def _ranks(score: Floats, outcome: Outcome, columns: Floats) -> Floats:
    ranks = np.empty(len(score))
    for batch in outcome.batch_rows().values():
        ranks[batch] = average_ranks(score[batch]) / (len(batch) + 1) - 0.5
    return ranks - np.linalg.lstsq(columns.T, ranks)[0] @ columns

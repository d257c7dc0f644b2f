"""A permutation test of a score against an outcome, which holds however few the events are."""

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.outcomes import Outcome
from farmpipe.core.rows import average_ranks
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
    Only independent samples can be permuted, so a random one stands for each group.
    """
    rng = np.random.default_rng(seed)
    shuffled = rng.permutation(len(groups))
    rows = np.sort(shuffled[np.unique(groups[shuffled], return_index=True)[1]])
    columns = given[:, rows] - given[:, rows].mean(axis=1, keepdims=True)
    columns = columns[columns.std(axis=1) > 0]
    columns /= columns.std(axis=1, keepdims=True)
    response, weights = Response.of(outcome.take(rows)), np.ones(len(rows))
    residuals = derivatives(response, regress(response, columns, weights).score, weights)[0]
    ranks = average_ranks(score[rows]) - (len(rows) + 1) / 2
    ranks -= np.linalg.lstsq(columns.T, ranks)[0] @ columns
    permuted = rng.permuted(np.tile(ranks, (PERMUTATIONS, 1)), axis=1) @ residuals
    as_large = permuted >= ranks @ residuals - _ROUNDING * np.abs(residuals).sum()
    return (1 + np.count_nonzero(as_large)) / (1 + PERMUTATIONS)

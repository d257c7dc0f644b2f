"""How well scores predict an outcome.

Each function takes (b, n) weights and gives (b,) values: one row for a split, and a row a
resample for the bootstrap. A value that is undefined, such as the AUC of one class, is NaN.
"""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.core.outcomes import Outcome

METRICS = {
    "binary": ("auc", "accuracy", "log_loss", "brier"),
    "continuous": ("rmse", "r2"),
    "survival": ("c_index", "auc", "brier", "log_loss"),
}
"""The metrics of each kind of outcome. The first one decides the verdict."""
LOWER_IS_BETTER = frozenset({"log_loss", "brier", "rmse"})
LABELS = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "log_loss": "Log loss",
    "brier": "Brier score",
    "rmse": "RMSE",
    "r2": "R²",
    "c_index": "C-index",
}

_SMALLEST_PROBABILITY = 1e-15
_PAIRS_AT_ONCE = 2**22


class Truth(NamedTuple):
    """What predictions are compared with."""

    outcome: Outcome
    observed: Floats
    """(n,) the class, the value, or whether the event came by the horizon."""
    weight: Floats
    """(n,) the censoring weight of `observed`, or 1."""


def truth_of(outcome: Outcome, training: Outcome) -> Truth:
    """The censoring weights, where there are any, are learned on `training`."""
    if outcome.time is None:
        return Truth(outcome, outcome.value, np.ones(len(outcome)))
    return Truth(outcome, *outcome.at_horizon(training))


def measure(truth: Truth, score: Floats, predicted: Floats, counts: Floats) -> dict[str, Floats]:
    """All metrics of the outcome's kind, with sample i counted `counts[b, i]` times."""
    outcome, observed, weights = truth.outcome, truth.observed, counts * truth.weight
    squared_error = mean((observed - predicted) ** 2, weights)
    if outcome.kind == "continuous":
        variance = mean((observed - mean(observed, weights)[:, None]) ** 2, weights)
        return {"rmse": np.sqrt(squared_error), "r2": 1 - ratio(squared_error, variance)}
    # Samples with the same covariates must tie, whatever order their sums were taken in.
    score = score.round(10)
    likelihood = np.where(observed == 1, predicted, 1 - predicted)
    values = {
        "auc": auc(observed, score, weights),
        "brier": squared_error,
        "log_loss": mean(-np.log(np.maximum(likelihood, _SMALLEST_PROBABILITY)), weights),
    }
    if outcome.kind == "survival":
        return values | {"c_index": c_index(outcome, score, counts)}
    return values | {"accuracy": mean(((predicted > 0.5) == observed).astype(float), weights)}


def auc(observed: Floats, score: Floats, weights: Floats) -> Floats:
    """The chance that a positive scores above a negative, with a tie counting half."""
    positives, negatives = classes_by_score(observed, score, weights)
    above = positives.cumsum(axis=1) - positives / 2
    return ratio((negatives * above).sum(axis=1), positives.sum(axis=1) * negatives.sum(axis=1))


def classes_by_score(observed: Floats, score: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The (b, k) weights of the positives and negatives at each distinct score, highest first."""
    order = np.argsort(-score)
    starts = np.flatnonzero(np.append(True, score[order[1:]] != score[order[:-1]]))
    positive = weights[:, order] * observed[order]
    negative = weights[:, order] - positive
    return np.add.reduceat(positive, starts, axis=1), np.add.reduceat(negative, starts, axis=1)


def c_index(outcome: Outcome, score: Floats, counts: Floats) -> Floats:
    """Harrell's C: of the pairs in which one is known to fail first, the share scored that way.

    A sample censored at the time of an event outlived it. Two events at one time are no pair.
    """
    assert outcome.time is not None
    time, events = outcome.time, np.flatnonzero(outcome.value)
    concordant, comparable = np.zeros((2, len(counts)))
    for first in np.array_split(events, 1 + len(events) * len(time) // _PAIRS_AT_ONCE):
        outlived = (time > time[first, None]) | (time == time[first, None]) & (outcome.value == 0)
        agreement = outlived * (1 + np.sign(score[first, None] - score)) / 2
        concordant += (counts[:, first] @ agreement * counts).sum(axis=1)
        comparable += (counts[:, first] @ outlived * counts).sum(axis=1)
    return ratio(concordant, comparable)


def mean(values: Floats, weights: Floats) -> Floats:
    return ratio((weights * values).sum(axis=-1), weights.sum(axis=-1))


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """NaN where the denominator is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.nan)

"""How well scores predict an outcome.

Each function takes (b, n) weights and gives (b,) values: one row for a split, and a row a
resample for the bootstrap. A value that is undefined, such as the AUC of one class, is NaN.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.dataset import Dataset
from farmpipe.core.links import likeliest
from farmpipe.core.outcome_base import Truth
from farmpipe.core.outcomes import Multiclass, Outcome, Survival
from farmpipe.core.rows import ratio

SMALLEST_PROBABILITY = 1e-15
"""Keeps the loss of a certain mistake finite."""
_SCORE_DECIMALS = 10
"""Samples with the same covariates must tie, whatever order their sums were taken in."""
_PAIRS_AT_ONCE = 2**22
"""Bounds the memory of the C-index."""
_COUNTS_AT_ONCE = 2**21
"""Bounds that of many resamples."""
_CONSTANT = 1e-12
"""Values whose variance is a smaller share of their mean square do not vary."""


class _Scored(NamedTuple):
    outcome: Outcome
    observed: Floats
    score: Floats
    predicted: Floats
    counts: Floats
    weights: Floats
    """(b, n) the counts times the censoring weights."""


class SampleSize(NamedTuple):
    """How many independent samples, or groups, a metric rests on."""

    total: int
    events: int
    """Those with an event, or of the positive class."""
    rarest: int
    """Those of the rarest kind that the outcome cannot do without."""
    by_class: tuple[int, ...] = ()
    """Those of each of several classes."""

    @classmethod
    def of(cls, data: Dataset, samples: Mask) -> "SampleSize":
        """Count within these samples. With batches, count only what each can compare."""
        rows = np.flatnonzero(samples)
        outcome, groups = data.outcome.take(rows), data.group_codes()[rows]
        targets = data.by_target() if outcome.scored_classes else []
        by_class = tuple(cls.of(target, samples).events for target in targets)
        if outcome.batches is not None:
            compared, rarest = outcome.comparable(groups)
            return cls(len(np.unique(groups[compared])), rarest, rarest, by_class)
        events = len(np.unique(groups[outcome.value == 1]))
        return cls(len(np.unique(groups)), events, outcome.rarest(groups).number, by_class)

    @classmethod
    def summed(cls, sizes: Sequence["SampleSize"]) -> "SampleSize":
        """Return the size of several cohorts together."""
        return cls(
            sum(size.total for size in sizes),
            sum(size.events for size in sizes),
            sum(size.rarest for size in sizes),
            tuple(map(sum, zip(*(size.by_class for size in sizes), strict=True))),
        )


class Metric(NamedTuple):
    label: str
    compute: Callable[[_Scored], Floats]
    lower_is_better: bool = False
    range: tuple[float, float] = (0.0, 1.0)
    variance: Callable[[Floats, SampleSize], Floats] | None = None
    """For a share: its sampling variance at each true value, if the model were fixed."""
    losses: Callable[[Floats, Floats], Floats] | None = None
    """For a mean loss: that of each sample, from what was observed and predicted."""
    chance: float | None = None
    """For a measure of ranking: its exact value for a constant score."""


def measure(
    outcome: Outcome,
    truth: Truth,
    score: Floats,
    predicted: Floats,
    counts: Floats | None = None,
    metrics: Sequence[str] | None = None,
) -> dict[str, Floats]:
    """Return `metrics`, or the outcome's own, counting sample i `counts[b, i]` times, or once."""
    if counts is None:
        counts = np.ones((1, len(score)))
    ranked, size = score.round(_SCORE_DECIMALS), 1 + _COUNTS_AT_ONCE // len(score)
    parts: dict[str, list[Floats]] = {name: [] for name in metrics or outcome.metrics}
    for start in range(0, len(counts), size):
        block = counts[start : start + size]
        scored = _Scored(outcome, truth.observed, ranked, predicted, block, block * truth.weight)
        for name, values in parts.items():
            values.append(METRICS[name].compute(scored))
    return {name: np.concatenate(values) for name, values in parts.items()}


def measure_ranking(
    outcome: Outcome, truth: Truth, score: Floats, counts: Floats | None = None
) -> dict[str, Floats]:
    """Return `outcome.ranking_metrics`, on which adding a constant to the score has no effect.

    A measurement and its score are both taken about their means in each batch.
    """
    if not outcome.predicts_risk:
        score = outcome.centred(score)
        truth = truth._replace(observed=outcome.centred(truth.observed))
    return measure(outcome, truth, score, score, counts, outcome.ranking_metrics)


def auc(observed: Floats, score: Floats, weights: Floats, batches: Indices | None = None) -> Floats:
    """Return the chance that a positive scores above a negative of its batch. A tie counts half."""
    if batches is None or not np.ptp(batches):
        positives, negatives = classes_by_score(observed, score, weights)
        above = positives.cumsum(axis=1) - positives / 2
        return ratio((negatives * above).sum(axis=1), positives.sum(axis=1) * negatives.sum(axis=1))
    # Each batch is ranked above the previous one, and the pairs across batches are taken off.
    ranks = np.unique(score, return_inverse=True)[1] + len(score) * batches
    positives, negatives = classes_by_score(observed, ranks, weights)
    concordant = (negatives * (positives.cumsum(axis=1) - positives / 2)).sum(axis=1)
    positives, negatives = classes_by_score(observed, batches, weights)
    across = (negatives * (positives.cumsum(axis=1) - positives)).sum(axis=1)
    return ratio(concordant - across, (positives * negatives).sum(axis=1))


def classes_by_score(
    observed: Floats, score: Floats | Indices, weights: Floats
) -> tuple[Floats, Floats]:
    """Return (b, k) weights of positives and negatives at each distinct score, highest first."""
    order = np.argsort(-score)
    starts = np.flatnonzero(np.append(True, score[order[1:]] != score[order[:-1]]))
    ordered = weights[:, order]
    positive = ordered * observed[order]
    negative = ordered - positive
    if len(starts) == len(score):
        return positive, negative
    return np.add.reduceat(positive, starts, axis=1), np.add.reduceat(negative, starts, axis=1)


def c_index(outcome: Survival, score: Floats, counts: Floats) -> Floats:
    """Return Harrell's C: of the pairs in which one is known to fail first, the share so scored.

    A sample censored at the time of an event outlived it. Two events at one time are no pair, nor
    are samples of two batches.
    """
    time, events = outcome.time, np.flatnonzero(outcome.value)
    concordant, comparable = np.zeros((2, len(counts)))
    for first in np.array_split(events, 1 + len(events) * len(time) // _PAIRS_AT_ONCE):
        outlived = (time > time[first, None]) | (time == time[first, None]) & (outcome.value == 0)
        if outcome.batches is not None:
            outlived &= outcome.batches == outcome.batches[first, None]
        agreement = outlived * (1 + np.sign(score[first, None] - score)) / 2
        concordant += (counts[:, first] @ agreement * counts).sum(axis=1)
        comparable += (counts[:, first] @ outlived * counts).sum(axis=1)
    return ratio(concordant, comparable)


def _mean(values: Floats, weights: Floats) -> Floats:
    return ratio((weights * values).sum(axis=-1), weights.sum(axis=-1))


def _auc(scored: _Scored) -> Floats:
    outcome, weights = scored.outcome, scored.weights
    if not isinstance(outcome, Multiclass):
        return auc(scored.observed, scored.score, weights, outcome.batches)
    by_class = zip(outcome.targets(), scored.predicted.round(_SCORE_DECIMALS).T, strict=True)
    return _mean_of_known([auc(one.value, rank, weights, one.batches) for one, rank in by_class])


def _mean_of_known(by_class: list[Floats]) -> Floats:
    """Average over the classes that have a value, as the others have no sample there."""
    return ratio(np.nansum(by_class, axis=0), np.isfinite(by_class).sum(axis=0))


def _c_index(scored: _Scored) -> Floats:
    assert isinstance(scored.outcome, Survival)
    return c_index(scored.outcome, scored.score, scored.counts)


def _accuracy(scored: _Scored) -> Floats:
    return _mean(_are_right(scored), scored.weights)


def _are_right(scored: _Scored) -> Floats:
    predicted = scored.predicted
    return 1.0 * (
        scored.observed == (predicted > 0.5 if predicted.ndim == 1 else likeliest(predicted))
    )


def _balanced_accuracy(scored: _Scored) -> Floats:
    right, targets = _are_right(scored), scored.outcome.targets()
    return _mean_of_known([_mean(right, scored.weights * one.value) for one in targets])


def _log_losses(observed: Floats, predicted: Floats) -> Floats:
    if predicted.ndim == 1:
        likelihood = np.where(observed == 1, predicted, 1 - predicted)
    else:
        likelihood = predicted[np.arange(len(observed)), observed.astype(int)]
    return -np.log(np.maximum(likelihood, SMALLEST_PROBABILITY))


def _log_loss(scored: _Scored) -> Floats:
    return _mean(_log_losses(scored.observed, scored.predicted), scored.weights)


def _squared_errors(observed: Floats, predicted: Floats) -> Floats:
    return (observed - predicted) ** 2


def _squared_error(scored: _Scored) -> Floats:
    return _mean(_squared_errors(scored.observed, scored.predicted), scored.weights)


def _rmse(scored: _Scored) -> Floats:
    return np.sqrt(_squared_error(scored))


def _r_squared(scored: _Scored) -> Floats:
    centred = scored.observed - _mean(scored.observed, scored.weights)[:, None]
    return 1 - ratio(_squared_error(scored), _mean(centred**2, scored.weights))


def _correlation(scored: _Scored) -> Floats:
    """Return Pearson's correlation, and 0 where the score or the outcome is constant."""
    weights, deviations = scored.weights, []
    for values in scored.observed, scored.score:
        centred = values - _mean(values, weights)[:, None]
        variance = _mean(centred**2, weights)
        is_constant = variance <= _CONSTANT * _mean(values**2, weights)
        deviations.append(centred / np.sqrt(np.where(is_constant, np.inf, variance))[:, None])
    return _mean(deviations[0] * deviations[1], weights)


def r_squared_of_splits(errors: Floats, spreads: Floats) -> Floats:
    """Return a value for each split, whose mean is the R² of all their predictions together.

    `errors` are the splits' mean squared errors, and `spreads` the same for the cohort's mean. The
    mean of each split's own R² is too low, by up to 0.2 for 20 test samples. These values are the
    ratio's linearisation, so their spread still gives its interval.
    """
    unexplained = ratio(errors.mean(), spreads.mean())
    return 1 - unexplained - ratio(errors - unexplained * spreads, spreads.mean())


def _share_variance(share: Floats, size: SampleSize) -> Floats:
    return share * (1 - share) / max(size.total, 1)


def _balanced_variance(share: Floats, size: SampleSize) -> Floats:
    counts = np.array([count for count in size.by_class if count] or [1])
    return share * (1 - share) * np.mean(1 / counts) / len(counts)


def _auc_variance(auc: Floats, size: SampleSize) -> Floats:
    """A group may hold several classes, and then counts for each."""
    if counts := [count for count in size.by_class if count]:
        each = [
            _pair_variance(auc, count, max(size.total - count, 1, *counts[:i], *counts[i + 1 :]))
            for i, count in enumerate(counts)
        ]
        # By chance alone, the AUCs of two of K classes correlate at about 1 / (K − 1)².
        return np.mean(each, axis=0) / max(len(counts) - 1, 1)
    return _pair_variance(auc, size.events, max(size.total - size.events, size.rarest))


def _c_index_variance(c_index: Floats, size: SampleSize) -> Floats:
    # An event is compared with the censored samples, and on average with half the other events.
    return _pair_variance(c_index, size.events, size.total - size.events / 2)


def _pair_variance(share: Floats, first: float, second: float) -> Floats:
    """Return Hanley and McNeil's variance of a share of pairs, in Newcombe's symmetric form."""
    shared = (1 - share) / (2 - share) + share / (1 + share)
    return share * (1 - share) * (1 + ((first + second) / 2 - 1) * shared) / max(first * second, 1)


METRICS = {
    "auc": Metric("AUC", _auc, variance=_auc_variance, chance=0.5),
    "accuracy": Metric("Accuracy", _accuracy, variance=_share_variance),
    "balanced_accuracy": Metric(
        "Balanced accuracy", _balanced_accuracy, variance=_balanced_variance
    ),
    "log_loss": Metric(
        "Log loss", _log_loss, lower_is_better=True, range=(0, np.inf), losses=_log_losses
    ),
    "brier": Metric("Brier score", _squared_error, lower_is_better=True, losses=_squared_errors),
    "rmse": Metric("RMSE", _rmse, lower_is_better=True, range=(0, np.inf)),
    "r2": Metric("R²", _r_squared, range=(-np.inf, 1)),
    "c_index": Metric("C-index", _c_index, variance=_c_index_variance, chance=0.5),
    "correlation": Metric("Correlation", _correlation, range=(-1, 1), chance=0.0),
}
"""Every metric that an outcome may name."""
SHARE_LABELS = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
}
"""The measures of calls, which only a model with a cut-off has."""

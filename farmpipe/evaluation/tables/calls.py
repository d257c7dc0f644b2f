"""How often calls are right: sensitivity, specificity, PPV and NPV, with their intervals."""

from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.model import Cutoff
from farmpipe.core.outcome_base import Truth
from farmpipe.core.rows import ratio
from farmpipe.evaluation.cutoffs import cutoff_score, prevalence
from farmpipe.evaluation.measures.intervals import (
    ALPHA,
    SHARES,
    UNDEFINED,
    Interval,
    score_interval,
)
from farmpipe.evaluation.measures.predictions import Predictions
from farmpipe.evaluation.measures.resampling import Bootstrap, Resampling, SplitScheme

TOLERANCE = 0.05
"""A sensitivity or specificity this close to the wanted one has met it."""
_PREDICTIVE_VALUES = ("ppv", "npv")


def held_out_calls(
    frozen: Cutoff,
    scored: Predictions,
    call_scores: pd.DataFrame,
    data: Dataset,
    scheme: SplitScheme,
) -> dict[str, float]:
    """Return a method's columns of the summary.

    Each split has its own cut-off for the target of `frozen`, from its training samples alone.
    """
    target, wanted = frozen.target, frozen.wanted
    if target == "risk":
        called = scored.predicted >= wanted
    else:
        scores = np.empty((len(scheme.splits), len(data)))
        scores[call_scores["split"], call_scores["sample"]] = call_scores["score"]
        groups, parts = data.group_codes(), []
        for score, (train, test) in zip(scores, scheme.splits, strict=True):
            cutoff = cutoff_score(
                target, wanted, score[train], data.outcome.take(train), groups[train]
            )
            parts.append(score[test] >= cutoff)
        called = np.concatenate(parts)
    return call_columns(scored, called, data.group_codes(), scheme)


def validation_calls(
    cutoff: Cutoff, scored: Predictions, groups: Indices, bootstrap: Bootstrap
) -> dict[str, float]:
    """Return a frozen model's columns of a validation cohort's summary."""
    return call_columns(scored, cutoff.calls(scored.score), groups, bootstrap)


def missed_target(cutoff: Cutoff | None, summary: pd.DataFrame, method: str) -> list[str]:
    """Warn if the method's calls are plainly off the sensitivity or specificity asked for."""
    if cutoff is None or cutoff.target == "risk" or cutoff.target not in summary:
        return []
    row: Mapping[Any, Any] = summary[summary["method"] == method].to_dict("records")[0]
    found, low, high = (row[cutoff.target + end] for end in ("", "_low", "_high"))
    text = (
        f"The calls have a {cutoff.target} of {found:.0%} (95% interval {low:.0%} to {high:.0%}), "
        f"where {100 * cutoff.wanted:g}% was asked for."
    )
    if high < cutoff.wanted and found < cutoff.wanted - TOLERANCE:
        return [f"{text} Do not rely on this cut-off for such samples."]
    if low > cutoff.wanted and found > cutoff.wanted + TOLERANCE:
        return [f"{text} That errs on the safe side, at a cost in wrong calls for the other class."]
    return []


def call_columns(
    scored: Predictions, called: Mask, groups: Indices, resampling: Resampling
) -> dict[str, float]:
    """Return the four shares of these calls that are right, and the share of cases."""
    positive = scored.observed == 1
    kinds = {"sensitivity": positive, "specificity": ~positive, "ppv": called, "npv": ~called}
    share_of_cases = prevalence(Truth(scored.observed, scored.weight))
    columns: dict[str, float] = {}
    for name, members in kinds.items():
        among, interval = scored.weight * members, UNDEFINED
        if among.any():
            patients = _effective_patients(scored, among, groups)
            values = _resampled(scored, among * (called == positive), among, resampling)
            interval = resampling.interval(values, round(patients))
            if name in _PREDICTIVE_VALUES and isinstance(resampling, SplitScheme):
                everyone = _effective_patients(scored, scored.weight, groups)
                interval = _with_prevalence_error(interval, share_of_cases, everyone)
            least = score_interval(interval.estimate, SHARES * (1 - SHARES) / patients)
            interval = Interval(*np.clip(interval.covering(least), 0, 1))
        columns |= interval.named(name)
    return columns | {"prevalence": share_of_cases}


def _resampled(scored: Predictions, right: Floats, among: Floats, resampling: Resampling) -> Floats:
    """Return a share on each resample or split, from the weights of its two counts."""
    if isinstance(resampling, Bootstrap):
        return ratio(resampling.counts @ right, resampling.counts @ among)
    # A split may have no positive call. These values linearise the ratio of all splits' sums.
    share, sizes = right.sum() / among.sum(), np.bincount(scored.split, among)
    return share + (np.bincount(scored.split, right) - share * sizes) / sizes.mean()


def _with_prevalence_error(interval: Interval, share: float, patients: float) -> Interval:
    """Widen a predictive value's interval, as its log odds follow those of the share of cases.

    Stratified splits all hold the same share, so their spread misses that it is an estimate too.
    """
    value, low, high = interval
    error = value * (1 - value) / np.sqrt(patients * share * (1 - share) or np.inf)
    reach = NormalDist().inv_cdf(1 - ALPHA / 2) * error
    return Interval(
        value, value - np.hypot(value - low, reach), value + np.hypot(high - value, reach)
    )


def _effective_patients(scored: Predictions, among: Floats, groups: Indices) -> float:
    """Count the independent patients behind a share, as Kish does for unequal weights.

    One who is called positive in half of the splits counts as half a positive call.
    """
    codes = groups[scored.samples]
    shares = np.bincount(codes, scored.by_sample(among))
    counted = np.bincount(codes, scored.by_sample(scored.weight) * (scored.by_sample(among) > 0))
    return float(shares.sum() ** 2 / (shares @ counted))

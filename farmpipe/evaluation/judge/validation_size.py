"""How many patients a validation cohort needs to confirm a finding."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats
from farmpipe.core.outcome_base import FEWEST_TO_TELL
from farmpipe.evaluation.judge.held_out import HeldOut
from farmpipe.evaluation.measures.intervals import ALPHA, t_interval
from farmpipe.evaluation.measures.metrics import (
    METRICS,
    Metric,
    SampleSize,
    measure,
    measure_ranking,
)
from farmpipe.evaluation.measures.resampling import Bootstrap
from farmpipe.methods.references import BASELINE, CLINICAL

POWER = 0.8
_MOST_PATIENTS = 1_000_000
_NORMAL = NormalDist()


class _Test(NamedTuple):
    """A gain that validation has to show, with what decides its error at any size."""

    gain: float
    low: float
    spread: float
    """The SD of its estimate in a cohort of the study's size, were the model fixed."""
    metric: str
    is_on_chance: bool
    """Whether the reference has a known value, as the baseline has in ranking."""


def validation_sizes(
    held_out: HeldOut, verdicts: pd.DataFrame, primary: str, seed: int
) -> list[tuple[int, int | None]]:
    """Return the patients and events that confirm with a chance of `POWER`; none without a finding.

    The first pair is for the held-out gains. The second takes them halfway to their lower limits.
    """
    gains = verdicts[verdicts["method"] == primary]
    if gains.empty or not gains["clears"].all():
        return []
    tests = [
        _test(held_out, primary, row["reference"], row["metric"], row["gain"], row["low"], seed)
        for row in gains.to_dict("records")
        if row["reference"] in (BASELINE.name, CLINICAL.name)
    ]
    data = held_out.data
    size = SampleSize.of(data, np.ones(len(data), dtype=bool))
    sizes = []
    for cautious in False, True:
        patients = max(_patients(test, size, cautious) for test in tests)
        events = round(patients * size.events / size.total)
        sizes.append((patients, None if data.outcome.events() is None else events))
    return sizes


def _test(
    held_out: HeldOut, primary: str, reference: str, metric: str, gain: float, low: float, seed: int
) -> _Test:
    """Resample the patients, each with its one held-out score, as validation would its own."""
    origin = held_out.of(primary, reference)
    is_on_chance = reference == BASELINE.name and METRICS[metric].chance is not None
    differences = _resampled(origin, primary, metric, seed)
    if not is_on_chance:
        differences -= _resampled(origin, reference, metric, seed)
    return _Test(gain, low, float(np.nanstd(differences)), metric, is_on_chance)


def _resampled(held_out: HeldOut, method: str, metric: str, seed: int) -> Floats:
    predictions, data = held_out.predictions[method], held_out.data
    outcome = data.outcome.take(predictions.samples)
    groups = np.unique(data.group_codes()[predictions.samples], return_inverse=True)[1]
    score, predicted = map(predictions.by_sample, (predictions.score, predictions.predicted))
    truth, counts = outcome.truth(training=outcome), Bootstrap(groups, seed).counts
    if held_out.basis == "random splits":
        return measure(outcome, truth, score, predicted, counts, [metric])[metric]
    return measure_ranking(outcome, truth, score, counts)[metric]


def _patients(test: _Test, size: SampleSize, cautious: bool) -> int:
    """Return the fewest that are enough, by bisection."""
    gain = (test.gain + test.low) / 2 if cautious else test.gain
    too_few, enough = int(np.ceil(FEWEST_TO_TELL * size.total / size.rarest)) - 1, _MOST_PATIENTS
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if _power(test, gain, size, middle / size.total) >= POWER:
            enough = middle
        else:
            too_few = middle
    return enough


def _power(test: _Test, gain: float, size: SampleSize, times: float) -> float:
    """Return the chance that the interval clears 0 in a cohort `times` the study's size.

    The interval is the bootstrap's, stretched as Student's is, and the gain must be more than
    chance gives. Both rules are those of a validation cohort.
    """
    metric, error, rarest = METRICS[test.metric], test.spread / np.sqrt(times), size.rarest * times
    needed = t_interval(0.0, error * np.sqrt(rarest / (rarest - 1)), rarest - 1).high
    if test.is_on_chance:
        needed = max(needed, _gain_by_chance(metric, size, times))
    return _NORMAL.cdf((gain - needed) / error) if error else float(gain > needed)


def _gain_by_chance(metric: Metric, size: SampleSize, times: float) -> float:
    """Return the gain that a score without signal seldom passes. Its spread is widest there."""
    if metric.variance is None:
        freedom = size.total * times - 1  # A correlation of permuted samples has 1 over this.
        return t_interval(0.0, freedom**-0.5, freedom - 1).high
    variance = metric.variance(np.array(metric.chance), size) / times
    return float(_NORMAL.inv_cdf(1 - ALPHA / 2) * np.sqrt(variance))

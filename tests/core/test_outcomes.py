import numpy as np
import pytest
from statsmodels.duration.survfunc import SurvfuncRight

from farmpipe.core.outcome_base import TimeScale
from farmpipe.core.outcomes import Binary, Continuous, Multiclass, Survival, WeightedBinary


@pytest.mark.parametrize("seed", range(5))
def test_censoring_weights_reproduce_kaplan_meier_with_tied_times(seed):
    rng = np.random.default_rng(seed)
    event, censoring = rng.exponential(3, (2, 200)).round()
    time, seen = np.minimum(event, censoring), event <= censoring
    curve = SurvfuncRight(time, seen)
    risk = 1 - curve.surv_prob[curve.surv_times <= 2.5][-1]

    survival = Survival(seen.astype(float), time, horizon=2.5)
    by_horizon, weights = survival.truth(survival)
    assert np.average(by_horizon, weights=weights) == pytest.approx(risk)

    known = weights > 0
    binary = WeightedBinary(by_horizon[known], time[known], time[~known], horizon=2.5)
    assert np.mean(binary.value * binary.sample_weights()) == pytest.approx(risk)
    assert binary.value.mean() > risk + 0.05


def test_a_subset_keeps_the_cohorts_rate_of_censoring():
    value, time = np.tile([1.0, 1, 0], 2), np.tile([0.5, 2, 4], 2)
    whole = WeightedBinary(value, time, np.array([1.0, 1.0]), horizon=3.0)
    np.testing.assert_allclose(
        whole.take(np.arange(3)).sample_weights(), whole.sample_weights()[:3]
    )


CODES, TIMES = np.array([1.0, 0, 1, 0, 0]), np.array([2.0, 9, 4, 30, 12])


@pytest.mark.parametrize(
    ("outcome", "events", "line"),
    [
        (Continuous(CODES), [], "y, continuous, from 0 to 1"),
        (Binary(CODES), [0, 2], "y, binary: positive is b (2 samples), negative is a (3 samples)"),
        (
            Multiclass(np.array([1.0, 0, 2, 2, 0]), ["p", "q", "r"]),
            [],
            "y, 3 classes: p (2 samples), q (1 sample), r (2 samples)",
        ),
        (
            Survival(CODES, TIMES, horizon=12),
            [0, 2],
            "survival, 2 events (y is b) and 3 censored; os runs from 2 to 30, horizon 12 months",
        ),
    ],
)
def test_an_outcome_marks_its_events_and_describes_itself(outcome, events, line):
    assert np.flatnonzero(outcome.event).tolist() == events
    assert outcome.describe("y", ["a", "b"], TimeScale("os", "months")) == line

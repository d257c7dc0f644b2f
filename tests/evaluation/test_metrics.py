from typing import get_args

import numpy as np
import pytest
from sklearn import metrics as oracle
from statsmodels.duration.survfunc import SurvfuncRight

from farmpipe.core.outcome_base import Truth
from farmpipe.core.outcomes import Binary, Continuous, Outcome, Survival
from farmpipe.evaluation.measures.metrics import METRICS, c_index, measure
from tests.evaluation.stored_results import stored, survival_table


@pytest.mark.parametrize("seed", range(5))
def test_binary_metrics_match_scikit_learn_with_ties_and_weights(seed):
    rng = np.random.default_rng(seed)
    observed, score = 1.0 * (rng.random(40) < 0.4), rng.normal(size=40).round(1)
    predicted, weight = 1 / (1 + np.exp(-score)), rng.uniform(1, 2, 40)
    counts = 1.0 * rng.poisson(1, (2, 40))
    ours = measure(Binary(observed), Truth(observed, weight), score, predicted, counts)
    for row, weights in enumerate(counts * weight):
        expected = {
            "auc": oracle.roc_auc_score(observed, score, sample_weight=weights),
            "accuracy": oracle.accuracy_score(observed, predicted > 0.5, sample_weight=weights),
            "log_loss": oracle.log_loss(observed, predicted, sample_weight=weights),
            "brier": oracle.brier_score_loss(observed, predicted, sample_weight=weights),
        }
        assert {name: values[row] for name, values in ours.items()} == pytest.approx(expected)


def test_continuous_metrics_match_scikit_learn():
    observed, predicted = np.random.default_rng(0).normal(size=(2, 30))
    outcome = Continuous(observed)
    ours = measure(outcome, outcome.truth(outcome), predicted, predicted, np.ones((1, 30)))
    assert ours["rmse"][0] == pytest.approx(oracle.root_mean_squared_error(observed, predicted))
    assert ours["r2"][0] == pytest.approx(oracle.r2_score(observed, predicted))


def test_one_class_has_no_auc_and_a_certain_mistake_has_a_finite_loss():
    outcome = Binary(np.ones(2))
    ours = measure(
        outcome, outcome.truth(outcome), np.array([-900.0, 0]), np.array([0, 0.5]), np.ones((1, 2))
    )
    assert np.isnan(ours["auc"][0])
    assert ours["log_loss"][0] == pytest.approx((np.log(1e15) + np.log(2)) / 2)


def test_the_c_index_matches_r_with_tied_scores_and_tied_and_zero_times():
    table = survival_table()
    assert (table["time"] == 0).sum() > 5
    outcome = Survival(table["event"], table["time"], horizon=4.0)
    ours = c_index(outcome, table["score"], np.ones((1, len(table))))
    assert ours == pytest.approx(stored("survival_r.tsv")["c_index"])


def test_a_resample_of_the_c_index_equals_repeating_the_samples():
    table = survival_table()
    outcome = Survival(table["event"], table["time"], horizon=4.0)
    rows = np.random.default_rng(0).integers(0, 80, 80)
    counted = c_index(outcome, table["score"], 1.0 * np.bincount(rows, minlength=80)[None])
    assert counted == pytest.approx(
        c_index(outcome.take(rows), table["score"][rows], np.ones((1, 80)))
    )


def test_metrics_at_the_horizon_match_scikit_survival():
    table, expected = survival_table(), stored("survival_sksurv.tsv")
    outcome = Survival(table["event"], table["exact_time"], horizon=4.0)
    rows = expected["held_out"].astype(int)
    truth = outcome.take(rows).truth(training=outcome.take(np.arange(50)))
    score = table["score"][rows]
    ours = measure(
        outcome.take(rows), truth, score, 1 - 0.5 ** np.exp(score), np.ones((1, len(rows)))
    )
    assert ours["c_index"] == pytest.approx(expected["c_index"])
    assert ours["auc"] == pytest.approx(expected["auc"])
    # scikit-survival divides by the number of samples, and we by the sum of their weights.
    assert ours["brier"] * truth.weight.mean() == pytest.approx(expected["brier"])


@pytest.mark.parametrize(("column", "horizon"), [("exact_time", 4.0), ("time", 4.0), ("time", 0.5)])
def test_the_weighted_share_of_events_is_the_kaplan_meier_risk(column, horizon):
    table = survival_table()
    outcome = Survival(table["event"], table[column], horizon=horizon)
    truth = outcome.truth(outcome)
    curve = SurvfuncRight(table[column], table["event"])
    risk = 1 - curve.surv_prob[curve.surv_times <= horizon][-1]
    assert np.average(truth.observed, weights=truth.weight) == pytest.approx(risk)


def test_the_metrics_that_the_outcomes_name_are_those_that_exist():
    named = [outcome.metrics + outcome.ranking_metrics for outcome in get_args(Outcome)]
    assert set().union(*named) == set(METRICS)

"""Every method's frozen model, for every kind of outcome."""

from dataclasses import replace

import numpy as np
import pytest
from statsmodels.duration.survfunc import SurvfuncRight

from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Continuous, WeightedBinary
from farmpipe.methods.training_set import SEPARATED
from tests.simulate import (
    HORIZON,
    KINDS,
    METHODS,
    SELECTORS,
    default_folds,
    prepared,
    simulate,
    trained,
)


def scores(result, data):
    return result.model.score(data.expression, data.covariates)


@pytest.mark.parametrize("robust", [False, True])
def test_the_frozen_model_gives_the_score_that_was_fitted(robust):
    data = simulate(covariates=2)
    data.expression[3], data.expression[5, :7], data.covariates[0, :4] = 1.0, np.nan, np.nan
    training = prepared("farmselect", data, factors={"robust": robust})
    fixed, genes, coefficients = np.array([1.0, -2, 0.5, 3]), np.array([9, 4]), np.array([2.0, -1])
    result = training.result(0.3, fixed, genes, coefficients)
    expected = 0.3 + fixed @ training.fixed + coefficients @ training.candidates[genes]
    np.testing.assert_allclose(scores(result, data), expected, atol=1e-4)
    assert result.selected.tolist() == [5, 10] and result.coefficients.tolist() == [-1, 2]
    assert len(result.model.genes) == 149


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", SELECTORS)
def test_finds_a_strong_signal_whatever_the_units_of_genes_and_covariates(method, kind):
    data = simulate(kind, n=150, p=60, effect=2, covariates=1)
    units = np.geomspace(1e-3, 1e3, 60)[:, None]
    if method in ("blend", "panel"):  # They compare the genes' spreads, on a scale common to all.
        units = 1e3
    other = replace(data, expression=1e4 + units * data.expression, covariates=data.covariates / 7)
    result, same = trained(method, data), trained(method, other)
    assert {0, 1, 2} <= set(result.selected)
    assert result.model.covariate_weights[0] != 0
    np.testing.assert_array_equal(result.selected, same.selected)
    np.testing.assert_allclose(scores(result, data), scores(same, other), atol=0.01)


@pytest.mark.parametrize("method", [name for name in METHODS if name != "baseline"])
def test_a_covariate_that_separates_the_classes_gives_a_finite_fit_that_says_so(method):
    data = simulate()
    data = replace(data, covariates=np.array([data.outcome.value, data.outcome.value]))
    result = trained(method, data)
    assert SEPARATED in result.notes
    score = scores(result, data)
    assert np.abs(score).max() < 20 and ((score > 0) == data.outcome.value).all()


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_outcome_gives_that_constant_and_no_gene(method):
    data = replace(simulate(), outcome=Continuous(np.full(80, 3.7)))
    result = trained(method, data)
    assert len(result.selected) == 0
    np.testing.assert_allclose(scores(result, data), 3.7, atol=1e-5)


@pytest.mark.parametrize("method", SELECTORS)
def test_the_units_of_a_continuous_outcome_do_not_matter(method):
    """With more samples than genes, the held-out loss has no flat end where rounding picks λ."""
    data = simulate("continuous", n=100, p=40, effect=2)
    result = trained(method, data)
    for unit, origin in (1e-20, 0), (1e20, 0), (1, 1e6):
        other = replace(data, outcome=Continuous(origin + unit * data.outcome.value))
        score = (scores(trained(method, other), data) - origin) / unit
        np.testing.assert_allclose(score, scores(result, data), atol=0.005)


def test_the_baseline_ignores_covariates_and_predicts_the_share_of_positives():
    data = simulate(covariates=2)
    result = trained("baseline", data)
    np.testing.assert_allclose(
        result.model.predict(scores(result, data)), data.outcome.value.mean()
    )


@pytest.mark.parametrize("method", ["baseline", "clinical", "lasso", "panel"])
def test_mean_risk_at_the_horizon_is_kaplan_meiers(method):
    data = simulate("survival", n=150, covariates=2)
    curve = SurvfuncRight(data.outcome.time, data.outcome.value)
    result = trained(method, data)
    score = scores(result, data)
    risk = 1 - curve.surv_prob[curve.surv_times <= data.outcome.horizon][-1]
    assert result.model.predict(score).mean() == pytest.approx(risk, abs=1e-6)
    assert result.model.link.cutoff == pytest.approx(np.median(score), abs=1e-6)


def test_the_first_genes_model_is_the_last_before_the_path_exceeds_that_many():
    result = trained("lasso", simulate(effect=2), evaluation={"first": 5})
    path = result.tables()["path"]
    lambdas, sizes = np.unique(-path["lambda"], return_counts=True)
    last = path["lambda"] == -lambdas[np.argmax(sizes > 5) - 1]
    np.testing.assert_array_equal(result.by_size[5].selected, path["gene"][last])
    np.testing.assert_array_equal(result.by_size[5].coefficients, path["coefficient"][last])


def test_every_method_of_a_split_gets_the_same_folds_and_another_split_gets_others():
    data = simulate()
    lasso, blended, other = (
        default_folds(prepared(method, data, split)).train
        for method, split in [("lasso", 3), ("blend", 3), ("lasso", 4)]
    )
    assert (lasso == blended).all() and (lasso != other).any()


@pytest.mark.parametrize("method", ["clinical", "lasso", "panel"])
def test_a_covariate_that_orders_the_times_still_gives_kaplan_meiers_mean_risk(method):
    data = simulate("survival", n=30)
    time = np.geomspace(0.03, 15, 30)
    data = replace(data, outcome=replace(data.outcome, time=time), covariates=time[None])
    curve = SurvfuncRight(time, data.outcome.value)
    result = trained(method, data)
    assert SEPARATED in result.notes
    risk = 1 - curve.surv_prob[curve.surv_times <= HORIZON][-1]
    assert result.model.predict(scores(result, data)).mean() == pytest.approx(risk, abs=1e-5)


@pytest.mark.parametrize("kind", ["binary", "survival"])
def test_a_rare_category_without_events_gets_a_modest_weight(kind):
    data = simulate(kind, n=400, p=5)
    rare = np.isin(np.arange(400), np.flatnonzero(data.outcome.value == 0)[:2])
    result = trained("clinical", replace(data, covariates=rare[None].astype(float)))
    assert SEPARATED in result.notes and -3 < result.model.covariate_weights[0] < 0


@pytest.mark.parametrize("method", SELECTORS)
def test_a_covariate_that_is_the_outcome_leaves_no_gene_to_select(method):
    data = simulate("continuous")
    result = trained(method, replace(data, covariates=data.outcome.value[None]))
    assert len(result.selected) == 0
    assert result.model.covariate_weights[0] == pytest.approx(1, abs=1e-3)


def test_censoring_weights_leave_the_mean_risk_of_new_samples_right():
    errors = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        genes = rng.normal(size=(300, 1200))
        event = rng.exponential(3 * np.exp(-genes[:12].sum(axis=0) / 3))
        time = np.minimum(event, rng.exponential(0.8, 1200))[:300]
        seen = (time == event[:300]) & (time <= 1)
        known = seen | (time > 1)
        outcome = WeightedBinary(1.0 * seen[known], time[known], time[~known], horizon=1.0)
        data = Dataset(genes[:, np.flatnonzero(known)].copy(), outcome, np.empty((0, known.sum())))
        model = trained("lasso", data).model
        risk = model.predict(model.score(genes[:, 300:], np.empty((0, 900)))).mean()
        errors.append(risk - np.mean(outcome.value * outcome.sample_weights()))
    assert abs(np.mean(errors)) < 0.008

"""Fits with batches and pooled cohorts."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm

from farmpipe.cohorts.pooling.datasets import pooled
from farmpipe.preprocess.standardize import standardize_training
from farmpipe.solver.losses import Response, deviance, information
from farmpipe.solver.regression import regress
from tests.simulate import KINDS, in_batches, prepared, simulate, trained


def test_genes_are_centred_within_batches_and_scaled_by_the_pooled_sd():
    data = in_batches(simulate(n=60, p=20), 3)
    data.expression[0, ::7] = np.nan
    data.expression[1, data.outcome.batches == 0] = np.nan
    data.expression[2] = data.outcome.batches
    scaled = standardize_training(data, robust=False)
    centred = np.ma.masked_invalid(data.expression.astype(float))
    for batch in range(3):
        members = data.outcome.batches == batch
        centred[:, members] -= centred[:, members].mean(axis=1, keepdims=True)
    centred = np.delete(centred.filled(0), 2, axis=0)
    assert 2 not in scaled.genes
    np.testing.assert_allclose(scaled.values, centred / centred.std(axis=1)[:, None], atol=1e-5)


def test_cox_has_risk_sets_within_each_batch():
    data = in_batches(simulate("survival", n=90, p=3), 3)
    outcome, genes, ones = data.outcome, data.expression.astype(float), np.ones(90)
    response = Response.of(outcome)
    fit = regress(response, genes, ones, ridge=1e-12)
    model = sm.PHReg(outcome.time, genes.T, outcome.value, strata=outcome.batches, ties="breslow")
    expected = model.fit()
    np.testing.assert_allclose(fit.coefficients, expected.params, atol=1e-6)
    covariance = np.linalg.inv(information(response, genes, fit.score, ones))
    np.testing.assert_allclose(covariance, expected.cov_params(), rtol=1e-5)
    gain = deviance(response, 0 * ones, ones) - deviance(response, fit.score, ones)
    assert gain == pytest.approx(2 * (expected.llf - model.loglike(np.zeros(3))))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["lasso", "farmselect", "map", "panel"])
def test_what_a_batch_adds_to_each_gene_changes_no_weight_and_no_held_out_score(kind, name):
    plain = simulate(kind, n=100, p=40, covariates=1, effect=1.5)
    seen = []
    for shift in 0.0, 3.0:
        training, test = in_batches(plain, 2, shift).split(np.arange(80), np.arange(80, 100))
        result = trained(name, training, tuning={"folds": 3})
        seen.append((result.model.weights, result.breakdown(test)["predicted"]))
    assert seen[0][0].any()
    for without, shifted in zip(*seen, strict=True):
        np.testing.assert_allclose(shifted, without, atol=2e-3)


@pytest.mark.parametrize("kind", ["binary", "continuous"])
def test_the_baseline_predicts_each_batchs_mean_and_is_frozen_with_the_overall_one(kind):
    data = in_batches(simulate(kind, n=90), 3)
    result, value, batches = trained("baseline", data), data.outcome.value, data.outcome.batches
    means = np.bincount(batches, value) / np.bincount(batches)
    np.testing.assert_allclose(result.breakdown(data)["predicted"], means[batches], atol=1e-4)
    frozen = result.model.predict(result.model.score(data.expression, data.covariates))
    np.testing.assert_allclose(frozen, value.mean(), atol=1e-4)
    assert not result.model.pooled


def test_the_clinical_row_is_a_regression_with_an_intercept_for_each_batch():
    data = in_batches(simulate(n=120, covariates=2), 3)
    design = np.hstack([data.covariates.T, np.eye(3)[data.outcome.batches]])
    expected = sm.Logit(data.outcome.value, design).fit(disp=False).predict()
    predicted = trained("clinical", data).breakdown(data)["predicted"]
    np.testing.assert_allclose(predicted, expected, atol=1e-4)


def test_the_frozen_model_has_the_mean_risk_of_its_training_samples():
    data = in_batches(simulate(n=120, effect=2.0), 3, shift=0.5)
    model = trained("lasso", data).model
    risks = model.predict(model.score(data.expression, data.covariates))
    assert risks.mean() == pytest.approx(data.outcome.value.mean(), abs=1e-3)


def test_a_pooled_model_fills_a_gap_at_the_level_of_the_samples_other_genes():
    parts = [simulate(seed=seed, effect=2.0) for seed in (1, 2)]
    model = trained("elastic_net", pooled(parts)).model
    assert model.pooled
    sample = np.zeros((150, 2))
    sample[model.genes] = model.center[:, None] + 5
    sample[model.genes[0], 1] = np.nan
    whole, with_gap = model.score(sample, np.empty((0, 2)))
    assert with_gap == pytest.approx(whole)


def test_a_gene_that_one_cohort_hardly_measures_is_not_analysed():
    first, second = simulate(seed=1), simulate(seed=2)
    gaps = second.expression.copy()
    gaps[4, 10:] = np.nan
    training = prepared("lasso", pooled([first, replace(second, expression=gaps)]))
    assert np.setdiff1d(np.arange(150), training.scaled.genes).tolist() == [4]

"""The clinical tables and the curves compare only samples of one batch."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit

from farmpipe.core.outcomes import Binary, Continuous, Survival
from farmpipe.evaluation.tables.calibration import calibration_line
from farmpipe.evaluation.tables.curves import roc
from farmpipe.evaluation.tables.effects import effect_table, risk_group_tables
from tests.evaluation.made_up_predictions import one_split
from tests.evaluation.stored_results import stored, survival_table
from tests.simulate import dataset

TABLE, R = survival_table(), stored("survival_r.tsv")
EVENT, GROUPS, SAMPLES = TABLE["event"], TABLE["group"].astype(int), np.arange(80)
BATCHES = SAMPLES % 3
INTERCEPTS = np.eye(3)[BATCHES]
SCORE = TABLE["score"] + 2 * BATCHES
"""R's score with a batch effect, which must change nothing."""
WITHIN = sm.OLS(SCORE, INTERCEPTS).fit().resid
COVARIATES = np.array([TABLE["age"], TABLE["stage"]])
DESIGN = np.column_stack([WITHIN / WITHIN.std(), *COVARIATES, INTERCEPTS])
SURVIVAL = Survival(EVENT, TABLE["time"], horizon=4.0, batches=BATCHES)


def effects(outcome, groups=None, covariates=COVARIATES):
    data = dataset(outcome, covariates=covariates, groups=groups)
    return effect_table(one_split(EVENT, SCORE), data, ["age", "stage"], 1.0).drop(columns="term")


def test_hazard_ratios_and_their_proportionality_match_r_with_strata():
    ours = effects(SURVIVAL)
    assert np.log(ours.estimate).tolist() == pytest.approx(R["stratified_coefficient"], 1e-6)
    assert ours.p.tolist() == pytest.approx(R["stratified_p"], 1e-5)
    assert ours.proportional_p.tolist() == pytest.approx(R["stratified_proportional_p"], 1e-5)
    grouped = effects(SURVIVAL, GROUPS)
    reach = stats.t.isf(0.025, len(set(GROUPS[EVENT == 1])) - 1) * R["stratified_clustered_error"]
    assert np.log(grouped.high / grouped.estimate).tolist() == pytest.approx(reach, 1e-6)


def test_risk_groups_match_r_with_strata_and_the_same_mix_of_batches():
    high = TABLE["score"] > (BATCHES - 1) / 2
    predictions = replace(one_split(EVENT, SCORE), high_risk=high)
    tables = risk_group_tables(predictions, SURVIVAL, groups=None, inflation=1.0)
    ratio = tables["risk_groups"].iloc[0][["hazard_ratio", "low", "high"]]
    assert ratio.tolist() == pytest.approx(R["stratified_group_ratio"], 1e-6)
    steps = tables["kaplan_meier"].query("group == 'high'").iloc[1:-1]
    assert steps.survival.tolist() == pytest.approx(R["balanced_survival"])
    assert steps.low.tolist() == pytest.approx(R["balanced_low"], nan_ok=True)


def test_risk_groups_that_are_the_batches_are_not_compared():
    predictions = replace(one_split(EVENT, SCORE), high_risk=BATCHES == 2)
    assert risk_group_tables(predictions, SURVIVAL, groups=None, inflation=1.0) == {}


def test_linear_effects_match_statsmodels_with_an_intercept_for_each_batch():
    fit = sm.OLS(TABLE["exact_time"], DESIGN).fit()
    expected = np.column_stack([fit.params, fit.conf_int(), fit.pvalues])[:3]
    ours = effects(Continuous(TABLE["exact_time"], batches=BATCHES))
    assert ours.to_numpy() == pytest.approx(expected)


def test_odds_ratios_match_statsmodels_without_a_batch_of_one_class():
    mixed = BATCHES < 2
    fit = sm.Logit(EVENT[mixed], DESIGN[mixed, :-1]).fit(disp=False)
    expected = np.column_stack([np.exp(fit.params), np.exp(fit.conf_int()), fit.pvalues])[:3]
    assert effects(Binary(EVENT * mixed, batches=BATCHES)).to_numpy() == pytest.approx(
        expected, 1e-5
    )
    assert effects(Binary(1.0 * mixed, batches=BATCHES)).isna().all(axis=None)


def test_a_covariate_that_is_constant_in_each_batch_has_no_effect_of_its_own():
    ours = effects(SURVIVAL, covariates=np.array([TABLE["age"], 0.1 * BATCHES]))
    assert ours.estimate.isna().tolist() == [False, False, True]


@pytest.mark.parametrize("family", [sm.families.Binomial(), sm.families.Gaussian()])
def test_the_calibration_slope_has_an_intercept_for_each_batch(family):
    predictions = one_split(EVENT, SCORE, family.link.inverse(SCORE))
    is_risk = isinstance(family, sm.families.Binomial)
    line = calibration_line(predictions, SAMPLES, is_risk, 1.0, BATCHES)
    fit = sm.GLM(EVENT, np.column_stack([SCORE, INTERCEPTS]), family).fit()
    assert line["slope"] == pytest.approx(fit.params[0])


def test_a_score_that_only_knows_the_batch_has_no_calibration_slope():
    predictions = one_split(EVENT, 0.1 * BATCHES, expit(0.1 * BATCHES))
    assert np.isnan(calibration_line(predictions, SAMPLES, True, 1.0, BATCHES)["slope"])


def test_the_area_under_the_roc_curve_is_the_share_of_concordant_pairs_within_batches():
    batches = np.digitize(SAMPLES, [10, 30])
    score = np.where(batches == 1, -1, 1) * TABLE["score"].round(1) + batches
    curve = roc(one_split(EVENT, score), batches)
    pairs = (EVENT[:, None] > EVENT) & (batches[:, None] == batches)
    concordant = (1 + np.sign(score[:, None] - score)) / 2
    area = np.trapezoid(curve["true_positive_rate"], curve["false_positive_rate"].to_numpy())
    assert area == pytest.approx(concordant[pairs].mean(), abs=0.003)

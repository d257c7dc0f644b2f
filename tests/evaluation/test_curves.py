from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import proportion_confint

from farmpipe.evaluation.tables.calibration import calibration_bins, calibration_line
from farmpipe.evaluation.tables.curves import decision_curve, roc
from tests.evaluation.made_up_predictions import one_split, repeated

RNG = np.random.default_rng(0)
SCORE = RNG.normal(0, 1.5, 250)
OBSERVED = 1.0 * (RNG.random(250) < expit(0.6 * SCORE - 0.4))
PREDICTIONS = one_split(OBSERVED, SCORE)
SAMPLES = np.arange(250)


def test_the_roc_curve_of_many_small_splits_is_that_of_the_samples():
    split = SAMPLES // 10
    # Each split's model has its own intercept, which must not affect the curve.
    lean = split / 10
    shifted = {"score": SCORE + lean, "predicted": expit(SCORE + lean), "typical": expit(lean)}
    curve = roc(replace(PREDICTIONS, split=split, **shifted))
    rates, found = curve["false_positive_rate"].to_numpy(), curve["true_positive_rate"].to_numpy()
    assert np.trapezoid(found, rates) == pytest.approx(roc_auc_score(OBSERVED, SCORE), abs=0.003)
    above_all_negatives = SCORE[OBSERVED == 1] > SCORE[OBSERVED == 0].max()
    assert found[rates == 0].max() == pytest.approx(above_all_negatives.mean())


def test_net_benefit_follows_its_definition():
    weight = 1.0 + SAMPLES % 3
    curve = decision_curve(replace(PREDICTIONS, weight=weight), expit(SCORE))
    for threshold, benefit in zip(curve["threshold"], curve["net_benefit"], strict=True):
        gain = np.where(OBSERVED == 1, 1, -threshold / (1 - threshold))
        assert benefit == pytest.approx(
            np.average(gain * (expit(SCORE) >= threshold), weights=weight)
        )


def test_calibration_bins_match_scikit_learn_with_wilsons_intervals():
    bins = calibration_bins(PREDICTIONS, SAMPLES, is_risk=True)
    observed, predicted = calibration_curve(OBSERVED, expit(SCORE), n_bins=10, strategy="quantile")
    assert bins["observed"].to_numpy() == pytest.approx(observed)
    assert bins["predicted"].to_numpy() == pytest.approx(predicted)
    low, high = proportion_confint(observed * 25, 25, method="wilson")
    assert np.array([bins["low"], bins["high"]]) == pytest.approx(np.array([low, high]))


@pytest.mark.parametrize("kind", ["binary", "continuous"])
def test_calibration_intercept_and_slope_match_statsmodels(kind):
    family = sm.families.Binomial() if kind == "binary" else sm.families.Gaussian()
    predictions = one_split(OBSERVED, SCORE, family.link.inverse(SCORE), typical=0.3)
    line = calibration_line(predictions, SAMPLES, is_risk=kind == "binary", inflation=1.0)
    fits = {
        "intercept": sm.GLM(OBSERVED, np.ones(250), family, offset=SCORE),
        "slope": sm.GLM(OBSERVED, sm.add_constant(SCORE), family),
    }
    for name, model in fits.items():
        fit = model.fit(cov_type="HC0")
        assert line[name] == pytest.approx(fit.params[-1])
        assert line[f"{name}_high"] - line[name] == pytest.approx(1.96 * fit.bse[-1], rel=0.01)


def test_repeating_a_samples_prediction_narrows_no_interval():
    often = repeated(PREDICTIONS, 20)
    assert calibration_line(often, SAMPLES, is_risk=True, inflation=1.0) == pytest.approx(
        calibration_line(PREDICTIONS, SAMPLES, is_risk=True, inflation=1.0)
    )
    assert calibration_bins(often, SAMPLES, is_risk=True)["low"].to_numpy() == pytest.approx(
        calibration_bins(PREDICTIONS, SAMPLES, is_risk=True)["low"].to_numpy()
    )


def test_a_constant_model_gets_no_slope_from_the_lean_of_its_training_sets():
    split = SAMPLES // 10
    others = (OBSERVED.sum() - np.bincount(split, OBSERVED)[split]) / 240
    constant = replace(PREDICTIONS, split=split, score=others, predicted=others, typical=others)
    assert roc_auc_score(OBSERVED, others) < 0.4
    assert np.isnan(calibration_line(constant, SAMPLES, is_risk=True, inflation=1.0)["slope"])
    assert len(calibration_bins(constant, SAMPLES, is_risk=True)["observed"]) == 1
    curve = roc(constant)
    assert curve["true_positive_rate"].to_numpy() == pytest.approx(
        curve["false_positive_rate"].to_numpy()
    )


def test_separated_classes_have_no_calibration_slope():
    line = calibration_line(
        one_split(1.0 * (SCORE > 0), SCORE), SAMPLES, is_risk=True, inflation=1.0
    )
    assert np.isnan(line["slope"]) and np.isfinite(line["intercept"])

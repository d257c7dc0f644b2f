"""Survival curves against Kaplan-Meier's and the true ones."""

import numpy as np
import pytest
from statsmodels.duration.survfunc import SurvfuncRight

from farmpipe import BlendSurvival, FarmSelectSurvival, MAPSurvival, PanelSurvival


def cohort(n, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 12))
    hazard = np.exp(X[:, 0] - X[:, 1])
    death, censoring = rng.exponential(1 / hazard), rng.exponential(3, n)
    return X, np.rec.fromarrays([death < censoring, np.minimum(death, censoring)]), hazard


@pytest.mark.parametrize("kind", [PanelSurvival, BlendSurvival, FarmSelectSurvival, MAPSurvival])
def test_curves_average_to_kaplan_meiers_and_come_near_the_true_ones(kind):
    X, y, _ = cohort(600, seed=0)
    model, expected = kind().fit(X, y), SurvfuncRight(y.f1, y.f0)
    np.testing.assert_array_equal(model.unique_times_, expected.surv_times)
    mean = model.predict_survival_function(X, return_array=True).mean(axis=0)
    np.testing.assert_allclose(mean, expected.surv_prob, atol=1e-4)

    new, _, hazard = cohort(200, seed=1)
    times = np.array([0.0, 0.2, 1.0, 2.0])
    predicted = np.array([curve(times) for curve in model.predict_survival_function(new)])
    assert (predicted[:, 0] == 1).all()
    assert np.abs(predicted - np.exp(-np.outer(hazard, times))).mean() < 0.04

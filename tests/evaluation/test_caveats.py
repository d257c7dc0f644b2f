"""The verdict's caveats are rare by chance, and name the right fault where there is one."""

import numpy as np
import pytest
from scipy.stats import t

from farmpipe.config.analysis import AnalysisSettings
from farmpipe.evaluation.measures.comparison import Comparison
from farmpipe.evaluation.measures.metrics import SampleSize
from farmpipe.evaluation.measures.resampling import RandomSplits
from farmpipe.methods.registry import selector
from simulations.first_screen import misstated
from tests.simulate import simulate


@pytest.mark.parametrize("kind", ["binary", "censored", "paired", "continuous"])
def test_true_predictions_are_seldom_called_wrong_even_with_eight_events(kind):
    rng = np.random.default_rng(0)
    assert np.mean([bool(misstated(rng, 60, -2.5, kind=kind)) for _ in range(400)]) <= 0.06


@pytest.mark.parametrize("kind", ["binary", "censored", "continuous"])
@pytest.mark.parametrize(
    ("truth", "fault"),
    [
        ({"shift": 0.8}, "too low"),
        ({"shift": -0.8}, "too high"),
        ({"slope": 0.5}, "too extreme"),
        ({"slope": 2.0}, "too cautious"),
    ],
)
def test_the_fault_is_named(kind, truth, fault):
    assert misstated(np.random.default_rng(1), 1000, 0.0, kind=kind, **truth) == fault


def test_a_miss_that_only_a_huge_cohort_shows_is_not_worth_a_warning():
    assert not misstated(np.random.default_rng(2), 100_000, 0.0, shift=0.1, slope=1.1)


def test_a_lead_must_survive_bonferronis_correction_for_the_other_selectors():
    data, settings, rng = simulate(), AnalysisSettings(), np.random.default_rng(3)
    methods = [selector(name, settings) for name in ("panel", "lasso", "scad", "map")]
    values = {method.name: {"auc": rng.normal(0.7, 0.03, 12)} for method in methods}
    scheme, size = RandomSplits(data, settings.splitting, 12), SampleSize(80, 40, 40)
    table = Comparison(["auc"], values, scheme, size).alternatives(methods, "panel")
    gains = [np.mean(values[name]["auc"] - values["panel"]["auc"]) for name in table["method"]]
    np.testing.assert_allclose(table["gain"], gains)
    widening = (table["gain"] - table["adjusted_low"]) / (table["gain"] - table["low"])
    np.testing.assert_allclose(widening, [t.isf(0.025 / 3, 11) / t.isf(0.025, 11)] * 3)

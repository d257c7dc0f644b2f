from dataclasses import replace

import numpy as np
import pytest

from farmpipe.core.fits.model import Cutoff
from simulations.assays import Panel
from tests.simulate import cohort
from tests.study import TWO_GENES

OPTIONS = {"p": 30, **TWO_GENES}


@pytest.fixture(scope="module")
def assay():
    """A panel, and many new patients on its platform and on a noisy one."""
    panel, new = Panel(cohort(n=300, **OPTIONS)), cohort(n=20_000, seed=1, **OPTIONS).data
    old = new.expression[panel.rows].astype(float)
    return panel, old, old + np.random.default_rng(0).normal(0, 0.35, old.shape), new.outcome


def test_the_cut_off_keeps_its_sensitivity_or_specificity_on_a_noisy_assay(assay):
    panel, old, new, outcome = assay
    everyone = np.arange(len(outcome))
    rows = list(panel.rates(old, new, everyone[:500], everyone, outcome.truth(outcome)))
    assert [row["Target"] for row in rows] == ["sensitivity", "specificity"]
    for row in rows:
        assert row["Cut-off unmoved"] < row["Before"] - 0.012
        assert row["After"] == pytest.approx(row["Before"], abs=0.012)
        assert row["After, format 4"] == pytest.approx(row["Before"], abs=0.015)


def test_no_cut_off_moves_without_noise_and_one_for_a_risk_never_does(assay):
    panel, old, new, _ = assay
    exact = panel.bridged(old[:, :30], 2 * old[:, :30] + 5, panel.cutoffs[0]).model.cutoff
    assert exact.score == pytest.approx(panel.cutoffs[0].score)
    risk = Cutoff(-1.0, "risk", 0.27, prevalence=0.5)
    assert panel.bridged(old[:, :200], new[:, :200], risk).model.cutoff == risk


def test_a_cut_off_changes_no_models_name(assay):
    frozen = assay[0].frozen
    called = replace(frozen.model, cutoff=assay[0].cutoffs[0])
    moved = replace(frozen.model, intercept=frozen.model.intercept + 0.01)
    assert replace(frozen, model=called).name == frozen.name != replace(frozen, model=moved).name

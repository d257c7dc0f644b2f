import numpy as np
import pytest
from scipy.special import logit

from farmpipe.core.fits.model import Cutoff
from farmpipe.core.links import HazardLink, LogitLink


@pytest.mark.parametrize("link", [LogitLink(), HazardLink(0.0, 0.8)])
def test_the_score_at_a_risk_predicts_that_risk(link):
    assert link.predict(np.array([link.score_at(0.15)])) == pytest.approx(0.15)


def test_another_prevalence_keeps_the_calls_for_a_sensitivity_and_the_risk_for_a_risk():
    score, link = np.linspace(-3, 3, 100), LogitLink()
    shift = logit(0.1) - logit(0.4)
    corrected = score + shift
    sensitive = Cutoff(-1.0, "sensitivity", 0.9, prevalence=0.4)
    moved = sensitive.moved(shift, 0.1)
    np.testing.assert_array_equal(moved.calls(corrected), sensitive.calls(score))
    risky = Cutoff(logit(0.2), "risk", 0.2, prevalence=0.4).moved(shift, 0.1)
    np.testing.assert_array_equal(risky.calls(corrected), link.predict(corrected) >= 0.2)

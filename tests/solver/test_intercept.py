"""The correction of a weighted fit's intercept, where no gene enters and folds have a formula."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit

from farmpipe.core.outcomes import Binary
from farmpipe.solver.cross_validation import Search, cross_validate
from farmpipe.solver.folds import draw_folds
from farmpipe.solver.losses import Response
from farmpipe.solver.penalties import PENALTIES
from farmpipe.solver.regression import VAGUE
from farmpipe.solver.working_set import Design


def test_the_corrected_intercept_makes_the_mean_held_out_risk_right():
    rng = np.random.default_rng(0)
    y, weights = 1.0 * (np.arange(14) < 4), rng.exponential(size=14)
    genes = rng.normal(size=(3, 14)).astype(np.float32)
    design = Design(Response.of(Binary(y)), genes, np.empty((0, 14)), VAGUE)
    folds = draw_folds(Binary(y), None, 3, rng)
    tuned = cross_validate(design, weights, folds, PENALTIES["lasso"], Search(np.array([10.0])))

    scores = logit([np.average(y, weights=weights * train) for train in folds.train])
    held_out = scores @ folds.held_out
    shift = brentq(lambda shift: weights @ (y - expit(held_out + shift)), -5, 5)
    assert abs(shift) > 0.01
    expected = logit(np.average(y, weights=weights)) + shift
    assert tuned.solution(0).intercept == pytest.approx(expected, abs=1e-6)

import numpy as np
import pytest
import statsmodels.api as sm

from farmpipe.solver.losses import Response, derivatives, deviance
from farmpipe.solver.path import Solver
from farmpipe.solver.penalties import PENALTIES
from farmpipe.solver.regression import regress, separates
from farmpipe.solver.working_set import Design
from tests.simulate import KINDS, simulate


def problem(kind):
    data = simulate(kind, n=120, p=5)
    columns = data.expression - data.expression.mean(axis=1, keepdims=True)
    return data.outcome, columns


def by_statsmodels(outcome, columns):
    X = columns.T.astype(float)
    if outcome.kind == "survival":
        return sm.PHReg(outcome.time, X, outcome.value, ties="breslow").fit()
    family = sm.families.Binomial() if outcome.kind == "binary" else None
    return sm.GLM(outcome.value, sm.add_constant(X), family).fit(scale=1.0)


@pytest.mark.parametrize("kind", KINDS)
def test_unpenalised_fits_agree_with_statsmodels(kind):
    outcome, columns = problem(kind)
    response, expected = Response.of(outcome), by_statsmodels(outcome, columns)
    fit = regress(response, columns, np.ones(120), ridge=0.0)
    np.testing.assert_allclose(fit.coefficients, expected.params[-5:], atol=1e-6)
    errors = np.sqrt(np.diag(np.linalg.inv(fit.information)))
    np.testing.assert_allclose(errors[1:], expected.bse[-5:], rtol=1e-4)

    design = Design(response, columns, np.empty((0, 120)), 0.0)
    tight = PENALTIES["lasso"]._replace(tolerance=1e-14)
    solver = Solver(design, np.ones((1, 120)), tight, np.array([1e-9]))
    step = solver.extend([], most_genes=5)[0]
    np.testing.assert_allclose(step.coefficients, expected.params[-5:], atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_whole_number_weights_equal_repeating_or_dropping_samples(kind):
    outcome, columns = problem(kind)
    weights = np.random.default_rng(0).integers(0, 3, 120)
    if kind == "survival":
        weights[outcome.time >= np.sort(outcome.time)[-10]] = 0
    rows = np.repeat(np.arange(120), weights)
    weighted = regress(Response.of(outcome), columns, weights.astype(float))
    repeated = regress(Response.of(outcome.take(rows)), columns[:, rows], np.ones(len(rows)))
    np.testing.assert_allclose(weighted.coefficients, repeated.coefficients, atol=1e-7)
    assert weighted.deviance == pytest.approx(repeated.deviance)


@pytest.mark.parametrize("kind", KINDS)
def test_residuals_and_curvatures_are_the_deviances_derivatives(kind):
    response, rng = Response.of(problem(kind)[0]), np.random.default_rng(1)
    score, weights, h = 2 * rng.normal(size=120), rng.integers(0, 3, 120) / 2, 1e-3
    up, down = (deviance(response, score + step * np.eye(120), weights) for step in (h, -h))
    residual, curvature = derivatives(response, score, weights)
    np.testing.assert_allclose(residual, (down - up) / (4 * h), atol=1e-5)
    second = (up + down - 2 * deviance(response, score, weights)) / h**2
    np.testing.assert_allclose(curvature, second / 2, atol=1e-5)


@pytest.mark.parametrize("kind", ["binary", "survival"])
def test_separation_is_found_also_when_only_a_rare_level_has_no_events(kind):
    outcome, columns = problem(kind)
    rare = np.isin(np.arange(120), np.flatnonzero(outcome.value == 0)[:4])
    response, weights = Response.of(outcome), np.ones(120)
    assert not separates(response, columns, weights)
    assert separates(response, np.vstack([columns, (rare - rare.mean()) / rare.std()]), weights)

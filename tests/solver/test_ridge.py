"""Many ridge fits at once, against one fit at a time."""

import tracemalloc

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression

from farmpipe.solver.regression import regress
from farmpipe.solver.ridge import SIGNAL_TO_NOISE
from tests.simulate import KINDS, in_batches, prepared, simulate


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [5, 90])
def test_each_set_has_the_coefficients_of_its_own_fit(kind, size):
    training = prepared("lasso", in_batches(simulate(kind, covariates=2), 2))
    sets = np.arange(size) + np.array([[0], [2], [40]])
    fits = training.ridge.fit(training.candidates, sets)
    for genes, _, fixed, coefficients, ridge in zip(sets, *fits, strict=True):
        columns = np.vstack([training.fixed, training.candidates[genes]])
        priors = np.append(np.full(len(fixed), training.fixed_ridge), np.full(size, ridge))
        alone = regress(training.response, columns, training.weights, priors)
        np.testing.assert_allclose(np.append(fixed, coefficients), alone.coefficients, atol=5e-3)


@pytest.mark.parametrize("kind", ["binary", "continuous"])
def test_many_batches_give_each_sets_own_fit_and_are_not_copied_for_it(kind):
    training = prepared("lasso", in_batches(simulate(kind, n=600, p=60, covariates=2), 60))
    ridge, genes, sets = training.ridge, training.candidates, np.arange(60).reshape(30, 2)
    ridge.fit(genes, sets[:1])  # Loading the kernels takes memory too.
    tracemalloc.start()
    fits = ridge.fit(genes, sets)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(sets) * training.fixed.nbytes / 2
    priors = np.append(np.full(len(training.fixed), training.fixed_ridge), [fits.ridges[0]] * 2)
    columns = np.vstack([training.fixed, genes[:2]])
    alone = regress(training.response, columns, training.weights, priors)
    found = np.hstack([part[0] for part in fits[:3]])
    np.testing.assert_allclose(found, np.append(alone.intercept, alone.coefficients), atol=1e-4)


def test_a_logistic_fit_is_that_of_scikit_learn():
    training = prepared("lasso", simulate())
    fits = training.ridge.fit(training.candidates, np.arange(6)[None])
    peer = LogisticRegression(C=1 / fits.ridges[0], tol=1e-10)
    peer.fit(training.candidates[:6].T.astype(float), training.data.outcome.value)
    np.testing.assert_allclose(fits.coefficients, peer.coef_, atol=1e-4)
    np.testing.assert_allclose(fits.intercepts, peer.intercept_, atol=1e-4)


def test_the_penalty_has_the_highest_marginal_likelihood():
    training = prepared("lasso", simulate("continuous", n=40, factors=0))
    sets, value = np.arange(20).reshape(5, 4), training.data.outcome.value
    contrasts = np.linalg.svd(np.ones((1, 40)))[2][1:]

    def likelihood(genes, ridge):
        columns, seen = contrasts @ training.candidates[genes].T, contrasts @ value
        shape = np.eye(39) + columns @ columns.T / ridge
        noise = seen @ np.linalg.solve(shape, seen) / 39
        return multivariate_normal(cov=noise * shape).logpdf(seen)

    best = [max(4 / SIGNAL_TO_NOISE, key=lambda r: likelihood(genes, r)) for genes in sets]
    np.testing.assert_allclose(training.ridge.fit(training.candidates, sets).ridges, best)
    assert best[0] < min(best[1:])

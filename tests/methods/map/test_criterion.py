from math import comb, log

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from farmpipe.methods.map import priors
from farmpipe.methods.map.evidence import KnownVariance, UnknownVariance


def log_marginal_ratio(y, x, g, variance):
    """ln Bayes factor from the densities themselves: under the g-prior y ~ N(0, σ²(I + gP))."""
    identity = np.eye(len(y))
    with_genes = variance * (identity + g * x @ np.linalg.pinv(x))
    density = stats.multivariate_normal.logpdf
    return density(y, cov=with_genes) - density(y, cov=variance * identity)


@pytest.fixture
def regression():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(12, 3))
    y = x[:, 0] + rng.normal(size=12)
    return y, x, y @ x @ np.linalg.pinv(x) @ y


def test_known_variance_gives_the_ratio_of_normal_densities(regression):
    y, x, gain = regression
    expected = log_marginal_ratio(y, x, g=7.0, variance=1.7)
    assert KnownVariance(7.0, 1.7).log_bayes_factor(3, gain) == pytest.approx(expected)


def test_unknown_variance_integrates_the_densities_over_jeffreys_prior(regression):
    y, x, gain = regression
    variances = np.geomspace(0.01, 1000, 300)
    null = np.array([stats.norm.logpdf(y, scale=v**0.5).sum() for v in variances])
    ratio = np.array([log_marginal_ratio(y, x, 7.0, v) for v in variances])
    expected = np.log(np.exp(null + ratio).sum() / np.exp(null).sum())
    assert UnknownVariance(7.0, y @ y, 12, 12).log_bayes_factor(3, gain) == pytest.approx(expected)


FAMILIES = [lambda g: KnownVariance(g, 2.0), lambda g: UnknownVariance(g, 100.0, 40, 43)]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("size", "gain"), [(1, 0.0), (1, 0.5), (3, 30.0), (10, 95.0), (35, 99.0)])
class TestScale:
    def test_empirical_g_maximises_the_bayes_factor(self, family, size, gain):
        best = optimize.minimize_scalar(
            lambda log_g: -family(np.exp(log_g)).log_bayes_factor(size, gain), bounds=(-25, 15)
        )
        found = family("empirical").log_bayes_factor(size, gain)
        assert found == pytest.approx(-best.fun, abs=1e-6)

    def test_hyper_g_equals_the_integral_over_g(self, family, size, gain):
        def integrand(log_g):
            g = np.exp(log_g)
            return np.exp(family(g).log_bayes_factor(size, gain)) * g * (1 + g) ** -1.5 / 2

        expected = log(integrate.quad(integrand, -30, 40, points=[0, 5])[0])
        assert family("hyper").log_bayes_factor(size, gain) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("g", [5.0, "empirical", "hyper", "flat"])
def test_the_empty_model_has_a_bayes_factor_of_one(family, g):
    assert family(g).log_bayes_factor(0, 0.0) == pytest.approx(0)


def test_hyper_g_stays_finite_for_overwhelming_and_for_absent_evidence():
    for evidence in (KnownVariance("hyper"), UnknownVariance("hyper", 1e6, 5000, 5001)):
        found = evidence.log_bayes_factor(np.array([1, 900]), np.array([1e6, 1e-3]))
        assert np.isfinite(found).all() and found[0] > 1e4 and found[1] < 0


def penalty(log_prior, g, variance, size):
    """Pen(k), in the units of RSS + Pen(k)."""
    scale = 2 * variance * (1 if g == "flat" else 1 + 1 / g)
    return -scale * (KnownVariance(g, variance).log_bayes_factor(size, 0.0) + log_prior[size])


@pytest.mark.parametrize("k", [1, 4, 20])
def test_each_prior_gives_its_classical_penalty(k):
    n, p, g, variance, q, xi = 60, 500, 9.0, 1.5, 0.3, 0.02
    scale = 2 * variance * (1 + 1 / g)
    geometric = scale * log(comb(p, k) * (1 + g) ** (k / 2) / q**k)
    assert penalty(priors.geometric(q, p, 20), g, variance, k) == pytest.approx(geometric)
    binomial = scale * k * log((1 + g) ** 0.5 * (1 - xi) / xi)
    assert penalty(priors.binomial(xi, 20), g, variance, k) == pytest.approx(binomial)
    for name, each in {"aic": 2, "bic": log(n), "ric": 2 * log(p)}.items():
        found = penalty(priors.classical(name, n, p, 20), "flat", variance, k)
        assert found == pytest.approx(variance * k * each)


@pytest.mark.parametrize(("name", "c"), [("aic", np.e), ("bic", 60**0.5), ("ric", 500)])
def test_classical_criteria_are_the_binomial_prior_for_large_g(name, c):
    g = 1e9
    limit = penalty(priors.binomial(g**0.5 / (c + g**0.5), 5), g, 1.0, 5)
    assert penalty(priors.classical(name, 60, 500, 5), "flat", 1.0, 5) == pytest.approx(limit)


@pytest.mark.parametrize("n_genes", [6, 300])
def test_em_maximises_the_marginal_likelihood(n_genes):
    sizes = np.array([0, 1, 1, 2, 3])
    factors = np.array([1.0, 2.0, 0.5, 1.0, 0.1]) * [comb(n_genes, k) for k in sizes]
    grid = np.linspace(1e-4, 0.5, 20_000)[:, None]
    counts = np.array([comb(n_genes, k) for k in sizes])
    geometric = grid**sizes / counts * (1 - grid) / (1 - grid ** (n_genes + 1))
    binomial = grid**sizes * (1 - grid) ** (n_genes - sizes)
    for estimate, prior in ((priors.estimate_q, geometric), (priors.estimate_xi, binomial)):
        best = grid[np.argmax(prior @ factors), 0]
        assert estimate(sizes, np.log(factors), n_genes) == pytest.approx(best, abs=1e-4)

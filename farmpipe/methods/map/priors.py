"""Priors on which of p genes are in the model: a prior π(k) on its size, and equal odds within it.

Each function gives ln{π(k) / C(p, k)}, less its value for the empty model, for k = 0 .. `largest`.
"""

import numpy as np

from farmpipe.core.arrays import Floats, Indices

_FEWEST_EXPECTED_GENES = 0.01
"""Keeps an estimated prior from ruling out every gene."""


def log_model_counts(n_genes: int, largest: int) -> Floats:
    """ln C(p, k)."""
    sizes = np.arange(1, largest + 1)
    return np.append(0.0, np.cumsum(np.log((n_genes - sizes + 1) / sizes)))


def geometric(q: float, n_genes: int, largest: int) -> Floats:
    """π(k) ∝ q^k."""
    return np.arange(largest + 1) * np.log(q) - log_model_counts(n_genes, largest)


def binomial(xi: float, largest: int) -> Floats:
    """Each gene is in the model with probability ξ."""
    return np.arange(largest + 1) * np.log(xi / (1 - xi))


def classical(name: str, n_samples: int, n_genes: int, largest: int) -> Floats:
    """-k ln c, with c = e (AIC), √n (BIC) or p (RIC).

    It is the limit for large g of the binomial prior with ξ = √g / (c + √g), together with the
    Bayes factor's term in k.
    """
    cost = {"aic": 1.0, "bic": np.log(n_samples) / 2, "ric": np.log(n_genes)}[name]
    return -cost * np.arange(largest + 1)


def estimate_q(sizes: Indices, log_bayes_factors: Floats, n_genes: int) -> float:
    """The geometric prior's q that maximises the marginal likelihood of these models, by EM."""
    q = 0.5
    for _ in range(200):
        log_prior = geometric(q, n_genes, sizes.max())
        # The M step matches the prior mean, q/(1 - q) less what truncation at p removes.
        beyond = q ** (n_genes + 1)
        odds = _mean_size(sizes, log_bayes_factors + log_prior[sizes])
        odds += (n_genes + 1) * beyond / (1 - beyond)
        previous, q = q, min(odds / (1 + odds), 0.5)
        if abs(q - previous) < 1e-6 * q:
            break
    return q


def estimate_xi(sizes: Indices, log_bayes_factors: Floats, n_genes: int) -> float:
    """The binomial prior's ξ that maximises the marginal likelihood of these models, by EM."""
    xi = 1 / (n_genes + 1)
    for _ in range(200):
        log_prior = binomial(xi, sizes.max())
        mean = _mean_size(sizes, log_bayes_factors + log_prior[sizes])
        previous, xi = xi, min(mean / n_genes, 0.5)
        if abs(xi - previous) < 1e-6 * xi:
            break
    return xi


def probabilities(log_posteriors: Floats) -> Floats:
    odds = np.exp(log_posteriors - log_posteriors.max())
    return odds / odds.sum()


def _mean_size(sizes: Indices, log_posteriors: Floats) -> float:
    return max(float(probabilities(log_posteriors) @ sizes), _FEWEST_EXPECTED_GENES)

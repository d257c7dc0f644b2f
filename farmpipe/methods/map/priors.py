"""Priors on which of p genes are in the model: a prior π(k) on its size, and equal odds within it.

Each function gives ln{π(k) / C(p, k)}, less its value for the empty model, for k = 0 .. `largest`.
"""

import numpy as np

from farmpipe.core.arrays import Floats, Indices

_FEWEST_EXPECTED_GENES = 0.01
"""Keeps an estimated prior from ruling out every gene."""
_MOST_PROBABILITY = 0.5
"""The cap on an estimated q or ξ, so that a further gene is never more likely than not."""
_MOST_EM_STEPS = 200
"""A safeguard against slow convergence."""
_EM_TOLERANCE = 1e-6
"""EM stops at this relative change, which moves the log prior by about as much for each gene."""


def log_model_counts(n_genes: int, largest: int) -> Floats:
    """Return ln C(p, k)."""
    sizes = np.arange(1, largest + 1)
    return np.append(0.0, np.cumsum(np.log((n_genes - sizes + 1) / sizes)))


def geometric(q: float, n_genes: int, largest: int) -> Floats:
    """Return the prior with π(k) ∝ q^k."""
    return np.arange(largest + 1) * np.log(q) - log_model_counts(n_genes, largest)


def binomial(xi: float, largest: int) -> Floats:
    """Return the prior under which each gene is in the model with probability ξ."""
    return np.arange(largest + 1) * np.log(xi / (1 - xi))


def classical(name: str, n_samples: float, n_genes: int, largest: int) -> Floats:
    """Return -k ln c, with c = e (AIC), √n (BIC) or p (RIC).

    It is the limit for large g of the binomial prior with ξ = √g / (c + √g), together with the
    Bayes factor's term in k.
    """
    cost = {"aic": 1.0, "bic": np.log(n_samples) / 2, "ric": np.log(n_genes)}[name]
    return -cost * np.arange(largest + 1)


def estimate_q(sizes: Indices, log_bayes_factors: Floats, n_genes: int) -> float:
    """Find by EM the geometric prior's q that maximises these models' marginal likelihood."""
    q = _MOST_PROBABILITY
    for _ in range(_MOST_EM_STEPS):
        log_prior = geometric(q, n_genes, sizes.max())
        # The M step matches the prior mean, q/(1 - q) less what truncation at p removes.
        beyond = q ** (n_genes + 1)
        odds = _mean_size(sizes, log_bayes_factors + log_prior[sizes])
        odds += (n_genes + 1) * beyond / (1 - beyond)
        previous, q = q, min(odds / (1 + odds), _MOST_PROBABILITY)
        if abs(q - previous) < _EM_TOLERANCE * q:
            break
    return q


def estimate_xi(sizes: Indices, log_bayes_factors: Floats, n_genes: int) -> float:
    """Find by EM the binomial prior's ξ that maximises these models' marginal likelihood."""
    xi = 1 / (n_genes + 1)
    for _ in range(_MOST_EM_STEPS):
        log_prior = binomial(xi, sizes.max())
        mean = _mean_size(sizes, log_bayes_factors + log_prior[sizes])
        previous, xi = xi, min(mean / n_genes, _MOST_PROBABILITY)
        if abs(xi - previous) < _EM_TOLERANCE * xi:
            break
    return xi


def probabilities(log_posteriors: Floats) -> Floats:
    """Turn log odds into probabilities that sum to 1."""
    odds = np.exp(log_posteriors - log_posteriors.max())
    return odds / odds.sum()


def _mean_size(sizes: Indices, log_posteriors: Floats) -> float:
    return max(float(probabilities(log_posteriors) @ sizes), _FEWEST_EXPECTED_GENES)

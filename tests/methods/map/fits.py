"""MAP on a given number of factors, and the small problem that brute force can check."""

import numpy as np

from tests.simulate import prepared, simulate, trained


def correlated(kind, seed, n=60, p=7):
    """Three genes and a covariate act; the genes share a factor and resemble their neighbours."""
    effect = tuple(np.random.default_rng(seed).uniform(0.2, 1, 3) * (1, -1, 1))
    shape = {"factors": 1, "neighbours": 0.7, "factor_effect": 0.5, "covariates": 1}
    return simulate(kind, n=n, p=p, effect=effect, seed=seed, **shape)


def training_of(data, factors=0):
    return prepared("map", data, factors={"number": factors})


def fit_map(data, factors=0, seed=1, **settings):
    return trained("map", data, factors={"number": factors}, map=settings, seed=seed)

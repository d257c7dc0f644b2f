"""Small simulated cohorts for tests."""

from typing import get_args

import numpy as np

from farmpipe.config.analysis import AnalysisSettings, MethodName
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Binary, Continuous, Survival
from farmpipe.methods.registry import methods_of
from farmpipe.methods.run import prepare, train

KINDS = ["binary", "continuous", "survival"]
SELECTORS = list(get_args(MethodName))
METHODS = [*SELECTORS, "baseline", "clinical", "factors_only"]


def method(name, **keys):
    """The method or reference row of this name, under these keys of the config."""
    every = methods_of(AnalysisSettings(methods=SELECTORS, **keys), has_covariates=True)
    return every[METHODS.index(name)]


def prepared(name, data, split=None, **keys):
    return prepare(method(name, **keys), data, split)


def trained(name, data, split=None, **keys):
    return train(method(name, **keys), data, split)


def default_folds(training):
    return training.folds(count=10, seed=1)


def splitting(seed=1, **evaluation):
    return AnalysisSettings(seed=seed, evaluation=evaluation).splitting


def simulate(kind="binary", n=80, p=150, factors=2, seed=0, effect=1.0, covariates=0):
    """Genes with their own means and spreads. The first three drive the outcome; times tie."""
    rng = np.random.default_rng(seed)
    own = rng.normal(size=(p, n))
    genes = own + rng.normal(size=(p, factors)) @ rng.normal(size=(factors, n))
    clinical = rng.normal(size=(covariates, n))
    score = effect * own[:3].sum(axis=0) + 0.5 * clinical.sum(axis=0)
    if kind == "binary":
        outcome = Binary((score + rng.logistic(size=n) > 0.5).astype(float))
    elif kind == "continuous":
        outcome = Continuous(10 + score + rng.normal(size=n))
    else:
        event, censoring = rng.exponential(np.exp(-score / 2)), rng.exponential(2, n)
        time = np.minimum(event, censoring).round(1)
        outcome = Survival((event < censoring).astype(float), time, horizon=1.0)
    expression = rng.uniform(4, 12, (p, 1)) + rng.uniform(0.2, 1, (p, 1)) * genes
    return Dataset(expression.astype(np.float32), outcome, 60 + 10 * clinical)

"""Small simulated cohorts for tests."""

import numpy as np

from farmpipe.config.analysis import AnalysisSettings
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Outcome

KINDS = ["binary", "continuous", "survival"]


def settings(**keys):
    return AnalysisSettings(**keys).model_dump()


def simulate(kind="binary", n=80, p=150, factors=2, seed=0, effect=1.0, covariates=0):
    """Genes with their own means and spreads. The first three drive the outcome; times tie."""
    rng = np.random.default_rng(seed)
    own = rng.normal(size=(p, n))
    genes = own + rng.normal(size=(p, factors)) @ rng.normal(size=(factors, n))
    clinical = rng.normal(size=(covariates, n))
    score = effect * own[:3].sum(axis=0) + 0.5 * clinical.sum(axis=0)
    if kind == "binary":
        outcome = Outcome(kind, (score + rng.logistic(size=n) > 0.5).astype(float))
    elif kind == "continuous":
        outcome = Outcome(kind, 10 + score + rng.normal(size=n))
    else:
        event, censoring = rng.exponential(np.exp(-score / 2)), rng.exponential(2, n)
        time = np.minimum(event, censoring).round(1)
        outcome = Outcome(kind, (event < censoring).astype(float), time, 1.0)
    expression = rng.uniform(4, 12, (p, 1)) + rng.uniform(0.2, 1, (p, 1)) * genes
    return Dataset(expression.astype(np.float32), outcome, 60 + 10 * clinical)

"""The posterior of a small selection problem, by brute force and without farmpipe's solvers."""

from itertools import combinations
from math import comb, log

import numpy as np


def penalised_fit(training, genes):
    """The deviance and coefficients at the mode, with N(0, 1) on genes and N(0, 10²) beside."""
    outcome, weights = training.data.outcome, training.weights
    chosen = training.candidates[list(genes)].astype(float)
    x = np.vstack([np.ones(len(outcome)), training.fixed, chosen / chosen.std(axis=1)[:, None]]).T
    y = outcome.value
    if outcome.kind == "continuous":
        beta = np.linalg.lstsq(x, y)[0]
        return np.sum((y - x @ beta) ** 2), beta
    ridge = np.r_[outcome.kind == "survival", [0.01] * len(training.fixed), [1.0] * len(genes)]
    beta = np.zeros(x.shape[1])
    for _ in range(10):
        score = x @ beta
        if outcome.kind == "binary":
            mean = 1 / (1 + np.exp(-score))
            deviance = 2 * weights @ (np.logaddexp(0, score) - y * score)
            residual, hessian = weights * (y - mean), np.diag(weights * mean * (1 - mean))
        else:
            at_risk = (outcome.time >= outcome.time[y == 1, None]) * np.exp(score)
            deviance = 2 * (np.log(at_risk.sum(axis=1)).sum() - y @ score)
            shares = at_risk / at_risk.sum(axis=1)[:, None]
            residual = y - shares.sum(axis=0)
            hessian = np.diag(shares.sum(axis=0)) - shares.T @ shares
        beta += np.linalg.solve(x.T @ hessian @ x + np.diag(ridge), x.T @ residual - ridge * beta)
    return deviance + ridge @ beta**2, beta


def exact_log_posterior(training, g=None, q=0.5):
    """Of every set of genes, under the geometric prior; g is empirical if it is None."""
    p, n = training.candidates.shape
    m, null = n - 1 - len(training.fixed), penalised_fit(training, ())[0]
    posterior = {(): 0.0}
    for k in range(1, p + 1):
        for genes in combinations(range(p), k):
            deviance = penalised_fit(training, genes)[0]
            if training.data.outcome.kind == "continuous":
                scale = g or max((null - deviance) / k / (deviance / (m - k)) - 1, 0)
                factor = (m - k) / 2 * log(1 + scale) - m / 2 * log(1 + scale * deviance / null)
            else:
                scale = g or max((null - deviance) / k - 1, 0)
                factor = scale * (null - deviance) / (2 + 2 * scale) - k / 2 * log(1 + scale)
            posterior[genes] = factor + k * log(q) - log(comb(p, k))
    return posterior

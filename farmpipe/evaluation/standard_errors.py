"""Unpenalised linear and logistic fits, for their standard errors.

Every study needs them for calibration, and importing statsmodels would take longer than all the
rest of the aggregation.
"""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices

_STEPS = 25
_NO_INFORMATION = 100.0
"""A standard error per SD above this marks a coefficient that is running off to infinity."""


class Fit(NamedTuple):
    coefficients: Floats
    """(q,) NaN where the data give no finite estimate."""
    covariance: Floats
    freedom: float
    """The degrees of freedom of a coefficient's t statistic."""

    @property
    def errors(self) -> Floats:
        variance = self.covariance.diagonal()
        return np.sqrt(np.where(variance > 0, variance, np.nan))


def fit_linear(
    design: Floats, observed: Floats, clusters: Indices | None = None, offset: Floats | float = 0.0
) -> Fit:
    """Least squares on a (q, n) design of full rank."""
    bread = np.linalg.inv(design @ design.T)
    coefficients = bread @ design @ (observed - offset)
    residual = observed - offset - coefficients @ design
    if clusters is not None:
        return Fit(coefficients, *sandwich(bread, design * residual, clusters))
    freedom = len(observed) - len(design)
    return Fit(coefficients, bread * (residual @ residual / (freedom or np.nan)), freedom)


def fit_logistic(
    design: Floats,
    observed: Floats,
    weights: Floats,
    clusters: Indices | None = None,
    offset: Floats | float = 0.0,
) -> Fit:
    """Weighted maximum likelihood on a (q, n) design of full rank whose rows are of size 1."""

    def loss(coefficients: Floats) -> float:
        score = offset + coefficients @ design
        return float(weights @ (np.logaddexp(0, score) - observed * score))

    coefficients: Floats = np.zeros(len(design))
    for _ in range(_STEPS):
        probability = (1 + np.tanh((offset + coefficients @ design) / 2)) / 2
        information = design * (weights * probability * (1 - probability)) @ design.T
        bread = np.linalg.inv(information + 1e-10 * np.eye(len(design)))
        residual = weights * (observed - probability)
        step = bread @ (design @ residual)
        if abs(step).max() < 1e-7:
            break
        current = loss(coefficients)
        while loss(coefficients + step) > current * (1 + 1e-12) + 1e-12:
            step /= 2
        coefficients += step
    coefficients = finite_only(coefficients, bread)
    if clusters is None:
        return Fit(coefficients, bread, np.inf)
    return Fit(coefficients, *sandwich(bread, design * residual, clusters))


def sandwich(bread: Floats, contributions: Floats, clusters: Indices) -> tuple[Floats, int]:
    """The covariance, and its degrees of freedom, when only whole clusters are independent.

    `bread` is the inverse information, and `contributions` (q, n) each row's part of the gradient.
    """
    freedom = int(np.count_nonzero(np.bincount(clusters))) - 1
    influence = bread @ np.array([np.bincount(clusters, row) for row in contributions])
    return influence @ influence.T * (freedom + 1) / (freedom or np.nan), freedom


def finite_only(coefficients: Floats, bread: Floats) -> Floats:
    variance = bread.diagonal()
    return np.where((variance > 0) & (variance < _NO_INFORMATION**2), coefficients, np.nan)

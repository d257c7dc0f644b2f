"""Unpenalised linear and logistic fits with their standard errors, clustered where asked."""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.links import LogitLink
from farmpipe.core.outcomes import Binary
from farmpipe.core.within import indicators
from farmpipe.solver.losses import Response
from farmpipe.solver.regression import regress

RIDGE = 1e-10
"""Only keeps the information invertible where the outcomes are separated."""
_NO_INFORMATION = 100.0
"""A standard error per SD above this marks a coefficient that is running off to infinity."""


class Estimates(NamedTuple):
    coefficients: Floats
    """Any intercepts come first. NaN where the data give no finite estimate."""
    covariance: Floats
    freedom: float
    """The degrees of freedom of a coefficient's t statistic."""

    @classmethod
    def unknown(cls, count: int) -> "Estimates":
        return cls(np.full(count, np.nan), np.full((count, count), np.nan), np.inf)

    @property
    def errors(self) -> Floats:
        variance = self.covariance.diagonal()
        return np.sqrt(np.where(variance > 0, variance, np.nan))


def fit_linear(
    columns: Floats,
    observed: Floats,
    clusters: Indices | None = None,
    offset: Floats | float = 0.0,
    batches: Indices | None = None,
) -> Estimates:
    """Fit least squares on an intercept for each batch, and (q, n) columns of full rank."""
    design = np.vstack([np.ones(len(observed)), indicators(batches, len(observed)), columns])
    bread = np.linalg.inv(design @ design.T)
    coefficients = bread @ design @ (observed - offset)
    residual = observed - offset - coefficients @ design
    if clusters is not None:
        return Estimates(coefficients, *sandwich(bread, design * residual, clusters))
    freedom = len(observed) - len(design)
    return Estimates(coefficients, bread * (residual @ residual / (freedom or np.nan)), freedom)


def fit_logistic(
    columns: Floats,
    observed: Floats,
    weights: Floats,
    clusters: Indices | None = None,
    offset: Floats | float = 0.0,
    batches: Indices | None = None,
) -> Estimates:
    """Fit weighted maximum likelihood on an intercept for each batch, and columns of size 1.

    A batch of one class has no finite intercept and says nothing of the columns, so it is left out.
    """
    if batches is not None:
        classes = [batches[(observed == value) & (weights > 0)] for value in (0, 1)]
        rows = np.isin(batches, np.intersect1d(*classes))
        if not rows.any():
            return Estimates.unknown(1 + len(columns))
        return fit_logistic(
            np.vstack([indicators(batches[rows], rows.sum()), columns[:, rows]]),
            observed[rows],
            weights[rows],
            None if clusters is None else clusters[rows],
            np.broadcast_to(offset, len(rows))[rows],
        )
    fit = regress(Response.of(Binary(observed)), columns, weights, RIDGE, offset=offset)
    design = np.vstack([np.ones(len(observed)), columns])
    probability = LogitLink().predict(fit.score)
    information = design * (weights * probability * (1 - probability)) @ design.T
    bread = np.linalg.inv(information + RIDGE * np.eye(len(design)))
    coefficients = finite_only(np.append(fit.intercept, fit.coefficients), bread)
    residual = weights * (observed - probability)
    if clusters is None:
        return Estimates(coefficients, bread, np.inf)
    return Estimates(coefficients, *sandwich(bread, design * residual, clusters))


def sandwich(bread: Floats, contributions: Floats, clusters: Indices) -> tuple[Floats, int]:
    """Return the covariance and its degrees of freedom when only whole clusters are independent."""
    influence = influences(bread, contributions, clusters)
    freedom = influence.shape[1] - 1
    return influence @ influence.T * (freedom + 1) / (freedom or np.nan), freedom


def influences(bread: Floats, contributions: Floats, clusters: Indices) -> Floats:
    """Return the (q, clusters) shift of the coefficients that each cluster causes.

    `bread` is the inverse information, and `contributions` (q, n) each row's part of the gradient.
    """
    codes = np.unique(clusters, return_inverse=True)[1]
    return bread @ np.array([np.bincount(codes, row) for row in contributions])


def finite_only(coefficients: Floats, bread: Floats) -> Floats:
    """Replace by NaN each coefficient about which the data say nothing."""
    variance = bread.diagonal()
    return np.where((variance > 0) & (variance < _NO_INFORMATION**2), coefficients, np.nan)

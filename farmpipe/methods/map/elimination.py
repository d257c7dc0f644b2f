"""Backward elimination from one fit's estimates and their covariance."""

from farmpipe.core.arrays import Floats, Indices
from farmpipe.kernel import kernel


@kernel
def eliminate(genes: Indices, coefficients: Floats, covariance: Floats, losses: Floats) -> None:
    """Reorder the k genes so that the weakest of the first j is always the j-th.

    losses[j] becomes its Wald statistic among those j. The estimates are used up: setting a
    coefficient to 0 conditions the others on it.
    """
    for last in range(len(genes) - 1, -1, -1):
        weakest = 0
        for i in range(last + 1):
            wald = coefficients[i] * coefficients[i] / covariance[i, i]
            if i == 0 or wald < losses[last + 1]:
                weakest, losses[last + 1] = i, wald
        genes[weakest], genes[last] = genes[last], genes[weakest]
        coefficients[weakest], coefficients[last] = coefficients[last], coefficients[weakest]
        for i in range(last + 1):
            covariance[weakest, i], covariance[last, i] = (
                covariance[last, i],
                covariance[weakest, i],
            )
        for i in range(last + 1):
            covariance[i, weakest], covariance[i, last] = (
                covariance[i, last],
                covariance[i, weakest],
            )
        for i in range(last):
            slope = covariance[i, last] / covariance[last, last]
            coefficients[i] -= slope * coefficients[last]
            for j in range(last):
                covariance[i, j] -= slope * covariance[last, j]

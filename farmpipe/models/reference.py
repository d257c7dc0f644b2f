"""The rows that select no gene, against which the methods are judged."""

from dataclasses import replace

import numpy as np

from farmpipe.models.regression import regress
from farmpipe.models.result import Result
from farmpipe.models.training import Training


def without_selection(training: Training) -> Result:
    """The covariates, and the factors if the row has them."""
    fit = regress(training.response, training.fixed, training.weights, training.fixed_ridge)
    return training.result(fit.intercept, fit.coefficients, np.empty(0, dtype=int), np.empty(0))


def baseline(training: Training) -> Result:
    """The same prediction for everyone: the mean, the share of positives, or the overall risk."""
    covariates = np.zeros_like(training.data.covariates)
    return without_selection(replace(training, data=replace(training.data, covariates=covariates)))

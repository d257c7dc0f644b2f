"""The rows that select no gene, against which the methods are judged."""

from dataclasses import replace

import numpy as np

from farmpipe.core.fits.result import Result
from farmpipe.methods.each_class import as_one
from farmpipe.methods.training_set import TrainingSet


def without_selection(training: TrainingSet) -> Result:
    """Fit the covariates, and the factors if the method has them."""
    return as_one(training, [own.without_genes() for own in training.by_target()])


def constant(training: TrainingSet) -> Result:
    """Fit one prediction for everyone: the mean, the share of positives, or the overall risk."""
    covariates = np.zeros_like(training.data.covariates)
    return without_selection(replace(training, data=replace(training.data, covariates=covariates)))

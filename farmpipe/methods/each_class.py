"""Fit each class against the rest.

With the probabilities divided by their sum, that predicts as well as a multinomial fit, and every
method of two classes serves as it is.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from farmpipe.core.fits.classes import joined_results
from farmpipe.core.fits.result import Result
from farmpipe.methods.training_set import TrainingSet
from farmpipe.solver.folds import FEWEST_TO_FOLD


def fit_each_class(training: TrainingSet, fit: Callable[[TrainingSet], Result]) -> Result:
    """Apply a fit of one score to the outcome, or to each of its classes."""
    targets = training.by_target()
    parts = [
        fit(part) if is_learnable(part, training) else part.without_genes() for part in targets
    ]
    return as_one(training, parts)


def is_learnable(target: TrainingSet, training: TrainingSet) -> bool:
    """Tell whether to select genes for a target. A left-out cohort may hold all of some class."""
    return target is training or target.outcome.rarest(target.data.groups).number >= FEWEST_TO_FOLD


def as_one(training: TrainingSet, parts: list[Result]) -> Result:
    """Return the result for the training set's outcome, from one for each of its targets."""
    classes = training.data.outcome.scored_classes
    return joined_results(parts, classes) if classes else parts[0]


def without_selection(training: TrainingSet) -> Result:
    """Fit the covariates, and the factors if the method has them."""
    return as_one(training, [target.without_genes() for target in training.by_target()])


def constant(training: TrainingSet) -> Result:
    """Fit one prediction for everyone: the mean, the share of positives, or the overall risk."""
    covariates = np.zeros_like(training.data.covariates)
    return without_selection(replace(training, data=replace(training.data, covariates=covariates)))

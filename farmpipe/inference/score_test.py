"""Rao's test of one more column, which needs no estimate of its effect and so allows separation."""

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.factors import no_factors
from farmpipe.core.fits.standardized import no_genes
from farmpipe.methods.training_set import TrainingSet
from farmpipe.solver.losses import information, is_least_squares

_COLLINEAR = 1e-8
"""A column of which the others leave a smaller share of the information repeats them."""


def score_test(column: Floats, data: Dataset) -> float:
    """Return the z of the column's effect on the outcome, given the covariates and the batches.

    It is NaN if they determine the column. With groups or censoring weights, the variance is no
    less than that of the groups' own contributions.
    """
    scaled = no_genes(len(data))
    given = TrainingSet(data, scaled, no_factors(scaled.values))
    response, weights = given.response, given.weights
    residual = given.null_derivatives[0]
    design = np.vstack([np.ones(len(data)), given.fixed, data.outcome.centred(column)])
    joint = information(response, design, given.null.score, weights)
    contrast = np.append(-np.linalg.lstsq(joint[:-1, :-1], joint[:-1, -1], _COLLINEAR)[0], 1)
    variance, contributions = contrast @ joint @ contrast, contrast @ design * residual
    if variance <= _COLLINEAR * joint[-1, -1] or len(data) <= len(design):
        return np.nan
    if is_least_squares(response.loss):
        variance *= residual @ residual / (len(data) - len(design) + 1)
    if data.groups is not None or np.ptp(weights):
        variance = max(variance, np.square(np.bincount(data.group_codes(), contributions)).sum())
    return float(contributions.sum() / np.sqrt(variance)) if variance else np.nan

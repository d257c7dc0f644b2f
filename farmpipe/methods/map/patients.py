"""How much independent evidence repeated or weighted samples hold."""

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.methods.training_set import TrainingSet

_LEAST_SQUARE = 1e-100
"""Keeps the mean over a patient defined where all of its residuals are 0."""


def design_effects(training: TrainingSet) -> Floats:
    """Return, for each sample, how many samples of its patient are worth one independent sample.

    A gene's score is Σ gene × residual, and any gene may be the same in all m samples of a patient.
    Those that share an outcome, k at a time, then count once. The others count as far as their
    residuals differ, so the effect is k + ρ (m − k), with ρ their correlation over all patients.
    Replicates get m, and a tumour with its normal gets 1.
    """
    data = training.data
    if data.groups is None:
        return np.ones(len(data))
    patients = data.group_codes()
    keys = np.column_stack([patients, *data.outcome.columns().values()])
    alike = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    residual = training.null_derivatives[0]
    squares = residual**2 + _LEAST_SQUARE
    size, repeats = np.bincount(patients)[patients], np.bincount(alike)[alike]
    pairs = squares @ (size - repeats)
    products = residual @ (_totals(patients, residual) - _totals(alike, residual))
    correlation = max(float(products / pairs), 0.0) if pairs else 0.0
    # One k for the whole patient, so that the weights leave the mix of its outcomes as it is.
    shared = _totals(patients, squares * repeats) / _totals(patients, squares)
    return shared + correlation * (size - shared)


def weighting_effect(training: TrainingSet) -> float:
    """Return Kish's design effect: how many samples of unequal weight are worth one of equal."""
    weights = training.data.outcome.weights
    return 1.0 if weights is None else float(np.mean(np.square(weights)))


def _totals(codes: Indices, values: Floats) -> Floats:
    """Return for each sample the sum of the values with its code."""
    return np.bincount(codes, values).astype(np.float64)[codes]

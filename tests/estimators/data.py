"""Simulated data as the estimators take it, and the estimators by method and outcome."""

import numpy as np

import farmpipe
from tests.simulate import simulate

METHODS = {"panel": "Panel", "blend": "Blend", "farmselect": "FarmSelect", "map": "MAP"}
KINDS = {"binary": "Classifier", "continuous": "Regressor", "survival": "Survival"}
EVERY = [(method, kind) for method in METHODS for kind in KINDS]


def estimator(method, kind, **keys):
    """With few folds, for speed."""
    quick = {} if method == "map" else {"cv": 3}
    return getattr(farmpipe, METHODS[method] + KINDS[kind])(**quick | keys)


def target(outcome):
    if outcome.kind != "survival":
        return outcome.value
    return np.rec.fromarrays([outcome.value == 1, outcome.time], names="died,years")


def in_rows(kind, **shape):
    data = simulate(kind, **shape)
    return data.expression.T.astype(float), target(data.outcome)


def scores(model, X, **keys):
    return getattr(model, "decision_function", model.predict)(X, **keys)

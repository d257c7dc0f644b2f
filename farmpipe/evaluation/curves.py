"""ROC and decision curves of predictions that have a class to be compared with."""

import numpy as np

from farmpipe.core.arrays import Columns, Floats
from farmpipe.evaluation.metrics import classes_by_score
from farmpipe.evaluation.predictions import Predictions

_FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)
_THRESHOLDS = np.arange(1, 100) / 100


def roc(predictions: Predictions) -> Columns:
    """The mean of the splits' own curves, so that no score is ranked against another model's."""
    curves = []
    boundaries = np.flatnonzero(np.diff(predictions.split)) + 1
    for rows in np.split(np.arange(len(predictions.split)), boundaries):
        (positives,), (negatives,) = classes_by_score(
            predictions.observed[rows], predictions.score[rows], predictions.weight[None, rows]
        )
        if positives.any() and negatives.any():
            curves.append(np.interp(_FALSE_POSITIVE_RATES, _rates(negatives), _rates(positives)))
    if not curves:
        return {}
    return {
        "false_positive_rate": np.append(0.0, _FALSE_POSITIVE_RATES),
        "true_positive_rate": np.append(0.0, np.mean(curves, axis=0)),
    }


def decision_curve(predictions: Predictions, risk: Floats) -> Columns:
    """The net benefit (true positives − false positives · t/(1 − t)) / n of treating risk ≥ t."""
    passed = np.searchsorted(_THRESHOLDS, risk, side="right")

    def treated(weights: Floats) -> Floats:
        return np.bincount(passed, weights, len(_THRESHOLDS) + 1)[:0:-1].cumsum()[::-1]

    weights = predictions.weight / predictions.weight.sum()
    benefit = treated(weights * predictions.observed)
    harm = treated(weights * (1 - predictions.observed)) * _THRESHOLDS / (1 - _THRESHOLDS)
    return {"threshold": _THRESHOLDS, "net_benefit": benefit - harm}


def _rates(weights: Floats) -> Floats:
    reached = np.append(0.0, weights.cumsum())
    return reached / reached[-1]

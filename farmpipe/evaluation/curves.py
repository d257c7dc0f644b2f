"""ROC and decision curves of predictions that have a class to be compared with."""

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats
from farmpipe.evaluation.metrics import classes_by_score
from farmpipe.evaluation.predictions import Predictions

_FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)
_THRESHOLDS = np.arange(1, 100) / 100


def roc(predictions: Predictions) -> pd.DataFrame:
    """Return the mean of the splits' own curves, which ranks no score against another model's."""
    curves = []
    boundaries = np.flatnonzero(np.diff(predictions.split)) + 1
    for rows in np.split(np.arange(len(predictions.split)), boundaries):
        (positives,), (negatives,) = classes_by_score(
            predictions.observed[rows], predictions.score[rows], predictions.weight[None, rows]
        )
        if positives.any() and negatives.any():
            curves.append(np.interp(_FALSE_POSITIVE_RATES, _rates(negatives), _rates(positives)))
    if not curves:
        return pd.DataFrame()
    return pd.DataFrame(
        {
            "false_positive_rate": np.append(0.0, _FALSE_POSITIVE_RATES),
            "true_positive_rate": np.append(0.0, np.mean(curves, axis=0)),
        }
    )


def decision_curve(predictions: Predictions, risk: Floats) -> pd.DataFrame:
    """Return the net benefit of treating risk ≥ t: (true − false positives · t/(1 − t)) / n."""
    passed = np.searchsorted(_THRESHOLDS, risk, side="right")

    def treated(weights: Floats) -> Floats:
        return np.bincount(passed, weights, len(_THRESHOLDS) + 1)[:0:-1].cumsum()[::-1]

    weights = predictions.weight / predictions.weight.sum()
    benefit = treated(weights * predictions.observed)
    harm = treated(weights * (1 - predictions.observed)) * _THRESHOLDS / (1 - _THRESHOLDS)
    return pd.DataFrame({"threshold": _THRESHOLDS, "net_benefit": benefit - harm})


def _rates(weights: Floats) -> Floats:
    reached = np.append(0.0, weights.cumsum())
    return reached / reached[-1]

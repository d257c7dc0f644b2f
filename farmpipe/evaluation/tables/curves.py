"""ROC and decision curves of predictions that have a class to be compared with."""

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.within import members
from farmpipe.evaluation.measures.metrics import classes_by_score
from farmpipe.evaluation.measures.predictions import Predictions

_FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)
_THRESHOLDS = np.arange(1, 100) / 100


def roc(predictions: Predictions, batches: Indices | None = None) -> pd.DataFrame:
    """Return the mean of the splits' own curves, which ranks no score against another model's.

    A split's curve is the mean of its batches' curves, weighted by their pairs as in the AUC.
    """
    curves = []
    for split in members(predictions.split, len(predictions.split)):
        strata = None if batches is None else batches[predictions.sample[split]]
        parts = [_curve(predictions, split[rows]) for rows in members(strata, len(split))]
        pairs, rates = zip(*parts, strict=True)
        if any(pairs):
            curves.append(np.average(rates, axis=0, weights=pairs))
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


def _curve(predictions: Predictions, rows: Indices) -> tuple[float, Floats]:
    """Return the weight of these rows' pairs, and their true positive rates."""
    (positives,), (negatives,) = classes_by_score(
        predictions.observed[rows], predictions.score[rows], predictions.weight[None, rows]
    )
    pairs = float(positives.sum() * negatives.sum())
    if not pairs:
        return 0.0, np.zeros(len(_FALSE_POSITIVE_RATES))
    return pairs, np.interp(_FALSE_POSITIVE_RATES, _rates(negatives), _rates(positives))


def _rates(weights: Floats) -> Floats:
    reached = np.append(0.0, weights.cumsum())
    return reached / reached[-1]

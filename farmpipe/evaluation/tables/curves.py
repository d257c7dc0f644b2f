"""ROC and decision curves of predictions that have a class to be compared with."""

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.within import members
from farmpipe.evaluation.measures.metrics import classes_by_score
from farmpipe.evaluation.measures.predictions import Predictions
from farmpipe.evaluation.tables.calibration import on_link_scale

_FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)
_THRESHOLDS = np.arange(1, 100) / 100


def roc(predictions: Predictions, batches: Indices | None = None) -> pd.DataFrame:
    """Return the curve of each sample's mean score, or the mean of the batches' such curves.

    A mean of the splits' own curves would start too high, since each has only a few negatives.
    Batches are weighted by their pairs, as in the AUC.
    """
    score = predictions.score
    if np.ptp(predictions.typical) > 0:
        # Each split's model has its own intercept, which must not rank the samples.
        score = on_link_scale(True, predictions.predicted) - on_link_scale(
            True, predictions.typical
        )
    observed, score, weight = map(
        predictions.by_sample, (predictions.observed, score, predictions.weight)
    )
    strata = members(None if batches is None else batches[predictions.samples], len(score))
    parts = [_curve(observed[rows], score[rows], weight[rows]) for rows in strata]
    pairs, rates = zip(*parts, strict=True)
    if not any(pairs):
        return pd.DataFrame()
    return pd.DataFrame(
        {
            "false_positive_rate": np.append(0.0, _FALSE_POSITIVE_RATES),
            "true_positive_rate": np.append(0.0, np.average(rates, axis=0, weights=pairs)),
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


def _curve(observed: Floats, score: Floats, weight: Floats) -> tuple[float, Floats]:
    """Return the weight of these samples' pairs, and their true positive rates."""
    (positives,), (negatives,) = classes_by_score(observed, score, weight[None])
    pairs = float(positives.sum() * negatives.sum())
    if not pairs:
        return 0.0, np.zeros(len(_FALSE_POSITIVE_RATES))
    return pairs, np.interp(_FALSE_POSITIVE_RATES, _rates(negatives), _rates(positives))


def _rates(weights: Floats) -> Floats:
    reached = np.append(0.0, weights.cumsum())
    return reached / reached[-1]

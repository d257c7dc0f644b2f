"""Whether a frozen model's predictions are clearly off in a new cohort."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.cohort import Cohort
from farmpipe.core.fits.classes import CLASS
from farmpipe.evaluation.measures.intervals import ALPHA, t_interval
from farmpipe.evaluation.measures.predictions import Predictions
from farmpipe.evaluation.tables.calibration import on_link_scale

_LEAST_MISS = 0.2
"""Of the level, in log odds or in RMSEs, and of the slope. A large cohort shows smaller misses,
which change no decision."""


class Miss(NamedTuple):
    predicted: float
    observed: float
    """The cohort's means."""
    fault: str
    """`too high`, `too low`, `too extreme`, `too cautious`, or nothing."""


def misstatement_table(predictions: Predictions, cohort: Cohort) -> pd.DataFrame:
    """Return a `Miss` for the outcome, or for each of its classes, with 5% error in all."""
    data, targets = cohort.data, predictions.by_target()
    if not predictions.weight.any():
        return pd.DataFrame()
    is_risk, alpha = data.outcome.predicts_risk, ALPHA / len(targets)
    table = pd.DataFrame(miss(own, data.group_codes(), is_risk, alpha) for own in targets)
    return table.assign(**{CLASS: cohort.classes}) if len(targets) > 1 else table


def miss(predictions: Predictions, groups: Indices, is_risk: bool, alpha: float = ALPHA) -> Miss:
    """Test the predictions' level and then their slope, by score tests at `alpha` / 2 each.

    A score's variance is the larger of the one that the predictions imply and the one seen between
    groups. With few events either can be too small alone, and so are Wald's intervals.
    """
    predicted, weight = predictions.predicted, predictions.weight
    residual, clusters = predictions.observed - predicted, groups[predictions.sample]
    variance, unit = predicted * (1 - predicted), 1.0
    if not is_risk:
        variance, unit = np.full(len(residual), residual.var()), 1 / (residual.std() or 1.0)
    freedom = len(np.unique(clusters[weight > 0])) - 1

    def departure(column: Floats) -> float:
        """Return the column's one-step coefficient if it is clearly not 0, and otherwise 0."""
        terms = weight * column * residual
        implied, seen = (weight * column) ** 2 @ variance, np.sum(np.bincount(clusters, terms) ** 2)
        score = t_interval(terms.sum(), np.sqrt(np.max([implied, seen])), freedom, alpha / 2)
        if not (score.low > 0 or score.high < 0):
            return 0.0
        information = weight * column**2 * (variance if is_risk else 1.0)
        return score.estimate / max(information.sum(), np.finfo(float).eps)

    linear, fault = on_link_scale(is_risk, predicted), ""
    if abs(level := unit * departure(np.ones(len(linear)))) >= _LEAST_MISS:
        fault = "too low" if level > 0 else "too high"
    elif np.ptp(linear) > 0 and weight @ variance > 0:
        slope = departure(linear - np.average(linear, weights=weight * variance))
        if abs(slope) >= _LEAST_MISS:
            fault = "too cautious" if slope > 0 else "too extreme"
    means = np.average([predicted, predictions.observed], axis=1, weights=weight)
    return Miss(means[0], means[1], fault)

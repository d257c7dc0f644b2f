"""Whether predictions can be taken at face value.

All predictions of one sample, or of one group, count as a single observation in every interval.
"""

from statistics import NormalDist

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.within import centred_within
from farmpipe.evaluation.measures.intervals import ALPHA, UNDEFINED, t_interval
from farmpipe.evaluation.measures.metrics import SMALLEST_PROBABILITY
from farmpipe.evaluation.measures.predictions import Predictions
from farmpipe.evaluation.measures.standard_errors import fit_linear, fit_logistic

_Z = NormalDist().inv_cdf(1 - ALPHA / 2)
_SAMPLES_A_BIN = 25
"""A share from fewer has an interval too wide to show anything."""
_FEWEST_BINS, _MOST_BINS = 3, 10


def calibration_bins(
    predictions: Predictions,
    groups: Indices,
    is_risk: bool,
    batches: Indices | None = None,
    by_events: bool = False,
) -> pd.DataFrame:
    """Return observed against predicted, in up to ten bins of equal size along the predictions.

    `by_events` gives each bin the same expected number of events instead. Most samples have almost
    no chance of being of one class among several, and would fill all bins but the last.
    """
    known = np.flatnonzero(predictions.weight)
    position = _departure(is_risk, predictions, predictions.of_rows(batches))[known]
    count = np.clip(len(predictions.samples) // _SAMPLES_A_BIN, _FEWEST_BINS, _MOST_BINS)
    shares = np.arange(1, count) / count
    edges = np.quantile(position, shares)
    if by_events:
        expected = predictions.predicted[known] + SMALLEST_PROBABILITY
        edges = np.quantile(position, shares, weights=expected, method="inverted_cdf")
    bins = np.searchsorted(edges, position)
    rows = [_bin(is_risk, predictions, known[bins == index], groups) for index in np.unique(bins)]
    return pd.DataFrame(rows).sort_values("predicted", kind="stable")


def calibration_line(
    predictions: Predictions,
    groups: Indices,
    is_risk: bool,
    inflation: float,
    batches: Indices | None = None,
) -> dict[str, float]:
    """Return the intercept with the slope held at 1, ideally 0, and the slope, ideally 1.

    Risks are taken on the logit scale. The slope is that of each prediction's departure from its
    own model's typical prediction, and is undefined for a model that predicts a constant.
    It is fitted within batches, and its variance is multiplied by `inflation`.
    """
    clusters, strata = groups[predictions.sample], predictions.of_rows(batches)
    observed = predictions.observed

    def last_coefficient(
        columns: Floats, offset: Floats, within: Indices | None = None
    ) -> tuple[float, float, float]:
        if is_risk:
            fit = fit_logistic(columns, observed, predictions.weight, clusters, offset, within)
        else:
            fit = fit_linear(columns, observed, clusters, offset, within)
        return fit.coefficients[-1], fit.errors[-1], fit.freedom

    no_columns = np.empty((0, len(clusters)))
    intercept = t_interval(
        *last_coefficient(no_columns, on_link_scale(is_risk, predictions.predicted))
    )
    slope, departure = UNDEFINED, _departure(is_risk, predictions, strata)
    if np.ptp(departure) > 0:
        unit = departure.std()
        offset = on_link_scale(is_risk, predictions.typical)
        estimate, error, freedom = last_coefficient(departure[None] / unit, offset, strata)
        slope = t_interval(estimate / unit, error * np.sqrt(inflation) / unit, freedom)
    return intercept.named("intercept") | slope.named("slope")


def _bin(is_risk: bool, predictions: Predictions, rows: Indices, groups: Indices) -> dict:
    weights, values = predictions.weight[rows], predictions.observed[rows]
    observed = float(np.average(values, weights=weights))
    by_group = np.bincount(groups[predictions.sample[rows]], weights)
    effective = by_group.sum() ** 2 / (by_group @ by_group)
    if is_risk:
        low, high = _wilson(observed, effective)
    elif effective >= 2:
        variance = np.average((values - observed) ** 2, weights=weights)
        _, low, high = t_interval(observed, np.sqrt(variance / (effective - 1)), effective - 1)
    else:
        low = high = np.nan
    return {
        "predicted": np.average(predictions.predicted[rows], weights=weights),
        "observed": observed,
        "low": low,
        "high": high,
        "samples": round(effective),
    }


def _wilson(share: float, count: float) -> tuple[float, float]:
    centre = (count * share + _Z**2 / 2) / (count + _Z**2)
    reach = _Z * np.sqrt(count * share * (1 - share) + _Z**2 / 4) / (count + _Z**2)
    return np.clip(centre - reach, 0, share), np.clip(centre + reach, share, 1)


def _departure(is_risk: bool, predictions: Predictions, strata: Indices | None) -> Floats:
    departure = on_link_scale(is_risk, predictions.predicted) - on_link_scale(
        is_risk, predictions.typical
    )
    return centred_within(departure[None], strata)[0]


def on_link_scale(is_risk: bool, predicted: Floats) -> Floats:
    """Return the log odds of risks, and other predictions as they are."""
    if not is_risk:
        return predicted
    risk = np.clip(predicted, SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY)
    return np.log(risk / (1 - risk))

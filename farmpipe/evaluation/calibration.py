"""Whether predictions can be taken at face value.

All predictions of one sample, or of one group, count as a single observation in every interval.
"""

from statistics import NormalDist

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Indices
from farmpipe.core.outcomes import Kind
from farmpipe.evaluation.intervals import ALPHA, UNDEFINED, t_interval
from farmpipe.evaluation.predictions import Predictions
from farmpipe.evaluation.standard_errors import fit_linear, fit_logistic
from farmpipe.evaluation.tables import from_rows

_Z = NormalDist().inv_cdf(1 - ALPHA / 2)
_SAMPLES_A_BIN = 25


def calibration_bins(kind: Kind, predictions: Predictions, groups: Indices) -> Columns:
    """Observed against predicted, in up to ten bins of equal size along the predictions."""
    known = np.flatnonzero(predictions.weight)
    position = _departure(kind, predictions)[known]
    count = np.clip(len(predictions.samples) // _SAMPLES_A_BIN, 3, 10)
    bins = np.searchsorted(np.quantile(position, np.arange(1, count) / count), position)
    rows = [_bin(kind, predictions, known[bins == index], groups) for index in np.unique(bins)]
    return from_rows(sorted(rows, key=lambda row: row["predicted"]))


def calibration_line(
    kind: Kind, predictions: Predictions, groups: Indices, inflation: float
) -> dict[str, float]:
    """The intercept with the slope held at 1, ideally 0, and the slope, ideally 1.

    Risks are taken on the logit scale. The slope is that of each prediction's departure from its
    own model's typical prediction, and is undefined for a model that predicts a constant.
    Its variance is multiplied by `inflation`.
    """
    clusters = groups[predictions.sample]
    ones = np.ones(len(clusters))

    def last_coefficient(design: list[Floats], offset: Floats) -> tuple[float, float, float]:
        if kind == "continuous":
            fit = fit_linear(np.array(design), predictions.observed, clusters, offset)
        else:
            known = (predictions.observed, predictions.weight)
            fit = fit_logistic(np.array(design), *known, clusters, offset)
        return fit.coefficients[-1], fit.errors[-1], fit.freedom

    intercept = t_interval(*last_coefficient([ones], _link(kind, predictions.predicted)))
    slope, departure = UNDEFINED, _departure(kind, predictions)
    if np.ptp(departure) > 0:
        unit = departure.std()
        design = [ones, (departure - departure.mean()) / unit]
        estimate, error, freedom = last_coefficient(design, _link(kind, predictions.typical))
        slope = t_interval(estimate / unit, error * np.sqrt(inflation) / unit, freedom)
    names = [name + end for name in ("intercept", "slope") for end in ("", "_low", "_high")]
    return dict(zip(names, intercept + slope, strict=True))


def _bin(kind: Kind, predictions: Predictions, rows: Indices, groups: Indices) -> dict:
    weights, values = predictions.weight[rows], predictions.observed[rows]
    observed = float(np.average(values, weights=weights))
    by_group = np.bincount(groups[predictions.sample[rows]], weights)
    effective = by_group.sum() ** 2 / (by_group @ by_group)
    if kind != "continuous":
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


def _departure(kind: Kind, predictions: Predictions) -> Floats:
    return _link(kind, predictions.predicted) - _link(kind, predictions.typical)


def _link(kind: Kind, predicted: Floats) -> Floats:
    if kind == "continuous":
        return predicted
    risk = np.clip(predicted, 1e-15, 1 - 1e-15)
    return np.log(risk / (1 - risk))

"""The curves and tables that held-out and validation predictions have in common."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from farmpipe.core.arrays import Columns
from farmpipe.core.cohort import Cohort
from farmpipe.evaluation.calibration import calibration_bins, calibration_line
from farmpipe.evaluation.curves import decision_curve, roc
from farmpipe.evaluation.effects import effect_table, risk_group_tables
from farmpipe.evaluation.predictions import Predictions
from farmpipe.evaluation.splits import group_codes
from farmpipe.evaluation.tables import from_rows, stack
from farmpipe.methods.registry import METHODS


def diagnostics(
    predictions: Mapping[str, Predictions], cohort: Cohort, inflation: float
) -> dict[str, Columns]:
    """Long tables by method. `inflation` multiplies the variance of a score's own effect."""
    parts: dict[str, dict[str, Columns]] = defaultdict(dict)
    for method, own in predictions.items():
        for name, table in _of_method(method, own, cohort, inflation).items():
            parts[name][method] = table
    if "decision" in parts:
        any_method = predictions["baseline"]
        parts["decision"]["treat_all"] = decision_curve(any_method, np.ones_like(any_method.score))
    tables = {name: stack("method", by_method) for name, by_method in parts.items()}
    return {name: table for name, table in tables.items() if table}


def _of_method(
    method: str, predictions: Predictions, cohort: Cohort, inflation: float
) -> dict[str, Columns]:
    data, kind, samples = cohort.data, cohort.data.outcome.kind, predictions.samples
    groups = group_codes(data)
    tables = {
        "patients": {
            "sample": [cohort.samples[sample] for sample in samples],
            "observed": data.outcome.value[samples],
            "predicted": predictions.by_sample(predictions.predicted),
        }
    }
    if predictions.weight.any():
        tables["calibration"] = calibration_bins(kind, predictions, groups)
        tables["calibration_line"] = from_rows(
            [calibration_line(kind, predictions, groups, inflation)]
        )
        if kind != "continuous":
            tables["roc"] = roc(predictions)
            tables["decision"] = decision_curve(predictions, predictions.predicted)
    if kind == "survival":
        tables |= risk_group_tables(predictions, data, inflation)
    if METHODS[method].uses_genes and (kind == "survival" or cohort.coding.terms):
        tables["effects"] = effect_table(predictions, data, cohort.coding.terms, inflation)
    return tables


def diagnostic_notes(tables: Mapping[str, Columns]) -> list[str]:
    if "effects" not in tables or not np.isnan(tables["effects"]["estimate"]).any():
        return []
    return [
        "An effect is left empty where it has no finite estimate: the term is constant, repeats "
        "other terms, or separates the outcomes completely."
    ]

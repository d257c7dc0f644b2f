"""The curves and tables that held-out and validation predictions have in common."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from farmpipe.core.cohort import Cohort
from farmpipe.core.fits.classes import CLASS
from farmpipe.core.links import likeliest
from farmpipe.core.outcomes import Multiclass, Survival
from farmpipe.evaluation.measures.predictions import Predictions, stacked
from farmpipe.evaluation.measures.resampling import Resampling
from farmpipe.evaluation.tables.calibration import calibration_bins, calibration_line
from farmpipe.evaluation.tables.classes import class_row, confusion
from farmpipe.evaluation.tables.curves import decision_curve, roc
from farmpipe.evaluation.tables.effects import effect_table, risk_group_tables
from farmpipe.methods.base import Method
from farmpipe.methods.references import BASELINE
from farmpipe.storage.tables import TREAT_ALL

_OF_EACH_CLASS = {"by_class", "roc", "calibration", "effects"}


def prediction_tables(
    methods: Sequence[Method],
    predictions: Mapping[str, Predictions],
    cohort: Cohort,
    resampling: Resampling,
    ranked: Collection[str] = (),
    fixed: Collection[str] = (),
) -> dict[str, pd.DataFrame]:
    """Return long tables by method, and by class where there are several.

    The methods in `ranked` have no intercept for these samples, and get only what needs none.
    The genes of the `fixed` ones have given weights.
    """
    parts: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    for method in methods:
        own, is_ranked = predictions[method.name], method.name in ranked
        if isinstance(cohort.data.outcome, Multiclass):
            tables = _of_classes(method, own, cohort, resampling, is_ranked)
        else:
            inflation, is_fixed = resampling.variance_inflation, method.name in fixed
            tables = _of_target(method, own, cohort, inflation, is_ranked, is_fixed)
        for name, table in tables.items():
            if not table.empty:
                parts[name][method.name] = table
    if "decision" in parts:
        everyone = predictions[BASELINE.name]
        parts["decision"][TREAT_ALL] = decision_curve(everyone, np.ones_like(everyone.score))
    return {name: stacked("method", by_method) for name, by_method in parts.items()}


def _of_target(
    method: Method,
    predictions: Predictions,
    cohort: Cohort,
    inflation: float,
    is_ranked: bool,
    is_fixed: bool = False,
) -> dict[str, pd.DataFrame]:
    """`inflation` multiplies the variance of the effect of whatever was trained."""
    tables = _of_ranking(method, predictions, cohort, 1.0 if is_fixed else inflation)
    return tables if is_ranked else tables | _of_predicted(predictions, cohort, inflation)


def _of_classes(
    method: Method,
    predictions: Predictions,
    cohort: Cohort,
    resampling: Resampling,
    is_ranked: bool,
) -> dict[str, pd.DataFrame]:
    """Judge each class against the rest: by its probability, or by its score if that only ranks."""
    parts: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    called = None if is_ranked else likeliest(predictions.predicted)
    targets = zip(cohort.classes, predictions.by_target(), cohort.data.by_target(), strict=True)
    for code, (label, own, data) in enumerate(targets):
        if not own.observed.any():
            continue
        own = own if is_ranked else replace(own, score=own.predicted)
        inflation = resampling.variance_inflation
        tables = _of_target(method, own, replace(cohort, data=data), inflation, is_ranked)
        row = class_row(
            method.name, own, None if called is None else called == code, data, resampling
        )
        tables["by_class"] = pd.DataFrame([row]).join(
            tables.get("calibration_line", pd.DataFrame())
        )
        for name in tables.keys() & _OF_EACH_CLASS:
            parts[name][label] = tables[name]
    tables = {name: stacked(CLASS, by_class) for name, by_class in sorted(parts.items())}
    if called is not None:
        tables["confusion"] = confusion(predictions, called, cohort.classes)
    return tables


def _of_ranking(
    method: Method, predictions: Predictions, cohort: Cohort, inflation: float
) -> dict[str, pd.DataFrame]:
    data, outcome, tables = cohort.data, cohort.data.outcome, {}
    if outcome.predicts_risk and predictions.weight.any():
        tables["roc"] = roc(predictions, outcome.batches)
    if method.uses_genes and (isinstance(outcome, Survival) or cohort.coding.terms):
        tables["effects"] = effect_table(predictions, data, cohort.coding.terms, inflation)
    return tables


def _of_predicted(
    predictions: Predictions, cohort: Cohort, inflation: float
) -> dict[str, pd.DataFrame]:
    data, outcome = cohort.data, cohort.data.outcome
    groups = data.group_codes()
    tables = {"patients": _patients(predictions, cohort)}
    if predictions.weight.any():
        is_risk = outcome.predicts_risk
        tables["calibration"] = calibration_bins(
            predictions, groups, is_risk, outcome.batches, by_events=len(cohort.classes) > 2
        )
        line = calibration_line(predictions, groups, is_risk, inflation, outcome.batches)
        tables["calibration_line"] = pd.DataFrame([line])
        if is_risk:
            tables["decision"] = decision_curve(predictions, predictions.predicted)
    if isinstance(outcome, Survival):
        tables |= risk_group_tables(predictions, outcome, data.groups, inflation)
    return tables


def _patients(predictions: Predictions, cohort: Cohort) -> pd.DataFrame:
    """Return each sample's outcome and mean prediction.

    A measurement is given from its batch's mean, or the batches alone would line the two up.
    """
    outcome = cohort.data.outcome.take(predictions.samples)
    observed = outcome.value
    if outcome.batches is not None and not outcome.predicts_risk:
        observed = outcome.centred(observed)
    patients = {
        "sample": [cohort.samples[sample] for sample in predictions.samples],
        "observed": observed,
        "predicted": predictions.by_sample(predictions.predicted) - (outcome.value - observed),
    }
    return pd.DataFrame(patients)


def prediction_notes(tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """Explain the gaps in `prediction_tables`."""
    if "effects" not in tables or tables["effects"]["estimate"].notna().all():
        return []
    return [
        "An effect is left empty where it has no finite estimate: the term is constant within "
        "each batch or overall, repeats other terms, or separates the outcomes completely."
    ]

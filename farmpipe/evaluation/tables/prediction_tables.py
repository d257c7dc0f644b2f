"""The curves and tables that held-out and validation predictions have in common."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from farmpipe.core.cohort import Cohort
from farmpipe.core.fits.classes import CLASS
from farmpipe.core.links import likeliest
from farmpipe.core.outcomes import Survival
from farmpipe.evaluation.judge.held_out import HeldOut
from farmpipe.evaluation.measures.predictions import Predictions, stacked
from farmpipe.evaluation.measures.resampling import Resampling
from farmpipe.evaluation.tables.calibration import calibration_bins, calibration_line
from farmpipe.evaluation.tables.classes import class_row, confusion
from farmpipe.evaluation.tables.curves import decision_curve, roc
from farmpipe.evaluation.tables.effects import effect_table, risk_group_tables
from farmpipe.methods.base import Method
from farmpipe.methods.references import BASELINE
from farmpipe.methods.study_rows import StudyRows
from farmpipe.storage.tables import TREAT_ALL

RISK_GROUPS = {"kaplan_meier", "censored", "at_risk", "risk_groups"}
_OF_EACH_CLASS = {"by_class", "roc", "calibration", "effects"}


def prediction_tables(
    held_out: HeldOut, rows: StudyRows, ranked: Collection[str] = ()
) -> dict[str, pd.DataFrame]:
    """Return long tables by method, and by class where there are several.

    The methods in `ranked` have no intercept for these samples, and get only what needs none.
    """
    parts: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    methods = {method.name: method for method in held_out.methods if not method.of_sets}
    for name, method in (methods | {rows.primary: rows.subject}).items():
        if held_out.has(name) and (name != BASELINE.name or held_out.basis != "all samples"):
            for table, content in _of_method(held_out, method, name in ranked).items():
                if not content.empty:
                    parts[table][name] = content
    if "decision" in parts:
        everyone = held_out.predictions[BASELINE.name]
        parts["decision"][TREAT_ALL] = decision_curve(everyone, np.ones_like(everyone.score))
    tables = {name: stacked("method", by_method) for name, by_method in parts.items()}
    return tables | {name: tables[name].assign(cohort="") for name in tables.keys() & RISK_GROUPS}


def cohort_risk_groups(held_out: HeldOut, method: str) -> dict[str, pd.DataFrame]:
    """Return the tables of risk groups in each of several cohorts, halved by the method's score."""
    cohort, outcome = held_out.cohort, held_out.data.outcome
    parts: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    if not isinstance(outcome, Survival) or not held_out.has(method):
        return {}
    predictions = held_out.of(method).predictions[method]
    for code, name in enumerate(cohort.cohort_names):
        if len((scored := predictions.of_split(code)).sample):
            tables = risk_group_tables(scored, outcome, cohort.data.groups, 1.0, by_median=True)
            for table, content in tables.items():
                parts[table][name] = content.assign(method=method)
    return {name: stacked("cohort", by_cohort) for name, by_cohort in parts.items()}


def _of_method(held_out: HeldOut, method: Method, is_ranked: bool) -> dict[str, pd.DataFrame]:
    """A fixed score's ranking and ratios are those on all samples, and the rest is of its fits."""
    cohort, name, tables = held_out.cohort, method.name, {}
    if name in held_out.predictions and held_out.basis != "all samples":
        fitted, is_ranked = held_out.predictions[name], is_ranked or method.only_ranks
        if cohort.data.outcome.scored_classes:
            return _of_classes(method, fitted, cohort, held_out.comparison.resampling, is_ranked)
        tables = _of_target(method, fitted, cohort, held_out.inflation, is_ranked)
    if (origin := held_out.of(name)).basis == "all samples" and method.uses_genes:
        of_score = _of_target(method, origin.predictions[name], cohort, 1.0, is_ranked=True)
        if len(cohort.data.covariates) and "roc" in tables:
            del of_score["roc"]  # Every row's curve is that of its model with the covariates.
        tables = {key: tables[key] for key in tables.keys() - RISK_GROUPS} | of_score
    return tables


def _of_target(
    method: Method, predictions: Predictions, cohort: Cohort, inflation: float, is_ranked: bool
) -> dict[str, pd.DataFrame]:
    """`inflation` multiplies the variance of the effect of whatever was trained."""
    data, tables = cohort.data, _of_ranking(method, predictions, cohort, inflation)
    if isinstance(data.outcome, Survival):
        tables |= risk_group_tables(predictions, data.outcome, data.groups, inflation, is_ranked)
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
    for code, (label, target, data) in enumerate(targets):
        if not target.observed.any():
            continue
        target = target if is_ranked else replace(target, score=target.predicted)
        inflation = resampling.variance_inflation
        tables = _of_target(method, target, replace(cohort, data=data), inflation, is_ranked)
        row = class_row(
            method.name, target, None if called is None else called == code, data, resampling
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

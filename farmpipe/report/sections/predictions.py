"""How predictions rank, calibrate and support decisions, on the splits or in a new cohort."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from farmpipe.methods.references import BASELINE
from farmpipe.report.blocks import Block, Figure, Table, Text
from farmpipe.report.cells import estimate_cell
from farmpipe.report.data import (
    EvaluationResults,
    ReportData,
    estimate,
)
from farmpipe.report.plot import GREY, Pen, Plot
from farmpipe.report.sections import calls, classes
from farmpipe.report.sections.effects import effects, kaplan_meier, risk_groups
from farmpipe.storage.tables import TREAT_ALL

_LEAST_TOP = 0.01
"""Of the net benefit's axis, which needs a height even where no model has any benefit."""
_ROOM_BELOW_ZERO = 0.12
"""As a share of the top. Curves plunge far below zero, where their course is of no interest."""


def blocks(study: ReportData) -> Iterator[Block]:
    if not study.is_evaluated:
        return
    yield Text("Everything here comes from predictions for samples that the model had not seen.")
    if notes := study.evaluation.facts["notes"]:
        yield Text(" ".join(notes), "warning")
    yield from diagnostics(study, study.evaluation)


def diagnostics(study: ReportData, evaluation: EvaluationResults) -> Iterator[Block]:
    """Yield the figures and tables that the splits and a validation cohort share."""
    if study.classes:
        yield from classes.blocks(study, evaluation)
    else:
        for part in (calls.table, _roc, _decision, _scatter, _calibration, _calibration_lines):
            yield from part(study, evaluation)
    for part in (kaplan_meier, risk_groups, effects):
        yield from part(study, evaluation)


def _curves(
    study: ReportData, evaluation: EvaluationResults, table: str
) -> dict[Pen, pd.DataFrame]:
    """Return each method's rows but the baseline's, which the guide lines stand for."""
    curves = {}
    for method in study.methods:
        rows = study.frame(evaluation, table, method=method)
        if method != BASELINE.name and not rows.empty:
            curves[study.pen(method)] = rows
    return curves


def _at_horizon(study: ReportData, evaluation: EvaluationResults) -> str:
    if not study.horizon:
        return ""
    return f" For an event by {study.horizon_of(evaluation.facts)}."


def _roc(study: ReportData, evaluation: EvaluationResults) -> Iterator[Block]:
    if not (curves := _curves(study, evaluation, "roc")):
        return
    plot = Plot("1 − specificity", "Sensitivity", list(curves), height=180)
    plot.guide([0, 1], [0, 1])
    rates = [(rows["false_positive_rate"], rows["true_positive_rate"]) for rows in curves.values()]
    plot.lines(rates, list(curves))
    for axis in "xy":
        plot.scale(axis, [0, 1], pad=0.015)
    caption = f"The diagonal is guessing.{_at_horizon(study, evaluation)}"
    if evaluation.facts["has_batches"]:
        caption += " The batches' own curves are averaged, each weighted by its pairs."
    if evaluation is study.evaluation:
        caption = f"The mean of the splits' curves. {caption}"
    yield Figure("roc", "ROC curves", caption, plot)


def _decision(study: ReportData, evaluation: EvaluationResults) -> Iterator[Block]:
    if not (curves := _curves(study, evaluation, "decision")):
        return
    curves[Pen("Treat all", GREY, ":", 1.0)] = study.frame(evaluation, "decision", method=TREAT_ALL)
    plot = Plot("Risk above which one would act", "Net benefit", list(curves), height=180)
    plot.guide([0, 1], [0, 0])
    plot.lines([(rows["threshold"], rows["net_benefit"]) for rows in curves.values()], list(curves))
    plot.scale("x", [0], *(rows["threshold"] for rows in curves.values()), pad=0)
    most = max(
        np.fmax.reduce(rows["net_benefit"].to_numpy(), initial=_LEAST_TOP)
        for rows in curves.values()
    )
    plot.scale("y", [-_ROOM_BELOW_ZERO * most, most])
    caption = (
        "A model is of use at the thresholds where it lies above both treating all and "
        f"treating none, which is zero.{_at_horizon(study, evaluation)}"
    )
    yield Figure("decision_curve", "Decision curves", caption, plot)


def _scatter(study: ReportData, evaluation: EvaluationResults) -> Iterator[Block]:
    rows = study.frame(evaluation, "patients", method=study.primary)
    if study.outcome.predicts_risk or rows.empty:
        return
    name = study.cohort.outcome_name
    plot = Plot(f"Predicted {name}", f"Observed {name}", height=180)
    for axis in "xy":
        extent = plot.scale(axis, rows["predicted"], rows["observed"])
    plot.guide(extent, extent)
    plot.cloud(rows["predicted"], rows["observed"], study.pen(study.primary).colour, 3.2)
    caption = "One dot a sample."
    if evaluation is study.evaluation:
        caption = "One dot a sample, at its mean held-out prediction."
    if evaluation.facts["has_batches"]:
        caption += " Both values are measured from the observed mean of the sample's batch."
    title = f"{study.label(study.primary)}: observed and predicted"
    yield Figure("predicted", title, caption, plot)


def _calibration(study: ReportData, evaluation: EvaluationResults) -> Iterator[Block]:
    bins = study.frame(evaluation, "calibration", method=study.primary)
    if bins.empty:
        return
    quantity = study.words.predicted
    plot = Plot(f"Predicted {quantity}", f"Observed {quantity}", height=180)
    pen, predicted = study.pen(study.primary), bins["predicted"]
    values = bins[["predicted", "observed", "low", "high"]].to_numpy().ravel()
    if study.outcome.predicts_risk:
        values = np.append(values, 0)
    for axis in "xy":
        extent = plot.scale(axis, values)
    plot.guide(extent, extent)
    bars = zip(predicted, bins["low"], bins["high"], strict=True)
    plot.lines([((x, x), (low, high)) for x, low, high in bars], [pen._replace(width=0.9)])
    plot.points(predicted, bins["observed"], [pen.colour], 34)
    caption = (
        "Samples are grouped by their prediction, with 95% intervals. Points on the diagonal mean "
        f"that predictions can be taken at face value.{_at_horizon(study, evaluation)}"
    )
    yield Figure("calibration", f"{study.label(study.primary)}: calibration", caption, plot)


def _calibration_lines(study: ReportData, evaluation: EvaluationResults) -> Iterator[Block]:
    digits = 2 if study.outcome.predicts_risk else study.digits(study.metric)
    rows = [
        [
            study.method_cell(row["method"]),
            estimate_cell(*estimate(row, "intercept"), digits),
            estimate_cell(*estimate(row, "slope"), 2),
        ]
        for row in study.frame(evaluation, "calibration_line").to_dict("records")
        if row["method"] != BASELINE.name
    ]
    if rows:
        yield Table(
            "Calibration intercept and slope",
            ["Method", "Intercept", "Slope"],
            rows,
            "With 95% intervals. The ideal is 0 and 1. An intercept above 0 means that predictions "
            "are too low, and a slope below 1 that they are too extreme.",
            "sortable half",
        )

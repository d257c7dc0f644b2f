"""How predictions rank, calibrate and support decisions, on the splits or in a new cohort."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from farmpipe.methods.base import Role
from farmpipe.methods.references import BASELINE, CLINICAL
from farmpipe.report.blocks import Block, Figure, Table, renamed
from farmpipe.report.cells import estimate_cell
from farmpipe.report.data import (
    EvaluationResults,
    ReportData,
    estimate,
)
from farmpipe.report.plot import GREY, Pen, Plot
from farmpipe.report.sections import calls, classes
from farmpipe.report.sections.effects import effects, kaplan_meier, risk_groups
from farmpipe.report.sections.roc import roc_plot, with_auc
from farmpipe.storage.tables import TREAT_ALL

_LEAST_TOP = 0.01
"""Of the net benefit's axis, which needs a height even where no model has any benefit."""
_ROOM_BELOW_ZERO = 0.12
"""As a share of the top. Curves plunge far below zero, where their course is of no interest."""


def of_primary(study: ReportData, evaluation: EvaluationResults) -> Iterator[Block]:
    """Yield what the splits and a validation cohort both show of the primary method."""
    if study.classes:
        yield from classes.blocks(study, evaluation)
    else:
        yield from calls.table(study, evaluation, _leading(study))
        yield from _roc(study, evaluation, _leading(study), "roc", "ROC curve")
        for part in (_scatter, _calibration, kaplan_meier):
            yield from part(study, evaluation)
        if evaluation is study.evaluation:
            yield from _decision(study, evaluation)


def of_all(study: ReportData, evaluation: EvaluationResults) -> Iterator[Block]:
    """Yield the rest, for the appendix."""
    if not study.classes:
        every = list(study.methods)
        if evaluation is study.evaluation:
            yield from _roc(study, evaluation, every, "roc_methods", "ROC curves of all methods")
        else:
            yield from _decision(study, evaluation)
        for part in (_calibration_lines, risk_groups):
            yield from part(study, evaluation)
        for table in calls.table(study, evaluation, every):
            yield renamed(table, "all_", ", for all methods")
    yield from effects(study, evaluation, [m for m in study.selectors if m != study.primary])


def _leading(study: ReportData) -> list[str]:
    """List the primary method, and the rows that a paper would show beside it."""
    rivals = [name for name, row in study.methods.items() if row.role is Role.COMPARATOR]
    return [study.primary, *rivals, *([CLINICAL.name] if study.covariates else [])]


def _curves(
    study: ReportData, evaluation: EvaluationResults, table: str, methods: list[str]
) -> dict[str, pd.DataFrame]:
    """Return each method's rows but the baseline's, which the guide lines stand for."""
    curves = {method: study.frame(evaluation, table, method=method) for method in methods}
    return {name: rows for name, rows in curves.items() if name != BASELINE.name and len(rows)}


def _at_horizon(study: ReportData, evaluation: EvaluationResults) -> str:
    if not study.horizon:
        return ""
    return f" For an event by {study.horizon_of(evaluation.facts)}."


def _roc(
    study: ReportData, evaluation: EvaluationResults, methods: list[str], name: str, title: str
) -> Iterator[Block]:
    if not (curves := _curves(study, evaluation, "roc", methods)):
        return
    rows = {row["method"]: row for row in study.frame(evaluation, "summary").to_dict("records")}
    plot = roc_plot({with_auc(study.pen(m), rows[m]): curve for m, curve in curves.items()})
    caption = (
        "For every cut-off on the score, the share of positives that is found against the share "
        "of negatives that is wrongly called positive. The diagonal is guessing, and the key has "
        f"the area under the curve with its 95% interval.{_at_horizon(study, evaluation)}"
    )
    if evaluation.facts["has_batches"]:
        caption += " The batches' own curves are averaged, each weighted by its pairs."
    if evaluation is study.evaluation:
        caption += " The splits' curves are averaged."
    yield Figure(name, title, caption, plot)


def _decision(study: ReportData, evaluation: EvaluationResults) -> Iterator[Block]:
    if not (found := _curves(study, evaluation, "decision", _leading(study))):
        return
    curves = {study.pen(method): rows for method, rows in found.items()}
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
        "Net benefit is the share of patients rightly treated, less a charge for those treated "
        "needlessly. A model is of use at the thresholds where it lies above both treating all and "
        f"treating none, which is zero.{_at_horizon(study, evaluation)}"
    )
    yield Figure("decision_curve", "Decision curve", caption, plot)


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
    caption = "One dot a sample. On the diagonal, a prediction is exactly right."
    if evaluation is study.evaluation:
        caption += " A sample's prediction is its mean over the splits that held it out."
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
    plot.bars(predicted, bins["low"], bins["high"], pen._replace(width=0.9))
    plot.points(predicted, bins["observed"], [pen.colour], 34)
    caption = (
        "Samples are grouped by their prediction, with 95% intervals. Points on the diagonal mean "
        f"that predictions can be taken at face value.{_at_horizon(study, evaluation)}"
    )
    lines = study.frame(evaluation, "calibration_line", method=study.primary).dropna()
    for line in lines.to_dict("records"):
        slope = estimate_cell(*estimate(line, "slope"), 2)
        caption += (
            f" The slope is {slope.text} {slope.detail}: ideally 1, below it for predictions that "
            "are too extreme, and above it for cautious ones."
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
            "calibration",
            "Calibration intercept and slope",
            ["Method", "Intercept", "Slope"],
            rows,
            "With 95% intervals. The ideal is 0 and 1. An intercept above 0 means that predictions "
            "are too low, and a slope below 1 that they are too extreme.",
            "sortable half",
        )

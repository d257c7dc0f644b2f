"""How predictions rank, calibrate and support decisions, on the splits or in a new cohort."""

import math
from collections.abc import Iterator

import pandas as pd

from farmpipe.config.decision import DecisionSettings
from farmpipe.core.fits.classes import CLASS
from farmpipe.evaluation.measures.metrics import SHARE_LABELS
from farmpipe.methods.base import Role
from farmpipe.methods.references import (
    BASELINE,
    CLINICAL,
)
from farmpipe.report.blocks import (
    Block,
    Cell,
    Figure,
    Row,
    Table,
    renamed,
)
from farmpipe.report.cells import (
    count_cell,
    estimate_cell,
)
from farmpipe.report.charts import (
    GREY,
    GUIDE,
    Pen,
    chart,
    cloud,
    diagonal,
    shortened,
)
from farmpipe.report.data import (
    EvaluationResults,
    ReportData,
    estimate,
    frame,
    records,
)
from farmpipe.report.numbers import (
    fixed,
    percent,
)
from farmpipe.report.sections.scores import kaplan_meier
from farmpipe.storage.tables import TREAT_ALL

_LEAST_TOP = 0.01
"""The axis of net benefit reaches at least this, even where no model has any benefit."""
_ROOM_BELOW_ZERO = 0.12
"""That axis ends this share of its top below zero. Curves plunge further, which says nothing."""
_LONGEST_CURVE = 32
"""A longer name is cut in the key of ROC curves, to leave room for the AUC."""
_MEASURES = {
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "intercept": "Calibration intercept",
    "slope": "Calibration slope",
}


def of_primary(study: ReportData, evaluation: EvaluationResults) -> Iterator[Block]:
    """Yield what the splits and a validation cohort both show of the primary method."""
    leading = _leading(study)
    yield _calls(study, evaluation, leading)
    yield _by_class(study, evaluation)
    yield _confusion(study, evaluation)
    yield _roc(study, evaluation, leading, "roc", "ROC curve")
    yield _scatter(study, evaluation)
    yield _calibration(study, evaluation)
    yield from kaplan_meier.of_all_samples(study, evaluation)
    if evaluation is study.evaluation:
        yield _decision(study, evaluation)


def of_all(study: ReportData, evaluation: EvaluationResults) -> Iterator[Block]:
    """Yield the rest, for the appendix."""
    if not study.classes:
        every = list(study.methods)
        if evaluation is study.evaluation:
            yield _roc(study, evaluation, every, "roc_methods", "ROC curves of all methods")
        else:
            yield _decision(study, evaluation)
        yield _calibration_lines(study, evaluation)
        yield renamed(_calls(study, evaluation, every), "all_", ", for all methods")


def cutoff_words(decision: DecisionSettings) -> str:
    return f"the cut-off for a {decision.target} of {100 * decision.wanted:g}%"


def _leading(study: ReportData) -> list[str]:
    """List the primary method, and the rows that a paper would show beside it."""
    if study.classes:
        return [study.primary]  # Its classes take the colours of the chart.
    rivals = [name for name, row in study.methods.items() if row.role is Role.COMPARATOR]
    return list(dict.fromkeys([study.primary, *rivals, CLINICAL.name]))


def _curves(
    study: ReportData, evaluation: EvaluationResults, table: str, methods: list[str]
) -> dict[Pen, pd.DataFrame]:
    """Return the methods' series. The baseline has none, since a guide line stands for it."""
    curves: dict[Pen, pd.DataFrame] = {}
    for method in methods:
        if method != BASELINE.name and len(rows := frame(evaluation, table, method=method)):
            curves |= study.by_pen(method, rows)
    return curves


def _at_horizon(study: ReportData, evaluation: EvaluationResults) -> str:
    if not study.horizon:
        return ""
    return f" For an event by {study.horizon_of(evaluation.facts)}."


def _calls(study: ReportData, evaluation: EvaluationResults, methods: list[str]) -> Table | None:
    """Tabulate how often these methods' calls are right."""
    called = [
        row
        for row in records(evaluation, "summary")
        if row["method"] in methods and not math.isnan(row.get("prevalence", math.nan))
    ]
    if not called or (decision := study.config.decision) is None:
        return None
    rows = [
        [study.method_cell(row["method"])]
        + [estimate_cell(*estimate(row, share), 2) for share in SHARE_LABELS]
        for row in called
    ]
    note = (
        "With 95% intervals. PPV and NPV, the shares of positive and of negative calls that are "
        f"right, hold at these samples' prevalence of {percent(called[0]['prevalence'])}."
    )
    if study.horizon:
        note += f" Positive means an event by {study.horizon_of(evaluation.facts)}."
    if evaluation is study.evaluation and study.leaves_cohorts_out:
        note += " These are the random splits' calls: the final models make none until calibrated."
    columns = ["Method", *SHARE_LABELS.values()]
    return Table("calls", f"Calls at {cutoff_words(decision)}", columns, rows, note)


def _by_class(study: ReportData, evaluation: EvaluationResults) -> Table:
    each = frame(evaluation, "by_class", method=study.primary).dropna(axis=1, how="all")
    measures = [name for name in _MEASURES if f"{name}_low" in each]
    rows: list[Row] = [
        [
            Cell(row[CLASS], colour=study.class_pen(row[CLASS]).colour),
            count_cell(row["samples"]),
            *(estimate_cell(*estimate(row, name), 2) for name in measures),
        ]
        for row in each.to_dict("records")
    ]
    note = "Each class against the rest, with 95% intervals."
    if "slope" in measures:
        note += (
            " The ideal calibration is 0 and 1: an intercept above 0 means that the class's "
            "probabilities are too low, and a slope below 1 that they are too extreme."
        )
    columns = ["Class", "Samples", *(_MEASURES[name] for name in measures)]
    return Table(
        "by_class",
        f"{study.model_label(study.primary)}: each class",
        columns,
        rows,
        note,
        "sortable stacked",
    )


def _confusion(study: ReportData, evaluation: EvaluationResults) -> Table:
    counts = frame(evaluation, "confusion", method=study.primary)
    digits = 1 if evaluation is study.evaluation else 0
    rows: list[Row] = [
        [
            Cell(str(observed), strong=True),
            *(
                Cell(
                    fixed(count, digits),
                    count,
                    f"({percent(share)})",
                    shade=share,
                    values={"": count, "share": share},
                )
                for count, share in zip(calls["samples"], calls["share"], strict=True)
            ),
        ]
        for observed, calls in counts.groupby("observed", sort=False)
    ]
    note = "Each row is a true class, and each column the class that its samples were given."
    if evaluation is study.evaluation:
        note += " A class's samples are divided as its calls in all the splits are."
    title = f"{study.model_label(study.primary)}: confusion matrix"
    return Table("confusion", title, ["True class", *study.classes], rows, note, "stacked")


def _roc(
    study: ReportData, evaluation: EvaluationResults, methods: list[str], name: str, title: str
) -> Figure | None:
    if not (curves := _curves(study, evaluation, "roc", methods)):
        return None
    summaries = _curves(study, evaluation, "by_class" if study.classes else "summary", methods)
    key = [_with_auc(pen, summaries.get(pen)) for pen in curves]
    if evaluation is study.evaluation and not study.has_splits:
        # Without splits nothing was fitted, so a fixed score has no covariates beside it.
        alone = {study.model_label(m): study.score_label(m) for m in study.methods}
        key = [pen._replace(label=alone[pen.label]) for pen in curves]
    axes = chart("1 − specificity", "Sensitivity", key)
    diagonal(axes, [0, 1])
    for pen, rows in curves.items():
        axes.plot(rows["false_positive_rate"], rows["true_positive_rate"], **pen.style)
    caption = (
        "For every cut-off on the score, the share of positives that is found against the share "
        "of negatives that is wrongly called positive. The diagonal is guessing, and AUC is the "
        f"area under the curve, with its 95% interval.{_at_horizon(study, evaluation)}"
    )
    caption += study.words.each_class
    is_trained = not study.is_fixed or len(curves) > 1
    if evaluation.facts["has_batches"]:
        caption += " Each batch or cohort has its own cut-offs, and their curves are averaged."
    if evaluation is study.evaluation and study.has_splits and is_trained:
        caption += (
            " A trained score is a sample's mean over the splits that held it out. Its AUC is the "
            "mean of the splits' own, and may differ a little from the area."
        )
    return Figure(name, title, caption, axes)


def _with_auc(pen: Pen, summary: pd.DataFrame | None) -> Pen:
    row = {} if summary is None else summary.to_dict("records")[0]
    if math.isnan(row.get("auc", math.nan)):
        return pen
    auc = estimate_cell(*estimate(row, "auc"), 2)
    return pen._replace(label=f"{shortened(pen.label, _LONGEST_CURVE)}: AUC {auc}")


def _decision(study: ReportData, evaluation: EvaluationResults) -> Figure | None:
    if frame(evaluation, "decision", method=study.primary).empty:
        return None
    curves = _curves(study, evaluation, "decision", _leading(study))
    curves[Pen("Treat all", GREY, ":", 1.0)] = frame(evaluation, "decision", method=TREAT_ALL)
    axes = chart("Risk above which one would act", "Net benefit", list(curves))
    axes.axhline(0, **GUIDE)
    for pen, rows in curves.items():
        axes.plot(rows["threshold"], rows["net_benefit"], **pen.style)
    top = 1.05 * max(axes.dataLim.y1, _LEAST_TOP)
    axes.set(xlim=(0, axes.dataLim.x1), ylim=(-_ROOM_BELOW_ZERO * top, top))
    caption = (
        "Net benefit is the share of patients rightly treated, less a charge for those treated "
        "needlessly. A model is of use at the thresholds where it lies above both treating all and "
        f"treating none, which is zero.{_at_horizon(study, evaluation)}"
    )
    return Figure("decision_curve", "Decision curve", caption, axes)


def _scatter(study: ReportData, evaluation: EvaluationResults) -> Figure | None:
    rows = frame(evaluation, "patients", method=study.primary)
    if study.outcome.predicts_risk or rows.empty:
        return None
    name = study.cohort.outcome_name
    axes = chart(f"Predicted {name}", f"Observed {name}")
    diagonal(axes, rows["predicted"], rows["observed"])
    cloud(axes, rows["predicted"], rows["observed"], study.pen(study.primary).colour, 3.2)
    caption = "One dot a sample. On the diagonal, a prediction is exactly right."
    if evaluation is study.evaluation:
        caption += " A sample's prediction is its mean over the splits that held it out."
    if evaluation.facts["has_batches"]:
        caption += " Both values are measured from the observed mean of the sample's batch."
    title = f"{study.model_label(study.primary)}: observed and predicted"
    return Figure("predicted", title, caption, axes)


def _calibration(study: ReportData, evaluation: EvaluationResults) -> Figure | None:
    shown = [study.primary] if study.classes else [study.primary, CLINICAL.name]
    if frame(evaluation, "calibration", method=study.primary).empty:
        return None
    curves = _curves(study, evaluation, "calibration", shown)
    quantity, key = study.words.predicted, list(curves) if len(curves) > 1 else []
    axes = chart(f"Predicted {quantity}", f"Observed {quantity}", key)
    values = [bins[["predicted", "observed", "low", "high"]] for bins in curves.values()]
    diagonal(axes, *values, [0] if study.outcome.predicts_risk else [])
    for pen, bins in curves.items():
        axes.vlines(bins["predicted"], bins["low"], bins["high"], pen.colour, linewidth=0.7)
        axes.plot(bins["predicted"], bins["observed"], "o", **pen._replace(width=0.9).style)
    caption = (
        "Samples are grouped by their prediction, with 95% intervals. Points on the diagonal mean "
        f"that predictions can be taken at face value.{_at_horizon(study, evaluation)}"
    )
    caption += study.words.each_class
    lines = frame(evaluation, "calibration_line", method=study.primary).dropna()
    for line in lines.to_dict("records"):
        slope = estimate_cell(*estimate(line, "slope"), 2)
        caption += (
            f" The slope of {study.model_label(study.primary)} is {slope}. Ideally it is 1: below "
            "that predictions are too extreme, and above it too cautious."
        )
    return Figure("calibration", f"{study.model_label(study.primary)}: calibration", caption, axes)


def _calibration_lines(study: ReportData, evaluation: EvaluationResults) -> Table:
    digits = 2 if study.outcome.predicts_risk else study.digits(study.metric)
    rows = [
        [
            study.method_cell(row["method"]),
            estimate_cell(*estimate(row, "intercept"), digits),
            estimate_cell(*estimate(row, "slope"), 2),
        ]
        for row in records(evaluation, "calibration_line")
        if row["method"] != BASELINE.name
    ]
    return Table(
        "calibration",
        "Calibration intercept and slope",
        ["Method", "Intercept", "Slope"],
        rows,
        "With 95% intervals. The ideal is 0 and 1. An intercept above 0 means that predictions "
        "are too low, and a slope below 1 that they are too extreme.",
        "sortable half",
    )

"""How well each of several classes is predicted, on the splits or in a new cohort."""

from collections.abc import Iterator

import pandas as pd

from farmpipe.core.fits.classes import CLASS
from farmpipe.report.blocks import Block, Cell, Figure, Row, Table
from farmpipe.report.cells import estimate_cell, number_cell
from farmpipe.report.data import EvaluationResults, ReportData, estimate
from farmpipe.report.numbers import fixed, percent
from farmpipe.report.sections.roc import roc_plot, unit_square, with_auc

_MEASURES = {
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "intercept": "Calibration intercept",
    "slope": "Calibration slope",
}


def blocks(study: ReportData, evaluation: EvaluationResults) -> Iterator[Block]:
    """Yield the primary method's tables and curves."""
    for part in (_by_class, _confusion, _roc, _calibration):
        yield from part(study, evaluation)


def finding(study: ReportData) -> str:
    """Say how often the class was right on the splits, and which is hardest to find."""
    if not study.classes:
        return ""
    summary = study.frame(study.evaluation, "summary", method=study.primary).iloc[0]
    each = study.frame(study.evaluation, "by_class", method=study.primary)
    worst = each.sort_values("sensitivity").iloc[0]
    where = "On random splits it" if study.leaves_cohorts_out else "It"
    return (
        f"{where} named the right class in {percent(summary['accuracy'])} of the samples, with a "
        f"balanced accuracy of {fixed(summary['balanced_accuracy'], 2)}. The class found least "
        f"often was {worst[CLASS]}, in {percent(worst['sensitivity'])} of its samples."
    )


def _by_class(study: ReportData, evaluation: EvaluationResults) -> Iterator[Table]:
    frame = study.frame(evaluation, "by_class", method=study.primary).dropna(axis=1, how="all")
    if frame.empty:
        return
    measures = [name for name in _MEASURES if f"{name}_low" in frame]
    rows: list[Row] = [
        [
            Cell(row[CLASS], colour=study.class_pen(row[CLASS]).colour),
            number_cell(row["samples"], 0),
            *(estimate_cell(*estimate(row, name), 2) for name in measures),
        ]
        for row in frame.to_dict("records")
    ]
    note = "Each class against the rest, with 95% intervals."
    if "slope" in measures:
        note += (
            " The ideal calibration is 0 and 1: an intercept above 0 means that the class's "
            "probabilities are too low, and a slope below 1 that they are too extreme."
        )
    columns = ["Class", "Samples", *(_MEASURES[name] for name in measures)]
    yield Table(
        "by_class",
        f"{study.label(study.primary)}: each class",
        columns,
        rows,
        note,
        "sortable stacked",
    )


def _confusion(study: ReportData, evaluation: EvaluationResults) -> Iterator[Table]:
    frame = study.frame(evaluation, "confusion", method=study.primary)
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
                for count, share in zip(own["samples"], own["share"], strict=True)
            ),
        ]
        for observed, own in frame.groupby("observed", sort=False)
    ]
    note = "Each row is a true class, and each column the class that its samples were given."
    if evaluation is study.evaluation:
        note += " A class's samples are divided as its calls in all the splits are."
    if rows:
        title = f"{study.label(study.primary)}: confusion matrix"
        yield Table("confusion", title, ["True class", *study.classes], rows, note, "stacked")


def _each(study: ReportData, evaluation: EvaluationResults, table: str) -> dict[str, pd.DataFrame]:
    frame = study.frame(evaluation, table, method=study.primary)
    if frame.empty:
        return {}
    return {str(name): rows for name, rows in frame.groupby(CLASS, sort=False)}


def _roc(study: ReportData, evaluation: EvaluationResults) -> Iterator[Figure]:
    if not (curves := _each(study, evaluation, "roc")):
        return
    each = study.frame(evaluation, "by_class", method=study.primary).to_dict("records")
    pens = {row[CLASS]: with_auc(study.class_pen(row[CLASS]), row) for row in each}
    plot = roc_plot({pens[name]: rows for name, rows in curves.items()})
    caption = (
        "For every cut-off on a class's probability, the share of its samples that is found "
        "against the share of the others that is taken for it. The diagonal is guessing, and the "
        "key has the area under each curve with its 95% interval."
    )
    yield Figure("roc", f"{study.label(study.primary)}: ROC curves", caption, plot)


def _calibration(study: ReportData, evaluation: EvaluationResults) -> Iterator[Figure]:
    if not (bins := _each(study, evaluation, "calibration")):
        return
    pens = list(map(study.class_pen, bins))
    plot = unit_square("Predicted probability", "Observed share", pens)
    plot.lines([(rows["predicted"], rows["observed"]) for rows in bins.values()], pens)
    for pen, rows in zip(pens, bins.values(), strict=True):
        plot.bars(rows["predicted"], rows["low"], rows["high"], pen._replace(dashes="-", width=0.4))
        plot.points(rows["predicted"], rows["observed"], [pen.colour])
    caption = (
        "Samples are grouped by their probability of each class, so that each group should hold "
        "as many of that class, with 95% intervals. Points on the diagonal mean that the "
        "probabilities can be taken at face value."
    )
    yield Figure("calibration", f"{study.label(study.primary)}: calibration", caption, plot)

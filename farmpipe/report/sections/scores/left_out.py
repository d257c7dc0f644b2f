"""Each cohort, as a fixed score or the models of the other cohorts rank it."""

from collections.abc import Iterator

import numpy as np

from farmpipe.core.text import counted
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.methods.references import RIVALS
from farmpipe.report.blocks import Block, Figure, Row, Table, Text
from farmpipe.report.cells import number_cell
from farmpipe.report.charts import INK, ForestLine, forest, shortened
from farmpipe.report.data import Record, ReportData, estimate, frame, records
from farmpipe.report.numbers import fixed

_LONGEST_COHORT = 13
"""A longer name is cut, so that its row has room for the number of samples."""


def blocks(study: ReportData) -> Iterator[Block]:
    if study.primary not in set(frame(study.evaluation, "by_cohort")["method"]):
        return
    if study.leaves_cohorts_out and (study.selectors or _is_trained(study)):
        yield Text(
            "Each cohort was left out in turn. Every trained model learned from the others, and "
            "scored each left-out sample from its own values alone. Another platform moves all "
            "scores by an unknown amount, so only their order is judged here."
        )
    if not np.isnan(study.deciding[study.primary][_metric(study)]):
        yield _forest(study)
        yield _by_cohort(study)


def _metric(study: ReportData) -> str:
    return study.held_out_metric if study.leaves_cohorts_out else study.verdict.metric


def _is_trained(study: ReportData) -> bool:
    return not study.is_fixed or bool(study.covariates)


def _forest(study: ReportData) -> Figure:
    metric, label = _metric(study), study.model_label(study.primary)
    each = records(study.evaluation, "by_cohort", method=study.primary)
    pooled, colour = study.deciding[study.primary], study.pen(study.primary).colour

    def line(name: str, row: Record) -> ForestLine:
        text, is_pooled = str(study.metric_cell(row, metric)), row is pooled
        return ForestLine(
            name, estimate(row, metric), INK if is_pooled else colour, text, is_pooled
        )

    lines = [
        line(f"{shortened(row['cohort'], _LONGEST_COHORT)} (n = {row['samples']:,})", row)
        for row in each
    ]
    x_label = f"{METRICS[metric].label} of {label}"
    axes = forest(x_label, [*lines, line("Pooled", pooled)], METRICS[metric].chance or 0.0)
    caption = (
        "Each square is a cohort, with its 95% interval, and the diamond is their "
        "weighted mean. The line marks chance."
    )
    if not np.isnan(spread := pooled["spread"]):
        measured = sum(np.isfinite(row[metric]) for row in each)
        caption += (
            f" Beyond sampling error, the cohorts differ with an SD of {fixed(spread)}, estimated "
            f"from only {counted(measured, 'cohort')}. The diamond is for these "
            "cohorts, and a further one may lie outside it."
        )
    where = "left-out cohort" if _is_trained(study) else "cohort"
    return Figure("cohorts", f"{label} in each {where}", caption, axes)


def _by_cohort(study: ReportData) -> Table:
    metric, rows = _metric(study), list[Row]()
    for method, pooled in study.deciding.items():
        each = records(study.evaluation, "by_cohort", method=method)
        cells = [study.metric_cell(row, metric) for row in (pooled, *each)]
        rows.append([study.method_cell(method), *cells, number_cell(pooled["spread"])])
    note = "With 95% intervals."
    if study.leaves_cohorts_out:
        note += (
            " The cohorts train each other's models, so the variance of a trained score's pooled "
            "value is doubled."
        )
    if study.deciding.keys() & RIVALS:
        note += " Depth and technical columns are cross-validated within each cohort that has them."
    return Table(
        "by_cohort",
        f"{METRICS[metric].label} in each {'left-out cohort' if _is_trained(study) else 'cohort'}",
        ["Method", "Pooled", *study.cohort.cohort_names, "SD between cohorts"],
        rows,
        note,
        "sortable stacked",
    )

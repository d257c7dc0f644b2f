"""Each cohort, as the models of the other cohorts rank it."""

from collections.abc import Iterator

import numpy as np

from farmpipe.core.text import counted
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.report.blocks import Block, Figure, Row, Table, Text
from farmpipe.report.cells import number_cell
from farmpipe.report.charts import INK, ForestLine, forest, shortened
from farmpipe.report.data import Record, ReportData, estimate, records
from farmpipe.report.numbers import fixed

_LONGEST_COHORT = 13
"""A longer name is cut, so that its row has room for the number of samples."""


def blocks(study: ReportData) -> Iterator[Block]:
    if not study.leaves_cohorts_out:
        return
    yield Text(
        "Each cohort was left out in turn, and every method was trained on the others. Each "
        "left-out sample was then scored from its own values alone. Another platform moves all "
        "scores by an unknown amount, so only their order is judged here."
    )
    if np.isnan(study.deciding[study.primary][study.verdict.metric]):
        yield Text(study.evaluation.facts["obstacle"], "warning")
        return
    yield _forest(study)
    yield _by_cohort(study)
    yield Text("On random splits of all cohorts", "heading")


def _forest(study: ReportData) -> Figure:
    metric, label = study.verdict.metric, study.label(study.primary)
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
    x_label = f"{METRICS[metric].label} of {label}, trained on the other cohorts"
    axes = forest(x_label, [*lines, line("Pooled", pooled)], METRICS[metric].chance or 0.0)
    caption = (
        "Each square is a left-out cohort, with its 95% interval, and the diamond is their "
        "weighted mean. The line marks chance."
    )
    if not np.isnan(spread := pooled["spread"]):
        measured = sum(np.isfinite(row[metric]) for row in each)
        caption += (
            f" Beyond sampling error, the cohorts differ with an SD of {fixed(spread)}, estimated "
            f"from only {counted(measured, 'cohort')}. The diamond is for these "
            "cohorts, and a further one may lie outside it."
        )
    return Figure("cohorts", f"{label} in each left-out cohort", caption, axes)


def _by_cohort(study: ReportData) -> Table:
    metric, rows = study.verdict.metric, list[Row]()
    for method in study.rows:
        each = records(study.evaluation, "by_cohort", method=method)
        pooled = study.deciding[method]
        cells = [study.metric_cell(row, metric) for row in (pooled, *each)]
        rows.append([study.method_cell(method), *cells, number_cell(pooled["spread"])])
    return Table(
        "by_cohort",
        f"{METRICS[metric].label} in each left-out cohort",
        ["Method", "Pooled", *study.cohort.cohort_names, "SD between cohorts"],
        rows,
        "With 95% intervals. The cohorts train each other's models, so the variance of a trained "
        "score's pooled value is doubled. Depth and technical columns are cross-validated within "
        "each cohort that has them. tables/by_cohort.tsv has these figures.",
        "sortable stacked",
    )

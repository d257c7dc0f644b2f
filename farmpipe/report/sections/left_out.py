"""Each cohort, as the models of the other cohorts rank it."""

from collections.abc import Iterator

import numpy as np

from farmpipe.core.text import counted
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.report.blocks import Block, Cell, Figure, Row, Table, Text
from farmpipe.report.cells import estimate_cell, number_cell
from farmpipe.report.data import ReportData, estimate
from farmpipe.report.labels import shortened, text_width
from farmpipe.report.numbers import bracketed, fixed, interval
from farmpipe.report.plot import INK, WIDEST, Plot

_ROW_HEIGHT = 19
_LONGEST_NAME, _VALUE_WIDTH = 70, 92
_SMALLEST_SQUARE, _LARGEST_SQUARE = 10, 70
"""Areas, in square points."""
_DIAMOND_HEIGHT = 0.28
"""In rows, to either side."""


def blocks(study: ReportData) -> Iterator[Block]:
    if not study.leaves_cohorts_out:
        return
    yield Text(
        "Each cohort was left out in turn, and every method was trained on the others. Each "
        "left-out sample was then scored from its own values alone. Another platform moves all "
        "scores by an unknown amount, so only their order is judged here."
    )
    if np.isnan(study.deciding(method=study.primary)[study.verdict.metric].item()):
        yield Text(study.evaluation.facts["obstacle"], "warning")
        return
    yield _forest(study)
    yield _by_cohort(study)
    yield Text("On random splits of all cohorts", "heading")


def _forest(study: ReportData) -> Figure:
    metric, label = study.verdict.metric, study.label(study.primary)
    each = study.frame(study.evaluation, "by_cohort", method=study.primary)
    pooled = study.deciding(method=study.primary).to_dict("records")[0]
    results = np.array([estimate(row, metric) for row in (*each.to_dict("records"), pooled)])
    (values, lows, highs), rows = results[:-1].T, np.arange(len(each))
    names = [
        f"{shortened(name, _LONGEST_NAME)} (n = {size:,})"
        for name, size in zip(each["cohort"], each["samples"], strict=True)
    ]
    plot = Plot(
        f"{METRICS[metric].label} of {label}, trained on the other cohorts",
        width=WIDEST,
        height=_ROW_HEIGHT * len(results),
        left=max(map(text_width, names)) + 8,
        right=_VALUE_WIDTH,
    )
    plot.rows([*names, "Pooled"])
    chance, pen = METRICS[metric].chance or 0.0, study.pen(study.primary)._replace(width=1.3)
    plot.guide([chance, chance], [-1, len(results)])
    plot.ranges(lows, highs, rows, [pen])
    areas = np.maximum(_LARGEST_SQUARE * each["samples"] / each["samples"].max(), _SMALLEST_SQUARE)
    plot.points(values, rows, [pen.colour], areas, marker="s")
    value, low, high = np.nan_to_num(results[-1], nan=results[-1, 0])
    corners = len(each) + _DIAMOND_HEIGHT * np.array([0, -1, 0, 1])
    plot.shape([low, value, high, value], corners, INK)
    plot.scale("x", [chance], results)
    for row, (value, low, high) in enumerate(results):
        text = f"{fixed(value)} {bracketed(interval(low, high))}"
        plot.write(plot.frame.x1 + 6, plot.place(0, row)[0, 1], text)
    caption = (
        "Each square is a left-out cohort, with its 95% interval, and the diamond is their "
        "weighted mean. The line marks chance."
    )
    if not np.isnan(spread := pooled["spread"]):
        caption += (
            f" Beyond sampling error, the cohorts differ with an SD of {fixed(spread)}, estimated "
            f"from only {counted(np.isfinite(values).sum(), 'cohort')}. The diamond is for these "
            "cohorts, and a further one may lie outside it."
        )
    return Figure("cohorts", f"{label} in each left-out cohort", caption, plot)


def _by_cohort(study: ReportData) -> Table:
    metric, rows = study.verdict.metric, list[Row]()
    for method in study.rows:
        each = study.frame(study.evaluation, "by_cohort", method=method).to_dict("records")
        pooled = study.deciding(method=method).to_dict("records")[0]
        cells: list[Cell] = [estimate_cell(*estimate(row, metric)) for row in (pooled, *each)]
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

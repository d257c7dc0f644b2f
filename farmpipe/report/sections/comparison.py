"""The methods side by side in detail, with the tables of the published comparison."""

from collections.abc import Iterator

import numpy as np

from farmpipe.core.text import counted, joined
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.methods.references import BASELINE
from farmpipe.report.blocks import Block, Cell, Figure, Row, Table, renamed
from farmpipe.report.cells import estimate_cell, number_cell, p_cell, span_cell
from farmpipe.report.data import (
    EvaluationResults,
    ReportData,
    estimate,
)
from farmpipe.report.labels import shortened, text_width
from farmpipe.report.plot import Pen, Plot, limits
from farmpipe.report.sections import predictions, random_genes

_ROW_HEIGHT = 17
_LEAST_LABEL, _LONGEST_LABEL, _TICK = 54, 110, 8
"""Widths, in points."""
_WHOLE_COUNTS_FROM = 1000
"""A decimal adds nothing to a mean of so many genes."""


def blocks(study: ReportData) -> Iterator[Block]:
    if not study.is_evaluated:
        return
    yield performance(
        study,
        study.evaluation,
        "Model size and held-out performance",
        "Means over the splits, with 95% intervals corrected for the overlap between splits.",
    )
    if np.isnan(study.mean_metric(BASELINE.name)):
        return
    yield from _first_genes(study)
    yield _spread(study)
    yield _differences(study)
    if study.leaves_cohorts_out and study.verdict.estimate is not None:
        yield renamed(
            verdicts(study, study.evaluation, "cohort_verdicts"),
            "left_out_",
            ", in left-out cohorts",
        )
    yield verdicts(study, study.evaluation)
    yield _all_pairs(study)
    yield from random_genes.shares(study)
    for method in study.selectors:
        if method != study.primary:
            yield from ladder(study, method)
        yield from _by_size(study, method)
    yield from predictions.of_all(study, study.evaluation)


def performance(study: ReportData, evaluation: EvaluationResults, title: str, note: str) -> Table:
    """Tabulate each method's size and metrics."""
    metrics = evaluation.facts["metrics"]
    digits = 1 if evaluation is study.evaluation else 0
    rows = [
        [
            study.method_cell(row["method"]),
            number_cell(row["size"], digits),
            _genes_cell(row["genes_to_measure"], digits),
            *(estimate_cell(*estimate(row, metric), study.digits(metric)) for metric in metrics),
        ]
        for row in study.frame(evaluation, "summary").to_dict("records")
    ]
    lower = [METRICS[metric].label for metric in metrics if METRICS[metric].lower_is_better]
    if lower:
        note += f" Lower is better for {joined(lower).replace('Log', 'log')}."
    if evaluation.facts["weighted"]:
        note += f" Measures at {study.horizon_of(evaluation.facts)} are weighted for censoring."
    columns = ["Method", "Genes selected", "Genes to measure", *map(study.metric_label, metrics)]
    return Table("performance", title, columns, rows, note, "sortable stacked")


def _genes_cell(genes: float, digits: int) -> Cell:
    return number_cell(genes, 0 if genes >= _WHOLE_COUNTS_FROM else digits)


def _first_genes(study: ReportData) -> Iterator[Table]:
    first, metrics = study.evaluation.facts["first"], study.outcome.metrics
    rows = [
        [
            study.method_cell(row["method"]),
            number_cell(row["size_first"], 1),
            *(estimate_cell(*estimate(row, f"{m}_first"), study.digits(m)) for m in metrics),
        ]
        for row in study.frame(study.evaluation, "summary").to_dict("records")
        if not np.isnan(row["size_first"])
    ]
    if rows:
        yield Table(
            "first_genes",
            f"Held-out performance with the first {first} genes" if first > 1 else "With one gene",
            ["Method", "Genes selected", *map(study.metric_label, metrics)],
            rows,
            f"Each method's last model before it exceeds {counted(first, 'gene')}, whatever "
            "cross-validation would choose. Methods with no path have no row.",
            "sortable stacked",
        )


def _by_method(study: ReportData, x_label: str, methods: list[str], height: float) -> Plot:
    labels = [shortened(study.label(method), _LONGEST_LABEL) for method in methods]
    plot = Plot(x_label, height=height, left=max(*map(text_width, labels), _LEAST_LABEL) + _TICK)
    plot.rows(labels)
    return plot


def _solid(study: ReportData, methods: list[str], width: float) -> list[Pen]:
    return [study.pen(method)._replace(dashes="-", width=width) for method in methods]


def _spread(study: ReportData) -> Figure:
    methods, metric = list(study.rows), study.metric
    x_label = f"{METRICS[metric].label} of a split"
    plot = _by_method(study, x_label, methods, _ROW_HEIGHT * len(methods))
    values = [study.frame(study.evaluation, "splits", method=method)[metric] for method in methods]
    shares = [0.05, 0.25, 0.5, 0.75, 0.95]
    least, low, median, high, most = np.nanquantile(values, shares, axis=1)
    rows = np.arange(len(methods))
    plot.guide([median[methods.index(BASELINE.name)]] * 2, [-1, len(methods)])
    plot.ranges(least, most, rows, _solid(study, methods, 1))
    plot.ranges(low, high, rows, _solid(study, methods, 7))
    plot.points(median, rows, ["white"], 14, outline="black")
    plot.scale("x", least, most)
    caption = (
        "The dot is the median, the bar holds half of the splits and the line 90% of them. "
        f"Much of the spread comes from testing on only {study.evaluation.facts['n_test']} samples."
    )
    return Figure("spread", "Spread over the splits", caption, plot)


def _differences(study: ReportData) -> Figure:
    primary, metric = study.primary, study.metric
    table = study.frame(study.evaluation, "differences", method=primary, metric=metric)
    others, rows = list(table["reference"]), np.arange(len(table["reference"]))
    x_label = f"{METRICS[metric].label} of {study.label(primary)} minus that of the row"
    plot = _by_method(study, x_label, others, _ROW_HEIGHT * len(study.rows))
    pens = _solid(study, others, 1.3)
    plot.guide([0, 0], [-1, len(others)])
    plot.ranges(table["low"], table["high"], rows, pens)
    plot.points(table["difference"], rows, [pen.colour for pen in pens], 34)
    plot.scale("x", [0], table["low"], table["high"], table["difference"])
    side = "left" if METRICS[metric].lower_is_better else "right"
    caption = (
        f"Differences within each split, with corrected 95% intervals. {study.label(primary)} is "
        f"better to the {side} of zero; where an interval covers zero, the two cannot be told "
        "apart."
    )
    return Figure("differences", "Paired differences", caption, plot)


def verdicts(study: ReportData, evaluation: EvaluationResults, table: str = "verdicts") -> Table:
    """Tabulate each method's gain on the references, and whether it is clear."""
    records = study.frame(evaluation, table).to_dict("records")
    metric = records[0]["metric"] if records else study.metric
    decider = f"Only {study.label(study.primary)} decides the finding"
    if study.leaves_cohorts_out and evaluation is study.evaluation and table == "verdicts":
        decider = f"The left-out cohorts decide the finding, for {study.label(study.primary)} alone"
    apart = " The rows of compare are not among them." if study.config.compare else ""
    has_tests = any(not np.isnan(row["p"]) for row in records)
    if has_tests:
        apart += (
            " The genes' score must also add to the covariates, with p < 0.05. That test alone "
            "decides against technical columns, and against depth the gain need only be positive."
        )
    extent = limits([0], [estimate(row, "gain") for row in records])
    rows: list[Row] = [
        [
            study.method_cell(row["method"]),
            study.label(row["reference"]),
            estimate_cell(*estimate(row, "gain"), study.digits(metric), "+"),
            span_cell(estimate(row, "gain"), 0, extent, study.pen(row["method"]).colour),
            *([Cell() if np.isnan(row["p"]) else p_cell(row["p"])] if has_tests else []),
            Cell("yes" if row["clears"] else "no", strong=row["clears"]),
        ]
        for row in records
    ]
    return Table(
        "gains",
        f"Gain in {METRICS[metric].label} over the reference",
        ["Method", "Reference", "Gain", "", *(["p of adding"] if has_tests else []), "Clears it"],
        rows,
        "A positive gain is an improvement, and a method clears a reference only if its 95% "
        f"interval lies above zero. {decider}; the "
        f"others' intervals are Bonferroni-adjusted for their number.{apart}",
    )


def _all_pairs(study: ReportData) -> Table:
    records = study.frame(study.evaluation, "differences", metric=study.metric).to_dict("records")
    digits = study.digits(study.metric)
    cells = {
        (row["method"], row["reference"]): estimate_cell(*estimate(row, "difference"), digits, "+")
        for row in records
    }
    return Table(
        "pairs",
        f"{METRICS[study.metric].label} of the column minus that of the row",
        ["Method", *map(study.label, study.selectors)],
        [
            [study.method_cell(row), *(cells.get((column, row), "") for column in study.selectors)]
            for row in study.rows
        ],
        "Corrected 95% intervals, not adjusted for the number of pairs. "
        "tables/differences.tsv has the other measures.",
        "sortable stacked",
    )


def _by_size(study: ReportData, method: str) -> Iterator[Table]:
    metric, digits = study.metric, study.digits(study.metric)
    rows = [
        [
            number_cell(row["limit"], 0),
            number_cell(row["size"], 1),
            estimate_cell(*estimate(row, metric), digits),
        ]
        for row in study.frame(study.evaluation, "by_size", method=method).to_dict("records")
    ]
    if len(rows) > 1:
        yield Table(
            f"size_{method}",
            f"{study.label(method)} at each size",
            ["At most", "Genes selected", METRICS[metric].label],
            rows,
            "Means over the splits, with corrected 95% intervals.",
            "sortable half",
        )


def ladder(study: ReportData, method: str) -> Iterator[Figure]:
    """Yield the figure of a method's performance at each limit on its size, if it has several."""
    metric, sizes = study.metric, study.frame(study.evaluation, "by_size", method=method)
    if len(sizes) < 2 or np.isnan(study.mean_metric(method)):
        return
    value, low, high = (sizes[metric + suffix] for suffix in ("", "_low", "_high"))
    level = study.mean_metric(study.reference)
    key = [study.pen(method), study.pen(study.reference)]
    plot = Plot("Most genes allowed", f"Held-out {METRICS[metric].label}", key, height=180)
    size = np.log10(sizes["limit"])
    plot.band(size, low, high, key[0].colour)
    plot.lines([(size, value), (plot.log_scale(size), [level] * 2)], key)
    plot.points(size, value, [key[0].colour])
    plot.scale("y", [level], value, low, high)
    caption = (
        "The method was refitted with each limit on its number of genes; the band is the 95% "
        "interval. Where the curve flattens, more genes are not worth measuring."
    )
    yield Figure(
        f"size_{method}", f"{study.label(method)}: performance against size", caption, plot
    )

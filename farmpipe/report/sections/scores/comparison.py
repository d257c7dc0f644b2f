"""The methods side by side in detail, with the tables of the published comparison."""

from collections.abc import Iterator, Sequence

import numpy as np

from farmpipe.core.text import counted, joined, listing
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.methods.references import BASELINE
from farmpipe.report.blocks import Block, Cell, Figure, Row, Table
from farmpipe.report.cells import (
    count_cell,
    effect_cell,
    estimate_cell,
    number_cell,
    p_cell,
    span_cell,
)
from farmpipe.report.charts import GUIDE, INK, ForestLine, band, chart, forest, log_x, row_chart
from farmpipe.report.data import EvaluationResults, Record, ReportData, estimate, frame, records
from farmpipe.report.numbers import limits
from farmpipe.report.sections.scores import predictions

_MOST_MISSING = 5
_WHOLE_COUNTS_FROM = 1000
"""A decimal adds nothing to a mean of so many genes."""


def blocks(study: ReportData) -> Iterator[Block]:
    if not study.has_splits:
        yield gains(study, study.evaluation)
        return
    note = "Means over the splits, with 95% intervals corrected for the overlap between splits."
    yield performance(
        study, study.evaluation, "Model size and held-out performance", note + fixed_rows(study)
    )
    if np.isnan(study.mean_metric(BASELINE.name)):
        return
    yield _first_genes(study)
    yield _spread(study)
    yield _differences(study)
    yield gains(study, study.evaluation)
    for method in study.selectors:
        if method != study.primary:
            yield ladder(study, method)
    yield from predictions.of_all(study, study.evaluation)


def fixed_rows(study: ReportData) -> str:
    """Return a sentence for a table of held-out results that has rows which needed no splits."""
    if study.covariates or not any(row.name in study.methods for row in study.study_rows.fixed):
        return ""
    return " A signature with fixed weights ranks all samples, with no splits."


def performance(study: ReportData, evaluation: EvaluationResults, title: str, note: str) -> Table:
    """Tabulate each method's size and metrics."""
    metrics = evaluation.facts["metrics"]
    digits = 1 if evaluation is study.evaluation else 0
    rows = [
        [
            study.method_cell(row["method"]),
            number_cell(row["size"], digits),
            _genes_cell(row["genes_to_measure"], digits),
            *(study.metric_cell(row, metric) for metric in metrics),
        ]
        for row in records(evaluation, "summary")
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


def _first_genes(study: ReportData) -> Table:
    first, metrics = study.evaluation.facts["first"], study.outcome.metrics
    rows = [
        [
            study.method_cell(row["method"]),
            number_cell(row["size_first"], 1),
            *(study.metric_cell(row, metric, "_first") for metric in metrics),
        ]
        for row in records(study.evaluation, "summary")
        if not np.isnan(row["size_first"])
    ]
    return Table(
        "first_genes",
        f"Held-out performance with the first {first} genes" if first > 1 else "With one gene",
        ["Method", "Genes selected", *map(study.metric_label, metrics)],
        rows,
        f"Each method's last model before it exceeds {counted(first, 'gene')}, whatever "
        "cross-validation would choose. Methods with no path have no row.",
        "sortable stacked",
    )


def _spread(study: ReportData) -> Figure:
    methods = list(dict.fromkeys(frame(study.evaluation, "splits")["method"]))
    metric = study.metric
    axes = row_chart(f"{METRICS[metric].label} of a split", list(map(study.model_label, methods)))
    values = [frame(study.evaluation, "splits", method=method)[metric] for method in methods]
    least, low, median, high, most = np.nanquantile(values, [0.05, 0.25, 0.5, 0.75, 0.95], axis=1)
    rows, colours = np.arange(len(methods)), [study.pen(method).colour for method in methods]
    axes.axvline(median[methods.index(BASELINE.name)], **GUIDE)
    axes.hlines(rows, least, most, colours, linewidth=1)
    axes.hlines(rows, low, high, colours, linewidth=7)
    axes.plot(median, rows, "o", color="white", markeredgecolor=INK, markersize=4)
    caption = (
        "The dot is the median, the bar holds half of the splits and the line 90% of them. "
        f"Much of the spread comes from testing on only {study.evaluation.facts['n_test']} samples."
    )
    return Figure("spread", "Spread over the splits", caption, axes)


def _differences(study: ReportData) -> Figure | None:
    primary, metric = study.primary, study.metric
    lines = []
    for row in records(study.evaluation, "differences", method=primary, metric=metric):
        pen = study.pen(row["reference"])
        lines.append(ForestLine(pen.label, estimate(row, "difference"), pen.colour))
    if not lines:
        return None
    x_label = f"{METRICS[metric].label} of {study.model_label(primary)} minus that of the row"
    axes = forest(x_label, lines, 0)
    side = "left" if METRICS[metric].lower_is_better else "right"
    caption = (
        f"Differences within each split, with corrected 95% intervals. {study.label(primary)} is "
        f"better to the {side} of zero; where an interval covers zero, the two cannot be told "
        "apart."
    )
    return Figure("differences", "Paired differences", caption, axes)


def gains_of(study: ReportData, evaluation: EvaluationResults) -> Sequence[Record]:
    """Return each method's gain on each reference, on the samples that decide."""
    is_pooled = evaluation is study.evaluation and study.leaves_cohorts_out
    return records(evaluation, "cohort_verdicts" if is_pooled else "verdicts")


def gains(study: ReportData, evaluation: EvaluationResults) -> Table:
    """Tabulate each method's gain on the references, and whether it is clear."""
    tested, fixed = gains_of(study, evaluation), {row.name for row in study.study_rows.fixed}

    def label(row: Record) -> str:
        is_alone = row["method"] in fixed and row["reference"] == BASELINE.name
        return (study.score_label if is_alone else study.model_label)(row["method"])

    apart = " Given signatures are tested as if each stood alone." if study.config.compare else ""
    if any(not np.isnan(row["p"]) for row in tested):
        apart += (
            " The genes' score must also add to the covariates, with p < 0.05. That test alone "
            "decides against technical columns, and against depth the gain need only be positive."
        )
    extent = limits([0], [estimate(row, "gain") for row in tested])
    rows: list[Row] = [
        [
            study.method_cell(row["method"], label(row)),
            study.model_label(row["reference"]),
            METRICS[row["metric"]].label,
            estimate_cell(*estimate(row, "gain"), study.digits(row["metric"]), "+"),
            span_cell(estimate(row, "gain"), 0, extent, study.pen(row["method"]).colour),
            None if np.isnan(row["p"]) else p_cell(row["p"]),
            Cell("yes" if row["clears"] else "no", strong=row["clears"]),
        ]
        for row in tested
    ]
    return Table(
        "gains",
        "Gain over each reference",
        ["Method", "Reference", "Measure", "Gain", "", "p of adding", "Clears it"],
        rows,
        "A positive gain is an improvement, and a method clears a reference only if its 95% "
        f"interval lies above zero. Only {study.label(study.primary)} decides the finding; the "
        f"other methods' intervals are Bonferroni-adjusted for their number.{apart}",
    )


def ladder(study: ReportData, method: str) -> Figure | None:
    """Draw a method's performance at each limit on its size, if it has several."""
    metric, sizes = study.metric, frame(study.evaluation, "by_size", method=method)
    if len(sizes) < 2 or np.isnan(study.mean_metric(method)):
        return None
    value, low, high = (sizes[metric + suffix] for suffix in ("", "_low", "_high"))
    pen, reference = study.pen(method), study.pen(study.reference)
    axes = chart("Most genes allowed", f"Held-out {METRICS[metric].label}", [pen, reference])
    band(axes, sizes["limit"], low, high, pen.colour)
    axes.plot(sizes["limit"], value, marker="o", **pen.style)
    axes.axhline(study.mean_metric(study.reference), **reference.style)
    log_x(axes)
    caption = (
        "The method was refitted with each limit on its number of genes; the band is the 95% "
        "interval. Where the curve flattens, more genes are not worth measuring."
    )
    return Figure(
        f"size_{method}", f"{study.model_label(method)}: performance against size", caption, axes
    )


def compared(study: ReportData, evaluation: EvaluationResults) -> Table | None:
    """Tabulate the primary method's gain on each entry of `compare`, and whether it adds to it."""
    if not (entries := records(evaluation, "compare")):
        return None
    label, metric = study.label(study.primary), entries[0]["metric"]
    where = ""
    if evaluation is study.evaluation and study.leaves_cohorts_out and not study.is_fixed:
        where = " in the left-out cohorts"
    effect = study.outcome.effect
    return Table(
        "compare",
        f"{label} against each comparator{where}",
        [
            *("Comparator", "Genes given", "Genes missing", f"Gain in {METRICS[metric].label}"),
            *(f"{effect.capitalize()} per SD", "p", "Adds to it"),
        ],
        [_compared_row(study, record) for record in entries],
        f"A positive gain favours {label}. The {effect} is that of its score, in a regression that "
        "also holds the comparator's score and any covariates. It adds if that effect is positive "
        "and a score test gives p < 0.05. A signature that lacks genes may do worse than where it "
        "was published. Nothing here is adjusted for the number of comparators.",
        "sortable stacked",
    )


def _compared_row(study: ReportData, record: Record) -> Row:
    given: Row = [Cell("all"), Cell()]
    if record["genes_listed"]:
        names = listing(filter(None, record["missing"].split(", ")), _MOST_MISSING)
        missing = Cell(f"{record['genes_missing']:,}", record["genes_missing"], names)
        given = [count_cell(record["genes_listed"]), missing]
    test = [Cell(), Cell(), Cell("cannot tell")]
    if not np.isnan(record["p"]):
        adds = Cell("yes" if record["adds"] else "not clearly", strong=record["adds"])
        test = [Cell(), p_cell(record["p"]), adds]
    if not np.isnan(record["effect"]):
        test[0] = effect_cell(*estimate(record, "effect"))
    gain = estimate_cell(*estimate(record, "gain"), study.digits(record["metric"]), "+")
    if record["reversed"]:
        gain = Cell("points the wrong way")
    return [study.method_cell(record["method"], study.label(record["method"])), *given, gain, *test]

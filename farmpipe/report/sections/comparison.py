"""The methods side by side, on the repeated splits."""

from collections.abc import Iterator

import numpy as np

from farmpipe.evaluation.metrics import LABELS, LOWER_IS_BETTER, METRICS
from farmpipe.report.blocks import Block, Cell, Figure, Folded, Row, Table, Text
from farmpipe.report.cells import count, estimate_cell, listed, number_cell, span_cell
from farmpipe.report.data import ReportData, Stored, estimate, label
from farmpipe.report.plot import Pen, Plot, limits

_REFERENCES = {
    "baseline": "“Baseline” gives every sample the same prediction",
    "clinical": "“Clinical” uses the covariates alone",
    "factors_only": "“Factors only” uses the factors and selects no gene",
}
_ROW_HEIGHT = 17


def blocks(study: ReportData) -> Iterator[Block]:
    yield Text(
        "Every method saw the same splits. All that it learned, down to scaling, factors and "
        "penalty, came from the training samples of a split, and it was scored on the others. "
        f"{'; '.join(text for row, text in _REFERENCES.items() if row in study.methods)}."
        + (" Every row but the baseline includes the covariates." if study.covariates else "")
    )
    yield performance(
        study,
        study.evaluation,
        "Model size and held-out performance",
        "Means over the splits, with 95% intervals corrected for the overlap between splits.",
    )
    yield from _first_genes(study)
    yield _spread(study)
    yield _differences(study)
    yield verdicts(study, study.evaluation)
    yield Folded("Differences between all pairs of methods", [_all_pairs(study)])
    yield from _by_size(study)


def performance(study: ReportData, evaluation: Stored, title: str, note: str) -> Table:
    metrics = METRICS[study.kind]
    digits = int(evaluation is study.evaluation)
    rows = [
        [
            study.method_cell(row["method"]),
            number_cell(row["size"], digits),
            number_cell(row["genes_to_measure"], 0 if row["genes_to_measure"] >= 1000 else digits),
            *(estimate_cell(*estimate(row, metric), study.digits(metric)) for metric in metrics),
        ]
        for row in evaluation.records("summary")
    ]
    lower = listed(
        LABELS[metric].replace("Log", "log") for metric in metrics if metric in LOWER_IS_BETTER
    )
    note += f" Lower is better for {lower}."
    if evaluation.facts["weighted"]:
        note += f" Measures at {study.horizon_of(evaluation)} are weighted for censoring."
    columns = ["Method", "Genes selected", "Genes to measure", *map(study.metric_label, metrics)]
    return Table(title, columns, rows, note, "sortable stacked")


def _first_genes(study: ReportData) -> Iterator[Table]:
    first, metrics = study.evaluation.facts["first"], METRICS[study.kind]
    rows = [
        [
            study.method_cell(row["method"]),
            number_cell(row["size_first"], 1),
            *(estimate_cell(*estimate(row, f"{m}_first"), study.digits(m)) for m in metrics),
        ]
        for row in study.evaluation.records("summary")
        if not np.isnan(row.get("size_first", np.nan))
    ]
    if rows:
        yield Table(
            f"Held-out performance with the first {first} genes" if first > 1 else "With one gene",
            ["Method", "Genes selected", *map(study.metric_label, metrics)],
            rows,
            f"Each method's last model before it exceeds {count(first, 'gene')}, whatever "
            "cross-validation would choose. Methods with no path have no row.",
            "sortable stacked",
        )


def _by_method(x_label: str, methods: list[str], height: float) -> Plot:
    plot = Plot(x_label, height=height, left=62)
    plot.rows([label(method) for method in methods])
    return plot


def _solid(study: ReportData, methods: list[str], width: float) -> list[Pen]:
    return [study.pen(method)._replace(dashes="-", width=width) for method in methods]


def _spread(study: ReportData) -> Figure:
    methods, metric = study.methods, study.metric
    plot = _by_method(f"{LABELS[metric]} of a split", methods, _ROW_HEIGHT * len(methods))
    values = [study.evaluation.columns("splits", method=method)[metric] for method in methods]
    shares = [0.05, 0.25, 0.5, 0.75, 0.95]
    least, low, median, high, most = np.nanquantile(values, shares, axis=1)
    rows = np.arange(len(methods))
    plot.guide([median[methods.index("baseline")]] * 2, [-1, len(methods)])
    plot.ranges(least, most, rows, _solid(study, methods, 1))
    plot.ranges(low, high, rows, _solid(study, methods, 7))
    plot.axes.scatter(median, rows, 14, "white", edgecolors="black", linewidths=0.6, zorder=3)
    plot.scale("x", least, most)
    caption = (
        "The dot is the median, the bar holds half of the splits and the line 90% of them. "
        f"Much of the spread comes from testing on only {study.evaluation.facts['n_test']} samples."
    )
    return Figure("spread", "Spread over the splits", caption, plot)


def _differences(study: ReportData) -> Figure:
    leader, metric = study.leader, study.metric
    table = study.evaluation.columns("differences", method=leader, metric=metric)
    others, rows = list(table["reference"]), np.arange(len(table["reference"]))
    x_label = f"{LABELS[metric]} of {label(leader)} minus that of the row"
    plot = _by_method(x_label, others, _ROW_HEIGHT * len(study.methods))
    pens = _solid(study, others, 1.3)
    plot.guide([0, 0], [-1, len(others)])
    plot.ranges(table["low"], table["high"], rows, pens)
    plot.points(table["difference"], rows, [pen.colour for pen in pens], 34)
    plot.scale("x", [0], table["low"], table["high"], table["difference"])
    caption = (
        f"Differences within each split, with corrected 95% intervals. {label(leader)} is better "
        f"to the {'left' if metric in LOWER_IS_BETTER else 'right'} of zero; where an interval "
        "covers zero, the two cannot be told apart."
    )
    return Figure("differences", "Paired differences", caption, plot)


def verdicts(study: ReportData, evaluation: Stored) -> Table:
    records = evaluation.records("verdicts")
    extent = limits([0], [estimate(row, "gain") for row in records])
    rows: list[Row] = [
        [
            study.method_cell(row["method"]),
            label(row["reference"]),
            estimate_cell(*estimate(row, "gain"), study.digits(study.metric), "+"),
            span_cell(estimate(row, "gain"), 0, extent, study.pen(row["method"]).colour),
            Cell("yes" if row["clears"] else "no", strong=row["clears"]),
        ]
        for row in records
    ]
    return Table(
        f"Gain in {LABELS[study.metric]} over the reference",
        ["Method", "Reference", "Gain", "", "Clearly better"],
        rows,
        "A positive gain is an improvement. The 95% intervals are Bonferroni-adjusted for the "
        "number of methods, and a method is clearly better only if its interval lies above zero.",
    )


def _all_pairs(study: ReportData) -> Table:
    records = study.evaluation.records("differences", metric=study.metric)
    digits = study.digits(study.metric)
    cells = {
        (row["method"], row["reference"]): estimate_cell(*estimate(row, "difference"), digits, "+")
        for row in records
    }
    return Table(
        f"{LABELS[study.metric]} of the column minus that of the row",
        ["Method", *map(label, study.selectors)],
        [
            [study.method_cell(row), *(cells.get((column, row), "") for column in study.selectors)]
            for row in study.methods
        ],
        "Corrected 95% intervals, not adjusted for the number of pairs. "
        "tables/differences.tsv has the other measures.",
        "sortable stacked",
    )


def _by_size(study: ReportData) -> Iterator[Block]:
    metric, digits = study.metric, study.digits(study.metric)
    for method in study.selectors:
        ladder = study.evaluation.records("by_size", method=method)
        if len(ladder) < 2:
            continue
        yield _ladder(study, method)
        yield Table(
            f"{label(method)} at each size",
            ["At most", "Genes selected", LABELS[metric]],
            [
                [
                    number_cell(row["limit"], 0),
                    number_cell(row["size"], 1),
                    estimate_cell(*estimate(row, metric), digits),
                ]
                for row in ladder
            ],
            "Means over the splits, with corrected 95% intervals.",
            "sortable half",
        )


def _ladder(study: ReportData, method: str) -> Figure:
    metric = study.metric
    ladder = study.evaluation.columns("by_size", method=method)
    value, low, high = (ladder[metric + suffix] for suffix in ("", "_low", "_high"))
    level = study.evaluation.record("summary", method=study.reference)[metric]
    key = [study.pen(method), study.pen(study.reference)]
    plot = Plot("Most genes allowed", f"Held-out {LABELS[metric]}", key)
    size = np.log10(ladder["limit"])
    plot.band(size, low, high, key[0].colour)
    plot.lines([(size, value), (plot.log_scale(size), [level] * 2)], key)
    plot.points(size, value, [key[0].colour])
    plot.scale("y", [level], value, low, high)
    caption = "With its 95% interval. Where the curve flattens, more genes are not worth measuring."
    return Figure(f"size_{method}", f"{label(method)}: performance against size", caption, plot)

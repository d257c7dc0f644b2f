"""The score as a prognostic factor: risk groups, and its effect beside the covariates."""

from collections.abc import Iterator

import numpy as np

from farmpipe.core.arrays import Columns, Floats
from farmpipe.report.blocks import Block, Cell, Figure, Folded, Row, Table
from farmpipe.report.cells import effect_cell, number_cell, p_cell, span_cell
from farmpipe.report.data import Record, ReportData, Stored, estimate, label
from farmpipe.report.plot import BLUE, INK, LINE_HEIGHT, RED, Pen, Plot, limits

_GROUPS = {"low": Pen("Low risk", BLUE), "high": Pen("High risk", RED, "--")}
_MOST_STEPS = 400


def kaplan_meier(study: ReportData, evaluation: Stored) -> Iterator[Block]:
    curves = {
        group: _steps(rows)
        for group in _GROUPS
        if (rows := evaluation.columns("kaplan_meier", method=study.leader, group=group))
    }
    if not curves:
        return
    key = [_GROUPS[group] for group in curves]
    unit = f" ({study.cohort.time_name})" * (evaluation is study.evaluation)
    plot = Plot(
        f"Follow-up{unit}",
        "Share without an event",
        key,
        left=50,
        right=16,
        below=66,
    )
    for (time, _, low, high), pen in zip(curves.values(), key, strict=True):
        plot.band(time, low, high, pen.colour)
    plot.lines([(time, survival) for time, survival, _, _ in curves.values()], key)
    plot.scale("y", [0, 1.02], pad=0)
    _numbers_at_risk(plot, evaluation.records("at_risk", method=study.leader))
    plot.axes.set_xlim(limits([0], *(curve[0] for curve in curves.values()), pad=0.03))
    caption = (
        "Each sample counts once. It is high risk if its score, from models that never saw it, is "
        "above their median training score. Bands are 95% intervals."
    )
    yield Figure("kaplan_meier", f"{label(study.leader)}: Kaplan-Meier curves", caption, plot)


def _steps(rows: Columns) -> list[Floats]:
    """The corners of the curve and of its band."""
    kept = np.unique(np.linspace(0, len(rows["time"]) - 1, _MOST_STEPS).round().astype(int))
    levels = [np.repeat(rows[name][kept], 2)[:-1] for name in ("survival", "low", "high")]
    return [np.repeat(rows["time"][kept], 2)[1:], *levels]


def _numbers_at_risk(plot: Plot, at_risk: list[Record]) -> None:
    times = sorted({row["time"] for row in at_risk})
    plot.ticks("x", times, [f"{time:,.6g}" for time in times])
    width, height = plot.area
    lines = {name: -(36 + LINE_HEIGHT * k) / height for k, name in enumerate(["", *_GROUPS])}
    beside = {"transform": plot.axes.transAxes, "ha": "left"}
    plot.label(-47 / width, lines[""], "At risk", weight="bold", **beside)
    for group, pen in _GROUPS.items():
        plot.label(-47 / width, lines[group], pen.label, color=pen.colour, **beside)
    under = {"transform": plot.axes.get_xaxis_transform(), "ha": "center"}
    for row in at_risk:
        plot.label(row["time"], lines[row["group"]], f"{row['count']:,}", **under)


def risk_groups(study: ReportData, evaluation: Stored) -> Iterator[Block]:
    rows = [
        [
            study.method_cell(row["method"]),
            number_cell(row["n_low"], 0),
            number_cell(row["n_high"], 0),
            effect_cell(*estimate(row, "hazard_ratio")),
            p_cell(row["p"]),
        ]
        for row in evaluation.records("risk_groups")
        if row["method"] != "baseline"
    ]
    if rows:
        yield Table(
            "High risk against low risk",
            ["Method", "Low", "High", "Hazard ratio", "p"],
            rows,
            "The number of samples in each group, and the hazard ratio with its 95% interval.",
            "sortable half",
        )


def effects(study: ReportData, evaluation: Stored) -> Iterator[Block]:
    tables = {
        method: _effect_table(study, evaluation, method, rows)
        for method in study.selectors
        if (rows := evaluation.records("effects", method=method))
    }
    if study.leader in tables:
        yield tables.pop(study.leader)
    if tables:
        yield Folded(
            f"{evaluation.facts['effect'].capitalize()}s of the other methods", [*tables.values()]
        )


def _effect_table(
    study: ReportData, evaluation: Stored, method: str, records: list[Record]
) -> Table:
    effect, survival = evaluation.facts["effect"], study.kind == "survival"
    places = np.array([estimate(row, "estimate") for row in records])
    if effect != "difference":
        places = np.log(np.clip(places, 1 / 50, 50))
    extent = limits([0], places)
    rows: list[Row] = [
        [
            Cell(row["term"]),
            effect_cell(*estimate(row, "estimate")),
            span_cell(tuple(place), 0, extent, INK),
            p_cell(row["p"]),
            *([p_cell(row["proportional_p"])] if survival else []),
        ]
        for row, place in zip(records, places, strict=True)
    ]
    note = "One model with all the terms, fitted to scores of unseen samples; 95% intervals. "
    note += f"The line marks no effect, {'0' if effect == 'difference' else '1 on a log scale'}."
    return Table(
        f"{label(method)}: {effect}s" + " of the gene score and the covariates" * (len(rows) > 1),
        ["Term", effect.capitalize(), "", "p", *["Proportional hazards, p"] * survival],
        rows,
        note + " A small p in the last column means that the effect changes over time." * survival,
    )

"""The score as a prognostic factor: risk groups, and its effect beside the covariates."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats
from farmpipe.core.fits.classes import CLASS
from farmpipe.methods.references import BASELINE
from farmpipe.report.blocks import Block, Cell, Figure, Table
from farmpipe.report.cells import effect_cell, number_cell, p_cell, span_cell
from farmpipe.report.data import (
    EvaluationResults,
    ReportData,
    estimate,
)
from farmpipe.report.numbers import p_value
from farmpipe.report.plot import BLUE, INK, LINE_HEIGHT, RED, Pen, Plot, limits

_GROUPS = {"low": Pen("Low risk", BLUE), "high": Pen("High risk", RED, "--")}
_MOST_STEPS = 400
"""Of a drawn curve. More would be under a point wide, and only swell the page."""
_LARGEST_RATIO = 50
"""Ratios are drawn up to this and its inverse, so that a wild interval cannot flatten the rest."""
_AT_RISK_BELOW = 36
_HALF_TICK = 0.016
"""Of a mark for censoring, as a share of the samples."""


def kaplan_meier(study: ReportData, evaluation: EvaluationResults) -> Iterator[Block]:
    """Yield the survival curves of the primary's risk groups, if there are any."""
    curves = {
        group: _steps(rows)
        for group in _GROUPS
        if len(rows := study.frame(evaluation, "kaplan_meier", method=study.primary, group=group))
    }
    if not curves:
        return
    key = [_GROUPS[group] for group in curves]
    x_label = f"Follow-up ({study.time_unit(evaluation)})"
    plot = Plot(x_label, "Share without an event", key, height=180, left=50, right=16, below=66)
    plot.scale("y", [0, 1.02], pad=0)
    extent = limits([0], *(curve[0] for curve in curves.values()), pad=0.03)
    _numbers_at_risk(plot, extent, study.frame(evaluation, "at_risk", method=study.primary))
    for (group, (time, survival, low, high)), pen in zip(curves.items(), key, strict=True):
        plot.band(time, low, high, pen.colour)
        plot.lines([(time, survival)], [pen])
        _censoring_ticks(plot, study, evaluation, group)
    plot.write(plot.frame.x0, plot.frame.y1 + 5, _hazard_ratio(study, evaluation))
    caption = (
        "A sample is high risk if its score, from models that never saw it, is above their median "
        "training score. Ticks mark censoring, and bands are 95% intervals. The hazard ratio (HR) "
        "is of high against low risk."
    )
    if evaluation.facts["has_batches"]:
        caption += (
            " Samples are weighted to give both groups the same mix of batches, and a batch that "
            "lies in one group is left out."
        )
    yield Figure(
        "kaplan_meier", f"{study.label(study.primary)}: Kaplan-Meier curves", caption, plot
    )


def _steps(curve: pd.DataFrame) -> list[Floats]:
    """Return the corners of the curve and of its band."""
    kept = curve.iloc[np.unique(np.linspace(0, len(curve) - 1, _MOST_STEPS).round().astype(int))]
    levels = [kept[name].to_numpy().repeat(2)[:-1] for name in ("survival", "low", "high")]
    return [kept["time"].to_numpy().repeat(2)[1:], *levels]


def _censoring_ticks(
    plot: Plot, study: ReportData, evaluation: EvaluationResults, group: str
) -> None:
    curve, censored = (
        study.frame(evaluation, table, method=study.primary, group=group)
        for table in ("kaplan_meier", "censored")
    )
    times = censored["time"].to_numpy(dtype=float)
    times = times[np.unique(plot.place(times, 0)[:, 0].round(), return_index=True)[1]]
    level = curve["survival"].to_numpy()[np.searchsorted(curve["time"], times, side="right") - 1]
    pen = _GROUPS[group]._replace(dashes="-", width=0.7)
    plot.bars(times, level - _HALF_TICK, level + _HALF_TICK, pen)


def _hazard_ratio(study: ReportData, evaluation: EvaluationResults) -> str:
    rows = study.frame(evaluation, "risk_groups", method=study.primary).dropna()
    for row in rows.to_dict("records"):
        ratio, p = effect_cell(*estimate(row, "hazard_ratio")), p_value(row["p"])
        return f"HR {ratio.text} {ratio.detail}, p {p.replace('<', '< ') if '<' in p else f'= {p}'}"
    return "The HR has no finite estimate"


def _numbers_at_risk(plot: Plot, extent: tuple[float, float], at_risk: pd.DataFrame) -> None:
    times = sorted(set(at_risk["time"]))
    plot.axis("x", extent, times, [f"{time:,.6g}" for time in times])
    heading = plot.frame.y0 - _AT_RISK_BELOW
    plot.write(3, heading, "At risk", size=7, weight="bold")
    for line, (group, pen) in enumerate(_GROUPS.items(), start=1):
        y, own = heading - LINE_HEIGHT * line, at_risk[at_risk["group"] == group]
        plot.write(3, y, pen.label, size=7, color=pen.colour)
        for (x, _), count in zip(plot.place(own["time"], 0), own["count"], strict=True):
            plot.write(x, y, f"{count:,}", size=7, ha="center")


def risk_groups(study: ReportData, evaluation: EvaluationResults) -> Iterator[Block]:
    """Yield the table of each method's hazard ratio between its risk groups, if there are any."""
    rows = [
        [
            study.method_cell(row["method"]),
            number_cell(row["n_low"], 0),
            number_cell(row["n_high"], 0),
            effect_cell(*estimate(row, "hazard_ratio")),
            p_cell(row["p"]),
        ]
        for row in study.frame(evaluation, "risk_groups").to_dict("records")
        if row["method"] != BASELINE.name
    ]
    if rows:
        yield Table(
            "risk_groups",
            "High risk against low risk",
            ["Method", "Low", "High", "Hazard ratio", "p"],
            rows,
            "The number of samples in each group, and the hazard ratio with its 95% interval.",
            "sortable half",
        )


def effects(
    study: ReportData, evaluation: EvaluationResults, methods: list[str]
) -> Iterator[Table]:
    """Yield each method's table of effects, where it has one."""
    for method in methods:
        if len(terms := study.frame(evaluation, "effects", method=method)):
            yield _effect_table(study, method, terms, evaluation.facts["has_batches"])


def _effect_table(study: ReportData, method: str, terms: pd.DataFrame, has_batches: bool) -> Table:
    effect = study.outcome.effect
    title = f"{study.label(method)}: {effect}s"
    if len(terms) > 1:
        title += " of the gene score and the covariates"
    note = "One model with all the terms, fitted to scores of unseen samples; 95% intervals. "
    if len(terms) > 1:
        note += "Samples that lack a covariate are left out. "
    if study.classes:
        note += "Each class has its own, against the rest. "
    if has_batches:
        note += "Samples are compared within their batch. "
    places = terms[["estimate", "low", "high"]].to_numpy()
    if study.outcome.predicts_risk:
        places = np.log(np.clip(places, 1 / _LARGEST_RATIO, _LARGEST_RATIO))
        note += "The line marks no effect, 1 on a log scale."
    else:
        note += "The line marks no effect, 0."
    extent = limits([0], places)
    columns = ["Term", effect.capitalize(), "", "p"]
    rows = [
        [
            Cell(row["term"], detail=row.get(CLASS, "")),
            effect_cell(*estimate(row, "estimate")),
            span_cell(tuple(place), 0, extent, INK),
            p_cell(row["p"]),
        ]
        for row, place in zip(terms.to_dict("records"), places, strict=True)
    ]
    if "proportional_p" in terms:
        columns.append("Proportional hazards, p")
        for cells, p in zip(rows, terms["proportional_p"], strict=True):
            cells.append(p_cell(p))
        note += " A small p in the last column means that the effect changes over time."
    return Table(f"effects_{method}", title, columns, rows, note)

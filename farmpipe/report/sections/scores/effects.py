"""The score as a prognostic factor: risk groups, and its effect beside the covariates."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.fits.classes import CLASS
from farmpipe.methods.references import BASELINE
from farmpipe.report.blocks import Cell, Figure, Table
from farmpipe.report.cells import count_cell, effect_cell, p_cell, span_cell
from farmpipe.report.charts import BLUE, INK, RED, Pen, band, chart
from farmpipe.report.data import EvaluationResults, ReportData, estimate, frame, records
from farmpipe.report.numbers import limits, p_value

_GROUPS = {"low": Pen("Low risk", BLUE), "high": Pen("High risk", RED, "--")}
_MOST_STEPS = 400
"""A curve is drawn with at most this many steps, since more would only swell the page."""
_LARGEST_RATIO = 50
"""Ratios are drawn up to this and its inverse, so that a wild interval cannot flatten the rest."""
_AT_RISK_BELOW = 38
"""The table of numbers at risk starts this many points below the axis."""


def kaplan_meier(study: ReportData, evaluation: EvaluationResults) -> Figure | None:
    """Return the survival curves of the primary's risk groups, if there are any."""
    curves, censored, at_risk = (
        frame(evaluation, table, method=study.primary)
        for table in ("kaplan_meier", "censored", "at_risk")
    )
    if curves.empty:
        return None
    groups = {group: pen for group, pen in _GROUPS.items() if group in set(curves["group"])}
    x_label = f"Follow-up ({study.time_unit(evaluation)})"
    axes = chart(x_label, "Share without an event", list(groups.values()), height=265)
    for group, pen in groups.items():
        lost = censored["time"][censored["group"] == group].to_numpy(float)
        _survival_curve(axes, curves[curves["group"] == group], lost, pen)
    axes.set(ylim=(0, 1.02), title=_hazard_ratio(study, evaluation))
    _numbers_at_risk(axes, at_risk)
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
    title = f"{study.label(study.primary)}: Kaplan-Meier curves"
    return Figure("kaplan_meier", title, caption, axes)


def _survival_curve(axes: Axes, curve: pd.DataFrame, censored: Floats, pen: Pen) -> None:
    steps = curve.iloc[_spaced(len(curve))]
    band(axes, steps["time"], steps["low"], steps["high"], pen.colour, step="post")
    axes.step(steps["time"], steps["survival"], where="post", **pen.style)
    distinct = np.unique(censored)
    times = distinct[_spaced(len(distinct))]
    level = curve["survival"].to_numpy()[np.searchsorted(curve["time"], times, side="right") - 1]
    axes.plot(times, level, "|", markeredgecolor=pen.colour, markeredgewidth=0.7)


def _spaced(count: int) -> Indices:
    """Return evenly spaced rows to draw, with the first and the last."""
    return np.linspace(0, count - 1, min(count, _MOST_STEPS)).round().astype(int)


def _hazard_ratio(study: ReportData, evaluation: EvaluationResults) -> str:
    for row in frame(evaluation, "risk_groups", method=study.primary).dropna().to_dict("records"):
        ratio, p = effect_cell(*estimate(row, "hazard_ratio")), p_value(row["p"])
        return f"HR {ratio}, p {p.replace('<', '< ') if '<' in p else f'= {p}'}"
    return "The HR has no finite estimate"


def _numbers_at_risk(axes: Axes, at_risk: pd.DataFrame) -> None:
    """Put a tick at each time of the table, and write each group's count beneath it."""
    times = sorted(set(at_risk["time"]))
    axes.set_xticks(times, [f"{time:,.6g}" for time in times])
    style: dict[str, Any] = {"textcoords": "offset points", "size": 7, "annotation_clip": False}
    margin: dict[str, Any] = style | {"xycoords": "axes fraction", "ha": "right"}
    under_tick: dict[str, Any] = style | {"xycoords": axes.get_xaxis_transform(), "ha": "center"}
    axes.annotate("At risk", (0, 0), (-8, -_AT_RISK_BELOW), weight="bold", **margin)
    for line, (group, pen) in enumerate(_GROUPS.items(), start=1):
        below = -_AT_RISK_BELOW - 10 * line
        axes.annotate(pen.label, (0, 0), (-8, below), color=pen.colour, **margin)
        for row in at_risk[at_risk["group"] == group].to_dict("records"):
            axes.annotate(f"{row['count']:,}", (row["time"], 0), (0, below), **under_tick)


def risk_groups(study: ReportData, evaluation: EvaluationResults) -> Table:
    """Tabulate each method's hazard ratio between its risk groups."""
    rows = [
        [
            study.method_cell(row["method"]),
            count_cell(row["n_low"]),
            count_cell(row["n_high"]),
            effect_cell(*estimate(row, "hazard_ratio")),
            p_cell(row["p"]),
        ]
        for row in records(evaluation, "risk_groups")
        if row["method"] != BASELINE.name
    ]
    return Table(
        "risk_groups",
        "High risk against low risk",
        ["Method", "Low", "High", "Hazard ratio", "p"],
        rows,
        "The number of samples in each group, and the hazard ratio with its 95% interval.",
        "sortable half",
    )


def table(study: ReportData, evaluation: EvaluationResults, method: str) -> Table | None:
    """Tabulate the effects of a method's gene score and of the covariates, in one regression."""
    terms = frame(evaluation, "effects", method=method)
    if terms.empty:
        return None
    effect = study.outcome.effect
    title = f"{study.label(method)}: {effect}s"
    if len(terms) > 1:
        title += " of the gene score and the covariates"
    note = "One model with all the terms, fitted to scores of unseen samples; 95% intervals."
    if len(terms) > 1:
        note += " Samples that lack a covariate are left out."
    note += study.words.each_class
    if evaluation.facts["has_batches"]:
        note += " Samples are compared within their batch."
    places = terms[["estimate", "low", "high"]].to_numpy()
    if study.outcome.predicts_risk:
        places = np.log(np.clip(places, 1 / _LARGEST_RATIO, _LARGEST_RATIO))
        note += " The line marks no effect, 1 on a log scale."
    else:
        note += " The line marks no effect, 0."
    extent = limits([0], places)
    columns = ["Term", effect.capitalize(), "", "p", "Proportional hazards, p"]
    rows = [
        [
            Cell(row["term"], detail=row.get(CLASS, "")),
            effect_cell(*estimate(row, "estimate")),
            span_cell(tuple(place), 0, extent, INK),
            p_cell(row["p"]),
            p_cell(row["proportional_p"]) if "proportional_p" in row else None,
        ]
        for row, place in zip(terms.to_dict("records"), places, strict=True)
    ]
    if "proportional_p" in terms:
        note += " A small p in the last column means that the effect changes over time."
    return Table(f"effects_{method}", title, columns, rows, note)

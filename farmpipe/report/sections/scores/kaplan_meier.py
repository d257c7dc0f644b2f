"""Kaplan-Meier curves of the samples with high and with low scores."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from farmpipe.core.arrays import Floats, Indices
from farmpipe.methods.references import CLINICAL
from farmpipe.report.blocks import Figure
from farmpipe.report.cells import effect_cell
from farmpipe.report.charts import BLUE, RED, Pen, band, chart, shortened
from farmpipe.report.data import EvaluationResults, Record, ReportData, estimate, frame, records
from farmpipe.report.numbers import stated_p

_GROUPS = {"low": Pen("Low risk", BLUE), "high": Pen("High risk", RED, "--")}
_MOST_STEPS = 400
"""A curve is drawn with at most this many steps, since more would only swell the page."""
_LONGEST_TITLE = 48
_AT_RISK_BELOW = 38
"""The table of numbers at risk starts this many points below the axis."""


def of_all_samples(study: ReportData, evaluation: EvaluationResults) -> Iterator[Figure]:
    """Yield the primary's curves. If its score includes covariates, theirs stand beside it."""
    for groups in records(evaluation, "risk_groups", method=study.primary, cohort=""):
        yield _figure(study, evaluation, groups, "kaplan_meier")
        if not groups["by_median"]:
            for clinical in records(evaluation, "risk_groups", method=CLINICAL.name):
                yield _figure(study, evaluation, clinical, "kaplan_meier_clinical")


def of_each_cohort(study: ReportData) -> Iterator[Figure]:
    for groups in records(study.evaluation, "risk_groups", method=study.primary):
        if cohort := groups["cohort"]:
            yield _figure(study, study.evaluation, groups, f"cohort_{cohort}_kaplan_meier")


def _figure(study: ReportData, evaluation: EvaluationResults, row: Record, name: str) -> Figure:
    """Draw the curves behind a row of the table `risk_groups`."""
    method, cohort = row["method"], row["cohort"]
    curves, censored, at_risk = (
        frame(evaluation, table, method=method, cohort=cohort)
        for table in ("kaplan_meier", "censored", "at_risk")
    )
    label = study.score_label(method) if row["by_median"] else study.model_label(method)
    groups = {group: pen for group, pen in _GROUPS.items() if group in set(curves["group"])}
    x_label = f"Follow-up ({study.time_unit(evaluation)})"
    axes = chart(x_label, "Share without an event", list(groups.values()), height=265)
    for group, pen in groups.items():
        lost = censored["time"][censored["group"] == group].to_numpy(float)
        _survival_curve(axes, curves[curves["group"] == group], lost, pen)
    axes.set(ylim=(0, 1.02), title=f"{shortened(label, _LONGEST_TITLE)}\n{_hazard_ratio(row)}")
    _numbers_at_risk(axes, at_risk)
    caption = (
        "A sample is high risk if its score, from models that never saw it, is above their median "
        "training score."
    )
    if row["by_median"]:
        caption = (
            "The score is used only to rank here, so each cohort is divided at its own median, "
            "which is no cut-off for new patients."
        )
    caption += (
        " Ticks mark censoring, and bands are 95% intervals. The hazard ratio (HR) is of high "
        "against low risk."
    )
    if evaluation.facts["has_batches"] and (not cohort or study.cohort.batch_column):
        caption += (
            " Samples are weighted to give both groups the same mix of batches or cohorts, and "
            "one that lies in a single group is left out."
        )
    where = f" in {cohort}" if cohort else ""
    return Figure(name, f"{label}: Kaplan-Meier curves{where}", caption, axes)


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


def _hazard_ratio(row: Record) -> str:
    if np.isnan(row["hazard_ratio"] + row["p"]):
        return "The HR has no finite estimate"
    return f"HR {effect_cell(*estimate(row, 'hazard_ratio'))}, {stated_p(row['p'])}"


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

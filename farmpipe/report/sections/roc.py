"""The chart of ROC curves, of methods or of classes."""

import math
from collections.abc import Mapping

import pandas as pd

from farmpipe.report.cells import estimate_cell
from farmpipe.report.data import Record, estimate
from farmpipe.report.labels import shortened
from farmpipe.report.plot import Pen, Plot

_LONGEST_NAME = 140
"""In points. It leaves room for the AUC in a line of the key."""


def with_auc(pen: Pen, row: Record) -> Pen:
    """Return the pen with the row's AUC and its interval in its label."""
    if math.isnan(row.get("auc", math.nan)):
        return pen
    auc = estimate_cell(*estimate(row, "auc"), 2)
    label = f"{shortened(pen.label, _LONGEST_NAME)}: AUC {auc.text} {auc.detail}"
    return pen._replace(label=label.strip())


def unit_square(x_label: str, y_label: str, key: list[Pen]) -> Plot:
    """Return a chart of two shares, with its diagonal."""
    plot = Plot(x_label, y_label, key, height=180)
    plot.guide([0, 1], [0, 1])
    for axis in "xy":
        plot.scale(axis, [0, 1], pad=0.015)
    return plot


def roc_plot(curves: Mapping[Pen, pd.DataFrame]) -> Plot:
    """Draw rows of the table `roc`."""
    plot = unit_square("1 − specificity", "Sensitivity", list(curves))
    rates = [(rows["false_positive_rate"], rows["true_positive_rate"]) for rows in curves.values()]
    plot.lines(rates, list(curves))
    return plot

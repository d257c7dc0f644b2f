"""The recovery curves and the normal-means errors."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from farmpipe.report.charts import PALETTE
from simulations.designs import BY_CORRELATION, BY_GENES, BY_SAMPLES, Point

EXACT = "Share of runs with exactly the true genes"
_MARKERS = "osD^v<"
_GAMMA_BINS = 10


def figures(runs: pd.DataFrame, normal_means: pd.DataFrame) -> Iterator[tuple[str, Figure]]:
    yield "equicorrelated", _equicorrelated(runs)
    yield "factors", _factors(runs)
    yield "normal_means", _normal_means(normal_means)


def _equicorrelated(runs: pd.DataFrame) -> Figure:
    figure, panels = _figure("equicorrelated genes, n = 100, p = 200", 3)
    measures = {
        "exact": EXACT,
        "size": "Mean model size (10 are true)",
        "size_before_false": "Mean size before the first false gene",
    }
    for axes, (measure, label) in zip(panels, measures.items(), strict=True):
        _curves(axes, _along(runs, BY_CORRELATION, "rho"), measure, "Correlation ρ", label)
    return _with_key(figure)


def _factors(runs: pd.DataFrame) -> Figure:
    figure, (by_samples, by_genes, by_gamma) = _figure("three factors", 3)
    _curves(by_samples, _along(runs, BY_SAMPLES, "n"), "exact", "Samples (p = 500)", EXACT)
    pooled = _along(runs, BY_GENES, "p")
    _curves(by_genes, pooled, "exact", "Genes (n = 100)")
    gamma = pooled["irrepresentable_before"]
    bins = pd.qcut(gamma, _GAMMA_BINS, labels=False, duplicates="drop")
    binned = pooled.assign(x=gamma.groupby(bins).transform("median"))
    _curves(by_gamma, binned, "exact", "Γ∞ of the true genes (n = 100, by decile)")
    return _with_key(figure)


def _normal_means(errors: pd.DataFrame) -> Figure:
    figure, panels = _figure("1,000 normal means with noise of SD 1", errors["sd"].nunique())
    for axes, (sd, rows) in zip(panels, errors.groupby("sd"), strict=True):
        label = f"Non-zero means, drawn with SD {sd}"
        _curves(axes, rows.assign(x=rows["signals"]), "error", label, "Mean squared error")
        axes.set(xscale="log", yscale="log")
        axes.set_xticks(ticks := rows["signals"].unique(), map(str, ticks))
        axes.set_yticks(errors_shown := (0.01, 0.03, 0.1, 0.3, 1), map(str, errors_shown))
    return _with_key(figure)


def _along(runs: pd.DataFrame, points: list[Point], varied: str) -> pd.DataFrame:
    x = runs["point"].map({point.name: getattr(point, varied) for point in points})
    return runs.assign(x=x)[x.notna()]


def _curves(axes: Axes, rows: pd.DataFrame, measure: str, x_label: str, y_label: str = "") -> None:
    methods = rows.groupby("method", sort=False)
    for (method, own), colour, marker in zip(methods, PALETTE, _MARKERS, strict=False):
        means = own.groupby("x")[measure].mean()
        axes.plot(means, label=method, color=colour, marker=marker, markersize=3)
    axes.set(xlabel=x_label, ylabel=y_label)
    if measure == "exact":
        axes.set_ylim(-0.03, 1.03)


def _figure(design: str, panels: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    figure.suptitle(f"Simulated data: {design}", weight="bold")
    return figure, list(figure.subplots(1, panels))


def _with_key(figure: Figure) -> Figure:
    lines = figure.axes[0].lines
    figure.legend(handles=list(lines), loc="outside lower center", ncols=len(lines), frameon=False)
    return figure

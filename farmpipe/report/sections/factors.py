"""The latent factors: how many, what removing them did, and what they stand for."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from farmpipe.cohorts.audit.explained import explained
from farmpipe.core.arrays import Floats
from farmpipe.core.fits.classes import CLASS
from farmpipe.core.text import counted, listing
from farmpipe.evaluation.testability import batch_word
from farmpipe.report.blocks import Block, Cell, Figure, Row, Table, Text
from farmpipe.report.cells import number_cell
from farmpipe.report.charts import BLUE, FAINT, GREY, GUIDE, RED, Pen, chart
from farmpipe.report.data import ReportData, frame, records
from farmpipe.report.numbers import percent

_MOST_COMPONENTS = 30
_MOST_COLUMNS = 12
_MOST_FACTORS = 15
_MOST_FACTORS_IN_HALF_WIDTH = 4
_SUMMED_COMPONENTS = 10
_CHART_HEIGHT = 170


def blocks(study: ReportData) -> Iterator[Block]:
    yield Text(_summary(study))
    if faulty := study.faulty_arrays:
        yield Text(
            f"The factors, and the fits and tests that use them, leave out "
            f"{counted(len(faulty), 'faulty array')}: {listing(faulty, len(faulty))}."
        )
    yield _scree(study)
    yield _ratios(study)
    if study.factors.facts["n_factors"]:
        yield _correlations(study)
        yield _against_clinical(study)
        yield _irrepresentable(study)


def _summary(study: ReportData) -> str:
    kept, estimated = study.factors.facts["n_factors"], study.factors.facts["estimate"]
    text = "A factor is a pattern that moves many genes at once, such as a cell type or a batch. "
    if study.config.factors.number != "ratio":
        text += (
            f"The study asked for {counted(kept, 'factor')}; the estimate would be K̂ = {estimated}."
        )
    elif kept:
        text += f"The eigen-ratio finds {counted(kept, 'factor')} (K̂ = {kept})."
    else:
        text += "No component stands out from noise here (K̂ = 0)."
    if not kept:
        return text + " Nothing is adjusted, so factor-adjusted methods see the genes as they are."
    share = frame(study.factors, "spectrum")["share"].head(kept).sum()
    subject = "It carries" if kept == 1 else "Together they carry"
    return text + f" {subject} {percent(share)} of the variance of the standardised genes."


def _spectrum(study: ReportData, column: str) -> tuple[Floats, Floats]:
    """Return the components that are drawn, and their values in one column."""
    considered = max(study.config.factors.max, study.factors.facts["n_factors"] + 1)
    shown = frame(study.factors, "spectrum").head(min(considered, _MOST_COMPONENTS))
    return shown["component"].to_numpy(), shown[column].to_numpy()


def _component_chart(y_label: str, key: list[Pen]) -> Axes:
    axes = chart("Principal component", y_label, key, height=_CHART_HEIGHT)
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.margins(x=0.02)
    return axes


def _scree(study: ReportData) -> Figure:
    component, share = _spectrum(study, "share")
    kept = study.factors.facts["n_factors"]
    factor, rest = Pen("Kept as a factor", BLUE, "-", 6), Pen("Not kept", FAINT, "-", 6)
    axes = _component_chart("Share of variance (%)", [factor, rest])
    axes.bar(component, 100 * share, 0.7, color=np.where(component <= kept, BLUE, FAINT))
    first = share[:_SUMMED_COMPONENTS]
    caption = (
        "How much of the genes' variation each principal component carries. The first "
        f"{len(first)} carry {percent(first.sum())} in all."
    )
    return Figure("scree", "Scree plot", caption, axes)


def _ratios(study: ReportData) -> Figure:
    component, ratio = _spectrum(study, "ratio")
    number = study.factors.facts["estimate"]
    key = [Pen(f"The estimate: {number}", RED, "-", 4)] if number else []
    axes = _component_chart("Ratio to the next eigenvalue", key)
    axes.axhline(1, **GUIDE)
    axes.plot(component, ratio, "o-", color=GREY, linewidth=0.8)
    axes.plot(component[component == number], ratio[component == number], "o", color=RED)
    caption = (
        "The number of factors is estimated where this ratio peaks, or as 0 if the first "
        "eigenvalue is within reach of pure noise."
    )
    return Figure("eigen_ratios", "Eigen-ratios", caption, axes)


def _correlations(study: ReportData) -> Figure | None:
    table = frame(study.factors, "correlations")
    if table.empty:
        return None
    key = [Pen("Before adjustment", GREY, "--"), Pen("After", BLUE)]
    axes = chart("Correlation between two genes", "Density", key, height=_CHART_HEIGHT)
    correlation, densities = table["correlation"], [table["before"], table["after"]]
    for pen, density in zip(key, densities, strict=True):
        axes.plot(correlation, density, **pen.style)
    axes.set(xlim=(-1, 1), ylim=(0, None), xticks=[-1, -0.5, 0, 0.5, 1])
    before, after = (abs(correlation) @ density / (density.sum() or 1) for density in densities)
    caption = (
        f"Removing the factors took the mean absolute correlation of gene pairs from {before:.2f} "
        f"to {after:.2f}. The less alike the genes are, the easier the right ones are to select."
    )
    return Figure("correlations", "What adjustment did", caption, axes)


def _irrepresentable(study: ReportData) -> Table:
    rows: list[Row] = [
        [
            Cell(study.label(method), detail=row.get(CLASS, "")),
            number_cell(row["before"], 2),
            number_cell(row["after"], 2),
        ]
        for method in study.selectors
        for row in records(study.fits[method], "irrepresentable")
    ]
    return Table(
        "irrepresentable",
        "The irrepresentable statistic Γ∞",
        ["Genes of", "Before adjustment", "After"],
        rows,
        "It measures how well other genes can stand in for the selected ones. Below 1, the "
        "lasso can in theory tell them apart.",
        "sortable half",
    )


def _against_clinical(study: ReportData) -> Table:
    scores = frame(study.factors, "scores").to_numpy().T[:_MOST_FACTORS]
    columns = {name: values for name, values in study.clinical.items() if name != "sample"}
    scored = study.factors.facts["samples"]
    shares = {name: explained(scores, values[scored]) for name, values in columns.items()}
    usable = [name for name in shares if not np.isnan(shares[name]).all()]
    usable.sort(key=lambda name: -np.nanmax(shares[name]))
    rows: list[Row] = [
        [name, *map(_explained_cell, shares[name])] for name in usable[:_MOST_COLUMNS]
    ]
    note = (
        "Adjusted R², so chance alone gives about 0%. A high share for a batch, site or date means "
        "that the factor is technical; if that column also differs between outcomes, the "
        "predictions may rest on it."
    )
    if study.outcome.batches is not None:
        note += f" The factors are those left within each {batch_word(study.cohort)}."
    if len(usable) > len(rows):
        note += f" The top {len(rows)} of {len(usable)} columns."
    return Table(
        "factors_explained",
        "Share of each factor that a clinical column explains",
        ["Column", *(f"Factor {k + 1}" for k in range(len(scores)))],
        rows,
        note,
        style="sortable half" if len(scores) <= _MOST_FACTORS_IN_HALF_WIDTH else "sortable",
    )


def _explained_cell(share: float) -> Cell:
    return Cell(percent(round(share, 2)), share, shade=np.nan_to_num(share) ** 0.5)

"""The latent factors: how many, what removing them did, and what they stand for."""

from collections.abc import Iterator

import numpy as np

from farmpipe.cohorts.audit.explained import explained
from farmpipe.core.arrays import Floats
from farmpipe.core.fits.classes import CLASS
from farmpipe.core.text import counted, listing
from farmpipe.evaluation.testability import batch_word
from farmpipe.report.blocks import Block, Cell, Figure, Row, Table, Text
from farmpipe.report.cells import number_cell
from farmpipe.report.data import (
    ReportData,
)
from farmpipe.report.numbers import percent
from farmpipe.report.plot import BLUE, FAINT, GREY, RED, Pen, Plot

_MOST_COMPONENTS = 30
_MOST_COLUMNS = 12
_MOST_FACTORS = 15
_MOST_FACTORS_IN_HALF_WIDTH = 4
_SUMMED_COMPONENTS = 10
_WIDEST_BAR = 24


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
        yield from _correlations(study)
        yield from _against_clinical(study)
        yield from _irrepresentable(study)


def _summary(study: ReportData) -> str:
    kept, estimate = study.factors.facts["n_factors"], study.factors.facts["estimate"]
    text = "A factor is a pattern that moves many genes at once, such as a cell type or a batch. "
    if study.config.factors.number != "ratio":
        text += f"The config sets {counted(kept, 'factor')}; the estimate would be K̂ = {estimate}."
    elif kept:
        text += f"The eigen-ratio finds {counted(kept, 'factor')} (K̂ = {kept})."
    else:
        text += "No component stands out from noise here (K̂ = 0)."
    if not kept:
        return text + " Nothing is adjusted, so factor-adjusted methods see the genes as they are."
    share = study.frame(study.factors, "spectrum")["share"].head(kept).sum()
    subject = "It carries" if kept == 1 else "Together they carry"
    return text + f" {subject} {percent(share)} of the variance of the standardised genes."


def _spectrum(study: ReportData, column: str) -> tuple[Floats, Floats]:
    """Return the components that are drawn, and their values in one column."""
    considered = max(study.config.factors.max, study.factors.facts["n_factors"] + 1)
    shown = study.frame(study.factors, "spectrum").head(min(considered, _MOST_COMPONENTS))
    return shown["component"].to_numpy(), shown[column].to_numpy()


def _scree(study: ReportData) -> Figure:
    component, share = _spectrum(study, "share")
    kept = study.factors.facts["n_factors"]
    factor, rest = Pen("Kept as a factor", BLUE, "-", 6), Pen("Not kept", FAINT, "-", 6)
    plot = Plot("Principal component", "Share of variance (%)", [factor, rest], height=130)
    pens = [factor if k <= kept else rest for k in component]
    width = 0.7 * plot.frame.width / (len(component) + 0.2)
    plot.lines(
        [((k, k), (0, 100 * part)) for k, part in zip(component, share, strict=True)],
        [pen._replace(width=min(width, _WIDEST_BAR)) for pen in pens],
    )
    plot.scale("x", [0.4, len(component) + 0.6], pad=0, whole=True)
    plot.scale("y", [0, 106 * share.max()], pad=0)
    first = share[:_SUMMED_COMPONENTS]
    caption = (
        "How much of the genes' variation each principal component carries. The first "
        f"{len(first)} carry {percent(first.sum())} in all."
    )
    return Figure("scree", "Scree plot", caption, plot)


def _ratios(study: ReportData) -> Figure:
    component, ratio = _spectrum(study, "ratio")
    estimate = study.factors.facts["estimate"]
    key = [Pen(f"The estimate: {estimate}", RED, "-", 4)] if estimate else []
    plot = Plot("Principal component", "Ratio to the next eigenvalue", key, height=130)
    plot.lines([(component, ratio)], [Pen("", GREY, "-", 0.8)])
    plot.points(component, ratio, [RED if k == estimate else GREY for k in component])
    plot.scale("x", [0.4, len(component) + 0.6], pad=0, whole=True)
    plot.scale("y", [1], ratio, pad=0.08)
    caption = (
        "The number of factors is estimated where this ratio peaks, or as 0 if the first "
        "eigenvalue is within reach of pure noise."
    )
    return Figure("eigen_ratios", "Eigen-ratios", caption, plot)


def _correlations(study: ReportData) -> Iterator[Figure]:
    table = study.frame(study.factors, "correlations")
    if table.empty:
        return
    key = [Pen("Before adjustment", GREY, "--"), Pen("After", BLUE)]
    plot = Plot("Correlation between two genes", "Density", key, height=130)
    correlation, densities = table["correlation"], [table["before"], table["after"]]
    plot.lines([(correlation, density) for density in densities], key)
    plot.scale("x", [-1, 1], pad=0)
    plot.scale("y", [0], 1.05 * np.array(densities), pad=0)
    before, after = (abs(correlation) @ density / (density.sum() or 1) for density in densities)
    caption = (
        f"Removing the factors took the mean absolute correlation of gene pairs from {before:.2f} "
        f"to {after:.2f}. The less alike the genes are, the easier the right ones are to select."
    )
    yield Figure("correlations", "What adjustment did", caption, plot)


def _irrepresentable(study: ReportData) -> Iterator[Table]:
    rows: list[Row] = [
        [
            Cell(study.label(method), detail=row.get(CLASS, "")),
            number_cell(row["before"], 2),
            number_cell(row["after"], 2),
        ]
        for method in study.selectors
        for row in study.frame(study.fits[method], "irrepresentable").to_dict("records")
    ]
    if rows:
        yield Table(
            "irrepresentable",
            "The irrepresentable statistic Γ∞",
            ["Genes of", "Before adjustment", "After"],
            rows,
            "It measures how well other genes can stand in for the selected ones. Below 1, the "
            "lasso can in theory tell them apart.",
            "sortable half",
        )


def _against_clinical(study: ReportData) -> Iterator[Table]:
    scores = study.frame(study.factors, "scores").to_numpy().T[:_MOST_FACTORS]
    columns = {name: values for name, values in study.clinical.items() if name != "sample"}
    scored = study.factors.facts["samples"]
    shares = {name: explained(scores, values[scored]) for name, values in columns.items()}
    usable = [name for name in shares if not np.isnan(shares[name]).all()]
    usable.sort(key=lambda name: -np.nanmax(shares[name]))
    rows: list[Row] = [
        [name, *map(_explained_cell, shares[name])] for name in usable[:_MOST_COLUMNS]
    ]
    if not rows:
        return
    note = (
        "Adjusted R², so chance alone gives about 0%. A high share for a batch, site or date means "
        "that the factor is technical; if that column also differs between outcomes, the "
        "predictions may rest on it."
    )
    if study.outcome.batches is not None:
        note += f" The factors are those left within each {batch_word(study.cohort)}."
    if len(usable) > len(rows):
        note += f" The top {len(rows)} of {len(usable)} columns."
    yield Table(
        "factors_explained",
        "Share of each factor that a clinical column explains",
        ["Column", *(f"Factor {k + 1}" for k in range(len(scores)))],
        rows,
        note,
        style="sortable half" if len(scores) <= _MOST_FACTORS_IN_HALF_WIDTH else "sortable",
    )


def _explained_cell(share: float) -> Cell:
    return Cell(percent(round(share, 2)), share, shade=np.nan_to_num(share) ** 0.5)

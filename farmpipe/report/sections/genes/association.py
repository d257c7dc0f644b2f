"""Each gene's association with the outcome, beyond the factors and covariates."""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from farmpipe.core.fits.classes import CLASS
from farmpipe.core.text import counted, joined
from farmpipe.report.blocks import Block, Figure, Table, Text
from farmpipe.report.cells import number_cell, unit_cell
from farmpipe.report.charts import BLUE, RED, Pen, chart, cloud, diagonal, name_points, shortened
from farmpipe.report.data import ReportData, frame
from farmpipe.report.numbers import limits

_FALSE_DISCOVERY_RATE = 0.05
"""This is the customary level. tables/association.tsv has the q-values for any other."""
_FEWEST_NAMED, _MOST_GENES = 3, 10
_LONGEST_CLASS = 14
_OTHER = Pen("Not significant", "#aab1b8", "-", 4)
_DISCOVERED = Pen(f"q < {_FALSE_DISCOVERY_RATE}", BLUE, "-", 4)
_KEPT = Pen("Passes the Bayesian threshold", RED, "-", 4)


def blocks(study: ReportData) -> Iterator[Block]:
    genes = frame(study.association, "association")
    if genes.empty:
        return
    notes = study.association.facts["notes"]
    if (genes["p"] == 1).all():
        yield Text(" ".join(["This design gives no evidence about any single gene.", *notes]))
        return
    found, kept = (genes["q"] < _FALSE_DISCOVERY_RATE).sum(), genes["kept_by_map"].sum()
    each, noun = (" for each class against the rest", "test") if study.classes else ("", "gene")
    given = f", given {joined(held)}" if (held := _held(study)) else ""
    yield _volcano(study, genes)
    text = (
        f"Each gene was also tested on its own{each}{given}. "
        f"Of {counted(len(genes), noun)}, {found:,} passed at a false discovery rate of "
        f"{_FALSE_DISCOVERY_RATE:.0%}, and {kept:,} passed a Bayesian threshold that adapts to "
        "how many genes have an effect. A gene can be associated with the outcome and still add "
        "nothing to a signature."
    )
    yield Text(" ".join([text, *notes]), "text half")


def detail(study: ReportData) -> Iterator[Block]:
    """Yield the strongest genes, and what adjustment did to all."""
    genes = frame(study.association, "association")
    if (genes["p"] == 1).all():
        return
    yield _strongest(study, genes)
    if _held(study):
        yield _adjustment(genes)


def _held(study: ReportData) -> list[str]:
    held = {"the factors": study.factors.facts["n_factors"], "the covariates": study.covariates}
    return [name for name, present in held.items() if present]


def _volcano(study: ReportData, genes: pd.DataFrame) -> Figure:
    effect = study.association.facts["effect"]
    axes = chart(effect[0].upper() + effect[1:], "−log₁₀ p", list(_layers(genes)))
    evidence = -np.log10(genes["p"].clip(lower=sys.float_info.min))
    axes.set(xlim=limits(genes["effect"], -genes["effect"]), ylim=limits([0], 1.08 * evidence))
    _scatter(axes, genes, genes["effect"], evidence)
    found = (genes["q"] < _FALSE_DISCOVERY_RATE).sum()
    top = genes.head(np.clip(found, _FEWEST_NAMED, _MOST_GENES))
    names = top["gene"].map(study.gene_names(top["gene"])).map(shortened)
    if CLASS in top:
        names += [f" ({shortened(name, _LONGEST_CLASS)})" for name in top[CLASS]]
    name_points(axes, zip(names, top["effect"], evidence[top.index], strict=True))
    dot = "a gene and class" if study.classes else "a gene"
    caption = (
        f"One dot {dot}: the higher, the stronger the evidence, and the further from the middle, "
        "the larger the effect. The strongest are named where there is room."
    )
    return Figure("association", "Volcano plot of single genes", caption, axes)


def _adjustment(genes: pd.DataFrame) -> Figure:
    axes = chart("z without adjustment", "z with adjustment", list(_layers(genes)))
    diagonal(axes, genes["unadjusted_z"], genes["z"])
    _scatter(axes, genes, genes["unadjusted_z"], genes["z"])
    caption = (
        "A gene that falls from the diagonal towards zero owed its association to what was "
        "adjusted for; one that moves away from zero was hidden by it."
    )
    return Figure("association_adjusted", "Before and after adjustment", caption, axes)


def _layers(genes: pd.DataFrame) -> dict[Pen, pd.Series]:
    """Return which genes each pen draws, for the pens that draw any."""
    kept, discovered = genes["kept_by_map"], genes["q"] < _FALSE_DISCOVERY_RATE
    layers = {_OTHER: ~kept & ~discovered, _DISCOVERED: ~kept & discovered, _KEPT: kept}
    return {pen: rows for pen, rows in layers.items() if rows.any()}


def _scatter(axes: Axes, genes: pd.DataFrame, x: pd.Series, y: pd.Series) -> None:
    for pen, rows in _layers(genes).items():
        cloud(axes, x[rows], y[rows], pen.colour)


def _strongest(study: ReportData, genes: pd.DataFrame) -> Table:
    rows = [
        [
            study.gene_cell(row["gene"]),
            row.get(CLASS),
            unit_cell(row["effect"], 2),
            unit_cell(row["unadjusted_effect"], 2),
            number_cell(row["z"], 1),
            *(unit_cell(row[name], 2) for name in ("p", "q")),
        ]
        for row in genes.head(_MOST_GENES).to_dict("records")
    ]
    return Table(
        "associations",
        "The strongest associations",
        ["Gene", "Class", "Effect", "Unadjusted effect", "z", "p", "q"],
        rows,
        f"Effect: {study.association.facts['effect']}.",
    )

"""Each gene's association with the outcome, beyond the factors and covariates."""

from collections.abc import Iterator

import numpy as np

from farmpipe.core.arrays import Columns, Floats
from farmpipe.report.blocks import Block, Figure, Table, Text
from farmpipe.report.cells import count, listed, number_cell, unit_cell
from farmpipe.report.data import ReportData, Stored
from farmpipe.report.plot import BLUE, RED, Pen, Plot

_FALSE_DISCOVERY_RATE = 0.05
_MOST_GENES = 10
_KEY = [
    Pen("Other genes", "#aab1b8", "-", 4),
    Pen(f"q < {_FALSE_DISCOVERY_RATE}", BLUE, "-", 4),
    Pen("Kept by MAP", RED, "-", 4),
]


def blocks(study: ReportData) -> Iterator[Block]:
    if not (genes := study.association.columns("association")):
        return
    held = ["the factors"] * bool(study.factors.facts["n_factors"])
    held += ["the covariates"] * bool(study.covariates)
    found, kept = (genes["q"] < _FALSE_DISCOVERY_RATE).sum(), genes["kept_by_map"].sum()
    yield Text(
        f"Each gene was also tested on its own{f', given {listed(held)}' if held else ''}. "
        f"Of {count(len(genes['q']), 'gene')}, {found:,} passed at a false discovery rate of "
        f"{_FALSE_DISCOVERY_RATE:.0%}, and the MAP threshold kept {kept:,}. A gene can be "
        "associated with the outcome and still add nothing to a signature."
    )
    yield _volcano(genes, study.association.facts["effect"])
    if held:
        yield _adjustment(genes)
    yield _strongest(study, genes)


def _volcano(genes: Columns, effect: str) -> Figure:
    plot = Plot("Effect", "−log₁₀ p", _KEY, height=170)
    evidence = -np.log10(np.maximum(genes["p"], np.finfo(float).tiny))
    plot.scale("x", genes["effect"], -genes["effect"])
    plot.scale("y", [0], evidence)
    _scatter(plot, genes["effect"], evidence, genes)
    caption = f"One dot a gene. The effect is the {effect}."
    return Figure("association", "Association with the outcome", caption, plot)


def _adjustment(genes: Columns) -> Figure:
    plot = Plot("z without adjustment", "z with adjustment", _KEY, height=170)
    for axis in "xy":
        extent = plot.scale(axis, genes["unadjusted_z"], genes["z"])
    plot.guide(extent, extent)
    _scatter(plot, genes["unadjusted_z"], genes["z"], genes)
    caption = (
        "A gene that falls from the diagonal towards zero owed its association to what was "
        "adjusted for; one that moves away from zero was hidden by it."
    )
    return Figure("association_adjusted", "Before and after adjustment", caption, plot)


def _scatter(plot: Plot, x: Floats, y: Floats, genes: Columns) -> None:
    status = np.where(genes["kept_by_map"], 2, genes["q"] < _FALSE_DISCOVERY_RATE)
    for code, pen in enumerate(_KEY):
        plot.cloud(x[status == code], y[status == code], pen.colour)


def _strongest(study: ReportData, genes: Columns) -> Table:
    top = Stored({"top": {name: values[:_MOST_GENES] for name, values in genes.items()}}, {})
    rows = [
        [
            study.gene_cell(row["gene"]),
            unit_cell(row["effect"], 2),
            unit_cell(row["unadjusted_effect"], 2),
            number_cell(row["z"], 1),
            *(unit_cell(row[name], 2) for name in ("p", "q")),
        ]
        for row in top.records("top")
    ]
    return Table(
        "The strongest associations",
        ["Gene", "Effect", "Unadjusted effect", "z", "p", "q"],
        rows,
        f"Effect: {study.association.facts['effect']}. tables/association.tsv has every gene.",
    )

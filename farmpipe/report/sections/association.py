"""Each gene's association with the outcome, beyond the factors and covariates."""

import sys
from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.transforms import Bbox

from farmpipe.core.arrays import Floats
from farmpipe.core.fits.classes import CLASS
from farmpipe.core.text import counted, joined
from farmpipe.report.blocks import Block, Figure, Table, Text
from farmpipe.report.cells import number_cell, unit_cell
from farmpipe.report.data import (
    ReportData,
)
from farmpipe.report.labels import shortened, text_width
from farmpipe.report.plot import BLUE, RED, Pen, Plot

_FALSE_DISCOVERY_RATE = 0.05
"""The customary level. tables/association.tsv has the q-values for any other."""
_FEWEST_NAMED, _MOST_GENES = 3, 10
_NAME_SIZE, _LONGEST_NAME = 7, 90
_OTHER = Pen("Not significant", "#aab1b8", "-", 4)
_DISCOVERED = Pen(f"q < {_FALSE_DISCOVERY_RATE}", BLUE, "-", 4)
_KEPT = Pen("Passes the Bayesian threshold", RED, "-", 4)


def blocks(study: ReportData) -> Iterator[Block]:
    genes = study.frame(study.association, "association")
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
    genes = study.frame(study.association, "association")
    if (genes["p"] == 1).all():
        return
    yield _strongest(study, genes)
    if _held(study):
        yield _adjustment(genes)


def _held(study: ReportData) -> list[str]:
    held = {"the factors": study.factors.facts["n_factors"], "the covariates": study.covariates}
    return [name for name, present in held.items() if present]


def _volcano(study: ReportData, genes: pd.DataFrame) -> Figure:
    effect, layers = study.association.facts["effect"], _layers(genes)
    plot = Plot(effect[0].upper() + effect[1:], "−log₁₀ p", list(layers), height=180)
    evidence = -np.log10(genes["p"].clip(lower=sys.float_info.min))
    plot.scale("x", genes["effect"], -genes["effect"])
    plot.scale("y", [0], 1.05 * evidence)
    _scatter(plot, genes["effect"], evidence, layers)
    found = (genes["q"] < _FALSE_DISCOVERY_RATE).sum()
    top = genes.head(np.clip(found, _FEWEST_NAMED, _MOST_GENES))
    names = study.gene_names(top["gene"])
    _name_dots(plot, top["gene"].map(names), plot.place(top["effect"], evidence[top.index]))
    dot = "a gene and class" if study.classes else "a gene"
    caption = (
        f"One dot {dot}: the higher, the stronger the evidence, and the further from the middle, "
        "the larger the effect. The strongest are named where there is room."
    )
    return Figure("association", "Volcano plot of single genes", caption, plot)


def _name_dots(plot: Plot, names: Iterable[str], dots: Floats) -> None:
    """Write each name beside its dot, on the first side where it covers no name or named dot."""
    taken = [Bbox.from_bounds(x - 1, y - 1, 2, 2) for x, y in dots]
    for name, (x, y) in zip(names, dots, strict=True):
        text = shortened(name, _LONGEST_NAME)
        width = text_width(text) * _NAME_SIZE / 8
        for dy, dx in product((0, 4, -4, 7, -7), (3, -3)):
            box = Bbox.from_bounds(x + dx - (dx < 0) * width, y + dy - 3.5, width, _NAME_SIZE)
            if plot.frame.x0 < box.x0 and box.x1 < plot.size[0] and not box.count_overlaps(taken):
                plot.write(x + dx, y + dy, text, size=_NAME_SIZE, ha="left" if dx > 0 else "right")
                taken.append(box)
                break


def _adjustment(genes: pd.DataFrame) -> Figure:
    layers = _layers(genes)
    plot = Plot("z without adjustment", "z with adjustment", list(layers), height=170)
    for axis in "xy":
        extent = plot.scale(axis, genes["unadjusted_z"], genes["z"])
    plot.guide(extent, extent)
    _scatter(plot, genes["unadjusted_z"], genes["z"], layers)
    caption = (
        "A gene that falls from the diagonal towards zero owed its association to what was "
        "adjusted for; one that moves away from zero was hidden by it."
    )
    return Figure("association_adjusted", "Before and after adjustment", caption, plot)


def _layers(genes: pd.DataFrame) -> dict[Pen, pd.Series]:
    """Return which genes each pen draws, for the pens that draw any."""
    kept, discovered = genes["kept_by_map"], genes["q"] < _FALSE_DISCOVERY_RATE
    layers = {_OTHER: ~kept & ~discovered, _DISCOVERED: ~kept & discovered, _KEPT: kept}
    return {pen: rows for pen, rows in layers.items() if rows.any()}


def _scatter(plot: Plot, x: pd.Series, y: pd.Series, layers: dict[Pen, pd.Series]) -> None:
    for pen, rows in layers.items():
        plot.cloud(x[rows], y[rows], pen.colour)


def _strongest(study: ReportData, genes: pd.DataFrame) -> Table:
    rows = [
        [
            study.gene_cell(row["gene"]),
            *([row[CLASS]] if study.classes else []),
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
        [
            "Gene",
            *(["Class"] if study.classes else []),
            "Effect",
            "Unadjusted effect",
            "z",
            "p",
            "q",
        ],
        rows,
        f"Effect: {study.association.facts['effect']}. tables/association.tsv has every gene.",
    )

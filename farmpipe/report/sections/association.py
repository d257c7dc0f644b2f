"""Each gene's association with the outcome, beyond the factors and covariates."""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

from farmpipe.core.classes import CLASS
from farmpipe.core.text import counted, joined
from farmpipe.report.blocks import Block, Figure, Table, Text
from farmpipe.report.cells import number_cell, unit_cell
from farmpipe.report.data import (
    ReportData,
)
from farmpipe.report.plot import BLUE, RED, Pen, Plot

_FALSE_DISCOVERY_RATE = 0.05
"""The customary level. tables/association.tsv has the q-values for any other."""
_MOST_GENES = 10
_OTHER = Pen("Other genes", "#aab1b8", "-", 4)
_DISCOVERED = Pen(f"q < {_FALSE_DISCOVERY_RATE}", BLUE, "-", 4)
_KEPT = Pen("Kept by MAP", RED, "-", 4)
_KEY = [_OTHER, _DISCOVERED, _KEPT]


def blocks(study: ReportData) -> Iterator[Block]:
    genes = study.frame(study.association, "association")
    if genes.empty:
        return
    notes = study.association.facts["notes"]
    if (genes["p"] == 1).all():
        yield Text(" ".join(["This design gives no evidence about any single gene.", *notes]))
        return
    held = []
    if study.factors.facts["n_factors"]:
        held.append("the factors")
    if study.covariates:
        held.append("the covariates")
    given = f", given {joined(held)}" if held else ""
    found, kept = (genes["q"] < _FALSE_DISCOVERY_RATE).sum(), genes["kept_by_map"].sum()
    each, noun = (" for each class against the rest", "test") if study.classes else ("", "gene")
    yield Text(
        f"Each gene was also tested on its own{each}{given}. "
        f"Of {counted(len(genes), noun)}, {found:,} passed at a false discovery rate of "
        f"{_FALSE_DISCOVERY_RATE:.0%}, and the MAP threshold kept {kept:,}. A gene can be "
        "associated with the outcome and still add nothing to a signature."
    )
    if notes:
        yield Text(" ".join(notes))
    yield _volcano(genes, study.association.facts["effect"])
    if held:
        yield _adjustment(genes)
    yield _strongest(study, genes)


def _volcano(genes: pd.DataFrame, effect: str) -> Figure:
    plot = Plot("Effect", "−log₁₀ p", _KEY, height=170)
    evidence = -np.log10(genes["p"].clip(lower=sys.float_info.min))
    plot.scale("x", genes["effect"], -genes["effect"])
    plot.scale("y", [0], evidence)
    _scatter(plot, genes["effect"], evidence, genes)
    caption = f"One dot a gene. The effect is the {effect}."
    return Figure("association", "Association with the outcome", caption, plot)


def _adjustment(genes: pd.DataFrame) -> Figure:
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


def _scatter(plot: Plot, x: pd.Series, y: pd.Series, genes: pd.DataFrame) -> None:
    kept, discovered = genes["kept_by_map"], genes["q"] < _FALSE_DISCOVERY_RATE
    layers = {_OTHER: ~kept & ~discovered, _DISCOVERED: ~kept & discovered, _KEPT: kept}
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

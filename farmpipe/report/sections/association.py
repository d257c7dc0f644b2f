"""Each gene's association with the outcome, beyond the factors and covariates."""

from collections.abc import Iterator

import numpy as np

from farmpipe.models.arrays import Table as Columns
from farmpipe.report.blocks import Block, Cell, Figure, Table, Text
from farmpipe.report.plot import BLUE, RED, Pen, Plot
from farmpipe.report.study import Stored, Study
from farmpipe.report.wording import count, listed, number_cell, significant

_FALSE_DISCOVERY_RATE = 0.05
_MOST_GENES = 10


def blocks(study: Study) -> Iterator[Block]:
    if not (genes := study.association.columns("association")):
        return
    held = ["the factors"] * bool(study.factors.facts["n_factors"])
    held += ["the covariates"] * bool(study.covariates)
    found, kept = (genes["q"] < _FALSE_DISCOVERY_RATE).sum(), genes["kept_by_map"].sum()
    yield Text(
        f"Each gene was also tested on its own{f', given {listed(held)}' if held else ''}. "
        f"Of {count(len(genes['q']), 'gene')}, {found:,} passed a false discovery rate of "
        f"{_FALSE_DISCOVERY_RATE:.0%} and {kept:,} the MAP threshold. A gene can be associated "
        "with the outcome and still add nothing to a signature."
    )
    yield _plot(genes)
    yield _strongest(study, genes)


def _plot(genes: Columns) -> Figure:
    key = [Pen("Other genes", "#aab1b8"), Pen("q < 0.05", BLUE), Pen("Kept by MAP", RED)]
    key = [pen._replace(width=4) for pen in key]
    plot = Plot("z without adjustment", "z with adjustment", key, height=190)
    plain, adjusted = genes["unadjusted_z"], genes["z"]
    for axis in "xy":
        extent = plot.scale(axis, plain, adjusted)
    plot.guide(extent, extent)
    status = np.where(genes["kept_by_map"], 2, genes["q"] < _FALSE_DISCOVERY_RATE)
    for code, pen in enumerate(key):
        plot.cloud(plain[status == code], adjusted[status == code], pen.colour)
    caption = (
        "One dot a gene. A gene that falls from the diagonal towards zero owed its association "
        "to what was adjusted for; one that moves away from zero was hidden by it."
    )
    return Figure("association", "Association before and after adjustment", caption, plot)


def _strongest(study: Study, genes: Columns) -> Table:
    top = Stored({"top": {name: values[:_MOST_GENES] for name, values in genes.items()}}, {})
    rows = [
        [
            study.gene_cell(row["gene"]),
            Cell(significant(row["effect"], 2), row["effect"]),
            number_cell(row["z"], 1),
            *(Cell(significant(row[name], 2), row[name]) for name in ("p", "q")),
        ]
        for row in top.records("top")
    ]
    return Table(
        "The strongest associations",
        ["Gene", "Effect", "z", "p", "q"],
        rows,
        f"Effect: {study.association.facts['effect']}. tables/association.tsv has every gene.",
        "sortable half",
    )

"""How each method reached its model on all samples, drawn from the tables that it left."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from farmpipe.core.fits.classes import CLASS
from farmpipe.core.text import counted
from farmpipe.report.blocks import Block, Cell, Figure, Folded, Table, Text, renamed
from farmpipe.report.cells import number_cell, share_cell, unit_cell
from farmpipe.report.data import (
    FitResults,
    ReportData,
)
from farmpipe.report.labels import shortened
from farmpipe.report.numbers import significant
from farmpipe.report.plot import FAINT, GREY, LINE_HEIGHT, Pen, Plot
from farmpipe.report.sections.posterior import competing_models, inclusion, posterior_by_size

_MOST_PATHS = 80
_NAMED_PATHS = 5


def blocks(study: ReportData) -> Iterator[Block]:
    yield Text("These are the fits to all samples.")
    for method in study.methods:
        for note in study.fits[method].facts["notes"]:
            yield Text(f"{study.label(method)}: {note}", "warning")
    if study.classes:
        yield from _of_classes(study)
        return
    for parts in ((_cv, _paths), (posterior_by_size, competing_models, inclusion), (_blend,)):
        for method, part in product(study.selectors, parts):
            yield from part(study, method, study.fits[method])


def _of_classes(study: ReportData) -> Iterator[Block]:
    """Yield one figure for each cross-validation, and the tables of each class."""
    for method in study.selectors:
        if len(cv := study.frame(study.fits[method], "cv")):
            yield _cv_of_classes(study, method, cv)
    fits = {
        (m, name): study.fits[m].of_class(name) for m in study.selectors for name in study.classes
    }
    for name in study.classes:
        parts = product(study.selectors, (competing_models, inclusion, _blend))
        tables = [
            table for method, part in parts for table in part(study, method, fits[method, name])
        ]
        if tables:
            fold = Folded(f"The fits of {name} against the rest", tables)
            yield renamed(fold, f"class_{name}_", f", for {name}")


def _cv_of_classes(study: ReportData, method: str, cv: pd.DataFrame) -> Figure:
    curves = {study.class_pen(str(name)): own for name, own in cv.groupby(CLASS, sort=False)}
    plot = Plot("Penalty λ", f"Held-out {study.words.loss}", list(curves), height=120)
    plot.scale("y", cv["loss"])
    plot.lines([(np.log10(own["lambda"]), own["loss"]) for own in curves.values()], list(curves))
    chosen = cv[cv["chosen"]]
    plot.points(np.log10(chosen["lambda"]), chosen["loss"], [pen.colour for pen in curves], 34)
    plot.log_scale(np.log10(cv["lambda"]), falling=True)
    caption = (
        "The error on folds of the samples as the penalty falls and genes enter. Each class "
        "against the rest has its own curve, and the dot marks its λ."
    )
    return Figure(f"cv_{method}", f"{study.label(method)}: cross-validation", caption, plot)


def _cv(study: ReportData, method: str, fit: FitResults) -> Iterator[Block]:
    cv = study.frame(fit, "cv")
    if cv.empty:
        return
    pen = study.pen(method)._replace(width=1.3)
    plot = Plot("Penalty λ", f"Held-out {study.words.loss}", height=120)
    chosen = cv[cv["chosen"]].iloc[0]
    penalty, chosen_penalty = np.log10(cv["lambda"]), np.log10(chosen["lambda"])
    low, high = cv["loss"] - cv["se"], cv["loss"] + cv["se"]
    plot.guide([chosen_penalty] * 2, plot.scale("y", cv["loss"], low, high))
    plot.band(penalty, low, high, pen.colour)
    plot.lines([(penalty, cv["loss"])], [pen])
    plot.points(chosen_penalty, chosen["loss"], [pen.colour], 34)
    plot.log_scale(penalty, falling=True)
    caption = (
        "The error on folds of the samples as the penalty falls and genes enter, with one standard "
        f"error. The chosen λ, {significant(chosen['lambda'])}, "
        f"gives {counted(chosen['size'], 'gene')}."
    )
    yield Figure(f"cv_{method}", f"{study.label(method)}: cross-validation", caption, plot)


def _paths(study: ReportData, method: str, fit: FitResults) -> Iterator[Block]:
    path = study.frame(fit, "path")
    if path.empty:
        return
    cv = study.frame(fit, "cv")
    genes, row = np.unique(path["gene"], return_inverse=True)
    # A step at which no gene is in the model has no row in `path`.
    steps = np.union1d(path["lambda"], cv.loc[cv["size"] == 0, "lambda"].astype(float))
    curves = np.zeros((len(genes), len(steps)))
    curves[row, np.searchsorted(steps, path["lambda"])] = path["coefficient"]
    selected = np.isin(genes, study.signature(method)["gene"])
    shown = np.lexsort([abs(curves).max(axis=1), selected])[-_MOST_PATHS:]
    plot = Plot("Penalty λ", "Coefficient per SD", height=120, right=70)
    penalty, colour = np.log10(steps), study.pen(method).colour
    extent = plot.scale("y", [0], curves[shown])
    if not cv.empty:
        plot.guide([np.log10(cv[cv["chosen"]].iloc[0]["lambda"])] * 2, extent)
    pens = [Pen("", colour if selected[gene] else FAINT, "-", 0.7) for gene in shown]
    plot.lines([(penalty, curves[gene]) for gene in shown], pens)
    plot.log_scale(penalty, falling=True)
    named = shown[selected[shown]][-_NAMED_PATHS:]
    names = study.gene_names(genes[named])
    _name_ends(plot, dict(zip(names.values(), curves[named, 0], strict=True)))
    caption = "Genes enter as the penalty falls. Those at the chosen λ, the line, are in colour."
    if len(genes) > _MOST_PATHS:
        caption += f" {_MOST_PATHS} of {len(genes):,} are drawn."
    yield Figure(f"path_{method}", f"{study.label(method)}: coefficient paths", caption, plot)


def _name_ends(plot: Plot, ends: dict[str, float]) -> None:
    """Write names at the ends of curves, leaving out any that would cover a larger curve's."""
    taken: list[float] = []
    for name, end in reversed(ends.items()):
        y = plot.place(0, end)[0, 1]
        if end and all(abs(y - other) > 0.7 * LINE_HEIGHT for other in taken):
            plot.write(plot.frame.x1, y, shortened(name, 78), size=7, color=GREY)
            taken.append(y)


def _blend(study: ReportData, method: str, fit: FitResults) -> Iterator[Table]:
    rows = [
        [
            Cell(row["fit"]),
            number_cell(row["components"], 1),
            number_cell(row["genes"], 0),
            unit_cell(row["loss"]),
            share_cell(row["weight"], study.pen(method).colour),
        ]
        for row in study.frame(fit, "blend").to_dict("records")
    ]
    if rows:
        yield Table(
            f"fits_{method}",
            f"{study.label(method)}: the fits that are averaged",
            ["Fit", "Effective components", "Genes", "Held-out loss", "Weight"],
            rows,
            "A ridge is on the principal components, and has lasso genes on top. The marginal "
            "score weights each gene by its own test, and its count of genes is an effective one. "
            "Weight on many components means that the signal is spread over many genes.",
            "sortable half",
        )

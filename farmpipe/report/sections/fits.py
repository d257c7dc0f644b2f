"""How each method reached its model on all samples, drawn from the tables that it left."""

from collections.abc import Iterator

import numpy as np

from farmpipe.report.blocks import Block, Cell, Figure, Items, Table, Text
from farmpipe.report.plot import FAINT, GREY, LINE_HEIGHT, Pen, Plot, shortened
from farmpipe.report.sections.posterior import competing_models, inclusion, posterior_by_size
from farmpipe.report.study import Stored, Study, label
from farmpipe.report.wording import count, number_cell, share_cell, significant

_MOST_PATHS = 80
_NAMED_PATHS = 5


def blocks(study: Study) -> Iterator[Block]:
    yield Text("How each method arrived at its model on all samples.")
    notes = [f"{label(m)}: {note}" for m in study.methods for note in study.fits[m].facts["notes"]]
    if notes:
        yield Items(notes)
    for method in study.selectors:
        for part in (_cv, _paths, _blend, posterior_by_size, competing_models, inclusion):
            yield from part(study, method, study.fits[method])


def _cv(study: Study, method: str, fit: Stored) -> Iterator[Block]:
    if not (cv := fit.columns("cv")):
        return
    pen = study.pen(method)._replace(width=1.3)
    y_label = "Held-out squared error" if study.kind == "continuous" else "Held-out deviance"
    plot = Plot("Penalty λ", y_label, height=120)
    penalty, chosen = np.log10(cv["lambda"]), np.argmax(cv["chosen"])
    low, high = cv["loss"] - cv["se"], cv["loss"] + cv["se"]
    plot.guide([penalty[chosen]] * 2, plot.scale("y", cv["loss"], low, high))
    plot.band(penalty, low, high, pen.colour)
    plot.lines([(penalty, cv["loss"])], [pen])
    plot.points(penalty[chosen], cv["loss"][chosen], [pen.colour], 34)
    plot.log_scale(penalty)
    plot.axes.invert_xaxis()
    caption = (
        f"With one standard error. The chosen λ, {significant(cv['lambda'][chosen])}, "
        f"gives {count(cv['size'][chosen], 'gene')}."
    )
    yield Figure(f"cv_{method}", f"{label(method)}: cross-validation", caption, plot)


def _paths(study: Study, method: str, fit: Stored) -> Iterator[Block]:
    if not (path := fit.columns("path")):
        return
    cv = fit.columns("cv")
    genes, row = np.unique(path["gene"], return_inverse=True)
    # A step at which no gene is in the model has no row in `path`.
    steps = np.union1d(path["lambda"], cv["lambda"][cv["size"] == 0] if cv else [])
    curves = np.zeros((len(genes), len(steps)))
    curves[row, np.searchsorted(steps, path["lambda"])] = path["coefficient"]
    selected = np.isin(genes, [gene["gene"] for gene in study.signature(method)])
    shown = np.lexsort([abs(curves).max(axis=1), selected])[-_MOST_PATHS:]
    plot = Plot("Penalty λ", "Coefficient", height=120, right=62)
    penalty, colour = np.log10(steps), study.pen(method).colour
    extent = plot.scale("y", [0], curves[shown])
    if cv:
        plot.guide([np.log10(cv["lambda"][np.argmax(cv["chosen"])])] * 2, extent)
    plot.lines(
        [(penalty, curves[gene]) for gene in shown],
        [Pen("", colour if selected[gene] else FAINT, "-", 0.7) for gene in shown],
    )
    edge = plot.log_scale(penalty)[0]
    plot.axes.invert_xaxis()
    named = shown[selected[shown]][-_NAMED_PATHS:]
    _name_ends(plot, edge, {study.gene_name(genes[k]): curves[k, 0] for k in named})
    caption = "Genes enter as the penalty falls. Those in the signature are in colour."
    if len(genes) > _MOST_PATHS:
        caption += f" {_MOST_PATHS} of {len(genes):,} are drawn."
    yield Figure(f"path_{method}", f"{label(method)}: coefficient paths", caption, plot)


def _name_ends(plot: Plot, x: float, ends: dict[str, float]) -> None:
    """Names at the ends of curves, leaving out any that would cover a larger curve's."""
    gap = 0.7 * LINE_HEIGHT * np.ptp(plot.axes.get_ylim()) / plot.area[1]
    taken: list[float] = []
    for name, y in reversed(ends.items()):
        if all(abs(y - other) > gap for other in taken):
            plot.label(x, y, shortened(name, 13), color=GREY)
            taken.append(y)


def _blend(study: Study, method: str, fit: Stored) -> Iterator[Block]:
    rows = [
        [
            Cell(significant(row["components"]), row["components"]),
            number_cell(row["genes"], 0),
            Cell(significant(row["loss"]), row["loss"]),
            share_cell(row["weight"], study.pen(method).colour),
        ]
        for row in fit.records("blend")
    ]
    if rows:
        yield Table(
            f"{label(method)}: the fits that are averaged",
            ["Effective components", "Genes", "Held-out loss", "Weight"],
            rows,
            "Each fit has principal components under a ridge penalty, and lasso genes on top. "
            "Weight on many components means that the signal is spread over many genes.",
            "sortable half",
        )

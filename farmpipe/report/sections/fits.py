"""How each method reached its model on all samples, drawn from the tables that it left."""

from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np

from farmpipe.core.text import counted
from farmpipe.report.blocks import Block, Cell, Figure, Folded, Row, Table, Text, renamed
from farmpipe.report.cells import count_cell, number_cell, share_cell, unit_cell
from farmpipe.report.charts import FAINT, GREY, GUIDE, band, chart, log_x, name_points, shortened
from farmpipe.report.data import FitResults, ReportData, frame, records
from farmpipe.report.numbers import brief, percent, significant

_MOST_PATHS = 80
_NAMED_PATHS = 5
_MOST_GENES, _MOST_LISTED = 10, 6
_CHART_HEIGHT = 165


def blocks(study: ReportData) -> Iterator[Block]:
    if study.selectors:
        yield Text("These are the fits to all samples.")
    # The first screen has the primary method's notes.
    for method in (name for name in study.fits if name != study.primary):
        for note in study.fits[method].facts["notes"]:
            yield Text(f"{study.label(method)}: {note}", "warning")
    for method in study.selectors:
        yield _cv(study, method)
        if not study.classes:
            yield _paths(study, method)
            yield _posterior_by_size(study, method)
    if not study.classes:
        yield from _tables(study, study.fits)
    for name in study.classes:
        fits = {method: study.fits[method].of_class(name) for method in study.selectors}
        fold = Folded(f"The fits of {name} against the rest", _tables(study, fits))
        yield renamed(fold, f"class_{name}_", f", for {name}")


def _tables(study: ReportData, fits: Mapping[str, FitResults]) -> list[Table]:
    parts = product(study.selectors, (_competing_models, _inclusion, _blend))
    return [table(study, method, fits[method]) for method, table in parts]


def _cv(study: ReportData, method: str) -> Figure | None:
    cv = frame(study.fits[method], "cv")
    if not (curves := study.by_pen(method, cv)):
        return None
    key = list(curves) if study.classes else []
    axes = chart("Penalty λ", f"Held-out {study.words.loss}", key, height=_CHART_HEIGHT)
    for pen, curve in curves.items():
        penalty, loss, chosen = curve["lambda"], curve["loss"], curve["chosen"]
        band(axes, penalty, loss - curve["se"], loss + curve["se"], pen.colour)
        axes.plot(penalty, loss, **pen._replace(width=1.3).style)
        axes.plot(penalty[chosen], loss[chosen], "o", color=pen.colour, markersize=7)
    log_x(axes)
    axes.invert_xaxis()
    caption = (
        "The error on folds of the samples as the penalty falls and genes enter, with one standard "
        f"error. A dot marks the chosen λ.{study.words.each_class}"
    )
    if len(curves) == 1:
        row = cv[cv["chosen"]].iloc[0]
        caption += f" It is {significant(row['lambda'])}, and gives {counted(row['size'], 'gene')}."
    return Figure(f"cv_{method}", f"{study.label(method)}: cross-validation", caption, axes)


def _paths(study: ReportData, method: str) -> Figure | None:
    path, cv = (frame(study.fits[method], table) for table in ("path", "cv"))
    if path.empty:
        return None
    genes, row = np.unique(path["gene"], return_inverse=True)
    # A step at which no gene is in the model has no row in `path`.
    steps = np.union1d(path["lambda"], cv.loc[cv["size"] == 0, "lambda"].astype(float))
    curves = np.zeros((len(genes), len(steps)))
    curves[row, np.searchsorted(steps, path["lambda"])] = path["coefficient"]
    selected = np.isin(genes, study.signature(method)["gene"])
    shown = np.lexsort([abs(curves).max(axis=1), selected])[-_MOST_PATHS:]
    axes = chart("Penalty λ", "Coefficient per SD", height=_CHART_HEIGHT)
    for penalty in cv["lambda"][cv["chosen"].astype(bool)]:
        axes.axvline(penalty, **GUIDE)
    for gene in shown:
        colour = study.pen(method).colour if selected[gene] else FAINT
        axes.plot(steps, curves[gene], color=colour, linewidth=0.7)
    log_x(axes)
    # The axis runs on to the right of the curves, to make room for their names.
    largest, smallest = axes.get_xlim()[::-1]
    axes.set_xlim(largest, smallest * (smallest / largest) ** 0.25)
    axes.margins(y=0.08)
    named = shown[selected[shown] & (curves[shown, 0] != 0)][::-1][:_NAMED_PATHS]
    names = map(shortened, study.gene_names(genes[named]).values())
    name_points(axes, zip(names, [steps[0]] * len(named), curves[named, 0], strict=True), GREY)
    caption = "Genes enter as the penalty falls. Those at the chosen λ, the line, are in colour."
    if len(genes) > _MOST_PATHS:
        caption += f" {_MOST_PATHS} of {len(genes):,} are drawn."
    return Figure(f"path_{method}", f"{study.label(method)}: coefficient paths", caption, axes)


def _posterior_by_size(study: ReportData, method: str) -> Figure | None:
    fit = study.fits[method]
    table = frame(fit, "posterior_by_size")
    if table.empty:
        return None
    axes = chart("Genes in the model", "Log posterior odds", height=_CHART_HEIGHT)
    axes.axvline(table["size"][table["chosen"]].iloc[0], **GUIDE)
    axes.plot(table["size"], table["log_posterior"], "o-", color=study.pen(method).colour, lw=1)
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    caption = "The best model found at each size, against the chosen one."
    hyperparameters = records(fit, "hyperparameters")
    if prior := [f"{row['name']} = {brief(row['value'])}" for row in hyperparameters]:
        caption += f" Prior: {', '.join(prior)}."
    return Figure(
        f"posterior_{method}", f"{study.label(method)}: posterior against size", caption, axes
    )


def _competing_models(study: ReportData, method: str, fit: FitResults) -> Table:
    rows = [
        [
            _genes(study, fit, row["rank"]),
            number_cell(row["log_posterior"], 1),
            share_cell(row["probability"], study.pen(method).colour),
        ]
        for row in records(fit, "competing_models")
    ]
    note = "Log posterior odds are against the chosen model. "
    if frame(fit, "inclusion").empty:
        column = "Share"
        note += (
            "Shares are among the models that the search visited, so they overstate the posterior "
            "probability."
        )
    else:
        column = "Probability"
        note += "Probabilities are estimated by sampling."
    title = f"{study.label(method)}: the best competing models"
    return Table(
        f"competing_models_{method}",
        title,
        ["Genes", "Log odds", column],
        rows,
        note,
        "sortable half prose",
    )


def _genes(study: ReportData, fit: FitResults, rank: int) -> Cell:
    """List a model's genes or, for a long one, how it differs from the best."""
    names = study.gene_names(frame(fit, "competing_genes")["gene"])
    best = [names[gene] for gene in frame(fit, "competing_genes", rank=1)["gene"]]
    genes = [names[gene] for gene in frame(fit, "competing_genes", rank=rank)["gene"]]
    if len(genes) <= _MOST_LISTED:
        return Cell(", ".join(genes) or "No gene")
    changes = [f"+{gene}" for gene in genes if gene not in best]
    changes += [f"−{gene}" for gene in best if gene not in genes]
    detail = ", ".join(changes[:_MOST_LISTED])
    if len(changes) > _MOST_LISTED:
        detail += ", …"
    return Cell(
        f"{len(genes)} genes", detail=f"the signature {detail}", values={"": ", ".join(genes)}
    )


def _inclusion(study: ReportData, method: str, fit: FitResults) -> Table:
    rows: list[Row] = [
        [
            study.gene_cell(row["gene"]),
            share_cell(row["probability"], study.pen(method).colour),
            Cell(
                f"{percent(row['lowest'])} to {percent(row['highest'])}",
                values={"low": row["lowest"], "high": row["highest"]},
            ),
        ]
        for row in records(fit, "inclusion")[:_MOST_GENES]
    ]
    return Table(
        f"inclusion_{method}",
        f"{study.label(method)}: the probability that a gene belongs in the model",
        ["Gene", "Probability", "Range over chains"],
        rows,
        "A wide range means that the chains have not run long enough to agree.",
        "sortable half",
    )


def _blend(study: ReportData, method: str, fit: FitResults) -> Table:
    rows = [
        [
            Cell(row["fit"]),
            number_cell(row["components"], 1),
            count_cell(row["genes"]),
            unit_cell(row["loss"]),
            share_cell(row["weight"], study.pen(method).colour),
        ]
        for row in records(fit, "blend")
    ]
    return Table(
        f"fits_{method}",
        f"{study.label(method)}: the fits that are averaged",
        ["Fit", "Effective components", "Genes", "Held-out loss", "Weight"],
        rows,
        "A ridge is on the principal components, and has lasso genes on top. The marginal "
        "score weights each gene by its own test, and its count of genes is an effective one. "
        "Weight on many components means that the signal is spread over many genes.",
        "sortable half",
    )

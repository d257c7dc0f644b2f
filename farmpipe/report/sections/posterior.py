"""What a Bayesian search says of the models that it did not choose."""

from collections.abc import Iterator

from farmpipe.report.blocks import Block, Cell, Figure, Row, Table
from farmpipe.report.cells import number_cell, share_cell
from farmpipe.report.data import (
    FitResults,
    ReportData,
)
from farmpipe.report.numbers import brief, percent
from farmpipe.report.plot import Plot

_MOST_GENES = 10
_MOST_LISTED = 6


def posterior_by_size(study: ReportData, method: str, fit: FitResults) -> Iterator[Block]:
    """Yield the figure of the best log posterior at each model size, if the fit has one."""
    table = study.frame(fit, "posterior_by_size")
    if table.empty:
        return
    size, posterior = table["size"], table["log_posterior"]
    chosen = size[table["chosen"]].iloc[0]
    pen = study.pen(method)._replace(width=1.0)
    plot = Plot("Genes in the model", "Log posterior odds", height=170)
    plot.guide([chosen] * 2, plot.scale("y", posterior, pad=0.07))
    plot.lines([(size, posterior)], [pen])
    plot.points(size, posterior, [pen.colour])
    plot.scale("x", [0, 1], size, whole=True)
    caption = "The best model found at each size, against the chosen one."
    hyperparameters = study.frame(fit, "hyperparameters").to_dict("records")
    if prior := [f"{row['name']} = {brief(row['value'])}" for row in hyperparameters]:
        caption += f" Prior: {', '.join(prior)}."
    yield Figure(
        f"posterior_{method}", f"{study.label(method)}: posterior against size", caption, plot
    )


def competing_models(study: ReportData, method: str, fit: FitResults) -> Iterator[Table]:
    """Yield the table of the most probable models, if the fit has one."""
    rows = [
        [
            _genes(study, fit, row["rank"]),
            number_cell(row["log_posterior"], 1),
            share_cell(row["probability"], study.pen(method).colour),
        ]
        for row in study.frame(fit, "competing_models").to_dict("records")
    ]
    if not rows:
        return
    note = "Log posterior odds are against the chosen model. "
    if study.frame(fit, "inclusion").empty:
        column = "Share"
        note += (
            "Shares are among the models that the search visited, so they overstate the posterior "
            "probability."
        )
    else:
        column = "Probability"
        note += "Probabilities are estimated by sampling."
    title = f"{study.label(method)}: the best competing models"
    yield Table(
        f"competing_models_{method}",
        title,
        ["Genes", "Log odds", column],
        rows,
        note,
        "sortable half prose",
    )


def _genes(study: ReportData, fit: FitResults, rank: int) -> Cell:
    """List a model's genes or, for a long one, how it differs from the best."""
    names = study.gene_names(study.frame(fit, "competing_genes")["gene"])
    best = [names[gene] for gene in study.frame(fit, "competing_genes", rank=1)["gene"]]
    own = [names[gene] for gene in study.frame(fit, "competing_genes", rank=rank)["gene"]]
    if len(own) <= _MOST_LISTED:
        return Cell(", ".join(own) or "No gene")
    changes = [f"+{gene}" for gene in own if gene not in best]
    changes += [f"−{gene}" for gene in best if gene not in own]
    detail = ", ".join(changes[:_MOST_LISTED])
    if len(changes) > _MOST_LISTED:
        detail += ", …"
    return Cell(f"{len(own)} genes", detail=f"the signature {detail}", values={"": ", ".join(own)})


def inclusion(study: ReportData, method: str, fit: FitResults) -> Iterator[Table]:
    """Yield the table of inclusion probabilities, if the fit sampled them."""
    rows: list[Row] = [
        [
            study.gene_cell(row["gene"]),
            share_cell(row["probability"], study.pen(method).colour),
            Cell(
                f"{percent(row['lowest'])} to {percent(row['highest'])}",
                values={"low": row["lowest"], "high": row["highest"]},
            ),
        ]
        for row in study.frame(fit, "inclusion").head(_MOST_GENES).to_dict("records")
    ]
    if rows:
        yield Table(
            f"inclusion_{method}",
            f"{study.label(method)}: the probability that a gene belongs in the model",
            ["Gene", "Probability", "Range over chains"],
            rows,
            "A wide range means that the chains have not run long enough to agree.",
            "sortable half",
        )

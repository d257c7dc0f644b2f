"""What a Bayesian search says of the models that it did not choose."""

from collections.abc import Iterator

from farmpipe.report.blocks import Block, Cell, Figure, Row, Table
from farmpipe.report.cells import brief, number_cell, percent, share_cell
from farmpipe.report.data import ReportData, Stored, label
from farmpipe.report.plot import Plot

_MOST_GENES = 10
_MOST_LISTED = 6


def posterior_by_size(study: ReportData, method: str, fit: Stored) -> Iterator[Block]:
    if not (table := fit.columns("posterior_by_size")):
        return
    size, posterior, chosen = table["size"], table["log_posterior"], table["chosen"]
    pen = study.pen(method)._replace(width=1.0)
    plot = Plot("Genes in the model", "Log posterior odds", height=170)
    plot.guide([size[chosen][0]] * 2, plot.scale("y", posterior, pad=0.07))
    plot.lines([(size, posterior)], [pen])
    plot.points(size, posterior, [pen.colour])
    plot.scale("x", [0, 1], size, whole=True)
    caption = "The best model found at each size, against the chosen one."
    if prior := [
        f"{row['name']} = {brief(row['value'])}" for row in fit.records("hyperparameters")
    ]:
        caption += f" Prior: {', '.join(prior)}."
    yield Figure(f"posterior_{method}", f"{label(method)}: posterior against size", caption, plot)


def competing_models(study: ReportData, method: str, fit: Stored) -> Iterator[Block]:
    rows = [
        [
            _genes(study, fit, row["rank"]),
            number_cell(row["log_posterior"], 1),
            share_cell(row["probability"], study.pen(method).colour),
        ]
        for row in fit.records("competing_models")
    ]
    sampled = "inclusion" in fit.tables
    if rows:
        yield Table(
            f"{label(method)}: the best competing models",
            ["Genes", "Log odds", "Probability" if sampled else "Share"],
            rows,
            "Log posterior odds are against the chosen model. "
            + (
                "Probabilities are estimated by sampling."
                if sampled
                else "Shares are among the models that the search visited, so they overstate "
                "the posterior probability."
            ),
            "sortable half prose",
        )


def _genes(study: ReportData, fit: Stored, rank: int) -> Cell:
    """A model's genes; for a long one, how it differs from the best."""
    names = study.gene_names(row["gene"] for row in fit.records("competing_genes"))
    best, own = (
        [names[row["gene"]] for row in fit.records("competing_genes", rank=k)] for k in (1, rank)
    )
    if len(own) <= _MOST_LISTED:
        return Cell(", ".join(own) or "No gene")
    changes = [f"+{gene}" for gene in own if gene not in best]
    changes += [f"−{gene}" for gene in best if gene not in own]
    detail = ", ".join(changes[:_MOST_LISTED]) + ", …" * (len(changes) > _MOST_LISTED)
    return Cell(f"{len(own)} genes", detail=f"the signature {detail}")


def inclusion(study: ReportData, method: str, fit: Stored) -> Iterator[Block]:
    rows: list[Row] = [
        [
            study.gene_cell(row["gene"]),
            share_cell(row["probability"], study.pen(method).colour),
            f"{percent(row['lowest'])} to {percent(row['highest'])}",
        ]
        for row in fit.records("inclusion")[:_MOST_GENES]
    ]
    if rows:
        yield Table(
            f"{label(method)}: the probability that a gene belongs in the model",
            ["Gene", "Probability", "Range over chains"],
            rows,
            "A wide range means that the chains have not run long enough to agree.",
            "sortable half",
        )

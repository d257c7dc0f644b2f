"""How well the primary method predicts in the training cohorts, and the others beside it."""

from collections.abc import Iterator
from typing import assert_never, cast

from farmpipe.core.text import counted
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.methods.compared.rows import Estimator, Signature
from farmpipe.methods.references import (
    BASELINE,
    DEPTH,
    Baseline,
    Clinical,
    FactorsOnly,
    RandomGenes,
    Rival,
)
from farmpipe.methods.registry import AnyMethod, Blend, MapSelection, Panel, Penalised
from farmpipe.report.blocks import Block, Cell, Row, Table, Terms, Text
from farmpipe.report.cells import count_cell, estimate_cell, span_cell
from farmpipe.report.data import ReportData, estimate, frame, records
from farmpipe.report.numbers import limits
from farmpipe.report.sections.scores import comparison, effects, left_out, predictions

_LIKE_LASSO = "Drops the genes that do not help, and "
_PENALTIES = {
    "lasso": "Keeps the genes that help to predict, and shrinks the weights of the others to zero.",
    "scad": _LIKE_LASSO + "shrinks strong ones less than the lasso does, so it keeps fewer.",
    "mcp": _LIKE_LASSO + "hardly shrinks strong ones, so it keeps very few.",
    "elastic_net": _LIKE_LASSO + "keeps correlated ones together, so it selects many.",
}


def blocks(study: ReportData) -> Iterator[Block]:
    if not study.is_evaluated:
        yield _models(study)
        yield Terms({study.label(name): _meaning(study, name) for name in study.selectors})
        return
    yield from left_out.blocks(study)
    yield Text(
        f"The samples were split at random, {study.evaluation.facts['splits']:,} times. All that a "
        "model learned, down to the choice of genes, came from the training samples of a split, "
        "and what follows shows how it did on the others."
    )
    yield Text(" ".join(study.evaluation.facts["notes"]), "warning")
    yield from predictions.of_primary(study, study.evaluation)
    yield comparison.ladder(study, study.primary)
    yield effects.table(study, study.evaluation, study.primary)
    yield Text("Beside the other methods", "heading")
    yield _methods(study)
    yield Terms({study.label(name): _meaning(study, name) for name in study.rows})
    yield comparison.compared(study, study.evaluation)


def _methods(study: ReportData) -> Table:
    metric, label = study.verdict.metric, study.label(study.primary)
    results = {method: estimate(row, metric) for method, row in study.deciding.items()}
    extent, baseline = limits(list(results.values())), results[BASELINE.name][0]
    needed = frame(study.evaluation, "frozen").set_index("method")["genes_to_measure"]
    has_others = bool(study.verdict.alternatives.statement)
    rows: list[Row] = [
        [
            study.method_cell(method),
            estimate_cell(*results[method], study.digits(metric)),
            span_cell(results[method], baseline, extent, study.pen(method).colour),
            count_cell(needed[method]),
            _standing(study, method) if has_others else None,
        ]
        for method in sorted(results, key=lambda method: method != study.primary)
    ]
    columns = ["Method", METRICS[metric].label, "", "Genes to measure", f"Against {label}"]
    note = (
        "With 95% intervals; the line marks the baseline. Gene counts are those of the models "
        "fitted on all samples."
    )
    if has_others:
        note += (
            " Methods are compared on the same samples, and one is clearly better only after a "
            "correction for their number."
        )
    if study.covariates:
        note += " Every row but the baseline includes the covariates."
    where = "in left-out cohorts" if study.leaves_cohorts_out else "on held-out samples"
    return Table("methods", f"The methods {where}", columns, rows, note)


def _standing(study: ReportData, method: str) -> Cell:
    if not (other := study.verdict.alternatives.methods.get(method)):
        return Cell()
    text = "worse" if (other.high or 0) < 0 else "no clear difference"
    text = "clearly better" if other.better else text
    values = {"": text, "gain": other.gain, "low": other.low, "high": other.high}
    return Cell(text, strong=other.better, values=values)


def _models(study: ReportData) -> Table:
    rows: list[Row] = [
        [
            study.method_cell(row["method"]),
            count_cell(row["size"]),
            count_cell(row["genes_to_measure"]),
        ]
        for row in records(study.evaluation, "frozen")
        if row["method"] in study.selectors
    ]
    return Table(
        "models",
        "The models fitted on all samples",
        ["Method", "Genes selected", "Genes to measure"],
        rows,
        "Methods select genes from noise too. To estimate how well these predict, raise "
        "evaluation.splits from 0; the models stay as they are.",
        "sortable half",
    )


def _meaning(study: ReportData, method: str) -> str:
    """Say in one sentence what a method does, for a reader who is no statistician."""
    known = cast(AnyMethod | Rival | RandomGenes, study.rows[method])
    match known:
        case Penalised(factors=None):
            return _PENALTIES[known.penalty]
        case Penalised():
            return (
                "Allows for the factors, patterns that move many genes at once, and picks the "
                "genes that add to them."
            )
        case MapSelection():
            return "Searches for the most probable small set of genes that adds to the factors."
        case Blend():
            return "Averages several scores of all genes, to predict well at any cost in genes."
        case Panel():
            return (
                f"Picks at most {counted(known.size, 'gene')} whose weighted sum mimics a score "
                "of all genes, so that only they need be measured."
            )
        case Signature():
            return "Uses a list of genes that was given beforehand."
        case Estimator():
            return f"Fits {known.estimator}, for comparison."
        case Baseline():
            return "Predicts the same for everyone, which any useful model must beat."
        case Clinical():
            return "Uses the covariates, and no gene."
        case Rival(name=DEPTH.name):
            return "Uses how deeply each sample was sequenced, and no gene."
        case Rival():
            return "Uses what the lab recorded of each sample, such as its date, and no gene."
        case FactorsOnly():
            return "Uses the factors, patterns that move many genes at once, and picks no gene."
        case RandomGenes():
            return f"Shows what up to {counted(known.size, 'gene')} drawn at random can do."
        case _:
            assert_never(known)

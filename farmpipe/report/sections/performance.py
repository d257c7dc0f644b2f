"""How well the primary method predicts in the training cohorts, and the others beside it."""

import math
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
from farmpipe.report.data import ReportData, estimate, records
from farmpipe.report.numbers import limits
from farmpipe.report.sections.scores import (
    comparison,
    kaplan_meier,
    left_out,
    predictions,
    ranking,
    ratios,
)

_LIKE_LASSO = "Drops the genes that do not help, and "
_PENALTIES = {
    "lasso": "Keeps the genes that help to predict, and shrinks the weights of the others to zero.",
    "scad": _LIKE_LASSO + "shrinks strong ones less than the lasso does, so it keeps fewer.",
    "mcp": _LIKE_LASSO + "hardly shrinks strong ones, so it keeps very few.",
    "elastic_net": _LIKE_LASSO + "keeps correlated ones together, so it selects many.",
}


def blocks(study: ReportData) -> Iterator[Block]:
    if study.is_fixed:
        yield Text(_of_fixed_score(study))
    yield from left_out.blocks(study)
    effects = [*ratios.blocks(study), *kaplan_meier.of_each_cohort(study)]
    if study.verdict.basis == "left-out cohorts":
        yield from effects
        yield Text("On random splits of all cohorts", "heading")
        yield from _primary(study)
    else:
        yield from _primary(study)
        yield from effects
    yield from ranking.blocks(study)
    if study.has_splits:
        yield Text("Beside the other methods", "heading")
        yield _methods(study)
    else:
        yield _models(study)
    shown = study.deciding if study.has_splits else study.selectors
    yield Terms({study.model_label(name): _meaning(study, name) for name in shown})
    yield comparison.compared(study, study.evaluation)


def _of_fixed_score(study: ReportData) -> str:
    text = (
        f"No outcome of this study had a part in the score of {study.label(study.primary)}, so "
        "all samples test how it ranks, with no splits."
    )
    if study.methods[study.primary].only_ranks:
        text += " A mean of z-scores only ranks: it gives no risk, no call and no model file."
    elif study.has_splits:
        text += " Its predictions need a fitted slope, and are judged on held-out samples."
    if study.covariates and study.has_splits:
        text += " Whatever includes the covariates was fitted, and tested on unseen samples."
    return text


def _primary(study: ReportData) -> Iterator[Block]:
    if not study.is_evaluated:
        return
    if not study.is_fixed:
        yield Text(
            f"The samples were split at random, {study.evaluation.facts['splits']:,} times. All "
            "that a model learned came from the training samples of a split, and what follows "
            "shows how it did on the others."
        )
    yield Text(" ".join(study.evaluation.facts["notes"]), "warning")
    yield from predictions.of_primary(study, study.evaluation)
    yield comparison.ladder(study, study.primary)


def _methods(study: ReportData) -> Table:
    metric, label = study.held_out_metric, study.label(study.primary)
    results = {method: estimate(row, metric) for method, row in study.deciding.items()}
    extent, baseline = limits(list(results.values())), results[BASELINE.name][0]
    needed = {
        row["method"]: row["genes_to_measure"]
        for table in ("summary", "frozen")
        for row in records(study.evaluation, table)
    }
    has_others = bool(study.verdict.alternatives.statement)
    rows: list[Row] = [
        [
            study.method_cell(method),
            estimate_cell(*results[method], study.digits(metric)),
            span_cell(results[method], baseline, extent, study.pen(method).colour),
            count_cell(needed.get(method, math.nan)),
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
    note += comparison.fixed_rows(study)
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
            study.method_cell(row["method"], study.label(row["method"])),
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
        "Methods select genes from noise too. To estimate how well these predict, run the study "
        "with splits; the models stay as they are.",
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

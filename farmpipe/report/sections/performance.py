"""How well the primary method predicts in the training cohorts, and the others beside it."""

from collections.abc import Iterator

from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.methods.references import BASELINE
from farmpipe.report.blocks import Block, Cell, Row, Table, Terms, Text
from farmpipe.report.cells import estimate_cell, number_cell, span_cell
from farmpipe.report.data import ReportData, estimate
from farmpipe.report.plain_words import meaning
from farmpipe.report.plot import limits
from farmpipe.report.sections import compared, comparison, left_out, predictions
from farmpipe.report.sections.effects import effects


def blocks(study: ReportData) -> Iterator[Block]:
    if not study.is_evaluated:
        yield _models(study)
        yield Terms({study.label(name): meaning(study.rows[name]) for name in study.selectors})
        return
    yield from left_out.blocks(study)
    yield Text(
        f"The samples were split at random, {study.evaluation.facts['splits']:,} times. All that a "
        "model learned, down to the choice of genes, came from the training samples of a split, "
        "and what follows shows how it did on the others."
    )
    if notes := study.evaluation.facts["notes"]:
        yield Text(" ".join(notes), "warning")
    yield from predictions.of_primary(study, study.evaluation)
    yield from comparison.ladder(study, study.primary)
    yield from effects(study, study.evaluation, [study.primary])
    yield Text("Beside the other methods", "heading")
    yield _methods(study)
    yield Terms({row.label: meaning(row) for row in study.rows.values()})
    yield from compared.table(study, study.evaluation)


def _methods(study: ReportData) -> Table:
    metric, label = study.verdict.metric, study.label(study.primary)
    results = {row["method"]: estimate(row, metric) for row in study.deciding().to_dict("records")}
    extent, baseline = limits(list(results.values())), results[BASELINE.name][0]
    needed = study.frame(study.evaluation, "frozen").set_index("method")["genes_to_measure"]
    has_others = bool(study.verdict.alternatives.statement)
    rows: list[Row] = [
        [
            study.method_cell(method),
            estimate_cell(*results[method], study.digits(metric)),
            span_cell(results[method], baseline, extent, study.pen(method).colour),
            number_cell(needed[method], 0),
            *([_standing(study, method)] if has_others else []),
        ]
        for method in sorted(results, key=lambda method: method != study.primary)
    ]
    columns = ["Method", METRICS[metric].label, "", "Genes to measure"]
    note = (
        "With 95% intervals; the line marks the baseline. Gene counts are those of the models "
        "fitted on all samples."
    )
    if has_others:
        columns.append(f"Against {label}")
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
            number_cell(row["size"], 0),
            number_cell(row["genes_to_measure"], 0),
        ]
        for row in study.frame(study.evaluation, "frozen").to_dict("records")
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

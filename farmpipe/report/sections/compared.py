"""The primary method against the rows of `compare`."""

from collections.abc import Iterator

import numpy as np

from farmpipe.core.text import listing
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.report.blocks import Cell, Row, Table
from farmpipe.report.cells import effect_cell, estimate_cell, number_cell, p_cell
from farmpipe.report.data import EvaluationResults, Record, ReportData, estimate

_MOST_NAMED = 5


def table(study: ReportData, evaluation: EvaluationResults) -> Iterator[Table]:
    """Tabulate each row's missing genes, the gain on it, and whether our score adds to it."""
    records = study.frame(evaluation, "compare").to_dict("records")
    if not records:
        return
    label, metric = study.label(study.primary), records[0]["metric"]
    where = ""
    if evaluation is study.evaluation and study.leaves_cohorts_out:
        where = " in the left-out cohorts"
    effect = study.outcome.effect
    yield Table(
        "compare",
        f"{label} against the rows of compare{where}",
        [
            *("Row", "Genes given", "Genes missing", f"Gain in {METRICS[metric].label}"),
            *(f"{effect.capitalize()} per SD", "p", "Adds to it"),
        ],
        [_row(study, record) for record in records],
        f"A positive gain favours {label}. The {effect} is that of its score, in a regression that "
        "also holds the row's score and any covariates. It adds if that effect is positive and a "
        "score test gives p < 0.05. A row that lacks genes may do worse than where it was "
        "published. Nothing here is adjusted for the number of rows.",
        "sortable stacked",
    )


def procedure(study: ReportData) -> Iterator[str]:
    """Say how the rows were judged, for the methods text."""
    if not study.config.compare:
        return
    doubled = ", with the variance doubled on held-out samples" if study.is_evaluated else ""
    yield (
        f"Comparators had no part in the finding. The score of {study.label(study.primary)} was "
        "said to add to a comparator's if a one-sided score test, in a regression on that "
        f"comparator's score, rejected at 2.5%{doubled}."
    )
    if study.validations:
        yield (
            "For each validation cohort, comparators were fitted to all training samples with the "
            "genes that both cohorts had."
        )


def _row(study: ReportData, record: Record) -> Row:
    given: Row = [Cell("all"), Cell()]
    if record["genes_listed"]:
        names = listing(filter(None, record["missing"].split(", ")), _MOST_NAMED)
        missing = Cell(f"{record['genes_missing']:,}", record["genes_missing"], names)
        given = [number_cell(record["genes_listed"], 0), missing]
    test = [Cell(), Cell(), Cell("cannot tell")]
    if not np.isnan(record["p"]):
        adds = Cell("yes" if record["adds"] else "not clearly", strong=record["adds"])
        test = [Cell(), p_cell(record["p"]), adds]
    if not np.isnan(record["effect"]):
        test[0] = effect_cell(*estimate(record, "effect"))
    gain = estimate_cell(*estimate(record, "gain"), study.digits(record["metric"]), "+")
    if record["reversed"]:
        gain = Cell("points the wrong way")
    return [study.method_cell(record["method"]), *given, gain, *test]

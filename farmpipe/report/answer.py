"""The first screen: the findings, the genes and the ranking of the methods."""

from dataclasses import dataclass

import numpy as np

from farmpipe.evaluation.metrics import LABELS, LOWER_IS_BETTER
from farmpipe.report import findings
from farmpipe.report.blocks import Cell, Table
from farmpipe.report.cells import (
    count,
    number_cell,
    span_cell,
)
from farmpipe.report.data import Record, ReportData, estimate, label
from farmpipe.report.plot import limits

_MOST_GENES = 17
_MEANINGS = {
    "auc": "AUC is the chance that a positive sample scores above a negative one; 0.5 is guessing.",
    "c_index": "The C-index is the chance that the earlier of two events has the higher score; "
    "0.5 is guessing.",
    "rmse": "RMSE is the typical error of a prediction, in the outcome's unit; lower is better.",
}


@dataclass(frozen=True)
class Answer:
    title: str
    design: str
    verdict: str
    sentences: list[str]
    genes_lead: str
    genes: list[str]
    more_genes: int
    ranking: Table
    cautions: list[str]


def answer(study: ReportData) -> Answer:
    signature = [row["gene"] for row in study.signature(study.leader)]
    doubt = "" if study.supported else ", which this study does not support"
    return Answer(
        title=_title(study),
        design=_design(study),
        verdict=findings.verdict(study),
        sentences=findings.sentences(study),
        genes_lead=f"The signature of {label(study.leader)}{doubt}",
        genes=list(study.gene_names(signature[:_MOST_GENES]).values()),
        more_genes=len(signature[_MOST_GENES:]),
        ranking=_ranking(study),
        cautions=list(findings.cautions(study)),
    )


def _title(study: ReportData) -> str:
    cohort = study.cohort
    event = "an event" + f" ({cohort.outcome_name})" * (cohort.outcome_name.lower() != "event")
    if study.kind == "survival":
        return f"Predicting the time to {event}"
    if study.horizon:
        return f"Predicting {event} by {study.horizon}"
    if study.kind == "continuous" or cohort.classes[1].lower() in ("1", "true", "yes"):
        return f"Predicting {cohort.outcome_name}"
    return f"Predicting {cohort.outcome_name}: {cohort.classes[1]} against {cohort.classes[0]}"


def _design(study: ReportData) -> str:
    cohort, facts = study.cohort, study.evaluation.facts
    events = int(cohort.data.outcome.value.sum())
    tally = {"binary": f" ({events:,} positive)", "survival": f" ({count(events, 'event')})"}
    return (
        f"{count(len(cohort.samples), 'sample')}{tally.get(study.kind, '')} · "
        f"{count(len(cohort.genes), 'gene')} · {facts['splits']:,} random splits into "
        f"{facts['n_train']:,} training and {facts['n_test']:,} test samples"
    )


def _ranking(study: ReportData) -> Table:
    metric = study.metric
    sign = 1 if metric in LOWER_IS_BETTER else -1
    rows = study.evaluation.records("summary")
    rows.sort(key=lambda row: np.nan_to_num(sign * row[metric], nan=np.inf))
    extent = limits([estimate(row, metric) for row in rows])
    baseline = study.evaluation.record("summary", method="baseline")[metric]

    def cells(row: Record) -> list[Cell]:
        frozen = study.evaluation.record("frozen", method=row["method"])
        return [
            study.method_cell(row["method"]),
            number_cell(row[metric], study.digits(metric)),
            span_cell(estimate(row, metric), baseline, extent, study.pen(row["method"]).colour),
            number_cell(frozen["size"], 0),
            number_cell(frozen["genes_to_measure"], 0),
        ]

    return Table(
        "The methods, best first",
        ["Method", LABELS[metric], "95% interval", "Genes selected", "Genes to measure"],
        [cells(row) for row in rows],
        f"{_MEANINGS[metric]} The line marks the baseline. These intervals are not widened for "
        "the number of methods. Gene counts are those of the models fitted on all samples.",
    )

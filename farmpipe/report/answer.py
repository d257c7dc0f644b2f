"""The first screen: the findings, the genes and the ranking of the methods."""

from dataclasses import dataclass

from farmpipe.core.text import counted
from farmpipe.evaluation.metrics import METRICS
from farmpipe.evaluation.testability import batch_word
from farmpipe.methods.references import BASELINE
from farmpipe.report import findings
from farmpipe.report.blocks import Cell, Row, Table
from farmpipe.report.cells import number_cell, span_cell
from farmpipe.report.data import (
    Record,
    ReportData,
    estimate,
)
from farmpipe.report.marks import evidence_sentence
from farmpipe.report.plot import limits

_MOST_GENES = 17
"""As many as a default panel has, so that the first screen shows all of it."""


@dataclass(frozen=True)
class Answer:
    title: str
    design: str
    verdict: str
    sentences: list[str]
    genes_lead: str
    genes: list[tuple[str, bool]]
    """Each one's name, and whether it has evidence."""
    more_genes: int
    evidence: str
    ranking: Table
    cautions: list[str]


def answer(study: ReportData) -> Answer:
    """Return the content of the first screen."""
    signature = study.signature(study.primary)["gene"].tolist()
    names = study.gene_names(signature[:_MOST_GENES])
    return Answer(
        title=study.words.title,
        design=_design(study),
        verdict=study.verdict.statement,
        sentences=findings.sentences(study),
        genes_lead=f"The signature of {study.label(study.primary)}{_doubt(study)}",
        genes=[(name, gene in study.set_numbers) for gene, name in names.items()],
        more_genes=len(signature[_MOST_GENES:]),
        evidence=_evidence(study, signature),
        ranking=_ranking(study) if study.is_evaluated else _models(study),
        cautions=list(findings.cautions(study)),
    )


def _doubt(study: ReportData) -> str:
    if study.is_evaluated:
        return "" if study.verdict.finding else ", which this study does not support"
    if "confirmed" in study.verdict.validation.values():
        return ""
    return ", which is not shown to predict"


def _evidence(study: ReportData, signature: list[str]) -> str:
    sentences = [evidence_sentence(study, signature)] if signature else []
    apart = [found for found in study.verdict.credible_sets if not {*found.genes} & {*signature}]
    if apart:
        sentences.append(
            f"The study has {counted(len(apart), 'credible set')} outside the signature."
        )
    return " ".join(sentences)


def _design(study: ReportData) -> str:
    genes = counted(len(study.screening.kept), "gene")
    scheme = study.evaluation.facts["scheme"]["summary"]
    if study.leaves_cohorts_out:
        scheme = f"{len(study.cohort.cohort_names)} cohorts, each left out in turn"
    return f"{study.words.samples} · {genes} · {scheme}"


def _ranking(study: ReportData) -> Table:
    metric, summary = study.verdict.metric, study.deciding()
    ranked = summary.sort_values(metric, ascending=METRICS[metric].lower_is_better, kind="stable")
    rows = ranked.to_dict("records")
    extent = limits([estimate(row, metric) for row in rows])
    baseline = study.deciding(method=BASELINE.name)[metric].item()

    def cells(row: Record) -> list[Cell]:
        frozen = study.frame(study.evaluation, "frozen", method=row["method"]).iloc[0]
        return [
            study.method_cell(row["method"]),
            number_cell(row[metric], study.digits(metric)),
            span_cell(estimate(row, metric), baseline, extent, study.pen(row["method"]).colour),
            number_cell(frozen["size"], 0),
            number_cell(frozen["genes_to_measure"], 0),
        ]

    return Table(
        f"The methods{' in left-out cohorts' if study.leaves_cohorts_out else ''}, best first",
        ["Method", METRICS[metric].label, "95% interval", "Genes selected", "Genes to measure"],
        [cells(row) for row in rows],
        f"{_meaning(study)} The line marks the baseline. These intervals are not "
        "widened for the number of methods. Gene counts are those of the models fitted on all "
        "samples.",
    )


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
        "The models fitted on all samples",
        ["Method", "Genes selected", "Genes to measure"],
        rows,
        "Methods select genes from noise too. To estimate how well these predict, raise "
        "evaluation.splits from 0; the models stay as they are.",
    )


def _meaning(study: ReportData) -> str:
    meaning = study.words.metric_meaning
    if study.verdict.metric == "correlation":
        meaning = "The correlation is that of the score with the outcome; 0 is chance."
    if study.outcome.batches is None:
        return meaning
    return f"{meaning} Samples are compared only within their {batch_word(study.cohort)}."

"""The first screen: the findings, the genes and the ranking of the methods."""

from dataclasses import dataclass

from farmpipe.core.text import counted
from farmpipe.evaluation.metrics import METRICS
from farmpipe.methods.registry import BASELINE
from farmpipe.report import findings
from farmpipe.report.blocks import Cell, Table
from farmpipe.report.cells import number_cell, span_cell
from farmpipe.report.data import (
    Record,
    ReportData,
    estimate,
)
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
    genes: list[str]
    more_genes: int
    ranking: Table
    cautions: list[str]


def answer(study: ReportData) -> Answer:
    """Return the content of the first screen."""
    signature = study.signature(study.primary)["gene"].tolist()
    doubt = "" if study.verdict.finding else ", which this study does not support"
    return Answer(
        title=study.words.title,
        design=_design(study),
        verdict=study.verdict.statement,
        sentences=findings.sentences(study),
        genes_lead=f"The signature of {study.label(study.primary)}{doubt}",
        genes=list(study.gene_names(signature[:_MOST_GENES]).values()),
        more_genes=len(signature[_MOST_GENES:]),
        ranking=_ranking(study),
        cautions=list(findings.cautions(study)),
    )


def _design(study: ReportData) -> str:
    genes = counted(len(study.screening.kept), "gene")
    return f"{study.words.samples} · {genes} · {study.evaluation.facts['scheme']['summary']}"


def _ranking(study: ReportData) -> Table:
    metric = study.metric
    summary = study.frame(study.evaluation, "summary")
    ranked = summary.sort_values(metric, ascending=METRICS[metric].lower_is_better, kind="stable")
    rows = ranked.to_dict("records")
    extent = limits([estimate(row, metric) for row in rows])
    baseline = study.mean_metric(BASELINE.name)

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
        "The methods, best first",
        ["Method", METRICS[metric].label, "95% interval", "Genes selected", "Genes to measure"],
        [cells(row) for row in rows],
        f"{study.words.metric_meaning} The line marks the baseline. These intervals are not "
        "widened for the number of methods. Gene counts are those of the models fitted on all "
        "samples.",
    )

"""The first screen: what the study says of its primary method."""

from dataclasses import dataclass

from farmpipe.core.text import counted
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.evaluation.testability import batch_word
from farmpipe.methods.references import BASELINE, CLINICAL, RANDOM_GENES, RIVALS
from farmpipe.report import findings
from farmpipe.report.blocks import Cell, Row, Table
from farmpipe.report.cells import estimate_cell, span_cell
from farmpipe.report.data import ReportData, estimate
from farmpipe.report.marks import evidence_sentence
from farmpipe.report.plot import limits

_MOST_GENES = 24
"""More than a default panel has, so that the first screen shows all of it."""


@dataclass(frozen=True)
class Answer:
    title: str
    design: str
    headline: str
    is_doubtful: bool
    statement: str
    before: dict[str, str]
    """Questions with their answers, before that of the genes."""
    assay: str
    genes: list[tuple[str, bool]]
    """Each one's name, and whether it has evidence."""
    more_genes: int
    evidence: str
    after: dict[str, str]
    tables: list[Table]
    cautions: list[str]


def answer(study: ReportData) -> Answer:
    """Return the content of the first screen."""
    verdict = study.verdict
    names = study.gene_names(verdict.genes[:_MOST_GENES])
    before = {
        "How well?": findings.performance(study),
        "In new cohorts?": findings.validations(study),
    }
    after = {"Other methods?": findings.other_methods(study)}
    return Answer(
        title=study.words.title,
        design=_design(study),
        headline=verdict.headline,
        is_doubtful=not study.is_supported or "not confirmed" in verdict.validation.values(),
        statement=verdict.statement,
        before={question: text for question, text in before.items() if text},
        assay=findings.assay(study),
        genes=[(name, gene in study.set_numbers) for gene, name in names.items()],
        more_genes=len(verdict.genes[_MOST_GENES:]),
        evidence=_evidence(study),
        after={question: text for question, text in after.items() if text},
        tables=_against_references(study),
        cautions=list(findings.cautions(study)),
    )


def _evidence(study: ReportData) -> str:
    if study.verdict.shared_signal.holds:
        return study.verdict.shared_signal.statement
    signature = study.verdict.genes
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


def _against_references(study: ReportData) -> list[Table]:
    """Tabulate the primary method beside the references, wherever it was tested."""
    metric, places = study.verdict.metric, []
    if study.is_evaluated:
        places.append(
            ("Left-out cohorts" if study.leaves_cohorts_out else "Held out", study.deciding())
        )
    places += [(own.facts["name"], study.frame(own, "summary")) for own in study.validations]
    chance = METRICS[metric].chance
    shown = [study.primary, CLINICAL.name, *RIVALS, RANDOM_GENES]
    shown += [BASELINE.name] if chance is None else []
    lines = []
    for place, summary in places:
        if metric in summary:
            known = summary.dropna(subset=metric).to_dict("records")
            results = {row["method"]: estimate(row, metric) for row in known}
            level = results[BASELINE.name][0] if chance is None and results else chance
            if study.primary in results:
                lines += [(place, m, results[m], level or 0.0) for m in shown if m in results]
    if not lines:
        return []
    extent = limits([(*result, level) for _, _, result, level in lines])
    rows: list[Row] = [
        [
            Cell(place if method == study.primary else "", values={"": place}),
            study.method_cell(method),
            estimate_cell(*result, study.digits(metric)),
            span_cell(result, level, extent, study.pen(method).colour),
        ]
        for place, method, result, level in lines
    ]
    title = f"{study.label(study.primary)} on samples that it had not seen"
    note = f"{_meaning(study)} Intervals are 95%, and the line marks the baseline."
    columns = ["Samples", "Model", METRICS[metric].label, ""]
    return [Table("answer", title, columns, rows, note, "")]


def _meaning(study: ReportData) -> str:
    meaning = study.words.metric_meaning
    if study.verdict.metric == "correlation":
        meaning = "The correlation is that of the score with the outcome; 0 is chance."
    if study.outcome.batches is None:
        return meaning
    return f"{meaning} Samples are compared only within their {batch_word(study.cohort)}."

"""The first screen: what the study says of its primary method, and no more than the verdict."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from farmpipe.core.fits.classes import CLASS
from farmpipe.core.text import counted, joined
from farmpipe.evaluation.claims.verdict import Gain
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.evaluation.testability import batch_word
from farmpipe.methods.references import (
    BASELINE,
    CLINICAL,
    RANDOM_GENES,
    RIVALS,
)
from farmpipe.report.blocks import (
    Cell,
    Row,
    Table,
)
from farmpipe.report.cells import (
    estimate_cell,
    span_cell,
)
from farmpipe.report.data import (
    ReportData,
    estimate,
    frame,
    records,
)
from farmpipe.report.numbers import (
    fixed,
    interval,
    limits,
    percent,
)
from farmpipe.report.sections import validation
from farmpipe.report.sections.scores.predictions import cutoff_words

_MOST_GENES = 24
"""More than a default panel has, so that the first screen shows all of it."""
_MOST_NAMED, _MOST_COVARIATES = 6, 4
"""More genes or covariates than these would crowd a sentence, so they are counted instead."""


@dataclass(frozen=True)
class Answer:
    title: str
    design: str
    headline: str
    is_doubtful: bool
    statement: str
    before: dict[str, str]
    """The questions that stand before "Which genes?", with their answers."""
    assay: str
    genes: list[tuple[str, bool]]
    """Each gene's name, and whether it has evidence."""
    more_genes: int
    evidence: str
    after: dict[str, str]
    tables: list[Table]
    cautions: list[str]


def answer(study: ReportData) -> Answer:
    """Return the content of the first screen."""
    verdict = study.verdict
    names = study.gene_names(verdict.genes[:_MOST_GENES])
    return Answer(
        title=study.words.title,
        design=_design(study),
        headline=verdict.headline,
        is_doubtful=not study.is_supported or "not confirmed" in verdict.validation.values(),
        statement=verdict.statement,
        before={"How well?": _how_well(study), "In new cohorts?": _validations(study)},
        assay=_sentences([_assay(study), verdict.fewer_genes.statement]),
        genes=[(name, gene in study.set_numbers) for gene, name in names.items()],
        more_genes=len(verdict.genes[_MOST_GENES:]),
        evidence=_evidence(study),
        after={"Other methods?": _other_methods(study)},
        tables=_against_references(study),
        cautions=list(_cautions(study)),
    )


def _evidence(study: ReportData) -> str:
    if study.verdict.shared_signal.holds:
        return study.verdict.shared_signal.statement
    signature = study.verdict.genes
    sentences = [_genes_with_evidence(study)] if signature else []
    apart = [found for found in study.verdict.credible_sets if not {*found.genes} & {*signature}]
    if apart:
        sentences.append(
            f"The study has {counted(len(apart), 'credible set')} outside the signature."
        )
    return " ".join(sentences)


def _genes_with_evidence(study: ReportData) -> str:
    """Say which genes of the signature are in a reported set, and that the others only predict."""
    names = study.gene_names(study.verdict.genes)
    backed = [name for gene, name in names.items() if gene in study.set_numbers]
    if not backed:
        return "No gene here has evidence of its own: they serve prediction only."
    if len(backed) == len(names):
        return "Every gene here has evidence, as a member of a credible set."
    subject = joined(backed) if len(backed) <= _MOST_NAMED else f"{len(backed)} genes"
    if len(backed) == 1:
        return f"{subject} has evidence, in a credible set; the others serve prediction only."
    return f"{subject} have evidence, each within a credible set; the others serve prediction only."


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
        where = "Left-out cohorts" if study.leaves_cohorts_out else "Held out"
        places.append((where, list(study.deciding.values())))
    places += [
        (cohort.facts["name"], [*records(cohort, "summary")]) for cohort in study.validations
    ]
    chance = METRICS[metric].chance
    shown = [study.primary, CLINICAL.name, *RIVALS, RANDOM_GENES]
    shown += [BASELINE.name] if chance is None else []
    lines = []
    for place, summary in places:
        known = [row for row in summary if not math.isnan(row.get(metric, math.nan))]
        results = {row["method"]: estimate(row, metric) for row in known}
        if study.primary in results:
            level = results[BASELINE.name][0] if chance is None else chance
            lines += [(place, m, results[m], level) for m in shown if m in results]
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


def _how_well(study: ReportData) -> str:
    """Put figures to the verdict on held-out samples, if it rests on any."""
    if study.evaluation.facts["obstacle"] or not study.is_evaluated:
        return ""
    parts = (_performance, _beyond_covariates, _beyond_rivals, _across_cohorts, _calls, _classes)
    return _sentences(part(study) for part in parts)


def _validations(study: ReportData) -> str:
    """Say what each validation cohort showed."""
    results = [validation.finding(study, cohort) for cohort in study.validations]
    return _sentences([*results, *(found.statement for found in study.verdict.misstated)])


def _other_methods(study: ReportData) -> str:
    """Say whether another method, or a row of `compare`, would serve better."""
    verdict = study.verdict
    parts = [verdict.alternatives.statement]
    if verdict.exploratory and not verdict.finding:
        parts.append(
            f"{joined(map(study.label, verdict.exploratory))} had a clear gain. That is "
            f"exploratory: only {study.label(study.primary)} was named beforehand."
        )
    return _sentences([*parts, *verdict.compare.statements])


def _sentences(parts: Iterable[str]) -> str:
    return " ".join(filter(None, parts))


def _performance(study: ReportData) -> str:
    where, alike = "On unseen samples", "everyone"
    if study.leaves_cohorts_out:
        where = "Averaged over the left-out cohorts"
    elif study.outcome.batches is not None:
        alike += " in a batch"
    return (
        f"{where}, {study.label(study.primary)} reached "
        f"{METRICS[study.verdict.metric].label} {_value(study, study.primary)}, against "
        f"{_value(study, BASELINE.name)} for the baseline, which predicts the same for {alike}. "
        f"That is {_gain(study, BASELINE.name)}."
    )


def _across_cohorts(study: ReportData) -> str:
    if not study.leaves_cohorts_out:
        return ""
    metric = study.verdict.metric
    each = frame(study.evaluation, "by_cohort", method=study.primary).set_index("cohort")
    values, digits = each[metric].dropna(), study.digits(metric)
    text = f"Only {values.idxmin()} could be left out."
    if len(values) > 1:
        text = (
            f"The cohorts range from {fixed(values.min(), digits)} ({values.idxmin()}) to "
            f"{fixed(values.max(), digits)} ({values.idxmax()})."
        )
    on_splits = fixed(study.mean_metric(study.primary), study.digits(study.metric))
    return (
        f"{text} Random splits, whose training samples come from every cohort, gave "
        f"{METRICS[study.metric].label} {on_splits}."
    )


def _calls(study: ReportData) -> str:
    """Say how the primary method's held-out calls fared, if it makes any."""
    if (decision := study.config.decision) is None:
        return ""
    row = records(study.evaluation, "summary", method=study.primary)[0]

    def share(name: str) -> str:
        value, low, high = map(percent, estimate(row, name))
        return f"{value} ({low} to {high})"

    return (
        f"At {cutoff_words(decision)}, the calls of {study.label(study.primary)} on the splits had "
        f"sensitivity {share('sensitivity')} and specificity {share('specificity')}."
    )


def _classes(study: ReportData) -> str:
    """Say how often the class was right on the splits, and which is hardest to find."""
    if not study.classes:
        return ""
    summary = frame(study.evaluation, "summary", method=study.primary).iloc[0]
    each = frame(study.evaluation, "by_class", method=study.primary)
    worst = each.sort_values("sensitivity").iloc[0]
    where = "On random splits it" if study.leaves_cohorts_out else "It"
    return (
        f"{where} named the right class in {percent(summary['accuracy'])} of the samples, with a "
        f"balanced accuracy of {fixed(summary['balanced_accuracy'], 2)}. The class found least "
        f"often was {worst[CLASS]}, in {percent(worst['sensitivity'])} of its samples."
    )


def _beyond_rivals(study: ReportData) -> str:
    sentences = []
    for row, words in study.verdict.hurdles.items():
        found = study.verdict.gains[row]
        adds = "predicts" if found.clears else "does not clearly predict"
        sentences.append(
            f"A model of {words} with no gene reached {_value(study, row)}. The genes' score "
            f"{adds} beyond that."
        )
    return _sentences(sentences)


def _beyond_covariates(study: ReportData) -> str:
    if not study.covariates:
        return ""
    few = len(study.covariates) <= _MOST_COVARIATES
    names = joined(study.covariates) if few else f"the {len(study.covariates)} covariates"
    text = (
        f"A model of {names} alone reached {_value(study, CLINICAL.name)}. "
        f"Adding the genes made {_gain(study, CLINICAL.name)}."
    )
    if _is_only_a_stand_in(study.verdict.gains[CLINICAL.name]):
        text += (
            " But the genes add nothing clear once a number among the covariates may act as a "
            "code or along a curve, so they may only stand in for that."
        )
    return _sentences([text, study.verdict.covariates_predict.statement])


def _is_only_a_stand_in(found: Gain) -> bool:
    """Tell whether genes beat the covariates as a model takes them, but add nothing to them."""
    return not found.clears and found.p is not None and (found.low or 0) > 0


def _assay(study: ReportData) -> str:
    """Say how many genes to order, and whether the study supports that."""
    if study.is_supported or not study.verdict.genes:
        return _size(study)
    return f"{_size(study)} This study does not support an assay of them."


def _size(study: ReportData) -> str:
    size, needed = len(study.verdict.genes), study.verdict.genes_to_measure
    opening = f"Fitted on all samples, {study.label(study.primary)} selects "
    if not needed:
        return opening + "no gene."
    if needed == size:
        only = "only that one needs" if size == 1 else "only those need"
        return opening + f"{counted(size, 'gene')}, and {only} to be measured."
    selected = counted(size, "gene") if size else "no single gene"
    text = f"{opening}{selected}, but its score needs {counted(needed, 'gene')} to be measured"
    reasons = []
    if study.methods[study.primary].factors:
        reasons.append("to estimate the factors")
    if study.cohort.coding.scale == "counts":
        reasons.append("to normalise the counts")
    return f"{text} {joined(reasons)}." if reasons else f"{text}."


def _value(study: ReportData, method: str) -> str:
    metric = study.verdict.metric
    return fixed(study.deciding[method][metric], study.digits(metric))


def _gain(study: ReportData, reference: str) -> str:
    found, digits = study.verdict.gains[reference], study.digits(study.verdict.metric)
    if found.gain is None:
        return "no gain that could be measured, since too few samples have all covariates"
    gain = round(found.gain, digits)
    if gain <= 0 and not found.clears:
        return f"a loss of {fixed(-gain, digits)}" if gain else "no gain"
    text = f"a gain of {fixed(gain, digits)}"
    if found.low is None or found.high is None:
        return text + ", but the samples or splits are too few to tell it from chance"
    text += f" (95% interval {interval(found.low, found.high, digits)})"
    return text if found.clears or _is_only_a_stand_in(found) else text + ", which could be chance"


def _cautions(study: ReportData) -> Iterator[str]:
    """Yield what a reader must know before relying on the verdict."""
    verdict = study.verdict
    yield from verdict.warnings
    yield from filter(None, [verdict.random_genes.statement, verdict.factors_suffice.statement])
    for note in study.fits[study.primary].facts["notes"]:
        yield f"{study.label(study.primary)}: {note}"

"""The first screen: what the study says of its primary method, and no more than the verdict."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from farmpipe.core.fits.classes import CLASS
from farmpipe.core.text import counted, joined, listing
from farmpipe.evaluation.claims.contrasts import USUAL_SHARE
from farmpipe.evaluation.claims.verdict import Gain
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.evaluation.testability import batch_word
from farmpipe.methods.compared.rows import Comparator, Estimator
from farmpipe.methods.references import (
    BASELINE,
    CLINICAL,
    RANDOM_GENES,
    RIVALS,
)
from farmpipe.methods.registry import Panel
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
    Estimate,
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
        before={
            "How well?": _how_well(study),
            **_calls(study),
            "In new cohorts?": _validations(study),
            "In subgroups?": verdict.subgroups.statement,
        },
        assay=_sentences([_assay(study), verdict.fewer_genes.statement]),
        genes=[(name, gene in study.set_numbers) for gene, name in names.items()],
        more_genes=len(verdict.genes[_MOST_GENES:]),
        evidence=_evidence(study),
        after={"Other methods?": _other_methods(study)},
        tables=_against_references(study),
        cautions=list(filter(None, _cautions(study))),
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
    cohorts = len(study.cohort.cohort_names)
    if study.is_fixed:
        scheme = "a fixed score, tested on all samples" + (
            f" of {cohorts} cohorts" if cohorts else ""
        )
    elif study.leaves_cohorts_out:
        scheme = f"{cohorts} cohorts, each left out in turn"
    return f"{study.words.samples} · {genes} · {scheme}"


def _against_references(study: ReportData) -> list[Table]:
    """Tabulate the primary method beside the references, wherever it was tested."""
    metric, primary = study.verdict.metric, study.primary
    chance = METRICS[metric].chance
    where = "Left-out cohorts" if study.leaves_cohorts_out else "Held out"
    if study.is_fixed and not study.covariates:
        where = "All samples"
    places = [(where, list(study.deciding.values()))] if study.is_evaluated else []
    places += [
        (cohort.facts["name"], [*records(cohort, "summary")]) for cohort in study.validations
    ]
    shown = [primary, CLINICAL.name, *RIVALS, RANDOM_GENES]
    shown += [BASELINE.name] if chance is None else []
    lines = []
    if study.is_fixed and (study.covariates or not study.deciding):
        alone = study.method_cell(primary, study.score_label(primary))
        lines.append(("All samples", alone, _estimate(study), chance or 0.0))
    for place, summary in places:
        known = [row for row in summary if not math.isnan(row.get(metric, math.nan))]
        results = {row["method"]: estimate(row, metric) for row in known}
        if primary in results:
            level = results[BASELINE.name][0] if chance is None else chance
            lines += [
                (place, study.method_cell(m), results[m], level) for m in shown if m in results
            ]
    if not lines:
        return []
    extent = limits([(*result, level) for _, _, result, level in lines])
    rows: list[Row] = [
        [
            Cell(place if model.strong else "", values={"": place}),
            model,
            estimate_cell(*result, study.digits(metric)),
            span_cell(result, level, extent, model.colour),
        ]
        for place, model, result, level in lines
    ]
    title = f"{study.label(primary)} on samples that it had not seen"
    if study.is_fixed:
        title = f"How well {study.label(primary)} ranks the samples"
    note = f"{_meaning(study)} Intervals are 95%, and the line marks the baseline."
    if (share := study.verdict.random_genes.held_out) is not None and share <= USUAL_SHARE:
        note += f" Of the random gene sets, {percent(share)} did as well in this study."
    columns = ["Samples", "Model", METRICS[metric].label, ""]
    return [Table("answer", title, columns, rows, note, "")]


def _estimate(study: ReportData) -> Estimate:
    verdict = study.verdict
    value, low, high = (
        math.nan if x is None else x for x in (verdict.estimate, verdict.low, verdict.high)
    )
    return value, low, high


def _meaning(study: ReportData) -> str:
    meaning = study.words.metric_meaning
    if study.verdict.metric == "correlation":
        meaning = "The correlation is that of the score with the outcome; 0 is chance."
    if study.outcome.batches is None:
        return meaning
    return f"{meaning} Samples are compared only within their {batch_word(study.cohort)}."


def _how_well(study: ReportData) -> str:
    """Put figures to the verdict, in at most three sentences."""
    if study.evaluation.facts["obstacle"] or not study.is_evaluated:
        return ""
    detail = _classes(study) or _across_cohorts(study)
    return _sentences([_performance(study), _beyond_covariates(study), detail])


def _validations(study: ReportData) -> str:
    """Say what each validation cohort showed."""
    results = [validation.finding(study, cohort) for cohort in study.validations]
    if "cannot tell" in study.verdict.validation.values():
        results.append(study.verdict.validation_advice)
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
    parts += verdict.compare.statements
    return _sentences([*parts, "" if study.given else verdict.signatures.statement])


def _sentences(parts: Iterable[str]) -> str:
    return " ".join(filter(None, parts))


def _performance(study: ReportData) -> str:
    where, label = "On unseen samples", study.model_label(study.primary)
    if study.is_fixed:
        where, label = "On all samples", f"the score of {study.label(study.primary)}"
    elif study.leaves_cohorts_out:
        where = "Averaged over the left-out cohorts"
    if isinstance(panel := study.methods[study.primary], Panel):
        gloss = f"{panel.label} (a weighted sum of at most {counted(panel.size, 'gene')})"
        label = f"{gloss} with the covariates" if study.covariates else gloss
    metric = study.verdict.metric
    baseline, digits = METRICS[metric].chance, study.digits(metric)
    if baseline is None:
        baseline = study.deciding[BASELINE.name][metric]
    return (
        f"{where}, {label} reached {METRICS[metric].label} {fixed(_estimate(study)[0], digits)}, "
        f"against {fixed(baseline, digits)} for a baseline that knows nothing of the patient: "
        f"{_gain(study, BASELINE.name, digits)}."
    )


def _across_cohorts(study: ReportData) -> str:
    metric, each = study.verdict.metric, frame(study.evaluation, "by_cohort", method=study.primary)
    if each.empty or (values := each.set_index("cohort")[metric].dropna()).empty:
        return ""
    if len(values) == 1:
        return f"Only {values.idxmin()} could be tested."
    digits = study.digits(metric)
    subject = "With the covariates, the cohorts" if study.covariates else "The cohorts"
    return (
        f"{subject} range from {fixed(values.min(), digits)} ({values.idxmin()}) to "
        f"{fixed(values.max(), digits)} ({values.idxmax()})."
    )


def _calls(study: ReportData) -> dict[str, str]:
    if (decision := study.config.decision) is None:
        return {}
    return {f"At {cutoff_words(decision)}?": study.verdict.calls_statement}


def _classes(study: ReportData) -> str:
    """Say how often the class was right on the splits, and which is hardest to find."""
    if not study.classes:
        return ""
    summary = frame(study.evaluation, "summary", method=study.primary).iloc[0]
    each = frame(study.evaluation, "by_class", method=study.primary)
    worst = each.sort_values("sensitivity").iloc[0]
    where = "On random splits, the" if study.leaves_cohorts_out else "The"
    return (
        f"{where} class was right in {percent(summary['accuracy'])} of the samples, and least "
        f"often in those of {worst[CLASS]} ({percent(worst['sensitivity'])})."
    )


def _beyond_covariates(study: ReportData) -> str:
    if not study.covariates:
        return ""
    few, metric = len(study.covariates) <= _MOST_COVARIATES, study.held_out_metric
    names = joined(study.covariates) if few else f"the {len(study.covariates)} covariates"
    digits = study.digits(metric)
    return (
        f"A model of {names} alone reached {METRICS[metric].label} "
        f"{fixed(study.deciding[CLINICAL.name][metric], digits)}, and adding the genes made "
        f"{_gain(study, CLINICAL.name, digits)}."
    )


def _is_only_a_stand_in(found: Gain) -> bool:
    """Tell whether genes beat the covariates as a model takes them, but add nothing to them."""
    return not found.clears and found.p is not None and (found.low or 0) > 0


def _assay(study: ReportData) -> str:
    """Say how many genes to order, and whether the study supports that."""
    text = _of_given(study.given) if study.given else _size(study)
    if study.is_supported or not study.verdict.genes:
        return text
    return f"{text} This study does not support an assay of them."


def _of_given(row: Comparator) -> str:
    genes = counted(len(row.measured), "given gene") if row.listed else "all genes"
    text = f"{row.label} has {genes}, with weights fitted in this study."
    if isinstance(row, Estimator):
        text = f"{row.label} is a model of {genes}, and selects none."
    elif row.only_ranks:
        text = f"{row.label} is the mean z-score of {genes}."
    elif row.is_fixed:
        text = f"{row.label} is a sum of {genes}, with given weights."
    if row.is_fixed and all((gene.weight or 0) < 0 for gene in row.measured):
        text += " They count negatively, so a high score means low expression."
    if missing := [gene.name for gene in row.listed if not gene.rows]:
        text += f" It lacks {len(missing):,} that could not be used here: {listing(missing)}."
    return text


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


def _gain(study: ReportData, reference: str, digits: int) -> str:
    found = study.verdict.gains[reference]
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
    if study.given:
        yield verdict.signatures.statement
    if (on_covariates := verdict.gains.get(CLINICAL.name)) and _is_only_a_stand_in(on_covariates):
        yield (
            "The genes improve the covariates' model, but add nothing clear once a number among "
            "the covariates may act as a code or along a curve. They may only stand in for that."
        )
    for claim in verdict.covariates_predict, verdict.random_genes, verdict.factors_suffice:
        yield claim.statement
    if fit := study.fits.get(study.primary):
        yield from (f"{study.label(study.primary)}: {note}" for note in fit.facts["notes"])

"""What the study found, in plain words. It claims nothing that the verdict does not."""

from collections.abc import Iterable, Iterator

from farmpipe.core.text import counted, joined
from farmpipe.evaluation.claims.verdict import Gain
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.methods.references import BASELINE, CLINICAL
from farmpipe.report.data import (
    ReportData,
)
from farmpipe.report.numbers import fixed, interval
from farmpipe.report.sections import calls, classes, validation

_MOST_COVARIATES = 4
"""More names than this would crowd a sentence, so they are counted instead."""


def performance(study: ReportData) -> str:
    """Put figures to the verdict on held-out samples, if it rests on any."""
    if study.evaluation.facts["obstacle"] or not study.is_evaluated:
        return ""
    parts = (_performance, _beyond_covariates, _beyond_rivals, _across_cohorts)
    return _sentences(part(study) for part in (*parts, calls.finding, classes.finding))


def validations(study: ReportData) -> str:
    """Say what each validation cohort showed."""
    results = [validation.finding(study, cohort) for cohort in study.validations]
    return _sentences([*results, *(found.statement for found in study.verdict.misstated)])


def other_methods(study: ReportData) -> str:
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
        f"{_named_value(study, study.primary)}, against {_value(study, BASELINE.name)} for the "
        f"baseline, which predicts the same for {alike}. That is {_gain(study, BASELINE.name)}."
    )


def _across_cohorts(study: ReportData) -> str:
    if not study.leaves_cohorts_out:
        return ""
    metric = study.verdict.metric
    each = study.frame(study.evaluation, "by_cohort", method=study.primary).set_index("cohort")
    values, digits = each[metric].dropna(), study.digits(metric)
    text = f"Only {values.idxmin()} could be left out."
    if len(values) > 1:
        text = (
            f"The cohorts range from {fixed(values.min(), digits)} ({values.idxmin()}) to "
            f"{fixed(values.max(), digits)} ({values.idxmax()})."
        )
    return (
        f"{text} Random splits, whose training samples come from every cohort, gave "
        f"{_on_splits(study, study.primary)}."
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


def assay(study: ReportData) -> str:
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
    return fixed(study.deciding(method=method)[metric].item(), study.digits(metric))


def _named_value(study: ReportData, method: str) -> str:
    return f"{METRICS[study.verdict.metric].label} {_value(study, method)}"


def _on_splits(study: ReportData, method: str) -> str:
    value = fixed(study.mean_metric(method), study.digits(study.metric))
    return f"{METRICS[study.metric].label} {value}"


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


def cautions(study: ReportData) -> Iterator[str]:
    """Yield what a reader must know before relying on the verdict."""
    verdict = study.verdict
    yield from verdict.warnings
    yield from filter(None, [verdict.random_genes.statement, verdict.factors_suffice.statement])
    for note in study.fits[study.primary].facts["notes"]:
        yield f"{study.label(study.primary)}: {note}"

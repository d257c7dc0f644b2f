"""What the study found, in plain words. It claims nothing that the verdict does not."""

import math
from collections.abc import Iterator
from typing import assert_never

from farmpipe.core.text import counted, joined
from farmpipe.evaluation.metrics import METRICS
from farmpipe.methods.references import BASELINE, CLINICAL, DEPTH, FACTORS_ONLY
from farmpipe.report.data import (
    ReportData,
    ValidationResults,
    estimate,
)
from farmpipe.report.numbers import bracketed, fixed, interval
from farmpipe.report.sections import calls, classes

_MOST_COVARIATES = 4
"""More names than this would crowd a sentence, so they are counted instead."""
_CHEAPER_SHARE = 0.5
"""Of the primary method's genes. A smaller saving is not worth a mention."""


def sentences(study: ReportData) -> list[str]:
    """Return the sentences that put figures to the verdict."""
    parts = [
        _performance,
        _beyond_covariates,
        _beyond_depth,
        _across_cohorts,
        calls.finding,
        classes.finding,
        _assay,
        _exploratory,
    ]
    if study.evaluation.facts["obstacle"] or not study.is_evaluated:
        parts = [_assay]
    found = [part(study) for part in parts]
    found += [_validated(study, cohort) for cohort in study.validations]
    return [*filter(None, found), *study.verdict.compare.statements]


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


def _beyond_depth(study: ReportData) -> str:
    if DEPTH.name not in study.verdict.gains:
        return ""
    return (
        f"A model of sequencing depth with no gene reached {_value(study, DEPTH.name)}. "
        f"Against that, the genes made {_gain(study, DEPTH.name)}."
    )


def _beyond_covariates(study: ReportData) -> str:
    if not study.covariates:
        return ""
    few = len(study.covariates) <= _MOST_COVARIATES
    names = joined(study.covariates) if few else f"the {len(study.covariates)} covariates"
    return (
        f"A model of {names} alone reached {_value(study, CLINICAL.name)}. "
        f"Adding the genes made {_gain(study, CLINICAL.name)}."
    )


def _assay(study: ReportData) -> str:
    frozen = study.frame(study.evaluation, "frozen", method=study.primary).iloc[0]
    size, needed = frozen["size"], frozen["genes_to_measure"]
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


def _exploratory(study: ReportData) -> str:
    """Name the other methods with a clear gain, and one that measures far fewer genes."""
    if not (others := study.verdict.exploratory):
        return ""
    also = "also " if study.verdict.finding else ""
    text = f"{joined(map(study.label, others))} {also}had a clear gain. That is exploratory: "
    text += f"only {study.label(study.primary)} was named beforehand."
    needed = study.frame(study.evaluation, "frozen").set_index("method")["genes_to_measure"]
    for method in others:
        if 0 < needed[method] <= _CHEAPER_SHARE * needed[study.primary]:
            genes, value = counted(needed[method], "gene"), _named_value(study, method)
            return f"{text} {study.label(method)} needs {genes}, for {value}."
    return text


def _validated(study: ReportData, cohort: ValidationResults) -> str:
    facts, name, metric = cohort.facts, cohort.facts["name"], cohort.facts["metrics"][0]
    samples = counted(facts["samples"], "sample")
    if facts["relative"]:
        samples += ", rescaled"
    text = f"In the validation cohort {name} ({samples}), {study.label(study.primary)} "
    if study.primary in facts["methods"]:
        rows = study.frame(cohort, "summary", method=study.primary).to_dict("records")
        value, low, high = estimate(rows[0], metric)
        digits = study.digits(metric)
        result = f"{fixed(value, digits)} {bracketed(interval(low, high, digits))}".strip()
        label = METRICS[metric].label
        text += f"has no {label}" if math.isnan(value) else f"reached {label} {result}"
    else:
        text += "gave no score"
    references = "the baseline"
    if study.covariates:
        references = "both the baseline and the covariates alone"
    status = study.verdict.validation[name]
    match status:
        case "confirmed":
            return f"{text}, which is clearly better than {references}."
        case "not confirmed":
            return f"{text}, which is not clearly better than {references}."
        case "cannot tell":
            return f"{text}. This cohort cannot tell. {study.verdict.validation_reasons[name]}"
        case _:
            assert_never(status)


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
    return text if found.clears else text + ", which could be chance"


def cautions(study: ReportData) -> Iterator[str]:
    """Yield what a reader must know before relying on the verdict."""
    yield from study.verdict.warnings
    if random := study.verdict.random_genes.statement:
        yield random
    if study.is_evaluated and _factors_suffice(study):
        yield (
            "The factors, which move many genes at once, reached "
            f"{_on_splits(study, FACTORS_ONLY)} with no gene selected, and "
            f"{study.label(study.primary)} is not clearly better than that. "
            "Other genes that follow the same factors may do as well as these."
        )
    for note in study.fits[study.primary].facts["notes"]:
        yield f"{study.label(study.primary)}: {note}"


def _factors_suffice(study: ReportData) -> bool:
    evaluation, metric = study.evaluation, study.metric
    factors = study.frame(evaluation, "verdicts", method=FACTORS_ONLY, reference=study.reference)
    row = study.frame(
        evaluation, "differences", method=study.primary, reference=FACTORS_ONLY, metric=metric
    ).iloc[0]
    beaten = row["high"] < 0 if METRICS[metric].lower_is_better else row["low"] > 0
    return factors["clears"].item() and not beaten

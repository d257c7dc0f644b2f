"""What the study found, in plain words. It claims nothing that the verdicts do not."""

import math
from collections.abc import Iterator

from farmpipe.core.text import counted, joined
from farmpipe.evaluation.claims import supported
from farmpipe.evaluation.metrics import METRICS
from farmpipe.methods.registry import BASELINE, CLINICAL, FACTORS_ONLY
from farmpipe.report.data import (
    ReportData,
    ValidationResults,
    estimate,
)
from farmpipe.report.numbers import bracketed, fixed, interval

_MOST_COVARIATES = 4
"""More names than this would crowd a sentence, so they are counted instead."""
_CHEAPER_SHARE = 0.5
"""Of the leader's genes. A smaller saving is no reason to give up the best method."""


def verdict(study: ReportData) -> str:
    """Return the headline: who beat the references, and whether validation agrees."""
    return _claim(study) + _confirmation(study)


def sentences(study: ReportData) -> list[str]:
    """Return the sentences that put figures to the verdict."""
    found = [_performance(study), _beyond_covariates(study), _assay(study) + _cheaper(study)]
    return [*filter(None, found), *(_validated(study, cohort) for cohort in study.validations)]


def _claim(study: ReportData) -> str:
    winners, tried = study.winners, len(study.selectors)
    if not winners and tried == 1:
        claim = f"{study.label(study.leader)} did not clearly beat the baseline"
    elif not winners:
        claim = "No method clearly beat the baseline"
    elif len(winners) == 1:
        claim = f"{study.label(winners[0])} beat the baseline"
    elif len(winners) == tried == 2:
        claim = "Both methods beat the baseline"
    elif len(winners) == tried:
        claim = f"All {tried} methods beat the baseline"
    else:
        claim = f"{len(winners)} of {tried} methods beat the baseline"
    if not (study.covariates and winners):
        return claim + "."
    if study.supported:
        return claim + ", and the genes add to the covariates."
    return claim + ", but the genes add nothing clear to the covariates."


def _confirmation(study: ReportData) -> str:
    if not (study.validations and study.supported):
        return ""
    held = sum(_holds(study, cohort) for cohort in study.validations)
    if held == len(study.validations):
        return " Validation confirms it."
    if held:
        return f" It holds in {held} of {len(study.validations)} validation cohorts."
    return " Validation does not confirm it."


def _holds(study: ReportData, cohort: ValidationResults) -> bool:
    return study.leader in supported(cohort.columns("verdicts"))


def _performance(study: ReportData) -> str:
    name = study.label(study.leader)
    if len(study.selectors) > 1:
        if study.leader == study.evaluation.facts["best"]:
            name = f"the best method, {name},"
        else:
            name = f"the best method with a clear gain, {name},"
    return (
        f"On unseen samples, {name} reached {_named_value(study, study.leader)}, against "
        f"{_value(study, BASELINE.name)} for the baseline, which predicts the same for everyone. "
        f"That is {_gain(study, BASELINE.name)}."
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
    frozen = study.frame(study.evaluation, "frozen", method=study.leader).iloc[0]
    size, needed = frozen["size"], frozen["genes_to_measure"]
    opening = f"Fitted on all samples, {study.label(study.leader)} selects "
    if not needed:
        return opening + "no gene."
    if needed == size:
        only = "only that one needs" if size == 1 else "only those need"
        return opening + f"{counted(size, 'gene')}, and {only} to be measured."
    selected = counted(size, "gene") if size else "no single gene"
    text = f"{opening}{selected}, but its score needs {counted(needed, 'gene')} to be measured"
    reasons = []
    if study.methods[study.leader].factors:
        reasons.append("to estimate the factors")
    if study.cohort.coding.normalisation_genes:
        reasons.append("to normalise the counts")
    return f"{text} {joined(reasons)}." if reasons else f"{text}."


def _cheaper(study: ReportData) -> str:
    """Name the best method with a clear gain that measures far fewer genes, if there is one."""
    needed = study.frame(study.evaluation, "frozen").set_index("method")["genes_to_measure"]
    for method in study.supported:
        if 0 < needed[method] <= _CHEAPER_SHARE * needed[study.leader]:
            value = _named_value(study, method)
            return f" {study.label(method)} needs {needed[method]:,}, for {value}."
    return ""


def _validated(study: ReportData, cohort: ValidationResults) -> str:
    (row,) = study.frame(cohort, "summary", method=study.leader).to_dict("records")
    value, low, high = estimate(row, study.metric)
    digits, facts = study.digits(study.metric), cohort.facts
    result = f"{fixed(value, digits)} {bracketed(interval(low, high, digits))}".strip()
    references = "the baseline"
    if study.covariates:
        references = "both the baseline and the covariates alone"
    samples = counted(facts["samples"], "sample")
    if facts["relative"]:
        samples += ", rescaled"
    better = "clearly better" if _holds(study, cohort) else "not clearly better"
    return (
        f"In the validation cohort {facts['name']} ({samples}), {study.label(study.leader)} "
        f"reached {METRICS[study.metric].label} {result}, which is {better} than {references}."
    )


def _value(study: ReportData, method: str) -> str:
    return fixed(study.mean_metric(method), study.digits(study.metric))


def _named_value(study: ReportData, method: str) -> str:
    return f"{METRICS[study.metric].label} {_value(study, method)}"


def _gain(study: ReportData, reference: str) -> str:
    verdicts = study.frame(study.evaluation, "verdicts", method=study.leader, reference=reference)
    (row,) = verdicts.to_dict("records")
    digits = study.digits(study.metric)
    gain, bounds = round(row["gain"], digits), interval(row["low"], row["high"], digits)
    if gain <= 0 and not row["clears"]:
        return f"a loss of {fixed(-gain, digits)}" if gain else "no gain"
    text = f"a gain of {fixed(gain, digits)}"
    if bounds:
        text += f" (95% interval {bounds})"
    if math.isnan(row["low"]):
        return text + ", but the splits are too few to tell it from chance"
    return text if row["clears"] else text + ", which could be chance"


def cautions(study: ReportData) -> Iterator[str]:
    """Yield what a reader must know before relying on the verdict."""
    if (tried := len(study.selectors)) > 1:
        remedy = "Only a new cohort can confirm it."
        if study.validations:
            remedy = "The validation cohorts played no part in that choice."
        yield (
            f"The best of {tried} methods looks slightly better than it is, because it was picked "
            "on the same splits that score it. The interval of a gain is widened for the number "
            f"of methods; the gain itself is not reduced. {remedy}"
        )
    if _factors_suffice(study):
        yield (
            "The factors, which move many genes at once, reached "
            f"{_named_value(study, FACTORS_ONLY)} with no gene selected, and "
            f"{study.label(study.leader)} is not clearly better than that. "
            "Other genes that follow the same factors may do as well as these."
        )
    for note in study.fits[study.leader].facts["notes"]:
        yield f"{study.label(study.leader)}: {note}"


def _factors_suffice(study: ReportData) -> bool:
    evaluation, metric = study.evaluation, study.metric
    factors = study.frame(evaluation, "verdicts", method=FACTORS_ONLY, reference=study.reference)
    row = study.frame(
        evaluation, "differences", method=study.leader, reference=FACTORS_ONLY, metric=metric
    ).iloc[0]
    beaten = row["high"] < 0 if METRICS[metric].lower_is_better else row["low"] > 0
    return factors["clears"].item() and not beaten

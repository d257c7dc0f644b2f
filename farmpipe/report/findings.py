"""What the study found, in plain words. It claims nothing that the verdicts do not."""

import math
from collections.abc import Iterator

from farmpipe.evaluation.claims import supported
from farmpipe.evaluation.metrics import LABELS, LOWER_IS_BETTER
from farmpipe.methods.registry import METHODS
from farmpipe.report.cells import (
    bracketed,
    count,
    fixed,
    interval,
    listed,
)
from farmpipe.report.data import ReportData, Stored, estimate, label

_MOST_COVARIATES = 4


def verdict(study: ReportData) -> str:
    return _claim(study) + _confirmation(study)


def sentences(study: ReportData) -> list[str]:
    found = [_performance(study), _beyond_covariates(study), _assay(study) + _cheaper(study)]
    return [*filter(None, found), *(_validated(study, cohort) for cohort in study.validations)]


def _claim(study: ReportData) -> str:
    winners, tried = study.winners, len(study.selectors)
    if not winners:
        subject = f"{label(study.leader)} did not clearly beat"
        claim = f"{subject if tried == 1 else 'No method clearly beat'} the baseline"
    elif len(winners) == 1:
        claim = f"{label(winners[0])} beat the baseline"
    elif len(winners) == tried:
        claim = f"{'Both' if tried == 2 else f'All {tried}'} methods beat the baseline"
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


def _holds(study: ReportData, cohort: Stored) -> bool:
    return study.leader in supported(cohort.tables["verdicts"])


def _performance(study: ReportData) -> str:
    name = label(study.leader)
    if len(study.selectors) > 1:
        best = study.leader == study.evaluation.facts["best"]
        name = f"the best method{'' if best else ' with a clear gain'}, {name},"
    return (
        f"On unseen samples, {name} reached {_value(study, study.leader)}, against "
        f"{_value(study, 'baseline', named=False)} for the baseline, which predicts the same for "
        f"everyone. That is {_gain(study, 'baseline')}."
    )


def _beyond_covariates(study: ReportData) -> str:
    if not study.covariates:
        return ""
    few = len(study.covariates) <= _MOST_COVARIATES
    names = listed(study.covariates) if few else f"the {len(study.covariates)} covariates"
    return (
        f"A model of {names} alone reached {_value(study, 'clinical', named=False)}. "
        f"Adding the genes made {_gain(study, 'clinical')}."
    )


def _assay(study: ReportData) -> str:
    frozen = study.evaluation.record("frozen", method=study.leader)
    size, needed = frozen["size"], frozen["genes_to_measure"]
    opening = f"Fitted on all samples, {label(study.leader)} selects "
    if not needed:
        return opening + "no gene."
    if needed == size:
        only = "only that one needs" if size == 1 else "only those need"
        return opening + f"{count(size, 'gene')}, and {only} to be measured."
    opening += f"{count(size, 'gene') if size else 'no single gene'}, but its score needs "
    reason = " to estimate the factors" if METHODS[study.leader].uses_factors else ""
    if study.cohort.coding.normalisation_genes:
        reason += f"{' and' if reason else ''} to normalise the counts"
    return opening + f"{count(needed, 'gene')} to be measured{reason}."


def _cheaper(study: ReportData) -> str:
    """The best method with a clear gain that measures at most half as many genes."""
    needed = {row["method"]: row["genes_to_measure"] for row in study.evaluation.records("frozen")}
    for method in study.supported:
        if 0 < needed[method] <= needed[study.leader] / 2:
            return f" {label(method)} needs {needed[method]:,}, for {_value(study, method)}."
    return ""


def _validated(study: ReportData, cohort: Stored) -> str:
    value, low, high = estimate(cohort.record("summary", method=study.leader), study.metric)
    digits, facts = study.digits(study.metric), cohort.facts
    result = f"{fixed(value, digits)} {bracketed(interval(low, high, digits))}".strip()
    references = "the baseline"
    if study.covariates:
        references = "both the baseline and the covariates alone"
    return (
        f"In the validation cohort {facts['name']} ({count(facts['samples'], 'sample')}"
        f"{', rescaled' * facts['relative']}), {label(study.leader)} reached "
        f"{LABELS[study.metric]} {result}, which is {'' if _holds(study, cohort) else 'not '}"
        f"clearly better than {references}."
    )


def _value(study: ReportData, method: str, named: bool = True) -> str:
    value = study.evaluation.record("summary", method=method)[study.metric]
    return f"{LABELS[study.metric]} " * named + fixed(value, study.digits(study.metric))


def _gain(study: ReportData, reference: str) -> str:
    row = study.evaluation.record("verdicts", method=study.leader, reference=reference)
    digits = study.digits(study.metric)
    gain, bounds = round(row["gain"], digits), interval(row["low"], row["high"], digits)
    if gain <= 0 and not row["clears"]:
        return f"a loss of {fixed(-gain, digits)}" if gain else "no gain"
    text = f"a gain of {fixed(gain, digits)}" + f" (95% interval {bounds})" * bool(bounds)
    if math.isnan(row["low"]):
        return text + ", but the splits are too few to tell it from chance"
    return text if row["clears"] else text + ", which could be chance"


def cautions(study: ReportData) -> Iterator[str]:
    if (tried := len(study.selectors)) > 1:
        yield (
            f"The best of {tried} methods looks slightly better than it is, because it was picked "
            "on the same splits that score it. The interval of a gain is widened for the number "
            "of methods; the gain itself is not reduced. "
            + (
                "The validation cohorts played no part in that choice."
                if study.validations
                else "Only a new cohort can confirm it."
            )
        )
    if _factors_suffice(study):
        yield (
            f"The factors, which move many genes at once, reached {_value(study, 'factors_only')} "
            f"with no gene selected, and {label(study.leader)} is not clearly better than that. "
            "Other genes that follow the same factors may do as well as these."
        )
    for note in study.fits[study.leader].facts["notes"]:
        yield f"{label(study.leader)}: {note}"


def _factors_suffice(study: ReportData) -> bool:
    evaluation, metric = study.evaluation, study.metric
    clears = evaluation.record("verdicts", method="factors_only", reference=study.reference)
    row = evaluation.record(
        "differences", method=study.leader, reference="factors_only", metric=metric
    )
    beaten = row["high"] < 0 if metric in LOWER_IS_BETTER else row["low"] > 0
    return clears["clears"] and not beaten

"""The first screen: what the study found, in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from farmpipe.evaluation.metrics import LABELS, LOWER_IS_BETTER
from farmpipe.models.registry import METHODS
from farmpipe.report.blocks import Cell, Table
from farmpipe.report.plot import limits
from farmpipe.report.study import Record, Stored, Study, estimate, label
from farmpipe.report.wording import count, fixed, interval, listed, number_cell, span_cell

_MOST_GENES = 17
_MOST_COVARIATES = 4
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


def answer(study: Study) -> Answer:
    genes = [study.gene_name(row["gene"]) for row in study.signature(study.leader)]
    supported = study.winners("clinical" if study.covariates else "baseline")
    sentences = [_performance(study), _beyond_covariates(study), _assay(study)]
    sentences += [_validated(study, cohort) for cohort in study.validations]
    return Answer(
        title=_title(study),
        design=_design(study),
        verdict=_verdict(study),
        sentences=list(filter(None, sentences)),
        genes_lead="Its genes, largest coefficient first"
        if supported
        else "Its genes, which this study does not support as a signature",
        genes=genes[:_MOST_GENES],
        more_genes=len(genes[_MOST_GENES:]),
        ranking=_ranking(study),
        cautions=list(_cautions(study)),
    )


def _title(study: Study) -> str:
    cohort = study.cohort
    if study.kind == "survival":
        return f"Predicting time to event ({cohort.outcome_name})"
    if study.kind == "continuous":
        return f"Predicting {cohort.outcome_name}"
    if study.horizon:
        return f"Predicting an event ({cohort.outcome_name}) by {study.horizon}"
    return f"Predicting {cohort.outcome_name}: {cohort.classes[1]} against {cohort.classes[0]}"


def _design(study: Study) -> str:
    cohort, facts = study.cohort, study.evaluation.facts
    events = int(cohort.data.outcome.value.sum())
    tally = {"binary": f" ({events:,} positive)", "survival": f" ({count(events, 'event')})"}
    return (
        f"{count(len(cohort.samples), 'sample')}{tally.get(study.kind, '')} · "
        f"{count(len(cohort.genes), 'gene')} · {facts['splits']:,} random splits into "
        f"{facts['n_train']:,} training and {facts['n_test']:,} test samples"
    )


def _verdict(study: Study) -> str:
    winners, tried = study.winners("baseline"), len(study.selectors)
    if not winners:
        subject = f"{label(study.leader)} did not clearly beat"
        verdict = f"{subject if tried == 1 else 'No method clearly beat'} the baseline"
    elif len(winners) == 1:
        verdict = f"{label(winners[0])} beat the baseline"
    elif len(winners) == tried:
        verdict = f"{'Both' if tried == 2 else f'All {tried}'} methods beat the baseline"
    else:
        verdict = f"{len(winners)} of {tried} methods beat the baseline"
    if not study.covariates:
        return verdict + "."
    if study.winners("clinical"):
        return f"{verdict}, {'and' if winners else 'but'} the genes add to the covariates."
    return (
        f"{verdict}, {'but' if winners else 'and'} the genes add nothing clear to the covariates."
    )


def _performance(study: Study) -> str:
    leader, metric = study.leader, study.metric
    name = label(leader)
    if len(study.selectors) > 1:
        best = leader == study.evaluation.facts["best"]
        name += ", the best," if best else ", the best with a clear gain,"
    return (
        f"On samples that it had not seen, {name} reached {_value(study, leader)}, against "
        f"{_value(study, 'baseline', named=False)} for a baseline that knows nothing of the "
        f"sample: {_gain(study, study.evaluation, 'baseline')}."
        if not np.isnan(study.evaluation.record("summary", method=leader)[metric])
        else f"The {LABELS[metric]} could not be computed on these test samples."
    )


def _beyond_covariates(study: Study) -> str:
    if not study.covariates:
        return ""
    few = len(study.covariates) <= _MOST_COVARIATES
    names = listed(study.covariates) if few else f"the {len(study.covariates)} covariates"
    return (
        f"With {names} alone it was {_value(study, 'clinical', named=False)}, so the genes made "
        f"{_gain(study, study.evaluation, 'clinical')}."
    )


def _assay(study: Study) -> str:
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
    return opening + f"{count(needed, 'gene')} to be measured{reason}." + _cheaper(study, needed)


def _cheaper(study: Study, needed: int) -> str:
    """The best method with a clear gain that measures a tenth of the genes or fewer."""
    for method in study.winners("clinical" if study.covariates else "baseline"):
        fewer = study.evaluation.record("frozen", method=method)["genes_to_measure"]
        if 0 < fewer <= needed / 10:
            return f" {label(method)} needs only {fewer:,}, and reached {_value(study, method)}."
    return ""


def _validated(study: Study, cohort: Stored) -> str:
    row = cohort.record("summary", method=study.leader)
    value, low, high = estimate(row, study.metric)
    digits = study.digits(study.metric)
    reference = "clinical" if study.covariates else "baseline"
    clears = cohort.record("verdicts", method=study.leader, reference=reference)["clears"]
    return (
        f"In the validation cohort {cohort.facts['name']} "
        f"({count(cohort.facts['samples'], 'sample')}), that model reached {LABELS[study.metric]} "
        f"{fixed(value, digits)} ({interval(low, high, digits) or 'no interval'}), which is "
        f"{'' if clears else 'not '}clearly better than the "
        f"{'covariates alone' if study.covariates else 'baseline'}."
    )


def _value(study: Study, method: str, named: bool = True) -> str:
    value = study.evaluation.record("summary", method=method)[study.metric]
    return f"{LABELS[study.metric]} " * named + fixed(value, study.digits(study.metric))


def _gain(study: Study, evaluation: Stored, reference: str) -> str:
    row = evaluation.record("verdicts", method=study.leader, reference=reference)
    digits = study.digits(study.metric)
    bounds = interval(row["low"], row["high"], digits)
    noun = "gain" if row["clears"] else "difference"
    return f"a {noun} of {fixed(row['gain'], digits)}" + (
        f" (95% interval {bounds})" * bool(bounds)
    )


def _ranking(study: Study) -> Table:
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
        f"{_MEANINGS[metric]} The line marks the baseline. Gene counts are those of the models "
        "fitted on all samples.",
    )


def _cautions(study: Study) -> Iterator[str]:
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
    for note in study.fits[study.leader].facts["notes"]:
        yield f"{label(study.leader)}: {note}"

"""The study's verdict. The terminal and the report claim nothing that is not in it."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from farmpipe.core.arrays import Columns
from farmpipe.core.text import joined
from farmpipe.evaluation.claims.caveats import (
    Alternatives,
    Claim,
    Misstatement,
    alternatives,
    calls_statement,
    covariates_predict,
    factors_suffice,
    fewer_genes,
    genes_to_measure,
    misstatements,
)
from farmpipe.evaluation.claims.contrasts import Contrasts, RandomShares, contrasts, random_shares
from farmpipe.evaluation.claims.outcomes import Correction
from farmpipe.evaluation.claims.signatures import (
    Signatures,
    ValidationSize,
    signatures,
    subgroups_differ,
    validation_advice,
)
from farmpipe.evaluation.measures.intervals import UNDEFINED, json_number
from farmpipe.evaluation.measures.metrics import SHARE_LABELS
from farmpipe.inference.reported_sets import ReportedSet
from farmpipe.methods.base import Role
from farmpipe.methods.references import BASELINE, CLINICAL
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import Basis, EvaluationFacts, ValidationFacts

Status = Literal["confirmed", "not confirmed", "cannot tell"]


class Gain(BaseModel):
    """How much better the primary method is than a reference row, with the 95% interval."""

    model_config = ConfigDict(frozen=True)

    gain: float | None
    low: float | None
    high: float | None
    p: float | None
    """Of what the genes add to the row's terms. The baseline has none."""
    clears: bool


class Estimate(BaseModel):
    """A held-out metric, or the share of some kind of call that was right, and its 95% interval."""

    model_config = ConfigDict(frozen=True)

    estimate: float | None
    low: float | None
    high: float | None


class CredibleSet(BaseModel):
    """Correlated genes, the most probable first, of which at least one acts on the outcome."""

    model_config = ConfigDict(frozen=True, serialize_by_alias=True)

    genes: list[str]
    probability: float
    of_class: str | None = Field(None, serialization_alias="class")
    """The one of several classes that they tell from the rest."""


class Verdict(BaseModel):
    """The content of `results/verdict.json`."""

    model_config = ConfigDict(frozen=True)

    primary: str
    finding: bool
    """Whether the genes of the primary method predict the outcome, beyond every reference."""
    p: float | None
    """Twice the largest one-sided p over those references."""
    q: float | None
    """That p corrected for the study's other `outcomes`. A finding then needs q < 0.05."""
    headline: str
    """The answer in one sentence."""
    statement: str
    """The finding and what validation says of it, in words."""
    basis: Basis
    """What the estimate and the gain on the baseline were measured on. A fixed score is judged on
    all samples, and a trained one on none without splits."""
    metric: str
    estimate: float | None
    low: float | None
    high: float | None
    gains: dict[str, Gain]
    """By the name of each reference row that the primary method has to clear."""
    hurdles: dict[str, str]
    """What the rows `depth` and `technical` stand for, where they count."""
    calls: dict[str, Estimate]
    """With `decision`: its sensitivity, specificity, ppv and npv on the random splits."""
    calls_statement: str
    genes: list[str]
    """The signature of the primary method, the largest coefficient first."""
    genes_to_measure: int
    fewer_genes: Claim
    """That at most half as many genes do nearly as well."""
    exploratory: list[str]
    """The other selectors that beat every reference. They are no finding."""
    alternatives: Alternatives
    covariates_predict: Claim
    factors_suffice: Claim
    validation: dict[str, Status]
    validation_reasons: dict[str, str]
    """Why a cohort cannot tell."""
    validation_size: ValidationSize | None
    """For the held-out gain. None without a finding."""
    cautious_validation_size: ValidationSize | None
    """For a gain halfway to its lower limit."""
    validation_advice: str
    misstated: list[Misstatement]
    """Where a validation cohort is ranked well, and the predictions are clearly off."""
    random_genes: RandomShares
    compare: Contrasts
    """Neither changes the finding."""
    signatures: Signatures
    subgroups: Claim
    """That the primary method's effect differs between the levels of a column."""
    credible_sets: list[CredibleSet]
    """Those reported at `evidence.fdr`, the best first. They have no part in `finding`."""
    shared_signal: Claim
    """That there is no set, though many genes are associated with the outcome."""
    warnings: list[str]
    simulated: bool

    def set_numbers(self, of_class: str | None = None) -> dict[str, int]:
        """Return the number, from 1, of each gene's best credible set, or of that for one class."""
        numbers: dict[str, int] = {}
        for number, found in enumerate(self.credible_sets, start=1):
            if of_class in (None, found.of_class):
                numbers |= {gene: number for gene in found.genes if gene not in numbers}
        return numbers


def conclude(
    evaluation: Results[EvaluationFacts],
    validations: Sequence[Results[ValidationFacts]],
    doubts: Sequence[str] = (),
    sets: Sequence[ReportedSet] = (),
    shared_signal: str = "",
    correction: Correction | None = None,
) -> Verdict:
    """Test the primary method against the references, on held-out samples and in validation.

    `doubts` are further warnings on the training cohort.
    """
    facts, primary = evaluation.facts, evaluation.facts["primary"]
    basis, metric = facts["basis"], facts["metric"]
    verdicts = evaluation.columns("cohort_verdicts" if facts["left_out_metrics"] else "verdicts")
    gains, tested = _gains_of(primary, verdicts), signatures(evaluation)
    clears = basis != "none" and all(gain.clears for gain in gains.values())
    failed = ""
    if facts["needs_q"] and primary not in tested.holding:
        failed = f"the correction for testing {tested.tested:,} signatures"
    elif clears and correction and not correction.is_passed:
        failed = str(correction)
    finding = clears and not failed
    sizes = [ValidationSize(samples=n, events=events) for n, events in facts["validation_sizes"]]
    sizes = sizes if finding else []
    judged = {
        cohort.facts["name"]: _judge(cohort, gains if finding else {}) for cohort in validations
    }
    rivals = {CLINICAL.name: "the covariates", **facts["hurdles"]}
    rivals = {name: words for name, words in rivals.items() if name in gains}
    validation = {name: status for name, (status, _) in judged.items()}
    label = facts["labels"][facts["methods"].index(primary)]
    if basis == "none":
        statement = _without_evaluation(label, list(validation.values()))
    elif facts["obstacle"]:
        statement = f"There is no finding. {facts['obstacle']}"
    elif clears and not finding:
        statement = f"{label} cleared every reference, but not {failed}."
    elif basis == "left-out cohorts":
        statement = f"In cohorts that were left out of training, {_claim(label, gains, rivals)}"
    else:
        statement = _claim(label, gains, rivals)
    if finding and correction:
        statement += f" This survives {correction}."
    if finding and validation:
        statement += " " + _confirmation(list(validation.values()))
    estimate, low, high = map(json_number, facts["estimate"] or UNDEFINED)
    clear = clear_selectors(verdicts)
    return Verdict(
        primary=primary,
        finding=finding,
        p=facts["p"],
        q=correction.q if correction else None,
        headline=_headline(basis, finding, gains, rivals, list(validation.values())),
        statement=statement,
        basis=basis,
        metric=metric,
        estimate=estimate,
        low=low,
        high=high,
        gains=gains,
        hurdles=facts["hurdles"],
        calls=_calls_of(primary, evaluation.columns("summary")),
        calls_statement=calls_statement(evaluation, label),
        fewer_genes=fewer_genes(
            evaluation, {name: each.gain for name, each in gains.items() if finding}
        ),
        genes=_signature_of(primary, evaluation.columns("signature")),
        genes_to_measure=round(genes_to_measure(evaluation, primary)),
        exploratory=[method for method in clear if method != primary],
        alternatives=alternatives(
            evaluation, clear, (facts["left_out_metrics"] or facts["metrics"])[0]
        ),
        covariates_predict=covariates_predict(evaluation),
        factors_suffice=factors_suffice(evaluation, label),
        misstated=misstatements(validations, label),
        validation=validation,
        validation_size=sizes[0] if sizes else None,
        cautious_validation_size=sizes[1] if sizes else None,
        validation_advice=validation_advice(sizes),
        signatures=tested,
        subgroups=subgroups_differ(evaluation, label),
        validation_reasons={name: reason for name, (_, reason) in judged.items() if reason},
        credible_sets=[
            CredibleSet(genes=list(genes), probability=chance, of_class=name)
            for genes, chance, name in sets
        ],
        shared_signal=Claim(holds=bool(shared_signal), statement=shared_signal),
        random_genes=random_shares(label, evaluation, validations),
        compare=contrasts(label, evaluation, validations),
        warnings=[
            *facts["warnings"],
            *doubts,
            *(text for each in validations for text in _warnings(each)),
        ],
        simulated=facts["simulated"],
    )


def clear_selectors(verdicts: Columns) -> list[str]:
    """Return the selectors that clear every reference, best first.

    Covariates that do worse than chance are easy to beat, so clearing one reference is not enough.
    """
    selectors = dict.fromkeys(verdicts["method"][verdicts["role"] == Role.SELECTOR])
    return [name for name in selectors if verdicts["clears"][verdicts["method"] == name].all()]


def _signature_of(method: str, signatures: Columns) -> list[str]:
    rows = signatures["method"] == method
    terms = zip(signatures["gene"][rows], signatures["coefficient"][rows], strict=True)
    return list(dict.fromkeys(gene for gene, _ in sorted(terms, key=lambda term: -abs(term[1]))))


def _calls_of(method: str, summary: Columns) -> dict[str, Estimate]:
    calls = {name: _estimate_of(method, summary, name) for name in SHARE_LABELS if name in summary}
    return calls if any(call.estimate is not None for call in calls.values()) else {}


def _estimate_of(method: str, summary: Columns, column: str) -> Estimate:
    row = list(summary["method"]).index(method)
    return Estimate(
        estimate=json_number(summary[column][row]),
        low=json_number(summary[f"{column}_low"][row]),
        high=json_number(summary[f"{column}_high"][row]),
    )


def _gains_of(method: str, verdicts: Columns) -> dict[str, Gain]:
    return {
        verdicts["reference"][row]: Gain(
            gain=json_number(verdicts["gain"][row]),
            low=json_number(verdicts["low"][row]),
            high=json_number(verdicts["high"][row]),
            p=json_number(verdicts["p"][row]),
            clears=bool(verdicts["clears"][row]),
        )
        for row in np.flatnonzero(verdicts["method"] == method)
    }


def _judge(cohort: Results[ValidationFacts], found: dict[str, Gain]) -> tuple[Status, str]:
    """Return a cohort's status, and the reason if it cannot tell. `found` is the study's claim."""
    if obstacle := cohort.facts["obstacle"]:
        return "cannot tell", obstacle
    gains = _gains_of(cohort.facts["primary"], cohort.columns("verdicts"))
    failed = {reference: gain for reference, gain in gains.items() if not gain.clears}
    if not failed:
        return "confirmed", ""
    hurdles = cohort.facts["hurdles"]
    if failed.keys() <= hurdles.keys():
        beyond = joined(hurdles[name] for name in failed)
        return "cannot tell", f"The score predicts here, but not clearly beyond {beyond}."
    failed = {name: gain for name, gain in failed.items() if name not in hurdles}
    if all(_allows(gain, found.get(reference)) for reference, gain in failed.items()):
        return "cannot tell", "It agrees both with no gain and with the gain seen in this study."
    return "not confirmed", ""


def _allows(seen: Gain, claimed: Gain | None) -> bool:
    """Say whether a validation cohort's interval reaches up to the gain that the study claims."""
    if claimed is None or claimed.gain is None:
        return False
    return seen.high is None or seen.high >= claimed.gain


def _headline(
    basis: Basis,
    finding: bool,
    gains: dict[str, Gain],
    rivals: dict[str, str],
    statuses: list[Status],
) -> str:
    confirmed = statuses.count("confirmed")
    if basis == "none" and not confirmed:
        return "Whether the genes predict the outcome is unknown."
    if basis == "none":
        where = "validation" if confirmed == len(statuses) else "some validation cohorts"
        return f"The genes predict the outcome in {where}."
    if not finding:
        beyond = ""
        if gains[BASELINE.name].clears and (unbeaten := _unbeaten(gains, rivals)):
            beyond = f" beyond {joined(unbeaten)}"
        return f"The genes are not shown to predict the outcome{beyond}."
    if "not confirmed" in statuses:
        where = "every validation cohort" if confirmed else "validation"
        return f"The genes predict the outcome in this study, but not clearly in {where}."
    return "The genes predict the outcome."


def _unbeaten(gains: dict[str, Gain], rivals: dict[str, str]) -> list[str]:
    return [words for name, words in rivals.items() if not gains[name].clears]


def _claim(method: str, gains: dict[str, Gain], rivals: dict[str, str]) -> str:
    if not gains[BASELINE.name].clears:
        return f"{method} did not clearly beat the baseline."
    if unbeaten := _unbeaten(gains, rivals):
        return f"{method} beat the baseline, but the genes add nothing clear to {joined(unbeaten)}."
    if rivals:
        return f"{method} beat the baseline, and the genes add to {joined(rivals.values())}."
    return f"{method} beat the baseline."


def _without_evaluation(method: str, statuses: list[Status]) -> str:
    text = f"{method} was fitted, and not evaluated in the training samples."
    if not statuses:
        return f"{text} Whether it predicts is unknown."
    confirmed = statuses.count("confirmed")
    if confirmed == len(statuses):
        return f"{text} Validation confirms that it predicts."
    if confirmed:
        return f"{text} It predicts in {confirmed} of {len(statuses)} validation cohorts."
    return f"{text} Validation does not show that it predicts."


def _confirmation(statuses: list[Status]) -> str:
    confirmed = statuses.count("confirmed")
    if confirmed == len(statuses):
        return "Validation confirms it."
    if confirmed:
        return f"It holds in {confirmed} of {len(statuses)} validation cohorts."
    if "not confirmed" in statuses:
        return "Validation does not confirm it."
    return "Validation cannot tell whether it holds."


def _warnings(cohort: Results[ValidationFacts]) -> list[str]:
    return [
        f"Validation cohort {cohort.facts['name']}: {text}" for text in cohort.facts["warnings"]
    ]

"""What the verdict says beside the finding: of other methods, covariates, factors and risks."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from farmpipe.core.fits.classes import CLASS
from farmpipe.core.text import counted, joined
from farmpipe.evaluation.measures.intervals import json_number
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.methods.references import BASELINE, CLINICAL, FACTORS_ONLY
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import EvaluationFacts, ValidationFacts

_FEWER_SHARE = 0.5
"""Of the primary method's genes. A smaller saving is not worth a mention."""
_NEARLY = 0.9
"""A row does nearly as well as the primary method if it keeps this share of that one's gain."""


class Alternative(BaseModel):
    """Another selector's gain on the primary method, with the 95% interval."""

    model_config = ConfigDict(frozen=True)

    gain: float | None
    low: float | None
    high: float | None
    genes_to_measure: int
    better: bool
    """It beats every reference, and the primary after Bonferroni's correction."""
    smaller: bool
    """It beats every reference with at most half the genes, and is not clearly worse."""


class Alternatives(BaseModel):
    """Each `Alternative`, by the name of its method."""

    model_config = ConfigDict(frozen=True)

    methods: dict[str, Alternative]
    statement: str


class Claim(BaseModel):
    """Whether something was shown, or None if it was not tested, and what to say of that."""

    model_config = ConfigDict(frozen=True)

    holds: bool | None = None
    statement: str = ""


class Misstatement(BaseModel):
    """How the predictions are clearly off in a validation cohort, with its means."""

    model_config = ConfigDict(frozen=True, serialize_by_alias=True)

    cohort: str
    of_class: str | None = Field(None, serialization_alias="class")
    fault: str
    predicted: float
    observed: float
    statement: str


def alternatives(
    evaluation: Results[EvaluationFacts], clear: Collection[str], metric: str
) -> Alternatives:
    """Judge the other selectors. Only the `clear` ones, which beat every reference, can win."""
    facts, table = evaluation.facts, evaluation.columns("alternatives")
    methods = {}
    for row, name in enumerate(table["method"]):
        if name == CLINICAL.name:
            continue
        methods[name] = Alternative(
            gain=json_number(table["gain"][row]),
            low=json_number(table["low"][row]),
            high=json_number(table["high"][row]),
            genes_to_measure=round(genes_to_measure(evaluation, name)),
            better=name in clear and bool(table["adjusted_low"][row] > 0),
            smaller=name in clear and bool(table["high"][row] >= 0) and _fewer(evaluation, name),
        )
    if not methods or facts["obstacle"]:
        return Alternatives(methods=methods, statement="")
    labels = dict(zip(facts["methods"], facts["labels"], strict=True))
    labelled = {labels[name]: other for name, other in methods.items()}
    # A row of `compare` may be better, and has a statement of its own.
    kind = "method that selects genes" if len(evaluation.columns("compare")["method"]) else "method"
    words = _of_alternatives(labels[facts["primary"]], labelled, METRICS[metric].label, kind)
    return Alternatives(methods=methods, statement=words)


def genes_to_measure(
    evaluation: Results[EvaluationFacts], method: str, of: str = "frozen"
) -> float:
    """Count those of the model of all samples or, with `summary`, their mean over the splits."""
    table = evaluation.columns(of)
    return dict(zip(table["method"], table["genes_to_measure"], strict=True)).get(method, 0)


def _fewer(evaluation: Results[EvaluationFacts], method: str) -> bool:
    """Both the model to be ordered and the models that were tested must be the smaller ones."""
    pairs = (
        [
            genes_to_measure(evaluation, name, table)
            for name in (method, evaluation.facts["primary"])
        ]
        for table in ("frozen", "summary")
    )
    return all(0 < genes <= _FEWER_SHARE * usual for genes, usual in pairs)


def _of_alternatives(primary: str, methods: dict[str, Alternative], metric: str, kind: str) -> str:
    better, smaller = [], []
    for name, other in methods.items():
        genes = counted(other.genes_to_measure, "gene")
        if other.better:
            better.append(f"{name} (by {_rounded(other.gain or 0, 2)} in {metric}, with {genes})")
        if other.smaller:
            loss = -(other.low or 0)
            risk = f", though it may lose up to {_rounded(loss, 2)} in {metric}" if loss > 0 else ""
            smaller.append(f"{name} needs only {genes} and is not clearly worse{risk}.")
    if better:
        verb = "is" if len(better) == 1 else "are"
        return " ".join([f"{joined(better)} {verb} clearly better than {primary}.", *smaller])
    return " ".join([f"No other {kind} is clearly better than {primary}.", *smaller])


def _rounded(value: float, digits: int) -> str:
    """Write so many significant digits, and no power of ten."""
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def covariates_predict(evaluation: Results[EvaluationFacts]) -> Claim:
    """Say whether the covariates alone clearly beat the baseline."""
    table = evaluation.columns("alternatives")
    lows = list(table["low"][table["method"] == CLINICAL.name])
    if not len(lows) or evaluation.facts["obstacle"] or json_number(lows[0]) is None:
        return Claim()
    if lows[0] > 0:
        return Claim(holds=True)
    return Claim(
        holds=False,
        statement="The covariates alone do not clearly predict the outcome, so they are little "
        "harder to beat than the baseline.",
    )


def factors_suffice(evaluation: Results[EvaluationFacts], primary: str) -> Claim:
    """Say whether the factors predict, and nearly as well as `primary`, a label, does."""
    facts = evaluation.facts
    is_pooled = bool(facts["left_out_metrics"])
    gains = evaluation.columns("cohort_verdicts" if is_pooled else "verdicts")
    reference, metric = _reference(facts), (facts["left_out_metrics"] or facts["metrics"])[0]
    clears = gains["clears"][(gains["method"] == FACTORS_ONLY) & (gains["reference"] == reference)]
    if not len(clears) or not facts["splits"]:
        return Claim()
    table = evaluation.columns("across_cohorts" if is_pooled else "summary")
    levels = dict(zip(table["method"], table[metric], strict=True))
    ours, theirs = levels.get(facts["primary"], np.nan), levels[FACTORS_ONLY]
    if not clears.item() or not _is_near(theirs, ours, levels[reference]):
        return Claim(holds=False)
    return Claim(
        holds=True,
        statement="The factors, which move many genes at once, reach "
        f"{_against(metric, theirs, ours)} for {primary}, with no gene selected. Other genes that "
        "follow the same factors may do as well as these.",
    )


def fewer_genes(evaluation: Results[EvaluationFacts], gains: Mapping[str, float | None]) -> Claim:
    """Say whether a smaller model of the primary method, or a short signature, does nearly as well.

    `gains` are those of the finding, by reference. Without a finding there is nothing to match.
    """
    if not gains:
        return Claim()
    gain = gains[_reference(evaluation.facts)] or 0.0
    found = [*_smaller_model(evaluation), *_shorter_signature(evaluation, gain)]
    if not found:
        return Claim(holds=False)
    return Claim(holds=True, statement=" ".join(["Fewer genes may do.", *found]))


def _smaller_model(evaluation: Results[EvaluationFacts]) -> Iterator[str]:
    facts, sizes = evaluation.facts, evaluation.frame("by_size")
    primary, metric = facts["primary"], facts["metrics"][0]
    if (sizes := sizes[sizes["method"] == primary]).empty:
        return
    summary = evaluation.frame("summary").set_index("method").to_dict("index")
    whole, reference = summary[primary], summary[_reference(facts)][metric]
    # A smaller model saves nothing if its factors or its normalisation need other genes.
    if whole["genes_to_measure"] > whole["size"]:
        return
    most = _FEWER_SHARE * min(whole["size"], genes_to_measure(evaluation, primary))
    for row in sizes.sort_values("limit").to_dict("records"):
        if row["limit"] <= most and _is_near(row[metric], whole[metric], reference):
            yield (
                f"Limited to {counted(row['limit'], 'gene')}, the method reached "
                f"{_against(metric, row[metric], whole[metric])} on the random splits."
            )
            return


def _shorter_signature(evaluation: Results[EvaluationFacts], gain: float) -> Iterator[str]:
    rows, ranking = evaluation.frame("compare"), evaluation.frame("ranking")
    rows["genes"] = rows["genes_listed"] - rows["genes_missing"]
    most = _FEWER_SHARE * genes_to_measure(evaluation, evaluation.facts["primary"])
    holds = rows["method"].isin(ranking["method"][ranking["holds"].astype(bool)])
    near = rows[holds & rows["genes"].between(1, most) & (rows["gain"] <= (1 - _NEARLY) * gain)]
    for row in near.sort_values("genes", kind="stable").head(1).to_dict("records"):
        standing = "at least as well"
        if row["gain"] > 0:
            standing = f"only {_rounded(row['gain'], 1)} worse in {METRICS[row['metric']].label}"
        yield f"The signature {row['method']}, of {counted(row['genes'], 'gene')}, did {standing}."


def _reference(facts: EvaluationFacts) -> str:
    return CLINICAL.name if CLINICAL.name in facts["methods"] else BASELINE.name


def _is_near(value: float, primary: float, reference: float) -> bool:
    return bool(primary != reference and (value - reference) / (primary - reference) >= _NEARLY)


def _against(metric: str, value: float, primary: float) -> str:
    if METRICS[metric].chance is None:
        return f"{METRICS[metric].label} {_rounded(value, 3)} against {_rounded(primary, 3)}"
    return f"{METRICS[metric].label} {value:.3f} against {primary:.3f}"


def calls_statement(evaluation: Results[EvaluationFacts], primary: str) -> str:
    """Say how the held-out calls of `primary`, a label, fared, if it makes any."""
    facts, summary = evaluation.facts, evaluation.frame("summary")
    if "sensitivity" not in summary or facts["obstacle"]:
        return ""
    row = summary.set_index("method").to_dict("index").get(facts["primary"], {})
    shares = [
        f"{name} {row[name]:.0%} ({row[f'{name}_low']:.0%} to {row[f'{name}_high']:.0%})"
        for name in ("sensitivity", "specificity")
        if np.isfinite(row.get(name, np.nan))
    ]
    if not shares:
        return ""
    beside = ", with the covariates," if CLINICAL.name in facts["methods"] else ""
    text = f"On the random splits, the calls of {primary}{beside} had {joined(shares)}."
    if facts["left_out_metrics"]:
        text += (
            " That holds only for platforms that took part in training. The model itself makes no "
            "calls until it is calibrated for a platform."
        )
    return text


def misstatements(cohorts: Sequence[Results[ValidationFacts]], primary: str) -> list[Misstatement]:
    """List the faults in the cohorts where `primary`, a label, clearly beats the baseline."""
    found = []
    for cohort in filter(_is_ranked_well, cohorts):
        table = cohort.columns("misstated")
        for row, fault in enumerate(table["fault"]):
            if fault:
                name = table[CLASS][row] if CLASS in table else None
                predicted, observed = table["predicted"][row], table["observed"][row]
                words = _of_fault(cohort.facts, name, fault, predicted, observed)
                found.append(
                    Misstatement(
                        cohort=cohort.facts["name"],
                        of_class=name,
                        fault=fault,
                        predicted=predicted,
                        observed=observed,
                        statement=f"In {cohort.facts['name']}, {primary} ranks well, but {words}",
                    )
                )
    return found


def _is_ranked_well(cohort: Results[ValidationFacts]) -> bool:
    gains = cohort.columns("verdicts")
    row = (gains["method"] == cohort.facts["primary"]) & (gains["reference"] == BASELINE.name)
    return not cohort.facts["obstacle"] and bool(gains["clears"][row].any())


def _of_fault(
    facts: ValidationFacts, of_class: str | None, fault: str, predicted: float, observed: float
) -> str:
    things, means = "risks", (f"{predicted:.1%}", f"{observed:.1%}")
    if "rmse" in facts["metrics"]:
        things, means = "predictions", (_rounded(predicted, 4), _rounded(observed, 4))
    if of_class:
        things = f"probabilities of {of_class}"
    detail = {
        "too extreme": "high ones are too high, and low ones too low",
        "too cautious": "the outcomes differ more than they say",
    }.get(fault, f"they average {means[0]}, and {means[1]} was observed")
    return f"its {things} are {fault}: {detail}. Recalibrate before quoting them there."

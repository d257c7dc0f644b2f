"""The calls that the config's `decision` asks for: a table, a finding and a sentence on method."""

from collections.abc import Iterator

from farmpipe.config.decision import DecisionSettings
from farmpipe.evaluation.measures.metrics import SHARE_LABELS
from farmpipe.methods.base import CUTOFF_FOLDS
from farmpipe.report.blocks import Block, Table
from farmpipe.report.cells import estimate_cell
from farmpipe.report.data import EvaluationResults, ReportData, estimate
from farmpipe.report.numbers import percent


def table(study: ReportData, evaluation: EvaluationResults, methods: list[str]) -> Iterator[Block]:
    """Tabulate how often these methods' calls are right."""
    summary, decision = study.frame(evaluation, "summary"), study.config.decision
    if decision is None or "prevalence" not in summary:
        return
    records = (
        summary[summary["method"].isin(methods)].dropna(subset="prevalence").to_dict("records")
    )
    if not records:
        return
    rows = [
        [study.method_cell(row["method"])]
        + [estimate_cell(*estimate(row, share), 2) for share in SHARE_LABELS]
        for row in records
    ]
    note = (
        "With 95% intervals. PPV and NPV, the shares of positive and of negative calls that are "
        f"right, hold at these samples' prevalence of {percent(records[0]['prevalence'])}."
    )
    if study.horizon:
        note += f" Positive means an event by {study.horizon_of(evaluation.facts)}."
    yield Table(
        "calls", f"Calls at {_cutoff(decision)}", ["Method", *SHARE_LABELS.values()], rows, note
    )


def finding(study: ReportData) -> str:
    """Say how the primary method's held-out calls fared, if it makes any."""
    if (decision := study.config.decision) is None:
        return ""
    row = study.frame(study.evaluation, "summary", method=study.primary).to_dict("records")[0]

    def share(name: str) -> str:
        value, low, high = map(percent, estimate(row, name))
        return f"{value} ({low} to {high})"

    return (
        f"At {_cutoff(decision)}, the calls of {study.label(study.primary)} on the splits had "
        f"sensitivity {share('sensitivity')} and specificity {share('specificity')}."
    )


def method_sentences(study: ReportData) -> Iterator[str]:
    """Say how the cut-offs were chosen and judged."""
    if (decision := study.config.decision) is None:
        return
    text = f"Samples were called positive at {_cutoff(decision)}"
    if decision.target == "risk":
        yield f"{text}."
    else:
        yield (
            f"{text}, set by farmpipe's own rule on scores from a {CUTOFF_FOLDS}-fold "
            "cross-validation of the whole method within the training set (fewer folds where "
            "events were few)."
        )
    if study.is_evaluated:
        yield (
            "Sensitivity, specificity and predictive values pool the calls of all splits, and "
            "their intervals are no narrower than Wilson's."
        )


def _cutoff(decision: DecisionSettings) -> str:
    return f"the cut-off for a {decision.target} of {100 * decision.wanted:g}%"

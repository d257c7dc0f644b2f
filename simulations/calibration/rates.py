"""Turn the studies' records into tables of rates, and judge each rate against its limit."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import pandas as pd
from scipy.stats import binomtest

from farmpipe.core.outcomes import Binary, Continuous, Multiclass, Survival
from farmpipe.evaluation.measures.metrics import METRICS, SHARE_LABELS
from simulations.calibration import null_designs, populations, rival_designs, signature_studies
from simulations.calibration.studies import (
    BESIDE_RIVALS,
    CALLS,
    CLASS_INTERVALS,
    MANY_OUTCOMES,
    VALIDATION_SIZES,
    WITH_COVARIATES,
)


class Column(NamedTuple):
    heading: str
    at_most: float = 1.0
    at_least: float = 0.0


_NULL = {
    "finding": Column("Finding (at most 5%)", at_most=0.05),
    "any gene": Column("Any gene at q < 0.05 (8%)", at_most=0.08),
    "confirmed": Column("Validation confirms (5%)", at_most=0.05),
    "score significant": Column("Gene score at p < 0.05 (5%)", at_most=0.05),
    "covered": Column("Interval covers 0.5 (at least 93%)", at_least=0.93),
}
_SIZES = {
    f"{events} of {n}": Column(f"{events} of {n}", at_most=0.05)
    for events, n in null_designs.VALIDATION_SIZES
}
_COVERAGE = {
    "covered": Column("Deciding metric (at least 93%)", at_least=0.93),
    "covered in validation": Column("In validation (93%)", at_least=0.93),
    "finding": Column("Finding"),
}
_METRICS = {
    name: Column(METRICS[name].label, at_least=0.93)
    for outcome in (Binary, Continuous, Survival)
    for name in outcome.metrics
}
_CALLS = {
    name + where: Column(label + where, at_least=0.93)
    for where in ("", " in validation")
    for name, label in SHARE_LABELS.items()
}
_OF_CLASSES = {name: METRICS[name].label for name in Multiclass.metrics}
_OF_CLASSES |= {"class auc": "A class's AUC", "class sensitivity": "A class's sensitivity"}
_CLASSES = {
    name + where: Column(label + where, at_least=0.93)
    for where in ("", " in validation")
    for name, label in _OF_CLASSES.items()
}
_POWER = {
    "finding": Column("Finding"),
    "gains": Column("By the gains on baseline and covariates alone"),
}
_SIGNATURES = {
    "one": Column("One signature: a finding (at most 5%)", at_most=0.05),
    "one confirmed": Column("Validation confirms (5%)", at_most=0.05),
    "ratio": Column("Its ratio at p < 0.05 (5%)", at_most=0.05),
    "covers chance": Column("Interval covers chance (at least 93%)", at_least=0.93),
    "interaction": Column("An interaction (5%)", at_most=0.05),
    "many": Column("200 signatures: a finding (5%)", at_most=0.05),
    "any of many": Column("Any holds (5%)", at_most=0.05),
}
_OUTCOMES = {
    "finding": Column("Any finding (at most 5%)", at_most=0.05),
    "uncorrected": Column("Any before the correction"),
}
_INTERACTIONS = {
    "fixed differs": Column("A fixed score (at most 5%)", at_most=0.05),
    "panel differs": Column("The panel (5%)", at_most=0.05),
}
_CONFIRMED = {
    kind + beside: Column(kind.capitalize() + beside, at_most=0.9, at_least=0.7)
    for beside in ("", ", with a covariate")
    for kind in populations.KINDS
}
TABLES = {
    "Real matrices with random outcomes": (list(null_designs.DESIGNS), _NULL),
    "The same where the design explains the outcome": (list(rival_designs.DESIGNS), _NULL),
    "Fixed scores with random outcomes": (list(signature_studies.NULL_DESIGNS), _SIGNATURES),
    "Studies of many random outcomes": ([MANY_OUTCOMES], _OUTCOMES),
    "Simulated: false interactions": ([signature_studies.SAME_EFFECT], _INTERACTIONS),
    "Simulated: cohorts of the stated size that confirm (70 to 90%)": (
        [signature_studies.SIZED_VALIDATION],
        _CONFIRMED,
    ),
    "Null validation cohorts that confirm, by events (at most 5%)": ([VALIDATION_SIZES], _SIZES),
    "Simulated: intervals that cover the truth, by signal": (list(populations.SIGNALS), _COVERAGE),
    "Simulated: the same for each metric (at least 93%)": (list(populations.SIGNALS), _METRICS),
    "Simulated: the same for calls (at least 93%)": ([CALLS], _CALLS),
    "Simulated: the same for several classes (at least 93%)": ([CLASS_INTERVALS], _CLASSES),
    "Simulated: power for a weak signal": (["Weak", BESIDE_RIVALS, WITH_COVARIATES], _POWER),
}
FAILED = "**failed**"


def report(records: pd.DataFrame) -> str:
    """Return the tables in Markdown, from a frame of `design`, `run`, `question` and `answer`."""
    tables = (_table(title, records, *layout) for title, layout in TABLES.items())
    return "\n\n".join("\n".join(lines) for table in tables if (lines := list(table)))


def rate(answers: pd.Series, column: Column) -> str:
    """Write a rate with its exact 95% interval. It fails if all of that lies beyond the limit."""
    if answers.empty:
        return ""
    low, high = binomtest(int(answers.sum()), len(answers)).proportion_ci()
    text = f"{answers.mean():.1%} ({100 * low:.1f} to {100 * high:.1f})"
    return f"{text} {FAILED}" if low > column.at_most or high < column.at_least else text


def _table(
    title: str, records: pd.DataFrame, designs: Sequence[str], columns: Mapping[str, Column]
) -> Iterator[str]:
    answered = set(records["design"][records["question"].isin(columns)])
    present = [design for design in designs if design in answered]
    if not present:
        return
    yield f"### {title}\n"
    yield f"| Design | Cohorts | {' | '.join(column.heading for column in columns.values())} |"
    yield "|---" * (2 + len(columns)) + "|"
    for design in present:
        rows = records[records["design"] == design]
        cells = [rate(rows["answer"][rows["question"] == key], columns[key]) for key in columns]
        yield f"| {design} | {rows['run'].nunique()} | {' | '.join(cells)} |"

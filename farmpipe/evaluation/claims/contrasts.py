"""What the verdict says of random genes and of `compare`. Neither has a part in the finding."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict

from farmpipe.core.arrays import Columns
from farmpipe.core.text import counted, joined
from farmpipe.evaluation.measures.intervals import json_number
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import EvaluationFacts, ValidationFacts

USUAL_SHARE = 0.05
"""Of the random sets. If more do as well, the signature is not clearly better than random genes."""
_MOST_NAMED = 6
"""More comparators than these are counted."""
_UNRANKED = "not ranked against"


class RandomShares(BaseModel):
    """The share of random sets of genes that did as well as the primary method."""

    model_config = ConfigDict(frozen=True)

    held_out: float | None
    """On the verdict's basis."""
    validation: dict[str, float | None]
    statement: str
    """What a reader must be told, if any share is above `USUAL_SHARE`."""


class Contrast(BaseModel):
    """The primary method against one row of `compare`, as its row of compare.tsv has it."""

    model_config = ConfigDict(frozen=True)

    genes_listed: int
    genes_missing: int
    gain: float | None
    low: float | None
    high: float | None
    adds: bool
    p: float | None
    reversed: bool
    """Whether its given weights point the wrong way here, so that a gain on it says nothing."""


class Contrasts(BaseModel):
    """Each `Contrast`, by the name of its row."""

    model_config = ConfigDict(frozen=True)

    held_out: dict[str, Contrast]
    """On the verdict's basis."""
    validation: dict[str, dict[str, Contrast]]
    statements: list[str]


def random_shares(
    method: str, evaluation: Results[EvaluationFacts], cohorts: Sequence[Results[ValidationFacts]]
) -> RandomShares:
    """Gather the shares. `method` is the primary one's label."""
    held_out = evaluation.facts["random_share"]
    validation = {cohort.facts["name"]: cohort.facts["random_share"] for cohort in cohorts}
    places = {_where(evaluation): held_out}
    places |= {f"in {name}": share for name, share in validation.items()}
    high = [f"{share:.0%} {place}" for place, share in places.items() if (share or 0) > USUAL_SHARE]
    statement = ""
    if high:
        statement = (
            f"The share of random gene sets that did as well as {method} is {joined(high)}. "
            "There, its genes are not shown to be better than any others."
        )
    return RandomShares(held_out=held_out, validation=validation, statement=statement)


def contrasts(
    method: str, evaluation: Results[EvaluationFacts], cohorts: Sequence[Results[ValidationFacts]]
) -> Contrasts:
    """Gather the tables `compare`, and put each into words."""
    held_out = _rows(evaluation.columns("compare"))
    validation = {cohort.facts["name"]: _rows(cohort.columns("compare")) for cohort in cohorts}
    places = {_where(evaluation).capitalize(): held_out}
    places |= {f"In {name}": rows for name, rows in validation.items()}
    if evaluation.facts["is_best_of_sets"]:
        places = {}  # The outcome chose this set over the others, so its lead on them is no news.
    statements = (_statement(method, place, rows) for place, rows in places.items())
    return Contrasts(
        held_out=held_out, validation=validation, statements=list(filter(None, statements))
    )


def _where(evaluation: Results[EvaluationFacts]) -> str:
    places = {
        "left-out cohorts": "in the left-out cohorts",
        "all samples": "in the study's samples",
    }
    return places.get(evaluation.facts["basis"], "on held-out samples")


def _rows(table: Columns) -> dict[str, Contrast]:
    return {
        name: Contrast(
            genes_listed=int(table["genes_listed"][row]),
            genes_missing=int(table["genes_missing"][row]),
            gain=json_number(table["gain"][row]),
            low=json_number(table["gain_low"][row]),
            high=json_number(table["gain_high"][row]),
            adds=bool(table["adds"][row]),
            p=json_number(table["p"][row]),
            reversed=bool(table["reversed"][row]),
        )
        for row, name in enumerate(table["method"])
    }


def _statement(method: str, place: str, rows: dict[str, Contrast]) -> str:
    by_gain: dict[str, list[str]] = {}
    by_test: dict[str, list[str]] = {}
    for name, row in rows.items():
        if row.gain is None:
            continue
        by_gain.setdefault(_standing(row), []).append(name + _handicap(row))
        if row.p is not None:
            verb = "adds to" if row.adds else "does not clearly add to"
            by_test.setdefault(verb, []).append(name)
    if not by_gain:
        return ""
    if len(rows) > _MOST_NAMED:
        counts = [f"{words} {len(by_gain[words]):,}" for words in by_gain if words != _UNRANKED]
        among = f"among the comparators that point the right way, {method} is"
        return f"{place}, {among} {joined(counts)}." if counts else ""
    text = f"{place}, {method} is {_clauses(by_gain)}."
    return f"{text} Its score {_clauses(by_test)}." if by_test else text


def _standing(row: Contrast) -> str:
    if row.reversed:
        return _UNRANKED
    if (row.low or 0) > 0:
        return "clearly better than"
    return "clearly worse than" if (row.high or 0) < 0 else "not clearly different from"


def _handicap(row: Contrast) -> str:
    if row.reversed:
        return " (whose score points the wrong way)"
    if not row.genes_missing:
        return ""
    return f" (without {row.genes_missing:,} of its {counted(row.genes_listed, 'gene')})"


def _clauses(names: dict[str, list[str]]) -> str:
    *first, last = (f"{words} {joined(rows)}" for words, rows in names.items())
    return f"{'; '.join(first)}; and {last}" if first else last

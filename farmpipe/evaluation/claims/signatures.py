"""What the verdict says of many signatures, of subgroups, and of the size of a validation."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict

from farmpipe.core.text import counted, joined, listing
from farmpipe.evaluation.claims.caveats import Claim
from farmpipe.evaluation.measures.intervals import ALPHA, json_number
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import EvaluationFacts

_MAY_BE_TRAINED = (
    "A signature may have been trained on these very patients, which farmpipe cannot know. Its "
    "result here would then be too good."
)


class Signatures(BaseModel):
    """The rows of `compare`, each tested by itself and corrected for the others."""

    model_config = ConfigDict(frozen=True)

    tested: int
    q: float | None
    """That of the primary row, if it is one of them."""
    holding: list[str]
    """Those that clear their references with q < 0.05, the strongest first."""
    statement: str


class ValidationSize(BaseModel):
    """A cohort that has an 80% chance to confirm the finding."""

    model_config = ConfigDict(frozen=True)

    samples: int
    events: int | None
    """Or positive samples. None for an outcome that has neither."""

    def __str__(self) -> str:
        events = "" if self.events is None else f" with {counted(self.events, 'event')}"
        return counted(self.samples, "patient") + events


def signatures(evaluation: Results[EvaluationFacts]) -> Signatures:
    facts, table = evaluation.facts, evaluation.frame("ranking")
    tested, holding = (
        int(table["q"].notna().sum()),
        list(table["method"][table["holds"].astype(bool)]),
    )
    sentences = []
    if tested > 1:
        verb = "holds" if len(holding) < 2 else "hold"
        names = f": {listing(holding)}" if holding else ""
        count = f"{len(holding):,}" if holding else "none"
        sentences.append(
            f"Of {tested:,} signatures, {count} {verb} after correction for their number{names}."
        )
    if facts["is_best_of_sets"] and tested > 1:
        sentences.append(
            f"{facts['primary']} was chosen as the strongest of its file, so its figures are "
            "likely to be too good."
        )
    if table["genes_listed"].any():
        sentences.append(_MAY_BE_TRAINED)
    q = table["q"][table["method"] == facts["primary"]]
    return Signatures(
        tested=tested,
        q=json_number(q.item()) if len(q) else None,
        holding=holding,
        statement=" ".join(sentences),
    )


def subgroups_differ(evaluation: Results[EvaluationFacts], label: str) -> Claim:
    """Say whether the effect of the primary row, which has this label, differs between levels."""
    table = evaluation.frame("subgroups")
    tested = table[
        (table["method"] == evaluation.facts["primary"]) & table["interaction_p"].notna()
    ]
    if tested.empty or evaluation.facts["obstacle"]:
        return Claim()
    if not (differing := list(np.unique(tested["column"][tested["interaction_p"] < ALPHA]))):
        columns = " or ".join(dict.fromkeys(tested["column"]))
        return Claim(
            holds=False,
            statement=f"The effect of {label} is not shown to differ by {columns}. Such a test "
            "needs far more patients than a finding does.",
        )
    return Claim(
        holds=True,
        statement=f"The effect of {label} differs by {joined(differing)}. For a treatment, that "
        "shows who benefits only if the arms were randomised.",
    )


def validation_advice(sizes: Sequence[ValidationSize]) -> str:
    """Put the size for the held-out gain, and that for a more cautious one, into words."""
    if not sizes:
        return ""
    return (
        f"For an 80% chance to confirm, a validation cohort needs {sizes[0]} if the gain is as "
        f"estimated, and {sizes[1]} if it lies halfway to its lower limit."
    )

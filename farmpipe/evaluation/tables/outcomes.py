"""The tables of a study with several outcomes: their ranking, and the genes that recur."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel

from farmpipe.core.text import counted, listing
from farmpipe.evaluation.claims.verdict import Verdict
from farmpipe.storage.outcome_list import ListedOutcome


class Analysed(NamedTuple):
    """What the overview takes from one outcome's results."""

    verdict: Verdict
    samples: int
    genes: dict[str, str]
    """The symbol, or else the id, of each gene that the primary method selected."""


class Overall(BaseModel):
    """The content of `results/verdict.json` in a study with several outcomes."""

    finding: bool
    headline: str
    statement: str
    outcomes: dict[str, bool]
    """Whether each outcome that was analysed has a finding, the strongest first."""
    not_analysed: dict[str, str]
    """The reason for each of the others."""
    simulated: bool


def outcome_table(listed: Sequence[ListedOutcome], results: dict[str, Analysed]) -> pd.DataFrame:
    """Return a row for each outcome, from the smallest p up. `results` go by folder."""
    table = pd.DataFrame(_row(each, results.get(each.target.folder)) for each in listed)
    table = table.astype(dict.fromkeys(["estimate", "low", "high", "p", "q", "samples"], float))
    return table.sort_values("p", kind="stable", ignore_index=True)


def _row(listed: ListedOutcome, analysed: Analysed | None) -> dict[str, object]:
    numbers = dict.fromkeys(["estimate", "low", "high", "p", "q"], np.nan)
    row = {"outcome": listed.target.name, **numbers, "finding": False}
    if analysed is None:
        return row | {"metric": "", "samples": np.nan, "folder": "", "note": listed.reason}
    verdict = analysed.verdict
    notes = [verdict.statement] if verdict.p is None else []
    notes += [f"{cohort} is left out. {why}" for cohort, why in listed.left_out.items()]
    return row | {
        **{key: getattr(verdict, key) for key in (*numbers, "finding", "metric")},
        "samples": analysed.samples,
        "folder": f"outcomes/{listed.target.folder}",
        "note": " ".join(notes),
    }


def recurring_genes(listed: Sequence[ListedOutcome], results: dict[str, Analysed]) -> pd.DataFrame:
    """Return the genes that several outcomes' signatures have, those of most findings first."""
    rows = [
        (gene, symbol, each.target.name, analysed.verdict.finding)
        for each in listed
        if (analysed := results.get(each.target.folder))
        for gene, symbol in analysed.genes.items()
    ]
    uses = pd.DataFrame(rows, columns=["gene", "symbol", "outcome", "finding"])
    by_gene = uses.sort_values("finding", ascending=False, kind="stable").groupby("gene")
    table = by_gene.agg(
        symbol=("symbol", "first"),
        findings=("finding", "sum"),
        signatures=("outcome", "size"),
        outcomes=("outcome", ", ".join),
    )
    table = table[table["signatures"] > 1].reset_index()
    return table.sort_values(["findings", "signatures"], ascending=False, kind="stable")


def overall(table: pd.DataFrame, simulated: bool) -> Overall:
    analysed, others = table[table["folder"] != ""], table[table["folder"] == ""]
    found, tested = list(table["outcome"][table["finding"]]), int(table["p"].notna().sum())
    of_all = counted(tested, "outcome")
    headline = f"The genes predict {len(found):,} of {of_all}."
    sentences = [f"The findings, after correction for their number: {listing(found, 10)}."]
    if not found:
        headline = f"The genes are not shown to predict any of {of_all}."
        sentences = ["No result survives the correction for the number of outcomes."]
    if not tested:
        headline, sentences = "Whether the genes predict the outcomes is unknown.", []
    if untested := list(table["outcome"][table["p"].isna()]):
        sentences.append(f"{counted(len(untested), 'outcome')} could not be tested: ")
        sentences[-1] += f"{listing(untested, 10)}."
    return Overall(
        finding=bool(found),
        headline=headline,
        statement=" ".join(sentences),
        outcomes=dict(zip(analysed["outcome"], analysed["finding"], strict=True)),
        not_analysed=dict(zip(others["outcome"], others["note"], strict=True)),
        simulated=simulated,
    )

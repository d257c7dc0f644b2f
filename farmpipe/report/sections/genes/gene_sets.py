"""The gene sets that each factor and the score follow."""

from collections.abc import Iterator

import pandas as pd

from farmpipe.report.blocks import Block, Cell, Row, Table, Text
from farmpipe.report.cells import count_cell, number_cell, p_cell
from farmpipe.report.data import ReportData, frame, largest_first

_FDR = 0.05
_SETS_OF_A_TARGET = 3


def blocks(study: ReportData) -> Iterator[Block]:
    if study.gene_sets is None:
        return
    method = study.gene_sets.facts["method"]
    labels = {f"factor_{k + 1}": f"Factor {k + 1}" for k in range(study.factors.facts["n_factors"])}
    score = f"The score of {study.label(method)}"
    by_class = {f"{method}_score_{name}": f"{score} for {name}" for name in study.classes}
    labels |= by_class or {f"{method}_score": score}
    sentences: list[str] = []
    rows: list[Row] = []
    for target, label in labels.items():
        tested = frame(study.gene_sets, "gene_sets", target=target)
        followed = largest_first(tested[tested["q"] <= _FDR], "effect")
        if tested.empty:
            sentences.append(f"{label} does not vary{held_fixed(study)}, so no set was tested.")
        elif followed.empty:
            sentences.append(f"{label} has no set at q ≤ {_FDR}.")
        else:
            leading = followed.iloc[0]
            verb = "rises" if leading["direction"] == "up" else "falls"
            sentences.append(f"{label} {verb} with {leading['set']}.")
            rows += _rows(label, followed)
    yield Text("Gene sets", "heading")
    yield Text(" ".join([*sentences, study.gene_sets.facts["summary"]]))
    yield Table(
        "gene_sets",
        "Gene sets that the factors and the score follow",
        ["Factor or score", "Gene set", "Genes", "Mean correlation", "q"],
        rows,
        f"Of the sets with q ≤ {_FDR}, up to {_SETS_OF_A_TARGET} whose genes correlate most"
        f"{held_fixed(study)}. Sets overlap, and a factor can mix several processes, so a name is "
        "a guide. A set counts for the score only if it also goes with the outcome.",
        style="prose",
    )


def held_fixed(study: ReportData) -> str:
    """Name what the correlations allow for, as the end of a sentence."""
    text = ""
    if study.outcome.batches is not None:
        text += " within batches"
    if study.covariates:
        text += ", given the covariates"
    return text


def _rows(label: str, followed: pd.DataFrame) -> list[Row]:
    return [
        [
            label,
            Cell(row["set"], strong=rank == 0),
            count_cell(row["genes"]),
            number_cell(row["effect"], 2),
            p_cell(row["q"]),
        ]
        for rank, row in enumerate(followed.head(_SETS_OF_A_TARGET).to_dict("records"))
    ]

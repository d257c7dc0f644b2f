"""The one table of genes for a reader: their evidence, what selects them, and their direction."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from farmpipe.cohorts.gene_identity.human import human_genes
from farmpipe.core.arrays import Columns
from farmpipe.core.fits.classes import CLASS, joined_tables
from farmpipe.evaluation.claims.verdict import Verdict
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import (
    GENES,
    AssociationFacts,
    EvaluationFacts,
    EvidenceFacts,
    ValidationFacts,
)

_NOTABLE = 0.1
"""A gene with this probability gets a row, even if it is in no signature and no reported set."""
_DIRECTIONS = {1: "up", -1: "down", 0: ""}


def gene_table(
    verdict: Verdict,
    evidence: Results[EvidenceFacts],
    association: Results[AssociationFacts],
    evaluation: Results[EvaluationFacts],
    validations: Sequence[Results[ValidationFacts]],
    symbols: Mapping[str, str],
) -> Columns:
    """Return `tables/genes.tsv`: the reported sets in order, then other genes by probability.

    Several classes each have such rows of their own.
    """
    classes = list(dict.fromkeys(association.columns("directions").get(CLASS, ())))
    if not classes:
        return _genes(verdict, None, evidence, association, evaluation, validations, symbols)
    parts = []
    for name in classes:
        of_class = evidence.of_class(name), association.of_class(name), evaluation.of_class(name)
        cohorts = [cohort.of_class(name) for cohort in validations]
        table = _genes(verdict, name, *of_class, cohorts, symbols)
        parts.append({"genes": {key: np.array(values, object) for key, values in table.items()}})
    return joined_tables(parts, classes)["genes"]


def _genes(
    verdict: Verdict,
    of_class: str | None,
    evidence: Results[EvidenceFacts],
    association: Results[AssociationFacts],
    evaluation: Results[EvaluationFacts],
    validations: Sequence[Results[ValidationFacts]],
    symbols: Mapping[str, str],
) -> Columns:
    probability = _by_gene(evidence.frame("probabilities"), "probability")
    numbers, signature = verdict.set_numbers(of_class), evaluation.frame("signature")
    notable = {gene for gene, chance in probability.items() if chance >= _NOTABLE}
    others = {*signature["gene"], *notable} - set(numbers)
    genes = [*numbers, *sorted(others, key=lambda gene: (-probability.get(gene, 0.0), gene))]

    def column(values: Mapping[Any, Any], default: float | None = None) -> list[Any]:
        return [values.get(gene, default) for gene in genes]

    sets, tested = verdict.credible_sets, association.frame("association")
    table = {
        "gene": genes,
        "symbol": column(
            {gene: gene for gene in set(genes) - set(symbols) if gene in human_genes().by_symbol}
            | dict(symbols)
        ),
        "probability": column(probability),
        "credible_set": column(numbers),
        "set_probability": column({gene: sets[at - 1].probability for gene, at in numbers.items()}),
        "q": column(_by_gene(tested, "q")),
        "effect": column(_by_gene(tested, "effect")),
        "selected_by": column(signature.groupby("gene")["method"].agg(", ".join).to_dict()),
    }
    frequencies = evaluation.frame("frequencies")
    for method in evaluation.columns("stability")["method"]:
        rows = frequencies[frequencies["method"] == method]
        table[f"frequency_{method}"] = column(_by_gene(rows, "frequency"), 0.0)
    signs = dict(iter(association.frame("directions").groupby("cohort", sort=False)))
    signs |= {cohort.facts["name"]: cohort.frame("directions") for cohort in validations}
    for name, rows in signs.items():
        heading = f"direction_{name!s}" if name else "direction"
        table[heading] = [_DIRECTIONS[sign] for sign in column(_by_gene(rows, "sign"), 0)]
    GENES.check(table)
    return table


def _by_gene(frame: pd.DataFrame, column: str) -> dict[str, float]:
    return dict(zip(frame["gene"], frame[column], strict=True))

"""A model as a table of weights, below its explanation."""

import io

import numpy as np

from farmpipe.core.arrays import Columns, Floats
from farmpipe.deploy.export.explanation import explanation
from farmpipe.deploy.export.formula import Formula
from farmpipe.storage.tsv import print_tsv


def weight_table(formula: Formula) -> Columns:
    """Return the terms of score = intercept + Σ weight × value, and then the constants."""
    frozen, model, constants = formula.frozen, formula.frozen.model, formula.constants
    terms = ["(intercept)", *frozen.genes, *frozen.coding.terms, *constants]
    rows = [model.intercept, *model.weights, *model.covariate_weights, *constants.values()]
    weights = np.array(rows, dtype=np.float64)
    fill = [np.nan, *model.fill, *model.covariate_fill, *[np.nan] * len(constants)]
    return {"term": terms, **model.link.named("weight", weights), "fill": np.array(fill)}


def as_table(formula: Formula) -> bytes:
    """Return a TSV with all that the explanation names. Its comments start with #."""
    model, genes, weights = formula.frozen.model, formula.genes, weight_table(formula)
    scored, terms = len(model.genes), weights.pop("term")
    normalisers = genes["gene"][scored:]

    def by_term(of_genes: Floats | list[str]) -> list[object]:
        """Give each term's row its gene's cell. Genes that only normalise come last."""
        others = [None] * (len(terms) - 1 - scored)
        cells = [None, *of_genes[:scored], *others, *of_genes[scored:]]
        return cells + [None] * (len(terms) + len(normalisers) - len(cells))

    table: Columns = {"term": [*terms, *normalisers]}
    if any(genes["symbol"]):
        table["symbol"] = by_term(genes["symbol"])
    for name, column in weights.items():
        table[name] = [*column, *[None if name == "fill" else 0.0] * len(normalisers)]
    if model.fills_low:
        table["center"] = by_term(model.center)
    if formula.clips:
        table |= {"lower": by_term(model.lower), "upper": by_term(model.upper)}
    for name in "shift", "typical_count", "panel_count":
        if np.nan_to_num(genes[name]).any():
            table[name] = by_term(genes[name])
    text = io.StringIO()
    text.writelines(f"# {topic}: {line}\n" for topic, line in explanation(formula).items())
    print_tsv(text, table)
    return text.getvalue().encode()

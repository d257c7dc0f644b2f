"""How often genes are selected over the splits, and the signatures fitted to all samples."""

import numpy as np

from farmpipe.core.arrays import Columns, Floats
from farmpipe.deploy.model_file import FrozenModel
from farmpipe.evaluation.tables import concatenate

MOST_FREQUENT = 50


def stability(frequency: Floats, splits: int) -> float:
    """The index of Nogueira, Sechidis and Brown, from each gene's selection frequency.

    It is 1 if every split selects the same genes, and near 0 if each draws them at random.
    """
    share = frequency.mean()
    if share in (0, 1):
        return np.nan
    variance = splits / (splits - 1) * (frequency * (1 - frequency)).mean()
    return 1 - variance / (share * (1 - share))


def most_frequent(frequency: Floats, genes: list[str], symbols: dict[str, str]) -> Columns:
    rows = np.argsort(-frequency, kind="stable")[: min(MOST_FREQUENT, np.count_nonzero(frequency))]
    return _named([genes[row] for row in rows], symbols) | {"frequency": frequency[rows]}


def signature(
    frozen: FrozenModel, frequency: Floats, rows: dict[str, int], symbols: dict[str, str]
) -> Columns:
    """The selected genes, largest coefficient first. `rows` gives a gene's place in `frequency`."""
    order = np.argsort(-abs(frozen.coefficients), kind="stable")
    genes = [frozen.genes[position] for position in frozen.selected[order]]
    return _named(genes, symbols) | {
        "coefficient": frozen.coefficients[order],
        "selection_frequency": frequency[[rows[gene] for gene in genes]],
    }


def assay(frozen: FrozenModel, symbols: dict[str, str]) -> Columns:
    """score = intercept + Σ weight × value, with `fill` in place of a missing value."""
    model = frozen.model

    def terms(
        names: list[str], weights: Floats | list[float], fill: Floats | None = None
    ) -> Columns:
        fill = np.full(len(names), np.nan) if fill is None else fill
        return _named(names, symbols, "term") | {"weight": weights, "fill": fill}

    parts = [
        terms(["(intercept)"], [model.intercept]),
        terms(frozen.genes, model.weights, model.fill),
        terms(frozen.coding.terms, model.covariate_weights, model.covariate_fill),
    ]
    if model.kind == "survival":
        parts.append(terms(["(cut-off)"], [model.cutoff]))
        parts.append(terms(["(baseline survival)"], [model.baseline_survival]))
    return concatenate(parts)


def _named(genes: list[str], symbols: dict[str, str], column: str = "gene") -> Columns:
    table = {column: np.array(genes, dtype=object)}
    if symbols:
        table["symbol"] = np.array([symbols.get(gene, "") for gene in genes], dtype=object)
    return table

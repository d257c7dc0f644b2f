"""Each row of the comparison in one sentence, for a reader who is no statistician."""

from typing import assert_never, cast

from farmpipe.core.text import counted
from farmpipe.methods.base import Row
from farmpipe.methods.compared.rows import Estimator, Signature
from farmpipe.methods.references import (
    DEPTH,
    Baseline,
    Clinical,
    FactorsOnly,
    RandomGenes,
    Rival,
)
from farmpipe.methods.registry import AnyMethod, Blend, MapSelection, Panel, Penalised

_LIKE_LASSO = "Drops the genes that do not help, and "
_PENALTIES = {
    "lasso": "Keeps the genes that help to predict, and shrinks the weights of the others to zero.",
    "scad": _LIKE_LASSO + "shrinks strong ones less than the lasso does, so it keeps fewer.",
    "mcp": _LIKE_LASSO + "hardly shrinks strong ones, so it keeps very few.",
    "elastic_net": _LIKE_LASSO + "keeps correlated ones together, so it selects many.",
}


def meaning(row: Row) -> str:
    """Say what a row does."""
    known = cast(AnyMethod | Rival | RandomGenes, row)
    match known:
        case Penalised(factors=None):
            return _PENALTIES[known.penalty]
        case Penalised():
            return (
                "Allows for the factors, patterns that move many genes at once, and picks the "
                "genes that add to them."
            )
        case MapSelection():
            return "Searches for the most probable small set of genes that adds to the factors."
        case Blend():
            return "Averages several scores of all genes, to predict well at any cost in genes."
        case Panel():
            return (
                f"Picks at most {counted(known.size, 'gene')} whose weighted sum mimics a score "
                "of all genes, so that only they need be measured."
            )
        case Signature():
            return "Uses a list of genes that was given beforehand."
        case Estimator():
            return f"Fits {known.estimator}, for comparison."
        case Baseline():
            return "Predicts the same for everyone, which any useful model must beat."
        case Clinical():
            return "Uses the covariates, and no gene."
        case Rival(name=DEPTH.name):
            return "Uses how deeply each sample was sequenced, and no gene."
        case Rival():
            return "Uses what the lab recorded of each sample, such as its date, and no gene."
        case FactorsOnly():
            return "Uses the factors, patterns that move many genes at once, and picks no gene."
        case RandomGenes():
            return f"Shows what up to {counted(known.size, 'gene')} drawn at random can do."
        case _:
            assert_never(known)

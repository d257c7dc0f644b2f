"""The published table of substitutes for the panel's genes."""

from collections.abc import Mapping

import pandas as pd

MOST_SUBSTITUTES = 3
"""For each gene."""


def best_substitutes(shortlist: pd.DataFrame, symbols: Mapping[str, str]) -> pd.DataFrame:
    """Keep each gene's cheapest substitutes, with their symbols if the study has any.

    Another probe of the same gene, or of any other in the panel, is no new target for an assay.
    """
    own, other = (
        shortlist[column].map(lambda gene: symbols.get(gene, gene))
        for column in ("gene", "substitute")
    )
    ranked = shortlist.assign(place=pd.factorize(shortlist["gene"])[0], other=other)
    ranked = ranked[~other.isin(own)].sort_values(["place", "cost"], kind="stable")
    ranked = ranked.drop_duplicates(["gene", "other"]).groupby("gene").head(MOST_SUBSTITUTES)
    table = ranked[shortlist.columns].reset_index(drop=True)
    if symbols:
        table.insert(1, "symbol", table["gene"].map(symbols).fillna(""))
        table.insert(3, "substitute_symbol", table["substitute"].map(symbols).fillna(""))
    return table

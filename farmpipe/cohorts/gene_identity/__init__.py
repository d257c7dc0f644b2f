"""One identity for a gene, whichever kind of id a file gives it."""

from farmpipe.cohorts.gene_identity.matching import (
    match_genes,
    match_trained_genes,
    telling_symbols,
    with_settled_symbols,
)
from farmpipe.cohorts.gene_identity.names import gene_symbols, identities

__all__ = [
    "gene_symbols",
    "identities",
    "match_genes",
    "match_trained_genes",
    "telling_symbols",
    "with_settled_symbols",
]

"""Finding the genes of each set among the rows of a cohort."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.gene_identity import identities, match_genes
from farmpipe.core.arrays import Indices
from farmpipe.core.cohort import Cohort
from farmpipe.core.text import counted, listing
from farmpipe.readers.files.source import Source
from farmpipe.readers.genes.gmt import read_gene_sets

FEWEST_GENES = 10
"""A t test needs so many genes in a set and outside it, for their mean to be near normal."""


class MatchedSets(NamedTuple):
    gene_of_row: Indices
    """A code from 0 for each analysed row. The probes of one gene share theirs."""
    members: dict[str, Indices]
    """The codes of the genes of each set that can be tested."""
    listed: int
    """How many sets the file has."""

    def summary(self) -> str:
        return (
            f"{len(self.members):,} of {counted(self.listed, 'set')} can be tested, with at least "
            f"{FEWEST_GENES} of the {self.gene_of_row.max() + 1:,} analysed genes in the set and "
            "as many outside it."
        )


def load_gene_sets(source: Source, cohort: Cohort, analysed: Indices) -> MatchedSets:
    """Read a GMT file, and match its sets with the `analysed` rows of the cohort."""
    sets = read_gene_sets(source)
    names = list(dict.fromkeys(name for genes in sets.values() for name in genes))
    code_of_row = _gene_codes(cohort.genes, cohort.symbols, analysed)
    codes = {
        name: {code_of_row[row] for row in rows if row in code_of_row}
        for name, rows in zip(names, match_genes(names, cohort.genes, cohort.symbols), strict=True)
    }
    total = len(set(code_of_row.values()))
    members = {}
    for name, genes in sets.items():
        found = {code for gene in genes for code in codes[gene]}
        if FEWEST_GENES <= len(found) <= total - FEWEST_GENES:
            members[name] = np.array(sorted(found))
    matched = MatchedSets(np.array(list(code_of_row.values())), members, len(sets))
    if not members:
        raise source.fault(
            f"{matched.summary()} The matrix has {sum(map(bool, codes.values())):,} of the file's "
            f"{counted(len(names), 'gene')}. The file has {listing(names)}; the matrix has "
            f"{listing(cohort.genes)}. Probes, and ids of other species than human, need "
            "data.annotation with their symbols. Otherwise give other gene_sets, or none."
        )
    return matched


def _gene_codes(ids: list[str], symbols: Mapping[str, str], analysed: Indices) -> dict[int, int]:
    """Number the genes of the analysed rows. An ambiguous row is a gene of its own."""
    names = identities(ids, symbols)
    codes: dict[str | int, int] = {}
    return {row: codes.setdefault(names[row] or row, len(codes)) for row in analysed.tolist()}

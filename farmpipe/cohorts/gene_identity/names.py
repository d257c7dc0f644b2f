"""The one name under which each row of a file is matched.

A single id often does not show its kind: 12 may be a row number or an Entrez id, and CDC2 a gene
of yeast or an old human symbol. So the ids of one file are judged together.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from farmpipe.cohorts.gene_identity.human import AMBIGUOUS, human_genes
from farmpipe.readers.date_genes import date_genes
from farmpipe.readers.symbol_columns import split_symbols

_ENSEMBL = re.compile(r"(ENS[A-Z]*[GT]\d+)(?:\.\d+(?:_\d+)?)?(_PAR_Y)?")
_ENSEMBL_GENE = re.compile(r"ENS[A-Z]*G\d")
_MOST_GENES_PER_SYMBOL = 10
"""One gene has several Ensembl ids only on alternative haplotypes, which are fewer."""
_HUMAN_ENSEMBL = "ENSG0"
_COPY_ON_Y = "_PAR_Y"
"""GENCODE lists some genes of X again under this suffix, with the same symbol and no reads."""
_NUMBER = re.compile(r"(?:[^|]+\||[A-Za-z]\S* \((?=\d+\)))?(\d{1,12})\)?", re.ASCII)
"""Alone, or after a symbol as in TCGA's `TP53|7157` and DepMap's `TP53 (7157)`."""
_SERIAL_NAME = re.compile(r"[A-Za-z]\d+")
"""As G7 or X11, which number the rows or the columns but are aliases too."""
_MOST = 0.5
"""What more than this share of the ids are is the file's kind of id."""
_MOST_UNKNOWN_NUMBERS = 0.1
"""Of Entrez ids, a few are withdrawn. Of row numbers, a quarter or more are no gene's id."""
_SPARSE_FROM = 50_000
"""Above this, a number is hardly ever a human gene's Entrez id by chance."""
_LEAST_HUMAN_SHARE = 0.25
"""Of a human file's symbols, the table has two thirds or more, even if they date from 2002."""
_FEWEST_TO_TELL_SPECIES = 1000
"""A shorter list may well be a few human genes among names of one's own."""


def identities(ids: Sequence[str], symbols: Mapping[str, str] | None = None) -> list[str]:
    """Return the name under which each of one file's rows is matched, or "" if it is ambiguous.

    That is the gene's current symbol where it is known, and else its symbol or id as written,
    without an Ensembl version. `symbols` come from an annotation or from the matrix itself.
    """
    symbols = symbols or {}
    names = current_names(ids, symbols)
    # A file with rows for both DHFRP1 and DHFR means two genes, whatever the aliases say.
    written = set(ids) - {AMBIGUOUS}
    return [
        gene if name in written and gene not in symbols else name
        for gene, name in zip(ids, names, strict=True)
    ]


def current_names(ids: Sequence[str], symbols: Mapping[str, str]) -> list[str]:
    """Return the `identities` of the names in a list, where two may well mean one gene."""
    by_id = _symbols_of_ids(ids)
    listed = given_symbols(ids, symbols)
    given = list({symbol: None for several in listed.values() for symbol in several})
    by_symbol = _current_symbols(given)
    is_human = len(by_symbol) >= _LEAST_HUMAN_SHARE * len(given)
    bare = [gene for gene in ids if gene not in by_id and not is_ensembl(gene)]
    by_name = _current_symbols([gene for gene in bare if gene not in listed])

    def name_of(gene: str) -> str:
        if gene.endswith(_COPY_ON_Y):
            return unversioned(gene)
        if not (own := listed.get(gene)):
            return by_id.get(gene, by_name.get(gene, unversioned(gene)))
        if is_human and gene in by_id and not all(map(by_symbol.get, own)):
            return by_id[gene]
        first, *others = {by_symbol.get(symbol, symbol) for symbol in own}
        return AMBIGUOUS if others else first

    return [name_of(gene) for gene in ids]


def given_symbols(ids: Sequence[str], symbols: Mapping[str, str]) -> dict[str, list[str]]:
    """Return the symbols of the ids that have any, except names of families such as Y_RNA."""
    annotated = [gene for gene in ids if gene in symbols]
    uses = Counter(symbols[gene] for gene in annotated if _ENSEMBL_GENE.match(gene))
    return {
        gene: split_symbols(symbols[gene])
        for gene in annotated
        if uses[symbols[gene]] <= _MOST_GENES_PER_SYMBOL
    }


def is_ensembl(gene: str) -> bool:
    return _ENSEMBL.fullmatch(gene) is not None


def gene_symbols(ids: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """Return the symbols to show: those given, or else those of human Ensembl and Entrez ids."""
    symbols = {**_symbols_of_ids(ids), **given}
    return {gene: symbols[gene] for gene in ids if gene in symbols}


def unversioned(gene: str) -> str:
    """Return an Ensembl id of any species without its version, and any other id as it is."""
    ensembl = _ENSEMBL.fullmatch(gene)
    return ensembl[1] + (ensembl[2] or "") if ensembl else gene


def _symbols_of_ids(ids: Sequence[str]) -> dict[str, str]:
    """Return the symbols of the Ensembl and Entrez ids that name one human gene."""
    symbols = {
        gene: human_genes().by_ensembl.get(unversioned(gene))
        for gene in ids
        if gene.startswith(_HUMAN_ENSEMBL)
    }
    numbers = {gene: number[1] for gene in ids if (number := _NUMBER.fullmatch(gene))}
    if numbers and _are_entrez_ids(set(numbers.values())):
        symbols |= {gene: human_genes().by_entrez.get(number) for gene, number in numbers.items()}
    return {gene: symbol for gene, symbol in symbols.items() if symbol}


def _are_entrez_ids(numbers: Collection[str]) -> bool:
    """Tell Entrez ids from row numbers and clone ids, of which some are Entrez ids by chance."""
    if max(map(int, numbers)) <= len(numbers):
        return False
    known = human_genes().by_entrez
    unknown = sum(number not in known for number in numbers)
    if unknown <= max(_MOST_UNKNOWN_NUMBERS * len(numbers), 1):
        return True
    large = [number in known for number in numbers if int(number) > _SPARSE_FROM]
    return sum(large) > _MOST * len(large)


def _current_symbols(names: Sequence[str]) -> dict[str, str]:
    """Return the current symbol, or `AMBIGUOUS`, of the names that are human symbols or dates."""
    dates = dict.fromkeys(date_genes(names), AMBIGUOUS)
    if sum(bool(_SERIAL_NAME.fullmatch(name)) for name in names) > max(_MOST * len(names), 1):
        return dates
    found = {name: human_genes().current_symbol(name) for name in names}
    known = {name: symbol for name, symbol in found.items() if symbol is not None}
    if len(found) >= _FEWEST_TO_TELL_SPECIES and len(known) < _LEAST_HUMAN_SHARE * len(found):
        return dates
    return known | dates

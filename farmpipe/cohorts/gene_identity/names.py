"""The one name under which each row of a file is matched.

A single id often does not show its kind: 12 may be a row number or an Entrez id, and CDC2 a gene
of yeast or an old human symbol. So the ids of one file are judged together.

A gene goes to the rows with the best `_Evidence` for it. Any other row then means another gene.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from difflib import SequenceMatcher
from enum import IntEnum, auto
from typing import NamedTuple

from farmpipe.cohorts.gene_identity.human import AMBIGUOUS, human_genes
from farmpipe.readers.tables.gene_ids import date_genes, is_ensembl, unversioned
from farmpipe.readers.tables.symbol_columns import split_symbols

_ENSEMBL_GENE = re.compile(r"ENS[A-Z]*G\d")
_MOST_GENES_PER_SYMBOL = 10
"""One gene has several Ensembl ids only on alternative haplotypes, which are fewer."""
_HUMAN_ENSEMBL = "ENSG0"
_COPY_ON_Y = re.compile(r"^ENS[GT]R\d|_PAR_Y$")
"""GENCODE lists some genes of X again under such an id, with the same symbol and no reads."""
_NUMBER = re.compile(r"(?:[^|]+\||[A-Za-z]\S* \((?=\d+\)))?(\d{1,12})\)?", re.ASCII)
"""An Entrez id stands alone, or after a symbol as in TCGA's `TP53|7157` and DepMap's `TP53
(7157)`."""
_SERIAL_NAME = re.compile(r"[A-Za-z]\d+")
"""Names such as G7 or X11 often number the rows or the columns, but are aliases of genes too."""
_MOST = 0.5
"""A file's ids are of one kind if more than this share of them are."""
_MOST_UNKNOWN_NUMBERS = 0.1
"""Of Entrez ids, a few are withdrawn. Of row numbers, a quarter or more are no gene's id."""
_SPARSE_FROM = 50_000
"""Above this, a number is hardly ever a human gene's Entrez id by chance."""
_LEAST_HUMAN_SHARE = 0.25
"""Of a human file's symbols, the table has two thirds or more, even if they date from 2002."""
_FEWEST_TO_TELL_SPECIES = 1000
"""A shorter list may well be a few human genes among names of one's own."""
_LEAST_LIKENESS = 0.5
"""The share of their letters that a symbol and its former spelling have in common, at least."""


class _Evidence(IntEnum):
    """What says that a row is a gene, from the best to the worst."""

    NAME = auto()
    """The row's id is the gene's current symbol, or is no name that the table knows."""
    KNOWN_ID = auto()
    SYMBOL = auto()
    """An annotation or a column of the matrix gives the current symbol."""
    ALIAS = auto()
    SHARED_ALIAS = auto()


class _Claim(NamedTuple):
    genes: tuple[str, ...]
    """The row is one of these genes. A date, or a probe of several genes, has none."""
    evidence: _Evidence
    written: str = ""
    """The symbol or the id that says so."""
    is_probe: bool = False
    """Whether the row may share its gene with others, whatever their evidence."""


def identities(ids: Sequence[str], symbols: Mapping[str, str] | None = None) -> list[str]:
    """Return the name under which each of one file's rows is matched, or "" if it is ambiguous.

    That is the gene's current symbol where it is known, and else its symbol or id as written,
    without an Ensembl version. `symbols` come from an annotation or from the matrix itself.
    """
    claims = _claims(ids, symbols or {})
    names: dict[str, str] = {}
    certain = _certain_genes(claims)
    for evidence in _Evidence:
        taken = set(names.values())
        for gene, claim in zip(ids, claims, strict=True):
            if claim.evidence is not evidence:
                continue
            free = [name for name in claim.genes if name not in taken]
            if len(free) == 1 < len(claim.genes) and not _settles(claim, free[0], certain):
                names[gene] = AMBIGUOUS
            elif free or claim.is_probe or not claim.genes:
                names[gene] = _only(free or claim.genes)
            else:
                names[gene] = unversioned(gene)
    return [names[gene] for gene in ids]


def current_names(ids: Sequence[str], symbols: Mapping[str, str]) -> list[str]:
    """Return the `identities` of the names in a list, where two may well mean one gene."""
    return [_only(claim.genes) for claim in _claims(ids, symbols)]


def settled_symbols(ids: Sequence[str], symbols: Mapping[str, str]) -> dict[str, str]:
    """Return symbols by which some of a file's rows keep their `identities` without the others.

    An Ensembl id that lost its gene to another loses its symbol, and a shared alias gains one.
    """
    settled = dict(symbols)
    together, alone = identities(ids, symbols), current_names(ids, symbols)
    for gene, name, name_alone in zip(ids, together, alone, strict=True):
        if is_ensembl(gene) and name == unversioned(gene):
            settled.pop(gene, None)
        elif name != name_alone:
            settled.setdefault(gene, name)
    return settled


def _certain_genes(claims: Sequence[_Claim]) -> set[str]:
    """Return the genes that have a row by their id, or by a symbol that never meant another."""
    if all(len(claim.genes) < 2 for claim in claims):
        return set()
    firm = (claim for claim in claims if claim.evidence < _Evidence.ALIAS)
    return {claim.genes[0] for claim in firm if claim.written not in human_genes().reused}


def _settles(claim: _Claim, gene: str, certain: Collection[str]) -> bool:
    """Tell whether a shared alias means `gene`, the only one of its genes without a row.

    The rows of the others may be misread in an old file: CHP1 once was CHORDC1. Unless they are
    `certain`, the alias must also be spelt most like this gene, as GBA is like GBA1.
    """
    rivals = set(claim.genes) - {gene}
    if rivals.issubset(certain):
        return True
    likeness = {name: SequenceMatcher(None, claim.written, name).ratio() for name in claim.genes}
    return likeness[gene] > max(_LEAST_LIKENESS, *(likeness[name] for name in rivals))


def _only(genes: Sequence[str]) -> str:
    return genes[0] if len(genes) == 1 else AMBIGUOUS


def _claims(ids: Sequence[str], symbols: Mapping[str, str]) -> list[_Claim]:
    """Return what each row says of its gene. Only a current symbol overrules a known id."""
    by_id = _symbols_of_ids(ids)
    listed = given_symbols(ids, symbols)
    given = list({symbol: None for several in listed.values() for symbol in several})
    by_symbol = _candidates(given)
    is_human = len(by_symbol) >= _LEAST_HUMAN_SHARE * len(given)
    bare = [gene for gene in ids if gene not in by_id and not is_ensembl(gene)]
    by_name = _candidates([gene for gene in bare if gene not in listed])

    def claim_of(gene: str) -> _Claim:
        if _COPY_ON_Y.search(gene):
            return _Claim((unversioned(gene),), _Evidence.NAME)
        written = listed.get(gene, [])
        if gene in by_id:
            are_current = all(by_symbol.get(symbol) == (symbol,) for symbol in written)
            if written in ([], [by_id[gene]]) or (is_human and not are_current):
                return _Claim((by_id[gene],), _Evidence.KNOWN_ID)
        if not written:
            name = unversioned(gene)
            genes = by_name.get(gene, (name,))
            return _Claim(genes, _Evidence.NAME if genes == (name,) else _of_alias(genes), name)
        genes, *others = {by_symbol.get(symbol, (symbol,)) for symbol in written}
        genes = () if others else genes
        evidence = _Evidence.SYMBOL if _only(genes) in written else _of_alias(genes)
        return _Claim(genes, evidence, written[0], is_probe=not _ENSEMBL_GENE.match(gene))

    return [claim_of(gene) for gene in ids]


def _of_alias(genes: Sequence[str]) -> _Evidence:
    return _Evidence.ALIAS if len(genes) == 1 else _Evidence.SHARED_ALIAS


def given_symbols(ids: Sequence[str], symbols: Mapping[str, str]) -> dict[str, list[str]]:
    """Return the symbols of the ids that have any, except names of families such as Y_RNA."""
    annotated = [gene for gene in ids if gene in symbols]
    uses = Counter(symbols[gene] for gene in annotated if _ENSEMBL_GENE.match(gene))
    return {
        gene: split_symbols(symbols[gene])
        for gene in annotated
        if uses[symbols[gene]] <= _MOST_GENES_PER_SYMBOL
    }


def gene_symbols(ids: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """Return the symbols to show: those given, or else those of human Ensembl and Entrez ids."""
    symbols = {**_symbols_of_ids(ids), **given}
    return {gene: symbols[gene] for gene in ids if gene in symbols}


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


def _candidates(names: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Return the genes that each human symbol among the names may mean. A date means none."""
    dates: dict[str, tuple[str, ...]] = dict.fromkeys(date_genes(names), ())
    if sum(bool(_SERIAL_NAME.fullmatch(name)) for name in names) > max(_MOST * len(names), 1):
        return dates
    found = {name: human_genes().candidates(name) for name in names}
    known = {name: genes for name, genes in found.items() if genes}
    if len(found) >= _FEWEST_TO_TELL_SPECIES and len(known) < _LEAST_HUMAN_SHARE * len(found):
        return dates
    return known | dates

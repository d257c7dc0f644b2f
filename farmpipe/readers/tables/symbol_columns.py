"""Recognising the column of gene symbols, in an annotation or beside a matrix's ids."""

import re
from collections.abc import Iterable, Sequence

from farmpipe.readers.tables.cells import is_missing, is_word, name_key

SYMBOL_COLUMNS = (
    "Gene Symbol",
    "Symbol",
    "Hugo_Symbol",
    "hgnc_symbol",
    "mgi_symbol",
    "gene_symbols",
    "external_gene_name",
    "Gene Name",
    "gene_names",
    "gene_short_name",
    "feature_name",
    "ILMN_Gene",
    "gene",
)
"""The usual names for a column of gene symbols, with the preferred ones first."""

_BESIDE_A_MATRIX = [name_key(name) for name in (*SYMBOL_COLUMNS, "Description", "TargetID")]
"""GCT files have the symbols under `Description`, and Illumina's as `TargetID`."""
_SEPARATOR = re.compile(r"//+|[;,|]")
_NO_SYMBOL = re.compile(r" |^ENS[A-Z]+\d")
"""This finds a title, such as `tumor protein p53`, or an Ensembl id."""
_LEAST_SYMBOL_SHARE = 0.5
"""This share of the cells must be symbols. The other genes often have their id or a title there."""
_MOST_ROWS_PER_SYMBOL = 20
"""A column whose words repeat more often than this holds a remark, such as `control`."""


def split_symbols(cell: str) -> list[str]:
    """Return the symbols in a cell such as `DDR1 /// MIR4640`, each once."""
    return list(dict.fromkeys(filter(None, map(str.strip, _SEPARATOR.split(cell)))))


def symbols_by_id(ids: Iterable[str], cells: Iterable[str]) -> dict[str, str]:
    """Return the symbol of each id that has one. Several are joined as GEO does: `A /// B`."""
    symbols: dict[str, dict[str, None]] = {}
    for gene, cell in zip(ids, cells, strict=True):
        if not is_missing(cell) and cell != "-":
            symbols.setdefault(gene, {})[cell] = None
    return {gene: " /// ".join(several) for gene, several in symbols.items()}


def may_hold_symbols(column: str) -> bool:
    """Tell whether a column of this name, beside a matrix's ids, may have the genes' symbols."""
    return name_key(column) in _BESIDE_A_MATRIX


def symbols_beside(ids: Sequence[str], columns: Iterable[tuple[str, list[str]]]) -> dict[str, str]:
    """Return the symbols that a matrix's other columns give, where they differ from the ids."""
    named = {name_key(name): cells for name, cells in columns}
    for key in _BESIDE_A_MATRIX:
        if key in named and _are_symbols(named[key]):
            symbols = symbols_by_id(ids, named[key])
            return {gene: symbol for gene, symbol in symbols.items() if gene and symbol != gene}
    return {}


def _are_symbols(cells: list[str]) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    words = [
        cell
        for cell in filled
        if is_word(cell) and not _NO_SYMBOL.search("".join(split_symbols(cell)))
    ]
    is_varied = _MOST_ROWS_PER_SYMBOL * len(set(words)) > len(words)
    return is_varied and len(words) >= _LEAST_SYMBOL_SHARE * len(filled)

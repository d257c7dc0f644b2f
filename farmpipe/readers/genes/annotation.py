"""Gene symbols for probes."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from farmpipe.core.text import listing
from farmpipe.readers.files.source import Source
from farmpipe.readers.table_files import read_sample_table
from farmpipe.readers.tables.cells import is_missing, name_key
from farmpipe.readers.tables.gene_ids import unversioned
from farmpipe.readers.tables.sample_table import Column, SampleTable
from farmpipe.readers.tables.symbol_columns import SYMBOL_COLUMNS, symbols_by_id

if TYPE_CHECKING:
    # `predict` has no config, and starts sooner without pydantic.
    from farmpipe.config.files import AnnotationSettings

_ASSIGNMENT = "gene_assignment"
"""Affymetrix's Gene ST, Exon and HTA arrays have their symbols in this column."""


def read_symbols(
    file: "str | Path | AnnotationSettings | Source",
    genes: Sequence[str],
    folder: Path = Path(),
) -> dict[str, str]:
    """Return the symbol of each gene that has one. Several are joined as GEO does: `A /// B`."""
    return read_annotation(Source.of(file, folder), genes)[0]


def read_annotation(source: Source, genes: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """Return the genes' symbols, with notes on each column that was chosen among several."""
    source = source._replace(role="annotation")
    name, usual = source.symbol, [*SYMBOL_COLUMNS, _ASSIGNMENT]
    table = read_sample_table(source, [name] if name else usual, genes)
    if name:
        named = [table.column(name, f"{source.key('annotation')}.symbol")]
    else:
        named = list(filter(None, map(table.find, usual)))
    wanted = set(map(unversioned, genes))
    if source.id:
        probes = table.column(source.id, f"{source.key('annotation')}.id")
    else:
        probes = _probes(table, wanted, named[0] if named else None)
    if not _found(wanted, probes):
        raise source.fault(
            f"no column has the matrix's gene ids, such as {listing(genes)}. "
            f"{probes.name} has {listing(probes.cells)}."
        )
    column = named[0] if name else _symbols(table, probes, named)
    cells = column.cells
    if name_key(column.name) == name_key(_ASSIGNMENT):
        cells = list(map(_assigned_symbols, cells))
    symbols = symbols_by_id(map(unversioned, probes.cells), cells)
    notes, file = list(table.notes), source.path.name
    rivals = (each for each in table.columns.values() if each not in (probes, column))
    if not source.id and any(_found(wanted, each) for each in rivals):
        text = f"The gene ids of {file} are in {probes.name}."
        notes.append(source.assumed("gene ids", text, "id"))
    if any(each not in (probes, column) for each in named):
        notes.append(
            source.assumed("symbols", f"The symbols of {file} are in {column.name}.", "symbol")
        )
    return {gene: symbol for gene in genes if (symbol := symbols.get(unversioned(gene)))}, notes


def _found(wanted: set[str], column: Column) -> int:
    """Count the ids that the column has, in any version."""
    return len(wanted.intersection(map(unversioned, column.cells)))


def _probes(table: SampleTable, wanted: set[str], symbols: Column | None) -> Column:
    """Return the column with the most of these ids. That of the symbols is the last resort."""

    def merit(column: Column) -> tuple[bool, int]:
        found = _found(wanted, column)
        return found > 0 and column is not symbols, found

    return max(table.columns.values(), key=merit)


def _symbols(table: SampleTable, probes: Column, named: list[Column]) -> Column:
    for column in named:
        if column is not probes:
            return column
    others = [column for column in table.columns.values() if column is not probes]
    if len(others) == 1:
        return others[0]
    raise probes.source.fault(
        f"it is unclear which column has the symbols: {listing(table.columns, 20)}. "
        f"To name it, {probes.source.setting('symbol', 'COLUMN')}."
    )


def _assigned_symbols(cell: str) -> str:
    """Return the symbols in `NM_000546 // TP53 // tumor protein p53 // 17p13 // 7157 /// ...`."""
    entries = (entry.split("//") for entry in cell.split("///"))
    symbols = (fields[min(len(fields) - 1, 1)].strip() for fields in entries)
    return " /// ".join(dict.fromkeys(symbol for symbol in symbols if not is_missing(symbol)))

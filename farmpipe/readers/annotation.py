"""Gene symbols for probes."""

from pathlib import Path

from farmpipe.config.inputs import AnnotationSettings
from farmpipe.core.text import listing
from farmpipe.readers.cells import is_missing
from farmpipe.readers.sample_table import Column, SampleTable
from farmpipe.readers.source import Source
from farmpipe.readers.table_files import read_sample_table

_SYMBOL_COLUMNS = (
    "Gene Symbol",
    "Symbol",
    "Hugo_Symbol",
    "hgnc_symbol",
    "external_gene_name",
    "Gene Name",
    "ILMN_Gene",
    "gene",
)


def read_symbols(
    file: str | AnnotationSettings, genes: list[str], folder: Path = Path()
) -> dict[str, str]:
    """Return the symbol of each gene that has one. Several are joined as GEO does: `A /// B`."""
    name = None if isinstance(file, str) else file.symbol
    source = Source.of(file, folder)
    table = read_sample_table(source, [name] if name else _SYMBOL_COLUMNS)
    wanted = set(genes)
    probes = max(table.columns.values(), key=lambda column: len(wanted.intersection(column.cells)))
    if wanted.isdisjoint(probes.cells):
        raise source.fault(
            f"no column has the matrix's gene ids, such as {listing(genes)}. "
            f"The first has {listing(probes.cells)}."
        )
    key = f"{source.section}.annotation.symbol"
    column = table.column(name, key) if name else _symbols(table, probes)
    symbols: dict[str, dict[str, None]] = {}
    for probe, symbol in zip(probes.cells, column.cells, strict=True):
        if not is_missing(symbol):
            symbols.setdefault(probe, {})[symbol] = None
    return {gene: " /// ".join(symbols[gene]) for gene in genes if gene in symbols}


def _symbols(table: SampleTable, probes: Column) -> Column:
    others = [column for column in table.columns.values() if column is not probes]
    named = [
        column for column in map(table.find, _SYMBOL_COLUMNS) if column and column is not probes
    ]
    if named:
        return named[0]
    if len(others) == 1:
        return others[0]
    raise probes.source.fault(
        f"it is unclear which column has the symbols: {listing(table.columns, 20)}. "
        f"To name it, {probes.source.setting('symbol', 'COLUMN')}."
    )

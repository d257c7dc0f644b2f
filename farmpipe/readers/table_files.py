"""Reading the files that hold text: sample tables and probe annotation."""

from collections.abc import Collection
from itertools import chain

from farmpipe.readers.files.source import Source
from farmpipe.readers.files.streams import open_text
from farmpipe.readers.formats import gct, parquet, r
from farmpipe.readers.formats.archives import gdc, geo, magetab, soft
from farmpipe.readers.formats.archives.geo import with_characteristics
from farmpipe.readers.tables import sample_table
from farmpipe.readers.tables.cells import name_key
from farmpipe.readers.tables.layout import TextTable, find_table, first_lines
from farmpipe.readers.tables.sample_table import SampleTable, check_table_size
from farmpipe.readers.tables.sizes import expected_cells


def read_sample_table(
    source: Source, columns: Collection[str] = (), probes: Collection[str] | None = None
) -> SampleTable:
    """Read a table as text. `columns` are names that tell its header from a title.

    An annotation may be a SOFT file, in which the `probes` choose the platform.
    """
    table = _read(source, columns, probes)
    if not table.columns:
        raise source.fault("the file holds no table.")
    return gdc.by_patient(table) if gdc.is_sheet(table) else table


def _read(source: Source, columns: Collection[str], probes: Collection[str] | None) -> SampleTable:
    if source.suffix == gct.CLS_SUFFIX:
        return gct.read_cls(source)
    if source.suffix == parquet.SUFFIX:
        return parquet.read_sample_table(source)
    if source.is_r:
        return r.read_sample_table(source, columns)
    with open_text(source) as text:
        head = first_lines(text.lines)
        if probes is not None and soft.is_soft(head):
            return soft.read_platform(source, chain(head, text.lines), probes)
        soft.refuse(source, head)
        table = find_table(source, geo.with_header(chain(head, text.lines)), columns)
        if geo.is_series(table):
            return geo.read_samples(table).noting(*text.notes)
        cells_ahead = expected_cells(text.source, len(table.header), sample_table.MAX_CELLS)
        check_table_size(source, cells_ahead)
        rows = _rows(table)
    if _has_a_column_a_sample(table, rows, columns):
        return _turned(source)
    if not rows:
        raise source.fault("there are no rows below the header.")
    if magetab.is_sdrf(table):
        rows = magetab.without_reference_rows(table.header, rows)
    cells = [list(column) for column in zip(*rows, strict=True)]
    named = zip(table.header, cells, strict=False)
    read = SampleTable.of(source, named, table.delimiter)
    return with_characteristics(read.noting(*text.notes, *table.notes))


def _rows(table: TextTable) -> list[list[str]]:
    width = len(table.header)
    rows = []
    for _, row in table.rows():
        rows.append(row + [""] * (width - len(row)))
        check_table_size(table.source, len(rows) * width)
    return rows


def _has_a_column_a_sample(
    table: TextTable, rows: list[list[str]], columns: Collection[str]
) -> bool:
    """Tell whether the wanted columns are rows, as in Firehose's clinical files.

    The first of those rows may have been taken for the header, with the true one above it.
    """
    wanted, (corner, *names) = set(map(name_key, columns)), map(name_key, table.header)
    if not wanted or wanted.intersection(names):
        return False
    if corner not in wanted:
        return any(name_key(row[0]) in wanted for row in rows)
    above = (table.split(line)[1:] for line in table.preamble if not line.startswith("#"))
    is_repetitive = len(set(names)) < len(names) or all(name.isdigit() for name in names)
    return is_repetitive and any(len(cells) == len(names) and all(cells) for cells in above)


def _turned(source: Source) -> SampleTable:
    with open_text(source) as text:
        table = find_table(source, text.lines)
        rows = [table.header, *_rows(table)]
    turned = SampleTable.of(source, ((row[0], row[1:]) for row in rows), table.delimiter)
    note = f"{source.path.name} is read with a column for each sample."
    return turned.noting(note, *text.notes, *table.notes)

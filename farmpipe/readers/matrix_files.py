"""Reading an expression file, in whichever format it is."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, tee

from farmpipe.core.errors import InputError
from farmpipe.readers.file_sets import is_set
from farmpipe.readers.files.source import Source
from farmpipe.readers.files.streams import open_text
from farmpipe.readers.formats import gct, h5ad, parquet, plain, r
from farmpipe.readers.formats.archives import depmap, geo, magetab, soft
from farmpipe.readers.formats.instruments import (
    long,
    nanostring,
    quantification,
    sample_columns,
    sections,
)
from farmpipe.readers.formats.instruments.long import Measurements
from farmpipe.readers.formats.instruments.replicates import combined
from farmpipe.readers.formats.instruments.sample_names import with_sample_names
from farmpipe.readers.sample_files import read_sample_files
from farmpipe.readers.tables.grid import Grid
from farmpipe.readers.tables.layout import TextTable, find_table
from farmpipe.readers.tables.quantities import Wanted


def read_grid(source: Source, wanted: Wanted) -> Grid:
    """Read a file, or a folder or a pattern with a file for each sample or plate."""
    if is_set(source):
        grid = read_sample_files(source, wanted, _read_file)
    else:
        read = _read_file(source, wanted)
        grid = read if isinstance(read, Grid) else combined(source, [read], wanted)
    return replace(grid, quantity=grid.quantity or wanted.quantity or "")


def _read_file(source: Source, wanted: Wanted) -> Grid | Measurements:
    read: Grid | Measurements
    if source.suffix == h5ad.SUFFIX:
        read = h5ad.read_grid(source, wanted)
    elif source.suffix == parquet.SUFFIX or source.is_r:
        grid = (parquet if source.suffix == parquet.SUFFIX else r).read_grid(source, wanted)
        read = long.read_frame(grid, wanted) or sample_columns.from_frame(grid, wanted)
    else:
        try:
            read = _read_text(source, wanted)
        except InputError:
            if not (sheet := _sheet_of_wells(source)):
                raise
            note = source.assumed("sheet", f"The wells are on the sheet {sheet}.", "sheet")
            read = _read_text(source._replace(sheet=sheet), wanted).noting(note)
    if isinstance(read, Measurements):
        return read
    if not read.values.size:
        raise source.fault("the file holds no values.")
    if not any(any(cells) for _, cells in read.labels):
        raise source.fault("no column holds the ids of the rows. Save it with its row names.")
    return with_sample_names(depmap.default_entries(read))


def _sheet_of_wells(source: Source) -> str | None:
    """Return the sheet on which an instrument's workbook has its long table, if it is one."""
    for sheet in long.SHEETS if source.is_workbook and not source.sheet else ():
        with suppress(InputError), open_text(source._replace(sheet=sheet), is_matrix=True) as text:
            if long.header_line(source, sections.top_lines(source, text.lines)):
                return sheet
    return None


def _read_text(source: Source, wanted: Wanted) -> Grid | Measurements:
    with open_text(source, is_matrix=True) as text:
        return _read_lines(text.source, text.lines, wanted).noting(*text.notes)


def _read_lines(source: Source, lines: Iterator[str], wanted: Wanted) -> Grid | Measurements:
    head = sections.top_lines(source, lines)
    lines = chain(head, lines)
    soft.refuse(source, head)
    if gct.is_gct(head):
        return gct.read_grid(source, head, lines)
    header = nanostring.header_line(head)
    if header and source.header in (None, header):
        return nanostring.read_grid(find_table(source._replace(header=header), lines))
    header = source.header or long.header_line(source, head)
    table = find_table(source._replace(header=header), lines)
    if geo.is_series(table):
        return geo.read_grid(table)
    return _read_table(table, wanted).noting(*table.notes)


def _read_table(table: TextTable, wanted: Wanted) -> Grid | Measurements:
    if long.is_long(table, wanted):
        ours, theirs = tee(table.lines)
        if measurements := long.read_table(replace(table, lines=ours), wanted):
            return measurements
        table = replace(table, lines=theirs)
    if magetab.is_matrix(table):
        return magetab.read_grid(table, wanted)
    if sample_columns.is_maxquant(table.header):
        return sample_columns.read_maxquant(table, wanted)
    if one_sample := quantification.read_grid(table, wanted):
        return one_sample
    if sample_columns.is_illumina(table):
        return sample_columns.read_illumina(table, wanted)
    return plain.read_grid(table, wanted)

"""Reading an expression file, in whichever format it is."""

from collections.abc import Iterator
from itertools import chain

from farmpipe.readers.file_sets import is_set
from farmpipe.readers.formats import (
    depmap,
    featurecounts,
    gct,
    geo,
    h5ad,
    illumina,
    magetab,
    nanostring,
    parquet,
    plain,
    quantification,
    r,
    soft,
)
from farmpipe.readers.grid import Grid
from farmpipe.readers.layout import TextTable, find_table, first_lines
from farmpipe.readers.quantities import Wanted
from farmpipe.readers.sample_files import read_sample_files
from farmpipe.readers.source import Source, open_text


def read_grid(source: Source, wanted: Wanted) -> Grid:
    """Read a file, or a folder or a pattern with a file for each sample."""
    if is_set(source):
        return read_sample_files(source, wanted, _read_file)
    return _read_file(source, wanted)


def _read_file(source: Source, wanted: Wanted) -> Grid:
    if source.suffix == h5ad.SUFFIX:
        grid = h5ad.read_grid(source, wanted)
    elif source.suffix == parquet.SUFFIX:
        grid = parquet.read_grid(source, wanted)
    elif r.is_r(source):
        grid = r.read_grid(source, wanted)
    else:
        with open_text(source, is_matrix=True) as text:
            grid = _read_text(text.source, text.lines, wanted).noting(*text.notes)
    if not grid.values.size:
        raise source.fault("the file holds no values.")
    if not any(any(cells) for _, cells in grid.labels):
        raise source.fault("no column holds the ids of the rows. Save it with its row names.")
    return featurecounts.with_sample_names(depmap.default_entries(grid))


def _read_text(source: Source, lines: Iterator[str], wanted: Wanted) -> Grid:
    head = first_lines(lines)
    lines = chain(head, lines)
    soft.refuse(source, head)
    if gct.is_gct(head):
        return gct.read_grid(source, head, lines)
    header = nanostring.header_line(head)
    if header and source.header in (None, header):
        return nanostring.read_grid(find_table(source._replace(header=header), lines))
    table = find_table(source, lines)
    if geo.is_series(table):
        return geo.read_grid(table)
    return _read_table(table, wanted).noting(*table.notes)


def _read_table(table: TextTable, wanted: Wanted) -> Grid:
    if magetab.is_matrix(table):
        return magetab.read_grid(table, wanted)
    if one_sample := quantification.read_grid(table, wanted):
        return one_sample
    return (illumina if illumina.is_export(table) else plain).read_grid(table, wanted)

"""Reading the files that hold text: sample tables, probe annotation and lists of genes."""

import re
from collections.abc import Collection, Iterator

from farmpipe.readers import formats
from farmpipe.readers.layout import find_table
from farmpipe.readers.sample_table import SampleTable
from farmpipe.readers.source import Source, as_cell, open_text, reading

MAX_CELLS = 5 * 10**7
MAX_CHARACTERS = 2**30


def read_sample_table(source: Source, columns: Collection[str] = ()) -> SampleTable:
    """`columns` are names that the header may have; they tell it from a title."""
    if source.suffix == ".cls":
        return formats.read_cls(source)
    if source.suffix == ".parquet":
        return _read_parquet(source)
    with open_text(source) as text:
        table = find_table(source, _limited(source, text.lines), columns)
        if formats.is_geo(table):
            return formats.geo_samples(table)
        width = len(table.header)
        rows = []
        for _, row in table.rows():
            rows.append(row + [""] * (width - len(row)))
            _check_size(source, len(rows) * width)
    if not rows:
        raise source.fault("there are no rows below the header.")
    rows = formats.without_reference_rows(table.header, rows)
    cells = [list(column) for column in zip(*rows, strict=True)]
    return SampleTable.of(source, zip(table.header, cells, strict=False), table.delimiter)


def read_gene_list(source: Source) -> list[str]:
    """The first cell of each line, so that a matrix with genes in rows can serve as a list."""
    with open_text(source) as text:
        cells = (re.match(r'\s*(?:"([^"]*)"|([^\t,;]*))', line) for line in text.lines)
        names = ((cell[1] or cell[2] or "").strip() for cell in cells if cell)
        return [name for name in names if name and not name.startswith(("#", "!"))]


def _read_parquet(source: Source) -> SampleTable:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with reading(source, pa.ArrowException), pq.ParquetFile(source.path) as file:
        _check_size(source, file.metadata.num_rows * file.metadata.num_columns)
        columns = file.read().to_pydict()
    cells = ((name, [as_cell(value).strip() for value in columns[name]]) for name in columns)
    return SampleTable.of(source._replace(decimal="."), cells)


def _limited(source: Source, lines: Iterator[str]) -> Iterator[str]:
    characters = 0
    for line in lines:
        characters += len(line)
        if characters > MAX_CHARACTERS:
            raise source.fault(f"the table is past the limit of {MAX_CHARACTERS:,} characters.")
        yield line


def _check_size(source: Source, cells: int) -> None:
    if cells > MAX_CELLS:
        raise source.fault(f"the table is past the limit of {MAX_CELLS:,} cells.")

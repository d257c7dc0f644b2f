"""GEO series matrix files, which describe the samples above the table of values."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from farmpipe.readers.files.source import COMMAND
from farmpipe.readers.formats.archives.geo_characteristics import read_characteristics
from farmpipe.readers.tables.grid import Grid, read_columns
from farmpipe.readers.tables.layout import TextTable
from farmpipe.readers.tables.sample_table import SampleTable

_END = "!series_matrix_table_end"
_FIELDS = ("title", "geo_accession", "source_name_ch1", "source_name_ch2", "description")


def is_series(table: TextTable) -> bool:
    """Tell a series matrix, also from a sheet in which its top was pasted sideways."""
    is_sideways = table.header[0].startswith("!Sample_")
    return not is_sideways and any(
        line.startswith(("!Series_", "!Sample_")) for line in table.preamble
    )


def with_header(lines: Iterator[str]) -> Iterator[str]:
    """Pass on a file's lines, and add a header if they are only the top of a series matrix."""
    header = ""
    for line in lines:
        yield line
        if line.startswith("!Sample_"):
            header = re.sub(r"!\w+", "ID_REF", line, count=1)
        elif line.strip(" \t,;\n") and not line.startswith("!"):
            yield from lines
            return
    yield header


def read_grid(table: TextTable) -> Grid:
    """Read the values, and refuse a table that is empty or lacks its closing line."""
    source = table.source
    if not table.preview:
        matrix = "the matrix" if source.section == COMMAND else source.key("expression")
        raise source.fault(
            f"this series has {len(table.header) - 1} samples but its table of values is empty. "
            "RNA-seq series keep their values in a supplementary file on the GEO page: "
            f"give that as {matrix}, and this file as {source.key('samples')}."
        )
    numbers = list(range(1, len(table.header)))
    values = table.ending_at(_END)
    return read_columns(values, [0], numbers, read_samples(table))


def read_samples(table: TextTable) -> SampleTable:
    """Read what the lines above the table say about each sample."""
    width = len(table.header) - 1
    columns: dict[str, list[str]] = defaultdict(lambda: [""] * width)
    characteristics = []
    for line in table.preamble:
        field, *cells = table.split(line) or [""]
        field = field.removeprefix("!Sample_")
        cells = cells[:width] + [""] * (width - len(cells))
        if field.startswith("characteristics"):
            characteristics.append((field, cells))
        elif field in _FIELDS:
            pairs = zip(columns[field], cells, strict=True)
            columns[field] = ["; ".join(filter(None, pair)) for pair in pairs]
    facts = read_characteristics(table.source, characteristics)
    fields = SampleTable.of(table.source, columns.items()).columns
    # A characteristic may be called `title` too.
    named = {f"{name} (ch1)" if name in fields else name: c for name, c in facts.columns.items()}
    return replace(facts, columns=fields | {n: replace(c, name=n) for n, c in named.items()})

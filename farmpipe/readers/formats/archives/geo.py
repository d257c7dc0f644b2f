"""GEO series matrix files, which describe the samples above the table of values.

Most of that description is in the characteristics: free text that submitters are asked to write as
`key: value`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from farmpipe.readers.files.source import COMMAND, Source
from farmpipe.readers.tables.grid import Grid, read_columns
from farmpipe.readers.tables.layout import TextTable
from farmpipe.readers.tables.sample_table import SampleTable

_END = "!series_matrix_table_end"
_FIELDS = ("title", "geo_accession", "source_name_ch1", "source_name_ch2", "description")

_FIELD = re.compile(r"(?:!?Sample_)?(characteristics_ch\d)(?:[._]\d+| \(\d+\))?")
"""A series matrix names its characteristics so. R numbers them, and so does `SampleTable.of`."""
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}")
_SEPARATOR = re.compile(r"[;,|]")
_RATIO = re.compile(r"(?<=\d):(?=\d)|:(?=//)")
_LEGEND = re.compile(r" ?[(\[][^()\[\]]*[:=][^()\[\]]*[)\]]")
_LETTER = re.compile(r"[^\W\d_]")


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
    facts = _read_characteristics(table.source, characteristics)
    fields = SampleTable.of(table.source, columns.items()).columns
    # A characteristic may be called `title` too.
    named = {f"{name} (ch1)" if name in fields else name: c for name, c in facts.columns.items()}
    return replace(facts, columns=fields | {n: replace(c, name=n) for n, c in named.items()})


def _read_characteristics(source: Source, fields: Iterable[tuple[str, list[str]]]) -> SampleTable:
    """Return a column for each key in the cells of these fields, such as `characteristics_ch1`.

    Values are placed by their key, because a sample that lacks one is shifted.
    """
    columns: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    inner_keys: set[str] = set()
    packed, width = "", 0
    for field, cells in fields:
        width = len(cells)
        channel = "" if field.endswith("ch1") else f" ({field[-3:]})"
        read = {cell: _facts(cell, source.unpack) for cell in dict.fromkeys(cells) if cell}
        packed = packed or next((cell for cell, facts in read.items() if len(facts) > 1), "")
        for sample, cell in enumerate(cells):
            if cell and (":" not in cell or not read[cell]):
                columns[field][sample].append(cell)
            for key, value in read.get(cell, ()):
                columns[key + channel][sample].append(value)
                for longer, rest in _longer_keys(key, value):
                    columns[longer + channel][sample].append(rest)
                    inner_keys.add(longer + channel)
    table = SampleTable.of(
        source,
        (
            (key, ["; ".join(filter(None, values.get(sample, ()))) for sample in range(width)])
            for key, values in columns.items()
            if key not in inner_keys or 2 * len(values) > width
        ),
    )
    if packed:
        note = (
            f"Characteristics such as {packed[:60]!r} were split into their facts. To keep them "
            f"whole, {source.setting('unpack', 'false')}."
        )
        table = table.noting(source.assumed("characteristics", note, "unpack: false"))
    return table.with_aliases(lambda name: [_LEGEND.sub("", name)])


def with_characteristics(table: SampleTable) -> SampleTable:
    """Add the facts in such columns of a table, as one from GEOquery or a pasted header has."""
    named = ((_FIELD.fullmatch(name), column) for name, column in table.columns.items())
    fields = [(field[1], column.cells) for field, column in named if field]
    if not fields:
        return table
    facts = _read_characteristics(table.source, fields)
    new = {name: column for name, column in facts.columns.items() if not table.find(name)}
    return SampleTable(table.columns | new, table.notes + facts.notes)


def _facts(cell: str, unpack: bool) -> list[tuple[str, str]]:
    """Return the keys and values in a cell, as `age: 61; event (1:yes, 0:no): 1` has two."""
    masked = _masked(cell)
    mark = ":" if ":" in masked else "="
    cuts = [found.start() for found in _SEPARATOR.finditer(masked)] if unpack else []
    starts = [0]
    for cut, end in zip(cuts, [*cuts[1:], len(cell)], strict=False):
        if mark in masked[starts[-1] : cut] and _starts_a_fact(masked[cut:end], mark):
            starts.append(cut + 1)
    facts = []
    for start, end in zip(starts, [*starts[1:], len(cell) + 1], strict=True):
        text = masked[start : end - 1]
        # A colon before a space ends the key rather than one within a word.
        place = f"{text} ".find(f"{mark} ")
        place = start + (place if place >= 0 else text.find(mark))
        if mark in text and (key := cell[start:place].strip()):
            facts.append((key, cell[place + 1 : end - 1].strip().rstrip(";").strip()))
    return facts


def _starts_a_fact(piece: str, mark: str) -> bool:
    """Tell `, age: 61` from the `, dilution 1:100` or the `, 0: no` that continues a value."""
    key, has_mark, _ = (_RATIO.sub("", piece) if piece[0] == "," else piece).partition(mark)
    return bool(has_mark and _LETTER.search(key))


def _masked(cell: str) -> str:
    """Hide what stands in brackets, and keep every other character in its place."""
    count = 1
    while count:
        cell, count = _BRACKETS.subn(lambda found: "_" * len(found[0]), cell)
    return cell


def _longer_keys(key: str, value: str) -> Iterator[tuple[str, str]]:
    """Yield the other readings of `clinical: grade: 2`, in which the key holds a colon."""
    for found in re.finditer(": ", _masked(value)):
        yield f"{key}: {value[: found.start()]}", value[found.end() :].strip()

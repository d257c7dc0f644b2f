"""Refusing a table of text that is past the limits, before its cells fill the memory."""

from collections.abc import Iterator
from itertools import takewhile
from xml.etree.ElementTree import ParseError
from zipfile import is_zipfile

from farmpipe.readers import sample_table
from farmpipe.readers.source import Source, open_text, reading
from farmpipe.readers.workbook_xml import sheet_sizes

MAX_CHARACTERS = 2**30

_UNMEASURED = 2**22
"""Characters. A table that is longer is measured before any more of it is parsed."""
_ROW_COST = 40
"""A parsed row takes as much memory as so many characters more, which counts in narrow tables."""
_BATCH = 2**18
_ENOUGH = 0.1
"""Of a limit. So much of a file tells how much the whole holds."""
_DELIMITERS = "\t;,| "
_PADDING = _DELIMITERS + "\n"
_METADATA = "!"
"""Starts GEO's lines about the samples, which may stand above a matrix of any size."""


def limited(source: Source, lines: Iterator[str]) -> Iterator[str]:
    """Pass on the lines of a file, unless its table is past a limit."""
    characters = held = 0
    for line in lines:
        characters += len(line)
        check_characters(source, characters)
        if held <= _UNMEASURED and not line.startswith(_METADATA):
            held += len(line) + _ROW_COST
            if held > _UNMEASURED:
                _measure(source)
        yield line


def check_workbook(source: Source) -> None:
    """Refuse a workbook that is past a limit, by what its archive says of its sheets."""
    with reading(source, KeyError, ParseError):
        if not is_zipfile(source.path):
            return
        for size in sheet_sizes(source.path, source.sheet, sample_table.MAX_CELLS):
            if size.cells > sample_table.MAX_CELLS:
                raise source.fault(
                    f"a sheet is past the limit of {sample_table.MAX_CELLS:,} cells. If its table "
                    "is smaller, delete what stands far below it or to its right."
                )
            check_characters(source, size.unpacked_bytes)


def check_characters(source: Source, characters: float) -> None:
    if characters > MAX_CHARACTERS:
        raise source.fault(f"the table is past the limit of {MAX_CHARACTERS:,} characters.")


def _measure(source: Source) -> None:
    """Count the cells of the file without keeping any, and stop once they must be too many."""
    if source.is_workbook:
        return
    cells = characters = 0
    with open_text(source) as text:
        for batch in _batches(takewhile(_is_of_the_table, text.lines)):
            rows = [line for line in batch if line.strip(_PADDING)]
            joined = "".join(rows)
            counts = (joined.count(mark) for mark in _DELIMITERS)
            cells += len(batch) + next((count for count in counts if 2 * count >= len(rows)), 0)
            characters += sum(map(len, batch))
            done = max(cells / sample_table.MAX_CELLS, characters / MAX_CHARACTERS)
            share = text.share_read() if done > _ENOUGH else 1.0
            sample_table.check_table_size(source, cells / share)
            check_characters(source, characters / share)


def _is_of_the_table(line: str) -> bool:
    return not (line.startswith(_METADATA) and "table_end" in line)


def _batches(lines: Iterator[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for line in lines:
        batch.append(line)
        size += len(line)
        if size > _BATCH:
            yield batch
            batch, size = [], 0
    yield batch

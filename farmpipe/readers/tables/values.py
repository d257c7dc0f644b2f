"""Streaming the numbers of a text matrix into an array.

pyarrow is slow on tables with many columns, so it is given each block of rows as one long column.
The cost then depends on the number of values alone, whichever way the matrix is turned.
"""

import math
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import starmap
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from farmpipe.core.arrays import Floats
from farmpipe.core.text import listing
from farmpipe.readers.files.source import Source
from farmpipe.readers.tables.cells import (
    MISSING,
    NumberStyle,
    is_missing,
    is_number,
    is_undetermined,
    is_word,
    number_style,
)
from farmpipe.readers.tables.layout import TextTable
from farmpipe.readers.tables.sizes import expected_cells
from farmpipe.readers.tables.wells import NO_CQ, Undetermined, no_signal_word

MAX_VALUES = 2 * 10**9

_BLOCK_CHARACTERS = 2**23
"""A block is large enough to keep pyarrow's threads busy, and small beside the matrix itself."""
_NULLS = sorted({form(word) for word in MISSING for form in (str, str.upper, str.title)} | {"NaN"})
_DIGIT = re.compile(r"\d")
_WORKBOOK_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d")
_MARKED = re.compile(r"[*†‡§©`(\[]|(notes?|source|legend|footnotes?)\b|.*:$", re.IGNORECASE)
_USUAL_WORDS = 2
_MOST_CELLS = 3
"""A remark fills few cells, unless its own commas cut it."""


class _Row(NamedTuple):
    line: int
    labels: list[str]
    numbers: str
    """The cells of numbers, joined by line breaks."""


class _Footnotes:
    """Holds back the rows that read as remarks. They are rows after all if values follow them."""

    def __init__(self, table: TextTable, numbers: list[int]) -> None:
        self.table, self.numbers = table, numbers
        self.held: list[tuple[int, list[str]]] = []

    def hold(self, number: int, cells: list[str], follows_gap: bool) -> bool:
        """Keep the row if it is worded unlike an id, or has no value and is set apart."""
        fits = len(cells) == len(self.table.header)
        values = (cells[i] for i in self.numbers if i < len(cells) and cells[i])
        has_value = any(is_number(c) or is_missing(c) or is_undetermined(c) for c in values)
        if fits and has_value:
            return False
        filled = list(filter(None, cells))
        is_prose = len(filled[0].split()) > self._most_words or _MARKED.match(filled[0])
        is_apart = (self.held or follows_gap) and not has_value
        if is_remark := bool((is_prose or is_apart) and not (fits and len(filled) > _MOST_CELLS)):
            self.held.append((number, cells))
        return is_remark

    def release(self) -> list[tuple[int, list[str]]]:
        held, self.held = self.held, []
        return held

    @property
    def texts(self) -> list[str]:
        return [" ".join(filter(None, cells)) for _, cells in self.held]

    @cached_property
    def _most_words(self) -> int:
        """Count the words of the longest id among the first rows that have values."""
        whole = (row for row in self.table.preview if len(row) >= len(self.table.header))
        rows = (
            row for row in whole if all(row[i] and not is_word(row[i]) for i in self.numbers[:2])
        )
        return max((len(next(filter(None, row)).split()) for row in rows), default=_USUAL_WORDS)


def check_size(source: Source, values: float) -> None:
    remedy = "Keep fewer genes or samples in the file."
    source.check_limit(values, MAX_VALUES, "values (genes x samples)", remedy)


def read_values(
    table: TextTable, labels: list[int], numbers: list[int]
) -> tuple[list[list[str]], Floats, Undetermined, list[str]]:
    """Read each of the `labels` columns as a list of cells, and the `numbers` as float64.

    An undetermined well is NaN among those. Last come notes on how the text was read.
    """
    check_size(table.source, expected_cells(table.source, len(numbers), MAX_VALUES))
    first_cells = (row[i] for row in table.preview if len(row) > numbers[-1] for i in numbers)
    style = number_style(first_cells, table.source, table.delimiter)
    values = np.empty((0, len(numbers)))
    names: list[list[str]] = []
    undetermined: Undetermined = {}
    footnotes = _Footnotes(table, numbers)
    for block in _blocks(_rows(table, labels, numbers, footnotes)):
        names += [row.labels for row in block]
        check_size(table.source, len(names) * len(numbers))
        text = "\n".join([*(row.numbers for row in block), ""])
        try:
            parsed = _parse(text, style or NumberStyle())
        except pa.ArrowInvalid:
            style = style or number_style(text.split("\n"), table.source, table.delimiter)
            parsed = np.array([_parse_row(row, table, numbers, style) for row in block])
            _add_undetermined(undetermined, block, parsed, len(values))
        else:
            # pyarrow takes N/A as missing. A file of qPCR cycles is small, and so a single block.
            if not len(values) and (NO_CQ in text or NO_CQ.lower() in text):
                _add_undetermined(undetermined, block, parsed.reshape(len(block), -1), 0)
        # Growing in place spares the second copy that joining the blocks would need.
        values.resize((len(names), len(numbers)), refcheck=False)
        values[-len(block) :] = parsed.reshape(len(block), -1)
    cells = [[row[i] for row in names] for i in range(len(labels))]
    notes = style.notes(table.source, table.source.path.name) if style else []
    if footnotes.texts:
        notes.append(f"Skipped below the table: {listing(footnotes.texts)}.")
    return cells, values, undetermined, notes


def _add_undetermined(found: Undetermined, block: list[_Row], parsed: Floats, first: int) -> None:
    """Add to `found` the wells of a block of rows that starts at the row `first`."""
    for row in np.flatnonzero(np.isnan(parsed).any(axis=1)).tolist():
        cells = block[row].numbers.split("\n")
        for column in np.flatnonzero(np.isnan(parsed[row])).tolist():
            if (word := no_signal_word(cells[column].strip())) and not (word == NO_CQ and first):
                found.setdefault(word, []).append((first + row, column))


def _rows(
    table: TextTable, labels: list[int], numbers: list[int], footnotes: _Footnotes
) -> Iterator[_Row]:
    def cut(number: int, cells: list[str]) -> _Row:
        if len(cells) != len(table.header):
            raise table.wrong_width(len(cells), number)
        text = "\n".join([cells[i].replace("\n", " ") for i in numbers])
        return _Row(number, [cells[i] for i in labels], text)

    delimiter, start = table.delimiter, numbers[0]
    is_one_run = labels == list(range(start)) and len(numbers) == len(table.header) - start
    last = 0
    for number, line in table.lines:
        *head, tail = line.rstrip("\n").split(delimiter, start)
        is_whole = is_one_run and tail.count(delimiter) == len(numbers) - 1
        if is_whole and _is_plain(head, tail) and _DIGIT.search(tail):
            names = [cell.strip().strip('"').strip() for cell in head]
            row = _Row(number, names, tail.replace(delimiter, "\n"))
        else:
            cells = table.row(number, line, may_be_long=True)
            if not cells or footnotes.hold(number, cells, follows_gap=0 < last < number - 1):
                continue
            row = cut(number, cells)
        if footnotes.held:
            yield from starmap(cut, footnotes.release())
        last = number
        yield row


def _is_plain(head: list[str], tail: str) -> bool:
    """Tell whether cutting at delimiters is enough, which spares a string for every number."""
    if not head or not head[0].strip() or head[0].startswith(("#", "!")) or '"' in tail:
        return False
    return all('"' not in cell or _is_simply_quoted(cell) for cell in head)


def _is_simply_quoted(cell: str) -> bool:
    return cell.count('"') == 2 and cell.startswith('"') and cell.endswith('"')


def _blocks(rows: Iterator[_Row]) -> Iterator[list[_Row]]:
    block, characters = [], 0
    for row in rows:
        block.append(row)
        characters += len(row.numbers)
        if characters > _BLOCK_CHARACTERS:
            yield block
            block, characters = [], 0
    if block:
        yield block


def _parse(text: str, style: NumberStyle) -> Floats:
    table = csv.read_csv(
        pa.BufferReader(arrows_copy(text.encode())),
        csv.ReadOptions(column_names=["value"]),
        csv.ParseOptions(delimiter="\x1f", quote_char=False, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types={"value": pa.float64()}, null_values=_NULLS, decimal_point=style.decimal
        ),
    )
    return arrow_floats(table)


def arrow_floats(table: pa.Table) -> Floats:
    """Return a table's only column, with NaN for null. `to_numpy` would import pandas."""
    tensors = (batch.to_tensor(null_to_nan=True) for batch in table.to_batches())
    return np.concatenate([np.asarray(tensor)[:, 0] for tensor in tensors])


def arrows_copy(content: bytes) -> pa.Buffer:
    """Return the bytes in memory that Arrow owns.

    Arrow's threads may let go of their input after `read_csv` has returned. To release a Python
    object they need the interpreter, and if that is shutting down the process aborts.
    """
    buffer = pa.allocate_buffer(len(content))
    pa.FixedSizeBufferWriter(buffer).write(content)
    return buffer


def _parse_row(
    row: _Row, table: TextTable, numbers: list[int], style: NumberStyle | None
) -> list[float]:
    """Parse cell by cell, for numbers as spreadsheets display them and to point at a bad one."""
    values = []
    for column, cell in zip(numbers, row.numbers.split("\n"), strict=True):
        try:
            values.append((style or NumberStyle()).read(cell))
        except ValueError:
            if is_undetermined(cell.strip()):
                values.append(math.nan)
                continue
            remedy = "Correct it, or leave the cell empty if the value is missing."
            if table.source.is_workbook and _WORKBOOK_DATE.match(cell):
                remedy = "The cell has a date format. Set its format to General, and check it."
            raise table.source.fault(
                f"{cell.strip()[:40]!r} in row {next(filter(None, row.labels), '')}, column "
                f"{table.header[column]} is not a number as the others are written. {remedy}",
                row.line,
            ) from None
    return values

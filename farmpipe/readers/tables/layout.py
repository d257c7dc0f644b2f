"""The one reader of delimited text: it finds the delimiter and the header, and yields the rows."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from statistics import median_low
from typing import Any

from farmpipe.core.text import listing
from farmpipe.readers.files.source import Source
from farmpipe.readers.files.streams import MAX_LINE
from farmpipe.readers.tables.cells import is_number, is_word, name_key

DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}
COMMENT_MARKS = ("#", '"#', "!", "^")
_HASHED_ID = re.compile(r".\d+|#N/A|#NV|#(NAME|REF|VALUE)[?!]")
"""An id such as #12, or what a spreadsheet's failed lookup leaves, starts no comment."""
_CORNERS = ("gene", "genes", "probe", "idref", "symbol", "genesymbol", "sample")
_PREVIEW_ROWS = 60
_PREVIEW_CHARACTERS = 2**20
_FEWEST_PREVIEW_ROWS = 10
_MOST_PREVIEW_LINES = 10**6
"""The preview must reach past titles and comments, yet stay small where rows are very long."""
_MOST_ROWS = 0.5
"""A layout that more than this share of the rows have is the table's, and not a title's."""
_SPACE_HANDICAP = 2
"""Spaces also occur inside cells, so they must fit this many times more rows than another mark."""
_HEADER_FULLNESS = 0.75
"""A header fills this share of a usual row's cells, while a title fills only one or two."""
_FEWEST_COLUMNS = 2
"""A table has ids and at least one column of values."""
_NAMED_HEADER_ROWS = 2
"""A title or an upper tier may name a column, so the next row that does is tried too."""

csv.field_size_limit(MAX_LINE)


@dataclass(frozen=True)
class TextTable:
    source: Source
    delimiter: str
    preamble: list[str]
    """The lines above the header."""
    header: list[str]
    preview: list[list[str]]
    """The first rows. They also come again in `lines`."""
    lines: Iterator[tuple[int, str]]
    """The numbered lines below the header."""
    header_line: str = ""
    notes: tuple[str, ...] = ()
    """The assumptions that were made about the delimiter and the header."""

    def skipping(self, rows: int) -> "TextTable":
        """Return the table without its first rows."""
        for _ in islice(self.rows(), rows):
            pass
        return replace(self, preview=self.preview[rows:])

    def without_header(self, names: list[str]) -> "TextTable":
        """Return the table of a file whose first line is a row like the others."""
        lines = chain([(len(self.preamble) + 1, self.header_line)], self.lines)
        return replace(self, header=names, preview=[self.header, *self.preview], lines=lines)

    def ending_at(self, mark: str) -> "TextTable":
        """Return the table above the line that starts with `mark`, which the file must have."""

        def lines() -> Iterator[tuple[int, str]]:
            for number, line in self.lines:
                if line.startswith(mark):
                    return
                yield number, line
            raise self.source.fault(f"the file is cut short: {mark} is missing. Fetch it again.")

        return replace(self, lines=lines())

    def split(self, line: str) -> list[str]:
        return cells_in(line, self.delimiter)

    def row(self, number: int, line: str, may_be_long: bool = False) -> list[str]:
        """Return the cells of the row that starts here; none for a blank line or a comment."""
        following = (text for _, text in self.lines)
        cells: list[str] = next(_reader(chain([line], following), self.delimiter), [])
        width = len(self.header)
        if any("\n" in cell and cell.count(self.delimiter) >= max(width - 1, 2) for cell in cells):
            raise self.source.fault("a quotation mark is never closed.", number)
        cells = _stripped(cells)
        is_row = len(cells) >= width and any(cells[1:]) and _HASHED_ID.fullmatch(cells[0])
        if not any(cells) or (line.startswith(COMMENT_MARKS) and not is_row):
            return []
        if not any(cells[width:]):
            return cells[:width]
        if may_be_long:
            return cells
        raise self.wrong_width(len(cells), number)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        for number, line in self.lines:
            if cells := self.row(number, line):
                yield number, cells

    def wrong_width(self, width: int, number: int) -> Exception:
        return self.source.fault(
            f"the row has {width:,} cells, but the header has {len(self.header):,}. "
            "Is the file cut short, or is there a separator too many or too few? "
            + self.source.layout_remedy,
            number,
        )


def find_table(source: Source, lines: Iterator[str], columns: Collection[str] = ()) -> TextTable:
    """Find the table among titles and comments. `columns` are names that its header may have."""
    skipped = list(islice(lines, (source.header or 1) - 1))
    head = first_lines(lines)
    if any("\0" in line for line in head):
        raise source.not_text()
    plain = ["\n" if line.startswith(COMMENT_MARKS) else line for line in head]
    if source.header:
        plain[:1] = [line.removeprefix("#") for line in head[:1]]
    delimiter, notes = find_delimiter(source, plain)
    records = records_of(plain, delimiter)
    if source.header and not records_of(plain[:1], delimiter):
        raise source.fault("this line is empty, but the setting header names it.", source.header)
    if not records:
        raise source.fault("the file holds no table.")
    top = records[0][0]
    if not source.header:
        records = _commented_header(head, records, delimiter, columns) + records
        records = records[_header_position([cells for _, cells in records], columns) :]
    (end, header), below = records[0], [cells for _, cells in records[1:]]
    if end != top:
        place = f"{'row' if source.is_workbook else 'line'} {end} of {source.path.name}"
        text = f"The header is {place}: {listing(filter(None, header))}."
        notes.append(source.assumed("header", text, "header"))
    head, end = skipped + head, len(skipped) + end
    header = _aligned(header, below)
    _refuse_shifted(source, header, below, end)
    body = enumerate(chain(head[end:], lines), end + 1)
    return TextTable(
        source, delimiter, head[: end - 1], header, below, body, head[end - 1], tuple(notes)
    )


def find_delimiter(
    source: Source, lines: list[str], among: Collection[str] = tuple(DELIMITERS)
) -> tuple[str, list[str]]:
    """Return the delimiter, with a note if another of those named cuts most rows evenly too."""
    if source.is_workbook:
        return "\t", []
    if source.delimiter:
        return DELIMITERS[source.delimiter], []
    fits = {name: _regularity(lines, DELIMITERS[name]) for name in among}
    best, rival, *_ = sorted(fits, key=lambda name: -fits[name])
    if fits[rival] <= _MOST_ROWS * fits[best]:
        return DELIMITERS[best], []
    text = f"The cells of {source.path.name} are separated by {best}s, and not by {rival}s."
    return DELIMITERS[best], [source.assumed("delimiter", text, "delimiter")]


def first_lines(lines: Iterator[str]) -> list[str]:
    """Take enough lines to see the top of a table, past its titles and comments."""
    head: list[str] = []
    rows = characters = 0
    for line in lines:
        head.append(line)
        if line.strip() and not line.startswith(COMMENT_MARKS):
            rows += 1
            characters += len(line)
        is_enough = characters > _PREVIEW_CHARACTERS and rows >= _FEWEST_PREVIEW_ROWS
        if is_enough or rows == _PREVIEW_ROWS or len(head) == _MOST_PREVIEW_LINES:
            break
    return head


def _reader(lines: Iterable[str], delimiter: str) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def cells_in(line: str, delimiter: str) -> list[str]:
    return _stripped(next(_reader([line], delimiter), []))


def _stripped(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells]


def records_of(lines: list[str], delimiter: str) -> list[tuple[int, list[str]]]:
    """Return the rows that are not blank, each with the number of its last line."""
    reader = _reader(lines, delimiter)
    return [(reader.line_num, cells) for cells in map(_stripped, reader) if any(cells)]


def _regularity(lines: list[str], delimiter: str) -> float:
    """Count the rows that the delimiter cuts into one number of cells. Tabs always win."""
    records = records_of(lines, delimiter)
    widths = Counter(len(cells) for _, cells in records if len(cells) > 1)
    if delimiter == "\t" and widths.total() > _MOST_ROWS * len(records):
        return _MOST_PREVIEW_LINES
    regular = max(widths.values(), default=0)
    return regular / _SPACE_HANDICAP if delimiter == " " else regular


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _commented_header(
    head: list[str], records: list[tuple[int, list[str]]], delimiter: str, columns: Collection[str]
) -> list[tuple[int, list[str]]]:
    """Find a lone header in a comment, as `#gene,S1,S2`, or as GEO's `!Sample_title` sideways.

    cBioPortal's several lines are comments, and so are a series matrix's.
    """
    end, first = records[0]
    comments = [
        (number, [cells[0].lstrip("# ") or "#", *cells[1:]])
        for number, line in enumerate(head[: end - 1], 1)
        if line.startswith(("#", '"#', "!Sample_"))
        for _, cells in records_of([line], delimiter)
        if len(cells) == len(first) and _filled(cells) >= max(_filled(first), _FEWEST_COLUMNS)
    ]
    if len(comments) != 1:
        return []
    wanted, names = set(map(name_key, columns)), comments[0][1]
    is_named = wanted.isdisjoint(map(name_key, first)) and not wanted.isdisjoint(
        map(name_key, names)
    )
    is_header = is_named or names[1].startswith("!") or any(map(is_number, first))
    return comments if is_header else []


def _header_position(rows: list[list[str]], columns: Collection[str]) -> int:
    """Find the first row that is about as full as the data, or that names known columns."""
    usual = max(median_low(map(_filled, rows[len(rows) // 2 :])), _FEWEST_COLUMNS)
    wanted = set(map(name_key, columns))
    full, named = [], []
    for position, (row, following) in enumerate(zip(rows, [*rows[1:], []], strict=True)):
        is_short = len(row) + 1 == len(following) and any(map(is_number, following))
        filled = _filled(row)
        if is_short or not row[0]:
            filled += 1  # The corner above the ids often has no name.
        if filled >= max(_HEADER_FULLNESS * usual, _FEWEST_COLUMNS):
            full.append(position)
        if wanted and wanted.intersection(map(name_key, row)):
            named.append(position)
    both = [position for position in named[:_NAMED_HEADER_ROWS] if position in full]
    both.sort(key=lambda position: -len(wanted.intersection(map(name_key, rows[position]))))
    return next(chain(both, named, full), 0)


def _aligned(header: list[str], rows: list[list[str]]) -> list[str]:
    """Add the corner that R's write.table leaves out, and drop unused columns at the end."""
    longer = [row for row in rows if len(row) == len(header) + 1]
    if len(longer) > _MOST_ROWS * len(rows) and any(row[-1] for row in longer):
        header = ["", *header]
    while not header[-1] and not any(any(row[len(header) - 1 :]) for row in rows):
        header = header[:-1]
    return header


def _refuse_shifted(source: Source, header: list[str], rows: list[list[str]], line: int) -> None:
    """Refuse a table from R that a spreadsheet saved again, or one that lost a column's name."""
    rows = [row[: len(header)] for row in rows if len(row) >= len(header) > 1]
    if not rows:
        return
    fault = (
        "the header has a name too few, so its names may stand over the wrong columns. "
        "Name every column; R's write.table leaves out the first."
    )
    if header[0] and not header[-1] and all(row[-1] for row in rows):
        is_numbered = all(row[0] == str(number) for number, row in enumerate(rows, 1))
        # A stated header may leave columns unnamed, but R's row numbers show that it has moved.
        if not source.header or (is_numbered and header[-2] and is_number(rows[0][-1])):
            raise source.fault(fault, line)
    if not (header[0] or source.header) and _has_values_under_ids(header, rows):
        remedy = f"If it is the first that is missing here, {source.setting('header', str(line))}."
        raise source.fault(f"{fault} {remedy}", line)


def _has_values_under_ids(header: list[str], rows: list[list[str]]) -> bool:
    has_numbers_as_ids = any(is_word(r[0]) for r in rows) and all(is_number(r[1]) for r in rows)
    # Beside R's row names, a table may well number its samples too.
    numbers = {row[1] for row in rows if row[1].isdigit()}
    if name_key(header[1]) == "sample" and len(numbers) == len(rows) > 1:
        return False
    return has_numbers_as_ids and name_key(header[1]) in _CORNERS

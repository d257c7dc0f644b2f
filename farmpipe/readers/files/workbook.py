"""A workbook's sheet as tab-separated text, with the values that a person sees.

The library holds every cell up to the last filled row and column, and knows no merged cells in
.ods. So the sheets inside the archive are surveyed before it loads them.
"""

import csv
import io
import re
import struct
import zipfile
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from pathlib import PurePosixPath
from typing import IO, Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook

from farmpipe.readers.files.source import (
    MAX_LOADED_BYTES,
    MAX_TEXT_BYTES,
    Source,
    as_cell,
    only_one,
    reading,
)

MAX_WORKBOOK_BYTES = 2**28

_Cell = tuple[int, int]
"""A row and a column, each counted from 0."""
_Merges = dict[str, list[tuple[_Cell, _Cell]]]
"""For each sheet, the first and the last cell of its merged ranges."""

_SMALL_AREA = 5 * 10**6
"""A sheet of this many cells costs little, even if nearly all are empty."""
_BLOCK = 2**20
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')
_REFERENCE = re.compile(rb' r="([A-Z]+)(\d+)"')
_ROW_RECORD, _VALUE_RECORDS = 0, range(2, 12)
"""In .xlsb, these types of record start with the number of a row, and of a filled cell's column."""
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_EXCEL_EPOCH = datetime(1899, 12, 30)
_EXCEL_LEAP_DAY = datetime(1900, 2, 28)
"""Excel counts a 29 February 1900, and the library gives this date for both 59 and 60."""
_MAC_EPOCH = datetime(1904, 1, 1)
_EARLIEST_TYPED_DATE = datetime(1990, 1, 1)
"""A later date may be what a spreadsheet made of 1.5 or MARCH1, so its number is no value."""


def workbook_lines(source: Source, is_matrix: bool) -> Iterator[str]:
    """Read the sheet that `sheet` names, or else the only one with a table."""
    source.check_limit(source.path.stat().st_size, MAX_WORKBOOK_BYTES, "bytes", "Save it as CSV.")
    with reading(source, CalamineError, ElementTree.ParseError, KeyError, struct.error):
        ods_merges = _survey(source, MAX_LOADED_BYTES if is_matrix else MAX_TEXT_BYTES)
        rows = _read_sheet(source, ods_merges)
    if is_matrix:
        _restore_numbers(rows)
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [as_cell(value) for value in row] for row in rows
    )
    text.seek(0)
    return text


def _read_sheet(source: Source, ods_merges: _Merges) -> list[list[Any]]:
    is_ods = source.suffix == ".ods"
    with CalamineWorkbook.from_path(source.path) as book:
        names = [only_one(book.sheet_names, source, "sheets")] if source.sheet else book.sheet_names
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in names
        }
    tables = [name for name, sheet in sheets.items() if min(sheet.width, sheet.height) > 1]
    filled = [name for name, sheet in sheets.items() if sheet.width]
    name = only_one(tables or filled or names, source, "sheets")
    rows: list[list[Any]] = sheets[name].to_python(skip_empty_area=False)
    # Only the first row of a merged cell holds its value.
    merges = ods_merges[name] if is_ods else sheets[name].merged_cell_ranges
    for (top, column), (bottom, _) in merges:
        for row in rows[top + 1 : bottom + 1]:
            if column < len(row):
                row[column] = rows[top][column]
    return rows


def _survey(source: Source, most_bytes: int) -> _Merges:
    """Refuse sheets that are too large to load, and return the merged cells of an .ods file."""
    if not zipfile.is_zipfile(source.path):
        return {}
    with zipfile.ZipFile(source.path) as archive:
        for member in _sheet_members(archive, source.sheet):
            name, size = member.filename, member.file_size
            source.check_limit(size, most_bytes, "bytes once unpacked", "Save it as CSV.")
            # A sheet with more cells than bytes is nearly empty.
            most_cells = max(size, _SMALL_AREA)
            with archive.open(member) as stream:
                if name == "content.xml":
                    return _survey_ods(source, stream, most_cells)
                if re.search(r"worksheets/sheet\d+\.bin$", name):
                    _check_area(source, _xlsb_cells(stream.read()), most_cells)
                elif "worksheets/" in name:
                    _check_area(source, _xlsx_cells(stream, most_cells), most_cells)
    return {}


def _sheet_members(archive: zipfile.ZipFile, sheet: str | None) -> list[zipfile.ZipInfo]:
    members = archive.infolist()
    if sheet is None or "xl/workbook.xml" not in archive.namelist():
        return members
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    keys = {key for each in sheets if each.get("name") == sheet for key in each.attrib.values()}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    files = {PurePosixPath(link.get("Target", "")).name for link in links if link.get("Id") in keys}
    return [member for member in members if PurePosixPath(member.filename).name in files]


def _check_area(source: Source, filled: Iterable[_Cell], most_cells: int) -> None:
    """Refuse a sheet whose filled cells, given from the top down, span too many cells."""
    width = 0
    for row, column in filled:
        width = max(width, column + 1)
        if width * (row + 1) > most_cells:
            raise source.fault(
                f"a sheet spans {width * (row + 1):,} cells up to column {_letters(width)} and the "
                f"cell {_letters(column + 1)}{row + 1}, and nearly all are empty. Delete what "
                "stands far below its table or to its right."
            )


def _letters(column: int) -> str:
    """Name a column as spreadsheets do: 1 is A, and 27 is AA."""
    return _letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column else ""


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def _xlsx_cells(xml: IO[bytes], most_cells: int) -> Iterator[_Cell]:
    """Yield each row's last filled cell, unless the sheet states a range that is small enough.

    A larger range proves nothing, since it also covers the cells that only have a format.
    """
    stated = _DIMENSION.search(rest := xml.read(_BLOCK))
    if stated and _column_number(stated[1]) * int(stated[2]) <= most_cells:
        return
    while True:
        *rows, rest = rest.split(b"row>")
        for row in rows:
            end = row.rfind(b"c>")  # Only a filled cell has the closing tag </c>.
            if end > 0 and (cell := _REFERENCE.match(row, row.rfind(b' r="', 0, end))):
                yield int(cell[2]) - 1, _column_number(cell[1]) - 1
        if not (block := xml.read(_BLOCK)):
            return
        rest += block


def _xlsb_cells(sheet: bytes) -> Iterator[_Cell]:
    """Yield the filled cells. A sheet is a series of records: a type, a size, and the content."""
    records, row = io.BytesIO(sheet), 0

    def number() -> int:
        """Read seven bits a byte, the lowest first. A byte's top bit says that another follows."""
        (byte,) = struct.unpack("B", records.read(1))
        return int(byte if byte < 0x80 else byte - 0x80 + 0x80 * number())

    while records.tell() < len(sheet):
        kind, start = number(), int.from_bytes(records.read(number())[:4], "little")
        if kind == _ROW_RECORD:
            row = start
        elif kind in _VALUE_RECORDS:
            yield row, start


def _survey_ods(source: Source, xml: IO[bytes], most_cells: int) -> _Merges:
    """Check each sheet's area, and return its ranges that are merged over several rows."""
    merges: _Merges = {}
    merged: list[tuple[_Cell, _Cell]] = []
    filled: list[_Cell] = []
    row = 0
    for _, element in ElementTree.iterparse(xml):
        if element.tag == f"{_TABLE}table":
            _check_area(source, filled, most_cells)
            merges[element.get(f"{_TABLE}name", "")] = merged
            merged, filled, row = [], [], 0
        elif element.tag == f"{_TABLE}table-row":
            column = width = 0
            for cell in element:
                if (rows := _count(cell, "rows-spanned")) > 1:
                    merged.append(((row, column), (row + rows - 1, column)))
                column += _count(cell, "columns-repeated")
                width = column if len(cell) else width
            row += _count(element, "rows-repeated")
            if width:
                filled.append((row - 1, width - 1))
            element.clear()
    return merges


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _restore_numbers(rows: list[list[Any]]) -> None:
    """Turn back the numbers that a date format shows as days of the early 1900s.

    A date before 1904 proves that, and also that the workbook counts its days from 1900.
    """
    moments = {
        (i, j): value if isinstance(value, datetime) else _moment(value)
        for i, row in enumerate(rows)
        if not {date, datetime, time}.isdisjoint(map(type, row))
        for j, value in enumerate(row)
        if isinstance(value, date | time)
    }
    if not any(_EXCEL_EPOCH + timedelta(2) <= moment < _MAC_EPOCH for moment in moments.values()):
        return
    for (i, j), moment in moments.items():
        if moment < _EARLIEST_TYPED_DATE and moment.date() != _EXCEL_LEAP_DAY.date():
            days = (moment - _EXCEL_EPOCH) / timedelta(1) - (moment < _EXCEL_LEAP_DAY)
            rows[i][j] = round(days, 7)


def _moment(value: date | time) -> datetime:
    if isinstance(value, time):
        return datetime.combine(_EXCEL_EPOCH + timedelta(1), value)
    return datetime.combine(value, time())

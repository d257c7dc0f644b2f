"""A workbook's sheet as rows of typed values, as a person sees them.

The library holds every cell up to the last filled row and column, and knows no merged cells in
.ods. So the archive's XML is looked at first.
"""

import re
import zipfile
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from pathlib import Path, PurePosixPath
from typing import IO, Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook

from farmpipe.core.errors import InputError

_Merge = tuple[tuple[int, int], tuple[int, int]]
"""The row and column of a merged range's first cell, and of its last."""

_SMALL_AREA = 5 * 10**6
"""Cells. So many cost little, even if nearly all are empty."""
_BLOCK = 2**20
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')
_REFERENCE = re.compile(rb' r="([A-Z]+)(\d+)"')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_EXCEL_EPOCH = datetime(1899, 12, 30)
_EXCEL_LEAP_DAY = datetime(1900, 2, 28)
"""Excel counts a 29 February 1900, and the library gives this date for both 59 and 60."""
_MAC_EPOCH = datetime(1904, 1, 1)
_EARLIEST_TYPED_DATE = datetime(1990, 1, 1)
"""A later date may be what a spreadsheet made of 1.5 or MARCH1, so its number is no value."""


def read_sheet(
    path: Path,
    named: str | None,
    choose: Callable[[list[str]], str],
    check_size: Callable[[int], None],
) -> list[list[Any]]:
    """Read the sheet that `choose` picks: the one `named`, or else among those with a table.

    `check_size` is given the bytes of each unpacked part, before anything is loaded.
    """
    is_ods, ods_merges = path.suffix.lower() == ".ods", _surveyed(path, named, check_size)
    with CalamineWorkbook.from_path(path) as book:
        names = [choose(book.sheet_names)] if named else book.sheet_names
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in names
        }
    tables = [name for name, sheet in sheets.items() if min(sheet.width, sheet.height) > 1]
    filled = [name for name, sheet in sheets.items() if sheet.width]
    name = choose(tables or filled or names)
    rows: list[list[Any]] = sheets[name].to_python(skip_empty_area=False)
    # Only the first row of a merged cell holds its value.
    for (top, column), (bottom, _) in (
        ods_merges[name] if is_ods else sheets[name].merged_cell_ranges
    ):
        for row in rows[top + 1 : bottom + 1]:
            if column < len(row):
                row[column] = rows[top][column]
    return rows


def _surveyed(
    path: Path, named: str | None, check_size: Callable[[int], None]
) -> dict[str, list[_Merge]]:
    """Refuse sheets that are too large to load, and return the merged cells of an .ods file."""
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        for member in _sheet_members(archive, named):
            check_size(member.file_size)
            with archive.open(member) as xml:
                if member.filename == "content.xml":
                    return _survey_ods(path, xml, member.file_size)
                if "worksheets/" in member.filename:
                    _survey_xlsx(path, xml, member.file_size)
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


def _check_area(path: Path, width: int, height: int, size: int, last: str) -> None:
    """Refuse a sheet with more cells than its XML has bytes, as nearly all of them are empty."""
    if width * height > max(size, _SMALL_AREA):
        raise InputError(
            f"{path}: a sheet spans {width * height:,} cells up to {last}, and nearly all are "
            "empty. Delete what stands far below its table or to its right."
        )


def _survey_xlsx(path: Path, xml: IO[bytes], size: int) -> None:
    stated = _DIMENSION.search(rest := xml.read(_BLOCK))
    if stated and _column_number(stated[1]) * int(stated[2]) <= max(size, _SMALL_AREA):
        return
    # The stated range also covers cells that only have a format, which cost nothing.
    widest = b""
    while True:
        *rows, rest = rest.split(b"row>")
        for cell in filter(None, map(_last_filled_cell, rows)):
            widest = max(widest, cell[1], key=_column_number)
            last = f"column {widest.decode()} and the cell {(cell[1] + cell[2]).decode()}"
            _check_area(path, _column_number(widest), int(cell[2]), size, last)
        if not (block := xml.read(_BLOCK)):
            return
        rest += block


def _last_filled_cell(row: bytes) -> re.Match[bytes] | None:
    """Only a filled cell has a closing tag, `</c>`."""
    end = row.rfind(b"c>")
    return _REFERENCE.match(row, row.rfind(b' r="', 0, end)) if end > 0 else None


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def _survey_ods(path: Path, xml: IO[bytes], size: int) -> dict[str, list[_Merge]]:
    """Return each sheet's ranges that are merged over several rows."""
    merges: dict[str, list[_Merge]] = {}
    name, row, width = "", 0, 0
    for event, element in ElementTree.iterparse(xml, ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE}table":
            name, row, width = element.get(f"{_TABLE}name", ""), 0, 0
            merges[name] = []
        elif event == "end" and element.tag == f"{_TABLE}table-row":
            column = filled = 0
            for cell in element:
                if (rows := _count(cell, "rows-spanned")) > 1:
                    merges[name].append(((row, column), (row + rows - 1, column)))
                column += _count(cell, "columns-repeated")
                filled = column if len(cell) else filled
            row += _count(element, "rows-repeated")
            if filled:
                width = max(width, filled)
                _check_area(path, width, row, size, f"column {width:,} and row {row:,} of {name}")
            element.clear()
    return merges


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def restore_numbers(rows: list[list[Any]]) -> None:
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

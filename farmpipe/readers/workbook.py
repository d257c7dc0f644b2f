"""A workbook's sheet as rows of typed values, as a person sees them."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook

from farmpipe.readers.workbook_xml import Merge, ods_merges

_EXCEL_EPOCH = datetime(1899, 12, 30)
_EXCEL_LEAP_DAY = datetime(1900, 2, 28)
"""Excel counts a 29 February 1900, and the library gives this date for both 59 and 60."""
_MAC_EPOCH = datetime(1904, 1, 1)
_EARLIEST_TYPED_DATE = datetime(1990, 1, 1)
"""A later date may be what a spreadsheet made of 1.5 or MARCH1, so its number is no value."""


def read_sheet(
    path: Path, named: str | None, choose: Callable[[list[str]], str]
) -> list[list[Any]]:
    """Read the sheet that `choose` picks: the one `named`, or else among those with a table."""
    is_ods = path.suffix.lower() == ".ods"
    with CalamineWorkbook.from_path(path) as book:
        names = [choose(book.sheet_names)] if named else book.sheet_names
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in names
        }
    tables = [name for name, sheet in sheets.items() if min(sheet.width, sheet.height) > 1]
    name = choose(tables or names)
    rows: list[list[Any]] = sheets[name].to_python(skip_empty_area=False)
    _fill_merged_cells(rows, ods_merges(path, name) if is_ods else sheets[name].merged_cell_ranges)
    return rows


def _fill_merged_cells(rows: list[list[Any]], ranges: list[Merge]) -> None:
    """Give the value of a merged cell, which only its first row holds, to all its rows."""
    for (top, column), (bottom, _) in ranges:
        for row in rows[top + 1 : bottom + 1]:
            if column < len(row):
                row[column] = rows[top][column]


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

"""Dates in the cells of a sample table: as text, or as the numbers that programs write for them."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from functools import lru_cache

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.core.text import listing
from farmpipe.readers.sample_table import Column

_TIME_OF_DAY = re.compile(r"[T ,:]+\d{1,2}:\d\d.*")
_FILLER = re.compile(
    r"(?<=\d)(st|nd|rd|th)\b|\bof\b|(?<=\bsep)t\b|^(mon|tue|wed|thu|fri|sat|sun)\w*|[年月日]"
)
_NAMED_MONTH = ["%d {} %Y", "%d {} %y", "{} %d %Y", "%Y {} %d"]
_PLAIN_FORMS = ["%Y %m %d", *(form.format(m) for form in _NAMED_MONTH for m in ("%b", "%B"))]
_ORDERS = {
    "dmy": ["%d %m %Y", "%d %m %y"],
    "mdy": ["%m %d %Y", "%m %d %y"],
    "ymd": ["%y %m %d"],
}
"""The ways to read a date such as 03/04/19. One of them must hold for all cells."""
_MONTHS = 12
_FEWEST_SWAPPED = 5
"""So many dates in each of two forms do not fall on either side of the 12th by chance."""
_SPREADSHEET_EPOCH = date(1899, 12, 30).toordinal()
_SERIALS = 10_000, 60_000
"""A spreadsheet's numbers for the days of 1927 to 2064."""
_DATE_RANGES = {
    "calendar years": (1900, 2100),
    "a spreadsheet's numbers for dates": (25_569, _SERIALS[1]),
    "dates written as yyyymm": (190_001, 210_012),
    "dates written as yyyymmdd": (19_000_101, 21_001_231),
    "dates in seconds since 1970": (3e8, 4e9),
}
"""Serial numbers count from 1970 here: before that they may be ages in days, up to 70 years."""
_MOSTLY = 0.9
"""Durations start near zero, so they never have this share in one of those ranges."""


def is_date(cell: str) -> bool:
    """Tell whether a cell is a date in text, in any order of day and month."""
    if re.fullmatch(r"\d*\.?\d*", cell):
        return False
    return any(_day(cell, order) is not None for order in _ORDERS)


def kind_of_dates(name: str, numbers: Floats) -> str | None:
    """Say what sort of dates the numbers of the column `name` are, or return None for durations."""
    ranges = dict(_DATE_RANGES)
    if "date" in name.casefold():
        ranges["dates counted in days"] = _SERIALS
    positive = numbers[numbers > 0]
    for kind, (low, high) in ranges.items():
        if np.count_nonzero((low <= positive) & (positive <= high)) > _MOSTLY * len(positive):
            return kind
    return None


def days_between(start: Column, ends: Sequence[Column], samples: Sequence[str]) -> Floats:
    """Return the days from the start to the first of the ends that has a date, or else NaN."""
    columns = [start, *ends]
    cells = [column.labels(samples) for column in columns]
    for column, own in zip(columns, cells, strict=True):
        _refuse_swapped(column, own)
    days = {order: _days(columns, cells, order) for order in _ORDERS}
    unread = {order: np.isnan(days[order]) & (np.array(cells) != "") for order in _ORDERS}
    if all(marks.any() for marks in unread.values()):
        side, row = np.argwhere(min(unread.values(), key=np.count_nonzero))[0]
        column, order = columns[side], columns[side].source.date_order
        raise column.source.fault(
            f"{column.name} of sample {samples[row]} is {cells[side][row][:40]!r}, which is no "
            f"full date {f'in the order {order}' if order else 'or is written unlike the others'}. "
            "Write dates as 2019-03-24, and list any code for unknown in outcome.missing."
        )
    readings = {order: days[order] for order in _ORDERS if not unread[order].any()}
    # Any day passes for a year of two digits, but then many follow-ups end before they start.
    backwards = {order: np.count_nonzero(_spans(own) < 0) for order, own in readings.items()}
    if backwards.get("ymd", 0) > min(backwards.values()):
        del readings["ymd"]
    first, *others = readings.values()
    for other in others:
        if (differs := np.abs(first - other) > 0).any():
            side, row = np.argwhere(differs)[0]
            source = columns[side].source
            raise source.fault(
                f"the order of day, month and year in {columns[side].name} cannot be told "
                f"({cells[side][row]}). Write dates as 2019-03-24, or "
                f"{source.setting('date_order', next(iter(readings)))} ({listing(readings)})."
            )
    return _spans(first)


def _days(columns: list[Column], cells: list[list[str]], order: str) -> Floats:
    """Return (columns, samples) days, in this order unless a column's file states its own."""
    orders = [column.source.date_order or order for column in columns]
    pairs = zip(cells, orders, strict=True)
    return np.array([[_day(cell, own) for cell in row] for row, own in pairs], dtype=np.float64)


def _spans(days: Floats) -> Floats:
    ends = days[1:]
    return ends[np.argmax(~np.isnan(ends), axis=0), np.arange(days.shape[1])] - days[0]


def _refuse_swapped(column: Column, cells: list[str]) -> None:
    """Refuse a column in which a spreadsheet made dates of only the cells that fit its own order.

    It takes 03/04/2019 for the wrong day, and leaves 24/03/2019 as text.
    """
    made: dict[str, int] = {}
    left: dict[str, int] = {}
    for cell in cells:
        days = [_day(cell, "dmy"), _day(cell, "mdy")]
        if day := days[0] or days[1]:
            is_made = re.match(r"\d{4}", cell)
            (made if is_made else left)[cell] = date.fromordinal(day).day
    if min(len(made), len(left)) < _FEWEST_SWAPPED:
        return
    if max(made.values()) <= _MONTHS < min(left.values()):
        raise column.source.fault(
            f"a spreadsheet seems to have swapped day and month in {column.name}: every date up to "
            f"the 12th is written like {next(iter(made))}, and every later one like "
            f"{next(iter(left))}. Import the original again, with this column as text."
        )


@lru_cache(maxsize=2**16)
def _day(cell: str, order: str) -> int | None:
    """Return the number of the day, or None if the cell is no date when read in this order."""
    if re.fullmatch(r"\d{5}([.,]\d+)?", cell):
        serial = int(cell[:5])
        return _SPREADSHEET_EPOCH + serial if _SERIALS[0] <= serial <= _SERIALS[1] else None
    if digits := re.fullmatch(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:\.0)?", cell):
        parts = list(digits.groups())
    else:
        parts = re.findall(r"\d+|[^\W\d]+", _FILLER.sub(" ", _TIME_OF_DAY.sub("", cell).lower()))
    if len(parts) != 3:
        return None
    for form in (*_PLAIN_FORMS, *_ORDERS[order]):
        try:
            return datetime.strptime(" ".join(parts), form).toordinal()
        except ValueError:
            continue
    return None

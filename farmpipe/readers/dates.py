"""Dates in the cells of a sample table: as text, or as the numbers that programs write for them."""

import re
from collections.abc import Sequence
from datetime import date, datetime

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.core.errors import InputError
from farmpipe.readers.sample_table import Column

_TIME_OF_DAY = re.compile(r"[T ]\d{1,2}:\d\d.*")
_NAMED_MONTH = ["%d {} %Y", "%d {} %y", "{} %d %Y", "%Y {} %d"]
_PLAIN_FORMS = ["%Y %m %d", *(form.format(m) for form in _NAMED_MONTH for m in ("%b", "%B"))]
_ORDERS = [["%d %m %Y", "%d %m %y"], ["%m %d %Y", "%m %d %y"], ["%y %m %d"]]
"""The ways to read a date such as 03/04/19. One of them must hold for all cells."""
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


def days_between(start: Column, end: Column, samples: Sequence[str]) -> Floats:
    """Return the days from one column's dates to the other's, with NaN where either is missing."""
    cells = [*start.labels(samples), *end.labels(samples)]
    days = np.array([[_day(cell, order) for cell in cells] for order in _ORDERS], dtype=np.float64)
    unread = np.isnan(days) & np.array([bool(cell) for cell in cells])
    if unread.any(axis=1).all():
        position = int(np.argmax(unread[np.argmin(unread.sum(axis=1))]))
        side, row = divmod(position, len(samples))
        column = (start, end)[side]
        raise column.source.fault(
            f"{column.name} of sample {samples[row]} is {cells[position][:40]!r}, which is no date "
            "or is written unlike the others. Write dates as 2019-03-24."
        )
    first, *others = days[~unread.any(axis=1)]
    for other in others:
        if (differs := np.abs(first - other) > 0).any():
            raise InputError(
                f"The order of day, month and year in {start.name} and {end.name} cannot be told "
                f"({cells[int(np.argmax(differs))]}). Write dates as 2019-03-24."
            )
    return first[len(samples) :] - first[: len(samples)]


def _day(cell: str, order: list[str]) -> int | None:
    """Return the number of the day, or None if the cell is no date when read in this order."""
    if re.fullmatch(r"\d{5}(\.\d+)?", cell):
        serial = int(cell[:5])
        return _SPREADSHEET_EPOCH + serial if _SERIALS[0] <= serial <= _SERIALS[1] else None
    if digits := re.fullmatch(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:\.0)?", cell):
        parts = list(digits.groups())
    else:
        parts = re.findall(r"\d+|[^\W\d]+", _TIME_OF_DAY.sub("", cell))
    if len(parts) != 3:
        return None
    for form in (*_PLAIN_FORMS, *order):
        try:
            return datetime.strptime(" ".join(parts), form).toordinal()
        except ValueError:
            continue
    return None

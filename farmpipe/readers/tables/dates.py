"""Dates in the cells of a sample table: as text, or as the numbers that programs write for them."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.readers.files.source import Source
from farmpipe.readers.tables.sample_table import Column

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
"""Serial numbers count from 1970 here, since lower ones may be ages in days, up to 70 years."""
_MOSTLY = 0.9
"""Dates have this share of their values in one such range. Durations start near zero instead."""
_NO_TIME = "NaT"
"""pandas writes a missing date so. In other columns it may mean normal adjacent tissue."""
_FIRST_DAY, _LAST_DAY = date(1900, 1, 2).toordinal(), date(2099, 12, 31).toordinal()
"""Databases write a day outside these, such as 9999-12-31, where they have none."""


class _Dates(NamedTuple):
    column: Column
    cells: list[str]
    days: dict[str, Floats]
    """The day of each cell, for each order of day and month in which all the cells are dates."""

    @property
    def style(self) -> tuple[Source, set[str]]:
        """The file and the separators: 24.03.2019 says nothing of the order in 03/04/2019."""
        found = (re.match(r"\d\d?(\D)", cell) for cell in self.cells)
        return self.column.source, {each[1] for each in found if each}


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


def days_of(name: str, cells: Sequence[str], numbers: Floats | None) -> Floats | None:
    """Return a column's dates in days since 1970, with any time of day, or None if it has none.

    `numbers` are its cells as numbers, if they are. Of several orders of day and month that fit,
    the one with the shortest span is taken, since a lab's dates lie close together.
    """
    known = [cell for cell in dict.fromkeys(cells) if cell and cell != _NO_TIME]
    if not (any(map(is_date, known[:3])) if numbers is None else kind_of_dates(name, numbers)):
        return None
    readings = (np.array([_day(cell, order) for cell in cells], dtype=float) for order in _ORDERS)
    days = min(readings, key=lambda days: (np.isnan(days).sum(), _span(days)))
    if np.count_nonzero(~np.isnan(days)) <= _MOSTLY * sum(map(set(known).__contains__, cells)):
        return None
    within_day = np.array(list(map(_time_of_day, cells))) if numbers is None else numbers % 1
    return days + within_day - date(1970, 1, 1).toordinal()


def _span(days: Floats) -> float:
    return np.fmax.reduce(days) - np.fmin.reduce(days)


def _time_of_day(cell: str) -> float:
    """Return the share of its day that has passed at a time stamp."""
    if not (clock := re.search(r"(\d\d?):(\d\d)(?::\d\d)? ?([ap]m)?", cell.lower())):
        return 0.0
    hour = int(clock[1]) % 12 + 12 * (clock[3] == "pm") if clock[3] else int(clock[1])
    return (hour + int(clock[2]) / 60) / 24 % 1


def days_between(
    start: Column, ends: Sequence[Column], samples: Sequence[str]
) -> tuple[Floats, list[str]]:
    """Return the days from the start to the first of the ends that has a date, or else NaN.

    The notes name each column whose own cells leave the order of day and month open.
    """
    columns = [_read(column, samples) for column in (start, *ends)]
    readings = {
        orders: np.array(
            [column.days[order] for column, order in zip(columns, orders, strict=True)]
        )
        for orders in _possible_orders(columns)
    }
    # Any day passes for a year of two digits, but then many follow-ups end before they start.
    backwards = {orders: np.count_nonzero(_spans(days) < 0) for orders, days in readings.items()}
    fewest = min(backwards.values())
    (chosen, first), *others = (
        (orders, days)
        for orders, days in readings.items()
        if "ymd" not in orders or backwards[orders] == fewest
    )
    for _, other in others:
        if (differs := np.abs(first - other) > 0).any():
            side, row = np.argwhere(differs)[0]
            column, cells, days = columns[side]
            raise column.source.fault(
                f"the order of day, month and year in {column.name} cannot be told ({cells[row]}). "
                "Write dates as 2019-03-24, or "
                f"{column.source.setting('date_order', ' or '.join(days))}."
            )
    notes: list[str] = []
    for (column, _, days), order in zip(columns, chosen, strict=True):
        if any((np.abs(other - days[order]) > 0).any() for other in days.values()):
            text = f"The dates in {column.name} are read in the order {order}, to fit the others."
            notes.append(column.source.assumed("order of dates", text, "date_order"))
    return _spans(first), notes


def _read(column: Column, samples: Sequence[str]) -> _Dates:
    cells = ["" if cell == _NO_TIME else cell for cell in column.labels(samples)]
    _refuse_swapped(column, cells)
    stated = column.source.date_order
    days: dict[str, Floats] = {
        order: np.array([_day(cell, order) for cell in cells], dtype=np.float64)
        for order in ([stated] if stated else _ORDERS)
    }
    unread = {order: np.isnan(read) & (np.array(cells) != "") for order, read in days.items()}
    if fitting := {order: read for order, read in days.items() if not unread[order].any()}:
        return _Dates(column, cells, fitting)
    row = int(np.argmax(min(unread.values(), key=np.count_nonzero)))
    raise column.source.fault(
        f"{column.name} of sample {samples[row]} is {cells[row][:40]!r}, which is no full date "
        f"{f'in the order {stated}' if stated else 'or is written unlike the others'}. "
        "Write dates as 2019-03-24, and list any code for unknown in outcome.missing."
    )


def _possible_orders(columns: list[_Dates]) -> list[tuple[str, ...]]:
    """List the choices of an order for each column. Those written alike share one, if they can."""
    choices = list(product(*(column.days for column in columns)))
    for i, j in combinations(range(len(columns)), 2):
        if columns[i].style == columns[j].style:
            choices = [orders for orders in choices if orders[i] == orders[j]] or choices
    return choices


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
            day = datetime.strptime(" ".join(parts), form).toordinal()
        except ValueError:
            continue
        return day if _FIRST_DAY <= day <= _LAST_DAY else None
    return None

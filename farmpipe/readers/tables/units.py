"""Numbers that are written with their unit, as in `46 months` or `12mm`."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from farmpipe.core.choices import DAYS
from farmpipe.readers.tables.cells import folded, is_number

_WITH_UNIT = re.compile(
    r"([-+]?[.,]?\d[\d.,]*|na(?= ))([ -]\(?|\(?)([%°]\w?|[^\W\d_]+(?:/[\w.]*\w| hg)*[23]?)[.)]?"
)
_DECORATION = re.compile(r"( old|\(s\)|,? 0?0:00:00)$")
"""This is dropped from `61 years old`, `3 month(s)` and the `5 days 00:00:00` of pandas."""
_TIME_UNITS = {
    "days": re.compile(r"d|days?"),
    "weeks": re.compile(r"w|wks?|weeks?"),
    "months": re.compile(r"m|mos?|mons?|mths?|months?"),
    "years": re.compile(r"y|yo|y/o|yrs?|years?"),
}
_NO_UNIT = re.compile(r"[^dwmyhg%][23]?|st|nd|rd|th")
"""Without a space before them, these make a label such as 2B or 7th, or a slip of the finger."""
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－", "0123456789.,-")
"""East Asian keyboards type numbers in these characters."""
_MOST_LEVELS = 6
"""So few different values, as of doses or time points, are levels unless stated otherwise."""


def split_unit(cell: str) -> tuple[str, str]:
    """Return the number and its unit, in one spelling. Any other cell returns whole, with none."""
    if not cell.isascii():
        cell = cell.translate(_FULL_WIDTH)
    if is_number(cell):
        return cell, ""
    found = _WITH_UNIT.fullmatch(_DECORATION.sub("", " ".join(folded(cell).split())))
    if not found or (" " not in found[2] and _NO_UNIT.fullmatch(found[3])):
        return cell, ""
    number, gap, unit = found.groups()
    time = next((name for name, forms in _TIME_UNITS.items() if forms.fullmatch(unit)), "")
    if not time and (gap == "-" or "(" in gap or number == "na"):
        return cell, ""  # Such as 5-FU, or 1 (low).
    return number, time or unit


def count_units(cells: Iterable[str]) -> Counter[str]:
    """Count the cells that have each unit."""
    units = Counter[str]()
    for cell, count in Counter(cells).items():
        if unit := split_unit(cell)[1]:
            units[unit] += count
    return units


def usual_unit(cells: Iterable[str]) -> str:
    """Return the commonest unit, whatever the order of the cells, or "" if none has one."""
    units = count_units(cells)
    return max(sorted(units), key=units.__getitem__, default="")


def is_measurement(cells: Collection[str]) -> bool:
    """Tell whether the cells hold many different numbers with one unit, or with units of time."""
    parts = [split_unit(cell) for cell in set(cells)]
    usual = usual_unit(cells)
    numbers = {number for number, unit in parts if unit and factor(unit, usual)}
    return len(numbers) > _MOST_LEVELS


def factor(unit: str, wanted: str) -> float | None:
    """Return what converts numbers in `unit` to the `wanted` one, if that is known."""
    if unit == wanted:
        return 1.0
    return DAYS[unit] / DAYS[wanted] if unit in DAYS and wanted in DAYS else None

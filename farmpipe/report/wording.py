"""Numbers and lists as they are written in sentences and tables."""

import math
from collections.abc import Iterable

from farmpipe.report.blocks import Cell, Span

MISSING = "–"


def fixed(value: float, digits: int = 3, sign: str = "") -> str:
    """With a true minus sign, which a value that rounds to zero does not get."""
    if math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    return f"{value:{sign}z,.{digits}f}".replace("-", "−")


def significant(value: float, digits: int = 3) -> str:
    """For values in the user's own unit, whose size is unknown."""
    if value == 0 or not math.isfinite(value):
        return fixed(value, 0)
    if not 1e-4 <= abs(value) < 1e9:
        return f"{value:.{digits - 1}e}".replace("-", "−")
    return fixed(value, decimals(value, digits))


def decimals(value: float, digits: int = 3) -> int:
    """How many decimals show so many significant digits of `value`."""
    if value == 0 or not math.isfinite(value):
        return digits
    return max(digits - 1 - math.floor(math.log10(abs(value))), 0)


def brief(value: float) -> str:
    """Three significant digits without trailing zeros."""
    text = significant(value)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def percent(share: float) -> str:
    if math.isnan(share):
        return MISSING
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else fixed(p, 3)


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def listed(words: Iterable[str], last: str = "and") -> str:
    *first, final = words
    return f"{', '.join(first)} {last} {final}" if first else final


def interval(low: float, high: float, digits: int = 3) -> str:
    if math.isnan(low) or math.isnan(high):
        return ""
    return f"{fixed(low, digits)} to {fixed(high, digits)}"


def number_cell(value: float, digits: int = 3) -> Cell:
    return Cell(fixed(value, digits), value)


def p_cell(p: float) -> Cell:
    return Cell(p_value(p), p)


def share_cell(share: float, colour: str = "") -> Cell:
    return Cell(percent(share), share, colour=colour, bar=None if math.isnan(share) else share)


def estimate_cell(value: float, low: float, high: float, digits: int = 3, sign: str = "") -> Cell:
    return Cell(fixed(value, digits, sign), value, interval(low, high, digits))


def span_cell(
    estimate: tuple[float, float, float],
    reference: float,
    limits: tuple[float, float],
    colour: str,
) -> Cell:
    """One line of a forest plot. `estimate` is (value, low, high), drawn within `limits`."""
    value, low, high = estimate
    if math.isnan(value):
        return Cell()
    start, width = limits[0], limits[1] - limits[0] or 1.0
    places = [value if math.isnan(x) else x for x in (low, value, high, reference)]
    span = Span(*(min(max((x - start) / width, 0.0), 1.0) for x in places))
    return Cell(number=value, colour=colour, span=span)


def ratio_cell(value: float, low: float, high: float) -> Cell:
    """An estimate of unknown size, with its interval."""
    bounds = "" if math.isnan(low + high) else f"{significant(low)} to {significant(high)}"
    return Cell(significant(value), value, bounds)

"""Numbers and lists as they are written in sentences and tables."""

import math
from collections.abc import Iterable

from farmpipe.report.blocks import Cell, Span

MISSING = "–"
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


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
    if not 1e-3 <= abs(value) < 1e9:
        leading, power = f"{value:.{digits - 1}e}".split("e")
        return f"{leading.replace('-', '−')} × {power_of_ten(int(power))}"
    return fixed(value, decimals(value, digits))


def power_of_ten(power: int) -> str:
    return "10" + str(power).translate(_RAISED)


def decimals(value: float, digits: int = 3) -> int:
    """How many decimals show so many significant digits of `value`."""
    if value == 0 or not math.isfinite(value):
        return digits
    return max(digits - 1 - int(f"{value:.{digits - 1}e}".split("e")[1]), 0)


def brief(value: float) -> str:
    """Three significant digits without trailing zeros."""
    text = significant(value)
    return text.rstrip("0").rstrip(".") if "." in text and "×" not in text else text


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
    """Nothing where it is unknown, or where the value cannot vary."""
    return (
        f"{fixed(low, digits)} to {fixed(high, digits)}" if high - low > 1e-12 * abs(high) else ""
    )


def bracketed(text: str) -> str:
    return f"({text})" if text else ""


def number_cell(value: float, digits: int = 3) -> Cell:
    return Cell(fixed(value, digits), value)


def p_cell(p: float) -> Cell:
    return Cell(p_value(p), p)


def share_cell(share: float, colour: str = "") -> Cell:
    return Cell(percent(share), share, colour=colour, bar=None if math.isnan(share) else share)


def estimate_cell(value: float, low: float, high: float, digits: int = 3, sign: str = "") -> Cell:
    return Cell(fixed(value, digits, sign), value, bracketed(interval(low, high, digits)))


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


def unit_cell(value: float, digits: int = 3) -> Cell:
    return Cell(significant(value, digits), value)


def effect_cell(value: float, low: float, high: float) -> Cell:
    """An estimate of any size, with the digits that tell the ends of its interval apart."""
    if max(abs(low), abs(high)) >= 1e6:
        return Cell(significant(value), value, f"({significant(low)} to {significant(high)})")
    return estimate_cell(value, low, high, max(decimals(high - low, 2), decimals(value, 2), 2))

"""Numbers as they are written in sentences and tables."""

import math

import numpy as np
from numpy.typing import ArrayLike

from farmpipe.core.arrays import Floats, Mask

Estimate = tuple[float, float, float]
"""A value, and the two ends of its 95% interval."""

MISSING = "–"
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SMALLEST_PLAIN, _LARGEST_PLAIN = 1e-3, 1e9
"""Beyond these, a power of ten is easier to read than a run of digits."""
_SMALLEST_P = 0.001
"""Journals ask for smaller p-values to be given as a bound."""
_HALF_PERCENT = 0.005
_ROUNDING = 1e-9
"""A range narrower than this share of its end is rounding error around a constant."""


def fixed(value: float, digits: int = 3, sign: str = "") -> str:
    """Write a number with so many decimals, and a true minus sign unless it rounds to zero."""
    if math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    return f"{value:{sign}z,.{digits}f}".replace("-", "−")


def significant(value: float, digits: int = 3) -> str:
    """Write so many significant digits, for values in the user's own unit and of any size."""
    if value == 0 or not math.isfinite(value):
        return fixed(value, 0)
    if not _SMALLEST_PLAIN <= abs(value) < _LARGEST_PLAIN:
        leading, power = f"{value:.{digits - 1}e}".split("e")
        return f"{leading.replace('-', '−')} × 10{str(int(power)).translate(_RAISED)}"
    return fixed(value, decimals(value, digits))


def decimals(value: float, digits: int = 3) -> int:
    """Return how many decimals show so many significant digits of `value`."""
    if value == 0 or not math.isfinite(value):
        return digits
    return max(digits - 1 - int(f"{value:.{digits - 1}e}".split("e")[1]), 0)


def brief(value: float) -> str:
    """Write three significant digits without trailing zeros."""
    text = significant(value)
    return text.rstrip("0").rstrip(".") if "." in text and "×" not in text else text


def percent(share: float) -> str:
    """Write a whole percentage, which is 0% or 100% only if that is exact."""
    if math.isnan(share):
        return MISSING
    if 0 < share < _HALF_PERCENT:
        return "<1%"
    return ">99%" if 1 - _HALF_PERCENT <= share < 1 else f"{share:.0%}"


def p_value(p: float) -> str:
    return f"<{_SMALLEST_P}" if p < _SMALLEST_P else fixed(p, 3)


def stated_p(p: float, name: str = "p") -> str:
    """Write a p-value for a sentence, as in `p = 0.020` or `q < 0.001`."""
    return f"{name} < {_SMALLEST_P}" if p < _SMALLEST_P else f"{name} = {fixed(p, 3)}"


def quartiles(values: Floats) -> str:
    """Write the median, with the quartiles in brackets."""
    if not len(values):
        return MISSING
    low, median, high = map(brief, np.quantile(values, [0.25, 0.5, 0.75]))
    return f"{median} ({low} to {high})"


def median_follow_up(time: Floats, event: Mask) -> float:
    """Return the median of the Kaplan-Meier curve with censoring as its event, or NaN without one.

    The median of all times is too short, since an event ends a follow-up that would have gone on.
    As in R, a curve that rests at one half has its median midway to the next drop.
    """
    order = np.lexsort([event, time])
    followed = np.cumprod(1 - ~event[order] / np.arange(len(time), 0, -1))
    reached, passed = (time[order][followed < 0.5 + margin] for margin in (_ROUNDING, -_ROUNDING))
    return float(np.mean([*reached[:1], *passed[:1]])) if len(reached) else math.nan


def interval(low: float, high: float, digits: int = 3) -> str:
    """Write `low to high`, or nothing where that is unknown or the value cannot vary."""
    if high - low > _ROUNDING * abs(high):
        return f"{fixed(low, digits)} to {fixed(high, digits)}"
    return ""


def limits(*values: ArrayLike, pad: float = 0.04) -> tuple[float, float]:
    """Return the padded range of the finite values, which is never empty."""
    joined = np.concatenate([np.ravel(part) for part in values]).astype(float)
    finite = joined[np.isfinite(joined)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 1.0)
    margin = pad * (high - low)
    if high - low <= _ROUNDING * abs(high):
        margin = 0.1 * abs(high) if high else 1.0
    return float(low - margin), float(high + margin)

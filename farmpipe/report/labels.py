"""Ticks, and text that has to fit the fixed margins of a chart."""

import math
from bisect import bisect_right
from itertools import accumulate

from matplotlib.ticker import MaxNLocator

from farmpipe.report.numbers import brief, decimals, fixed, power_of_ten

_LONGEST_TICK = 6
"""In characters. A longer label would run into the axis title."""
_MOST_TICKS = 7
_DECADES_WITH_FINE_TICKS = 2.5
"""A longer logarithmic axis has room only for the powers of ten."""
_WIDE, _CAPITAL, _NARROW, _ORDINARY = 8.0, 5.9, 2.6, 4.6
"""The widths of letters."""
_FIRST_CJK = "\u2e80"


def text_width(text: str) -> float:
    """Estimate a width in points, generously, for whichever 8-point font the reader has."""
    return sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    if letter in "MWmw@%" or letter >= _FIRST_CJK:
        return _WIDE
    if letter.isupper():
        return _CAPITAL
    return _NARROW if letter in " .,:()fijlrt" else _ORDINARY


def shortened(text: str, room: float) -> str:
    """Cut a user's text to `room` points, and blank out the characters that XML forbids."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    if text_width(text) <= room:
        return text
    ends = list(accumulate(map(_letter_width, text)))
    return text[: bisect_right(ends, room - _WIDE)] + "…"


def even_ticks(low: float, high: float, whole: bool = False) -> list[float]:
    """Return at least two round values from low to high."""
    ticks = MaxNLocator(_MOST_TICKS, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
    return [float(tick) for tick in ticks if low <= tick <= high]


def log_ticks(low: float, high: float) -> list[float]:
    """Return at least two round values whose base-10 logarithms lie from low to high."""
    steps = (1, 2, 5) if high - low < _DECADES_WITH_FINE_TICKS else (1,)
    ticks = [s * 10.0**power for power in range(int(low) - 1, int(high) + 1) for s in steps]
    ticks = [tick for tick in ticks if low <= math.log10(tick) <= high]
    return ticks if len(ticks) > 1 else even_ticks(10**low, 10**high)


def tick_labels(values: list[float], even: bool) -> tuple[list[str], str]:
    """Return the labels, and what the axis title must add if a power of ten was taken out.

    Evenly spaced values all get the same number of decimals.
    """

    def labels(unit: float) -> list[str]:
        if even and len(values) > 1:
            digits = decimals((values[1] - values[0]) / unit, 1)
            return [fixed(value / unit, digits) for value in values]
        return [brief(value / unit) for value in values]

    if max(map(len, labels(1)), default=0) <= _LONGEST_TICK:
        return labels(1), ""
    sizes = [abs(value) for value in values]
    power = math.floor(math.log10(max(sizes) if even else min(sizes)) + 1e-9)
    return labels(10.0**power), f" (× {power_of_ten(power)})" if power else ""

"""Text that has to fit the fixed margins of a chart."""

import math
from itertools import accumulate

from farmpipe.report.cells import brief, decimals, fixed, power_of_ten

_LONGEST_TICK = 6


def text_width(text: str) -> float:
    """In points, on the generous side, for whichever 8-point font the reader has."""
    return sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    if letter in "MWmw@%" or letter > "\u2e7f":
        return 8.0
    return 5.9 if letter.isupper() else 2.6 if letter in " .,:()fijlrt" else 4.6


def shortened(text: str, room: float) -> str:
    """Users' text as a label: it fits in `room` points, and holds nothing that XML forbids."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    if text_width(text) <= room:
        return text
    return text[: sum(end <= room - 8 for end in accumulate(map(_letter_width, text)))] + "…"


def tick_labels(values: list[float], even: bool) -> tuple[list[str], str]:
    """The labels, and what the axis title must add if a power of ten was taken out of them.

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

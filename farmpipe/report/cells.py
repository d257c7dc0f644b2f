"""The cells of tables that hold numbers."""

import math
from dataclasses import replace

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.report.blocks import Cell, Span
from farmpipe.report.numbers import (
    MISSING,
    Estimate,
    decimals,
    fixed,
    interval,
    p_value,
    percent,
    quartiles,
    significant,
)

_LARGEST_PLAIN_END = 1e6
"""Beyond this, the end of an interval is easier to read as a power of ten."""


def number_cell(value: float, digits: int = 3) -> Cell:
    return Cell(fixed(value, digits), value)


def count_cell(count: float, strong: bool = False) -> Cell:
    return Cell(fixed(count, 0), count, strong=strong)


def p_cell(p: float) -> Cell:
    return Cell(p_value(p), p)


def share_cell(share: float, colour: str = "") -> Cell:
    """Return a percentage with a bar."""
    return Cell(percent(share), share, colour=colour, bar=None if math.isnan(share) else share)


def estimate_cell(value: float, low: float, high: float, digits: int = 3, sign: str = "") -> Cell:
    """Return a value with its interval in smaller text."""
    ends, values = interval(low, high, digits), {"": value, "low": low, "high": high}
    return Cell(fixed(value, digits, sign), value, ends and f"({ends})", values=values)


def tally_cell(count: int, total: int) -> Cell:
    """Return a count with its share."""
    if not total:
        return Cell(MISSING, values={})
    share = count / total
    return Cell(f"{count:,} ({percent(share)})", count, values={"": count, "share": share})


def median_cell(values: Floats) -> Cell:
    """Return the median with the quartiles."""
    if not len(values):
        return Cell(MISSING, values={})
    low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
    exported = {"": median, "lower quartile": low, "upper quartile": high}
    return Cell(quartiles(values), median, values=exported)


def span_cell(
    estimate: Estimate, reference: float, limits: tuple[float, float], colour: str
) -> Cell:
    """Return one line of a forest plot, whose axis runs between `limits`."""
    value, low, high = estimate
    if math.isnan(value):
        return Cell()
    start, width = limits[0], limits[1] - limits[0] or 1.0
    places = [value if math.isnan(x) else x for x in (low, value, high, reference)]
    span = Span(*(min(max((x - start) / width, 0.0), 1.0) for x in places))
    return Cell(number=value, colour=colour, span=span)


def unit_cell(value: float, digits: int = 3) -> Cell:
    """Return a value of any size, to so many significant digits."""
    return Cell(significant(value, digits), value)


def effect_cell(value: float, low: float, high: float) -> Cell:
    """Return an estimate of any size, with the digits that tell the ends of its interval apart."""
    if max(abs(low), abs(high)) >= _LARGEST_PLAIN_END:
        ends = f"({significant(low)} to {significant(high)})"
        return replace(estimate_cell(value, low, high), text=significant(value), detail=ends)
    return estimate_cell(value, low, high, max(decimals(high - low, 2), decimals(value, 2), 2))

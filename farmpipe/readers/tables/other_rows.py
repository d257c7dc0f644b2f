"""The rows of a matrix that are no genes, as their ids or their values show."""

import re
from collections.abc import Sequence

import numpy as np

from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.rows import evenly_spaced, quantiles, ratio

_SUMMARY = re.compile(
    r"(X?__|N.|Unassigned.)?_*(no.?features?|ambiguous|ambiguity|too.low.aQual|not.aligned"
    r"|alignment.not.unique|unmapped|multi.?mapping)|Unassigned[_.]\w+"
    r"|((grand|col|column).?)?(totals?(.(reads|counts?))?|sums?|means?|average|median):?"
    r"|lib(rary)?.?size",
    re.IGNORECASE,
)
"""What HTSeq, STAR, featureCounts and spreadsheets add, also as R and other tools respell it."""

DECOY_PREFIXES = ("REV__", "CON__")
"""MaxQuant puts these before the ids of its decoys and contaminants."""

_SUMMARY_ROW = "Summary row, not a gene"
_MOST_SUMMARIES = 6
_FEWEST_GENES = _FEWEST_SAMPLES = 5
"""Among fewer genes or samples, a gene may equal the mean or the sum of the others by chance."""
_COMPARED_SAMPLES = 8
_MOST_DECIMALS = 6
_TOLERANCE = 1e-3
"""A summary of the values before they were rounded is within this share of the summary after."""


def why_no_genes(ids: Sequence[str], values: Floats) -> list[str]:
    """Say for each row of (rows, samples) values why it is no gene, or "" if it may be one."""
    reasons = list(map(_why_by_id, ids))
    samples = evenly_spaced(np.arange(values.shape[1]), _COMPARED_SAMPLES)
    rows = np.flatnonzero([not reason for reason in reasons])
    glance = values[np.ix_(rows, samples)]
    for step in 1, -1:
        for row in rows[::step][: _summaries_on_top(glance[::step])]:
            reasons[row] = _SUMMARY_ROW
    return reasons


def _why_by_id(name: str) -> str:
    if not name:
        return "No id"
    if _SUMMARY.fullmatch(name):
        return _SUMMARY_ROW
    return "Decoy or contaminant" if name.startswith(DECOY_PREFIXES) else ""


def _summaries_on_top(values: Floats) -> int:
    """Count the first rows that each hold a statistic of the rows below, whatever their names.

    A gene may tie with a minimum, a median or a maximum, so those count only beside another.
    """
    values = values[:, ~np.isnan(values[:1]).any(axis=0)]
    if values.shape[1] < _FEWEST_SAMPLES:
        return 0
    # Row i of each of these sums up the rows from i down.
    known, sums, squares = (
        np.nancumsum(each[::-1], axis=0)[::-1] for each in (~np.isnan(values), values, values**2)
    )
    for count in range(min(_MOST_SUMMARIES, len(values) - _FEWEST_GENES), 0, -1):
        top, genes, n, total = values[:count], values[count:].T, known[count], sums[count]
        spread = np.maximum(squares[count] - ratio(total**2, n), 0)
        sds = np.sqrt([ratio(spread, n), ratio(spread, n - 1)])
        is_moment = _equal_any(top, np.array([total, ratio(total, n), *sds]))
        if is_moment.any() and np.all(is_moment | _equal_any(top, quantiles(genes, [0, 0.5, 1]))):
            return count
    return 0


def _equal_any(rows: Floats, statistics: Floats) -> Mask:
    """Mark the rows that equal one of the statistics in every sample, but for their rounding."""
    is_equal = []
    for row in rows:
        places = (place for place in range(_MOST_DECIMALS) if np.all(row == row.round(place)))
        # A row that varies little more than its rounding, as a rare count does, proves nothing.
        rounding = min(0.5 * 10.0 ** -next(places, _MOST_DECIMALS), np.ptp(row) / 10)
        is_equal.append(np.isclose(row, statistics, _TOLERANCE, rounding).all(axis=1).any())
    return np.array(is_equal)

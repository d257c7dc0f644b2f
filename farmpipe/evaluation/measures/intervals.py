"""An estimate with its confidence interval."""

from collections.abc import Mapping
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats

ALPHA = 0.05
"""Every interval is a two-sided 95% one."""
SHARES = np.linspace(0, 1, 10_001)
"""The values that a score interval is sought among."""


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float

    def named(self, name: str) -> dict[str, float]:
        """Return the columns NAME, NAME_low and NAME_high of a result table."""
        return {name: self.estimate, f"{name}_low": self.low, f"{name}_high": self.high}

    def covering(self, other: "Interval") -> "Interval":
        """Widen this interval so that it holds the other."""
        return Interval(self.estimate, np.fmin(self.low, other.low), np.fmax(self.high, other.high))

    def less(self, value: float) -> "Interval":
        """Return the interval of this quantity less a constant."""
        return Interval(self.estimate - value, self.low - value, self.high - value)

    def negated(self) -> "Interval":
        return Interval(0.0 - self.estimate, 0.0 - self.high, 0.0 - self.low)


UNDEFINED = Interval(np.nan, np.nan, np.nan)


def metric_columns(intervals: Mapping[str, Interval], suffix: str = "") -> dict[str, float]:
    """Return a result table's three columns for each metric."""
    row: dict[str, float] = {}
    for metric, interval in intervals.items():
        row |= interval.named(metric + suffix)
    return row


def t_interval(estimate: float, error: float, freedom: float, alpha: float = ALPHA) -> Interval:
    """Return Student's interval for an estimate with this standard error."""
    from scipy.special import stdtrit  # `farmpipe check` draws the splits, and needs no SciPy.

    reach = stdtrit(freedom, 1 - alpha / 2) * error
    return Interval(estimate, estimate - reach, estimate + reach)


def score_interval(estimate: float, variance: Floats, alpha: float = ALPHA) -> Interval:
    """Return the shares from 0 to 1 that lie within z of their own SDs from the estimate.

    `variance` is that of the estimate at each of `SHARES`, as in Wilson's interval. Unlike one from
    the observed spread, it does not shrink to a point where a few samples happen to be all right.
    """
    if np.isnan(estimate):
        return UNDEFINED
    reach = NormalDist().inv_cdf(1 - alpha / 2) * np.sqrt(variance)
    plausible = np.append(SHARES[abs(SHARES - estimate) <= reach], estimate)
    return Interval(estimate, plausible.min(), plausible.max())


def json_number(value: float) -> float | None:
    """JSON has null, and no NaN."""
    return float(value) if np.isfinite(value) else None

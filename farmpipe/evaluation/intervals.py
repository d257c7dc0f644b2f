"""Confidence intervals from a statistic's values over splits or over bootstrap resamples."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from farmpipe.core.arrays import Floats, Indices

ALPHA = 0.05
RESAMPLES = 2000


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


UNDEFINED = Interval(np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class Corrected:
    """Nadeau and Bengio's t interval for J overlapping splits.

    The variance of their mean is taken as s² (1/J + n_test/n_train), which more splits cannot
    shrink to 0. Splits where the statistic is undefined are left out.
    """

    n_train: float
    n_test: float

    def interval(self, values: Floats, alpha: float = ALPHA) -> Interval:
        values = values[~np.isnan(values)]
        if len(values) < 2:
            return Interval(values[0], np.nan, np.nan) if len(values) else UNDEFINED
        variance = values.var(ddof=1) * (1 / len(values) + self.n_test / self.n_train)
        return t_interval(values.mean(), np.sqrt(variance), len(values) - 1, alpha)


class Bootstrap:
    """The percentile interval. The first value is that of the cohort as it is."""

    def interval(self, values: Floats, alpha: float = ALPHA) -> Interval:
        if np.isnan(values[0]):
            return UNDEFINED
        return Interval(values[0], *np.nanquantile(values, [alpha / 2, 1 - alpha / 2]))


def bootstrap_counts(groups: Indices, seed: int) -> Floats:
    """(1 + RESAMPLES, n) how often each sample is drawn, whole groups at a time, after all 1s."""
    size = groups.max() + 1
    drawn = np.random.default_rng(seed).multinomial(size, np.full(size, 1 / size), RESAMPLES)
    return np.vstack([np.ones(size), drawn])[:, groups]


def t_interval(estimate: float, error: float, freedom: float, alpha: float = ALPHA) -> Interval:
    reach = stdtrit(freedom, 1 - alpha / 2) * error
    return Interval(estimate, estimate - reach, estimate + reach)

"""An estimate with its confidence interval."""

from typing import NamedTuple

import numpy as np

ALPHA = 0.05
"""Every interval is a two-sided 95% one."""


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float

    def named(self, name: str) -> dict[str, float]:
        """Return the columns NAME, NAME_low and NAME_high of a result table."""
        return {name: self.estimate, f"{name}_low": self.low, f"{name}_high": self.high}


UNDEFINED = Interval(np.nan, np.nan, np.nan)


def t_interval(estimate: float, error: float, freedom: float, alpha: float = ALPHA) -> Interval:
    """Return Student's interval for an estimate with this standard error."""
    from scipy.special import stdtrit  # `farmpipe check` draws the splits, and needs no SciPy.

    reach = stdtrit(freedom, 1 - alpha / 2) * error
    return Interval(estimate, estimate - reach, estimate + reach)

"""Methods side by side: their metrics, their paired differences, and their gains."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations, product

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats
from farmpipe.evaluation.measures.intervals import (
    ALPHA,
    SHARES,
    Interval,
    score_interval,
    t_interval,
)
from farmpipe.evaluation.measures.metrics import METRICS, SampleSize
from farmpipe.evaluation.measures.resampling import Resampling
from farmpipe.methods.base import Method, Role
from farmpipe.methods.references import BASELINE, CLINICAL

MetricValues = Mapping[str, Floats]
"""Each metric on each split or resample."""

_NO_SPREAD = 1e-12
_SMALLEST_P = 1e-12
_BISECTIONS = 20
"""These give p to four digits."""


@dataclass(frozen=True)
class Comparison:
    metrics: Sequence[str]
    """The first decides the verdict."""
    values: Mapping[str, MetricValues]
    """By method, on the same splits or resamples."""
    resampling: Resampling
    size: SampleSize
    untrained: Collection[str] = ()
    """The rows whose ranking owes nothing to the outcomes of other held-out samples."""

    def with_row(self, name: str, values: MetricValues) -> "Comparison":
        return replace(self, values={**self.values, name: values})

    def summarise(
        self,
        method: str,
        values: MetricValues | None = None,
        errors: Mapping[str, float] | None = None,
    ) -> dict[str, Interval]:
        """Return each metric of the method, or of another of its models, with its interval.

        `errors` are standard errors that the resamples may miss, and no interval falls short of.
        """
        values = values or self.values[method]
        return {
            metric: self._interval(
                method, metric, values[metric], ALPHA, (errors or {}).get(metric)
            )
            for metric in self.metrics
        }

    def differences(self, omitted: Collection[str] = ()) -> pd.DataFrame:
        """Return each metric of each method less that of each other method."""
        methods = [method for method in self.values if method not in omitted]
        rows = [
            (one, other, metric, *self._difference(one, other, metric, ALPHA))
            for (one, other), metric in product(permutations(methods, 2), self.metrics)
        ]
        names = ["method", "reference", "metric", "difference", "low", "high"]
        return pd.DataFrame(rows, columns=names)

    def gains(self, methods: Sequence[Method], reference: str, primary: str) -> pd.DataFrame:
        """Return the methods' gains on a reference in the first metric, best first."""
        metric, alphas, rows = self.metrics[0], significance_levels(methods, primary), []
        for method in methods:
            gain = self.gain(method.name, reference, alphas[method.name])
            rows.append((method.name, method.role.value, reference, metric, *gain))
        names = ["method", "role", "reference", "metric", "gain", "low", "high"]
        table = pd.DataFrame(rows, columns=names)
        table["clears"] = table["low"].astype(float) > 0
        return table.sort_values("gain", ascending=False, kind="stable")

    def alternatives(self, methods: Sequence[Method], primary: str) -> pd.DataFrame:
        """Return each other selector's gain on the primary method, and the covariates' on chance.

        `adjusted_low` holds for all the selectors at once.
        """
        others = [m.name for m in methods if m.name != primary and m.role is Role.SELECTOR]
        rows = [
            (name, *self.gain(name, primary), self.gain(name, primary, ALPHA / len(others)).low)
            for name in others
        ]
        if CLINICAL.name in self.values:
            gain = self.gain(CLINICAL.name, BASELINE.name)
            rows.append((CLINICAL.name, *gain, gain.low))
        return pd.DataFrame(rows, columns=["method", "gain", "low", "high", "adjusted_low"])

    def gain(self, method: str, reference: str, alpha: float = ALPHA) -> Interval:
        """Return how much better a method is than another in the first metric."""
        difference = self._difference(method, reference, self.metrics[0], alpha)
        return difference.negated() if METRICS[self.metrics[0]].lower_is_better else difference

    def p_of_gain(self, method: str, reference: str) -> float:
        """Return the smallest alpha whose interval shows a gain, which is twice a one-sided p."""
        fails, clears = _SMALLEST_P, 1.0
        for _ in range(_BISECTIONS):
            alpha = np.sqrt(fails * clears)
            if self.gain(method, reference, alpha).low > 0:
                clears = alpha
            else:
                fails = alpha
        return float(clears)

    def _interval(
        self, method: str, metric: str, values: Floats, alpha: float, error: float | None = None
    ) -> Interval:
        """Return an interval that is no narrower than a fixed model's would be on these samples."""
        resampling = self.resampling
        if method in self.untrained and METRICS[metric].chance is not None:
            resampling = resampling.of_fixed_score()
        interval = resampling.interval(values, self.size.rarest, alpha)
        variance = METRICS[metric].variance
        if variance and _known(method, metric) is None:
            variances = resampling.least_inflation * variance(SHARES, self.size)
            least = score_interval(interval.estimate, variances, alpha)
            interval = interval.covering(least)
        if error is not None:
            least = t_interval(interval.estimate, error, self.size.rarest - 1, alpha)
            interval = interval.covering(least)
        return Interval(*np.clip(interval, *METRICS[metric].range))

    def _difference(self, one: str, other: str, metric: str, alpha: float) -> Interval:
        first, second = self.values[one][metric], self.values[other][metric]
        if (chance := _known(other, metric)) is not None:
            return self._interval(one, metric, first, alpha).less(chance)
        if _known(one, metric) is not None:
            return self._difference(other, one, metric, alpha).negated()
        estimate, low, high = self.resampling.interval(first - second, self.size.rarest, alpha)
        if high - low <= _NO_SPREAD * max(abs(estimate), _NO_SPREAD):
            # Resamples that agree exactly show that the samples are too few, and no certainty.
            return Interval(estimate, np.nan, np.nan)
        # The better method's lead cannot take it past the end of the metric's range.
        least, most = METRICS[metric].range
        levels = [self.resampling.interval(each, 0).estimate for each in (first, second)]
        lead = max(levels) - least if METRICS[metric].lower_is_better else most - min(levels)
        if estimate >= 0:
            return Interval(estimate, low, float(np.minimum(high, lead)))
        return Interval(estimate, float(np.maximum(low, -lead)), high)


def significance_levels(methods: Sequence[Method], primary: str) -> dict[str, float]:
    """Return the two-sided level at which each method is tested against a reference.

    The primary method was named beforehand, and is tested alone. The others' tests hold at once,
    by Bonferroni's correction. A comparator claims nothing, and stands apart.
    """
    others = [m.name for m in methods if m.name != primary and m.role is not Role.COMPARATOR]
    return {m.name: ALPHA / len(others) if m.name in others else ALPHA for m in methods}


def _known(method: str, metric: str) -> float | None:
    """Return the value that the baseline has on a measure of ranking, whatever the samples."""
    return METRICS[metric].chance if method == BASELINE.name else None

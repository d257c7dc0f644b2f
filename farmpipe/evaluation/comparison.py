"""Methods side by side: their metrics, their paired differences, and the verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations, product

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats
from farmpipe.evaluation.intervals import ALPHA, Interval
from farmpipe.evaluation.metrics import METRICS
from farmpipe.evaluation.resampling import Resampling
from farmpipe.methods.base import Method, Role
from farmpipe.methods.registry import BASELINE, CLINICAL

_ENOUGH_TO_AGREE = 10
"""Fewer splits or samples than this can agree exactly by chance, which is no certainty."""

MetricValues = Mapping[str, Floats]
"""Each metric on each split or resample."""


@dataclass(frozen=True)
class Comparison:
    metrics: Sequence[str]
    """The first decides the verdict."""
    methods: Sequence[Method]
    values: Mapping[str, MetricValues]
    """By method, on the same splits or resamples."""
    resampling: Resampling

    def summarise(self, values: MetricValues, suffix: str = "") -> dict[str, float]:
        """Return each metric with its interval, cut to the range that the metric can take."""
        row: dict[str, float] = {}
        for metric in self.metrics:
            interval = self.resampling.interval(values[metric])
            row |= Interval(*np.clip(interval, *METRICS[metric].range)).named(metric + suffix)
        return row

    def differences(self) -> pd.DataFrame:
        """Return each metric of each method less that of each other method."""
        rows = []
        for (one, other), metric in product(permutations(self.values, 2), self.metrics):
            paired = self.values[one][metric] - self.values[other][metric]
            rows.append((one, other, metric, *self.resampling.interval(paired)))
        names = ["method", "reference", "metric", "difference", "low", "high"]
        return pd.DataFrame(rows, columns=names)

    def verdicts(self) -> pd.DataFrame:
        """Say which methods clear the baseline, and which that read genes clear the covariates."""
        others = [method for method in self.methods if method.name != BASELINE.name]
        tables = [self._against(BASELINE, others)]
        if CLINICAL.name in self.values:
            tables.append(self._against(CLINICAL, [m for m in self.methods if m.uses_genes]))
        return pd.concat(tables, ignore_index=True)

    def _against(self, reference: Method, methods: list[Method]) -> pd.DataFrame:
        """Return gains in the primary metric, best first, with intervals that hold all at once."""
        metric = self.metrics[0]
        rows = []
        for method in methods:
            paired = self.values[method.name][metric] - self.values[reference.name][metric]
            gains = -paired if METRICS[metric].lower_is_better else paired
            gain, low, high = self.resampling.interval(gains, ALPHA / len(methods))
            all_agree = np.isclose(low, high, atol=0) and gain != 0
            if all_agree and self.resampling.evidence < _ENOUGH_TO_AGREE:
                low = high = np.nan
            rows.append((method.name, method.role.value, reference.name, metric, gain, low, high))
        names = ["method", "role", "reference", "metric", "gain", "low", "high"]
        table = pd.DataFrame(rows, columns=names)
        table["clears"] = table["low"] > 0
        return table.sort_values("gain", ascending=False, kind="stable")


def best_selector(verdicts: pd.DataFrame) -> str:
    """Return the selector with the largest gain on the baseline."""
    return verdicts.loc[verdicts["role"] == Role.SELECTOR, "method"].iloc[0]

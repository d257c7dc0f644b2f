"""Methods side by side: their metrics, their paired differences, and the verdict."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from farmpipe.core.arrays import Columns
from farmpipe.core.outcomes import Kind
from farmpipe.evaluation.intervals import ALPHA, Bootstrap, Corrected
from farmpipe.evaluation.metrics import LOWER_IS_BETTER, METRICS
from farmpipe.evaluation.tables import from_rows
from farmpipe.methods.registry import METHODS, SELECTORS
from farmpipe.storage.parquet import Facts

_RANGES = {"log_loss": (0, np.inf), "rmse": (0, np.inf), "r2": (-np.inf, 1)}
_ENOUGH_TO_AGREE = 10


@dataclass(frozen=True)
class Comparison:
    kind: Kind
    values: Mapping[str, Columns]
    """For each method, each metric on the same splits or resamples."""
    intervals: Corrected | Bootstrap
    evidence: int
    """The number of splits, or for the bootstrap that of the rarest kind of sample."""

    def summarise(self, values: Columns, suffix: str = "") -> dict[str, float]:
        """Each metric with its interval, cut to the range that the metric can take."""
        row: dict[str, float] = {}
        for metric in METRICS[self.kind]:
            interval = np.clip(
                self.intervals.interval(values[metric]), *_RANGES.get(metric, (0, 1))
            )
            names = (f"{metric}{suffix}{end}" for end in ("", "_low", "_high"))
            row.update(zip(names, interval, strict=True))
        return row

    def differences(self) -> Columns:
        """Each metric of each method less that of each other method."""
        rows = []
        for metric in METRICS[self.kind]:
            for one, other in combinations(self.values, 2):
                paired = self.values[one][metric] - self.values[other][metric]
                difference, low, high = self.intervals.interval(paired)
                rows.append((one, other, metric, difference, low, high))
                rows.append((other, one, metric, 0.0 - difference, 0.0 - high, 0.0 - low))
        order = list(self.values).index
        rows.sort(key=lambda row: (order(row[0]), order(row[1])))
        names = ("method", "reference", "metric", "difference", "low", "high")
        return from_rows([dict(zip(names, row, strict=True)) for row in rows])

    def verdicts(self) -> tuple[Columns, Facts]:
        """Which methods clear the baseline, and which of those that read genes clear `clinical`."""
        rows = self._against("baseline", [name for name in self.values if name != "baseline"])
        best = next(row["method"] for row in rows if row["method"] in SELECTORS)
        if "clinical" in self.values:
            rivals = [name for name in self.values if METHODS[name].uses_genes]
            rows += self._against("clinical", rivals)
        return from_rows(rows), {"metric": METRICS[self.kind][0], "best": best}

    def _against(self, reference: str, methods: list[str]) -> list[dict]:
        """Gains in the primary metric, best first, with intervals that hold for all at once."""
        metric = METRICS[self.kind][0]
        sign = -1 if metric in LOWER_IS_BETTER else 1
        rows = []
        for method in methods:
            gains = sign * (self.values[method][metric] - self.values[reference][metric])
            gain, low, high = self.intervals.interval(gains, ALPHA / len(methods))
            if np.isclose(low, high, atol=0) and gain and self.evidence < _ENOUGH_TO_AGREE:
                # A few splits or samples can agree exactly by chance; that is no certainty.
                low = high = np.nan
            names = {"method": method, "reference": reference, "metric": metric}
            rows.append(names | {"gain": gain, "low": low, "high": high, "clears": bool(low > 0)})
        return sorted(rows, key=lambda row: -np.nan_to_num(row["gain"], nan=-np.inf))

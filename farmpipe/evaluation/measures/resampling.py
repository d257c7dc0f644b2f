"""Resampling schemes: which samples are held out, and how far a mean over them can be trusted."""

from abc import ABC, abstractmethod
from statistics import NormalDist

import numpy as np

from farmpipe.config.analysis import SplitSettings
from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.dataset import Dataset
from farmpipe.core.errors import TooFewError
from farmpipe.core.text import joined
from farmpipe.evaluation.measures.intervals import ALPHA, UNDEFINED, Interval, t_interval
from farmpipe.evaluation.splits import Split, Splitter
from farmpipe.storage.tables import SchemeDescription

RESAMPLES = 2000
"""Of the bootstrap. It puts 50 resamples beyond each end of a 95% interval."""
_SMALLEST_TAIL = 5 / RESAMPLES
"""Resamples say nothing of rarer values, so a wider interval is stretched from this quantile."""
_WIDENING = 1.5
"""On Nadeau and Bengio's variance. Theirs allows for the test samples alone, and comes to about
1.3 times the variance on one test set of the cohort's size. Without signal the true variance is up
to twice that one, because each sample also helps to train the others' scores."""


class Resampling(ABC):
    """A way to get many values of a statistic, and an interval from them."""

    variance_inflation: float
    """What the variance of a score's own regression coefficient is multiplied by."""
    least_inflation = 1.0
    """No interval is narrower than this many times a fixed model's variance would make it."""

    @abstractmethod
    def interval(self, values: Floats, independent: int, alpha: float = ALPHA) -> Interval:
        """Return the estimate and its interval from a statistic's value on each resample.

        The resamples all draw on the same `independent` events, which limits what their spread
        can say however many they are.
        """

    def of_fixed_score(self) -> "Resampling":
        """Return the resampling for the ranking of a score that no model has learned."""
        return self


class SplitScheme(Resampling):
    """Resampling that trains anew on one side of each split, and tests on the other."""

    splits: list[Split]
    seed: int

    @abstractmethod
    def description(self) -> SchemeDescription:
        """Say how the samples were split, for the report."""


class RandomSplits(SplitScheme):
    """Repeated random splits, which overlap."""

    # Each sample's outcome helped to train the scores of the others. Without signal, the products
    # outcome × score then come in equal pairs, and their sum has up to twice the usual variance.
    variance_inflation = 2.0

    def __init__(self, data: Dataset, settings: SplitSettings, count: int) -> None:
        """Draw the splits, or refuse a cohort that cannot be split as set."""
        splitter = Splitter(data, settings)
        self.splits = [splitter.split(index) for index in range(count)]
        self._data, self._settings, self.seed = data, settings, settings.seed
        self._test_size = sum(len(split.test) for split in self.splits) / count
        self.n_test = round(self._test_size)
        self.n_train = len(data) - self.n_test
        self._check_scored()

    def interval(self, values: Floats, independent: int, alpha: float = ALPHA) -> Interval:
        """Return Nadeau and Bengio's t interval, widened, leaving out splits without a value.

        Their variance of the mean of J splits is s² (1/J + n_test/n_train), which more splits
        cannot shrink to 0.
        """
        values = values[~np.isnan(values)]
        if (fewest := min(len(values), independent)) < 2:
            return Interval(values.mean(), np.nan, np.nan) if len(values) else UNDEFINED
        overlap = self._test_size / (len(self._data) - self._test_size)
        variance = _WIDENING * values.var(ddof=1) * (1 / len(values) + overlap)
        return t_interval(values.mean(), np.sqrt(variance), fewest - 1, alpha)

    def description(self) -> SchemeDescription:
        sizes = f"{self.n_train:,} training and {self.n_test:,} test samples"
        procedure = f"The cohort was split at random {len(self.splits):,} times into {sizes}"
        manner = []
        if self._settings.stratify and self._data.outcome.strata().any():
            manner.append("stratified by outcome")
        if self._data.outcome.batches is not None:
            within = "batch" if self._data.outcome.cohorts is None else "cohort"
            manner.append(f"with each {within} in proportion")
        if self._data.groups is not None:
            manner.append("keeping each group on one side")
        if manner:
            procedure += f", {joined(manner)}"
        return {
            "summary": f"{len(self.splits):,} random splits into {sizes}",
            "procedure": f"{procedure}, and every step was repeated on the training samples alone.",
            "intervals": f"{_WIDENING:g} times the corrected variance of Nadeau and Bengio",
            "source": "nadeau",
        }

    def _check_scored(self) -> None:
        """Refuse unless the primary metric exists on two splits, which an interval needs."""
        tests = (self._data.outcome.take(split.test) for split in self.splits)
        scored = sum(test.rarest(None).number > 0 for test in tests)
        if scored < 2:
            raise TooFewError(
                f"Only {scored} of {len(self.splits)} splits can be scored: the others lack a "
                f"class or an event among their {self.n_test} test samples. Raise "
                "evaluation.test_size or evaluation.splits, keep evaluation.stratify true, or use "
                "smaller groups."
            )


class Percentiles(Resampling):
    """Intervals from values of which the first is the estimate, and the others are resamples."""

    variance_inflation = 1.0

    def interval(self, values: Floats, independent: int, alpha: float = ALPHA) -> Interval:
        """Return the percentile interval, stretched as Student's is beside the normal one."""
        if np.isnan(values[0]) or independent < 2:
            return Interval(values[0], np.nan, np.nan)
        error = np.sqrt(self.least_inflation * independent / (independent - 1))
        student = t_interval(0.0, error, independent - 1, alpha)
        tail = max(alpha / 2, _SMALLEST_TAIL)
        stretch = student.high / NormalDist().inv_cdf(1 - tail)
        ends = np.nanquantile(values, [tail, 1 - tail])
        return Interval(values[0], *(values[0] + stretch * (ends - values[0])))


class PooledBootstrap(Percentiles):
    """Weighted means, over the left-out cohorts, of each one's own resamples."""

    # The cohorts train each other's models. Without signal, the estimates of two cohorts are
    # nearly the same number, which doubles the variance of their mean.
    variance_inflation = least_inflation = 2.0

    def of_fixed_score(self) -> Resampling:
        return Percentiles()


class Bootstrap(Percentiles):
    """Resamples of one set of test samples, drawn a whole group at a time."""

    def __init__(self, groups: Indices, seed: int | list[int]) -> None:
        self.counts = _bootstrap_counts(groups, seed)
        """(1 + RESAMPLES, n) how often each sample is drawn. The first row is the cohort itself."""


def _bootstrap_counts(groups: Indices, seed: int | list[int]) -> Floats:
    size = groups.max() + 1
    drawn = np.random.default_rng(seed).multinomial(size, np.full(size, 1 / size), RESAMPLES)
    return np.vstack([np.ones(size), drawn])[:, groups]

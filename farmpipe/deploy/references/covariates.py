"""Check whether new samples' covariates are in the training cohort's unit, and known as often."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.cohort import Coding
from farmpipe.core.transforms import TRANSFORMS

_STEADY = 1.5
"""A covariate whose median is this many SDs above zero, as an adult's age, has no long tail."""
_BEYOND_RANGE = 2.0, 3.0
_BEYOND_MEDIAN = 4.0, 6.0
"""A steady covariate is in another unit this many times above, or below, both its training range
and its median. An older or younger patient stays within them, and months for years do not."""
_BEYOND_TAIL = 10.0
"""Any other covariate is in another unit this many times above its largest training value."""
_MANY_SAMPLES = 10
_COHORT_FACTOR = 8.0
"""A file of `_MANY_SAMPLES` is in another unit if its upper quartile is off by this factor."""

_FEWEST_MISSING = 5
_MOST_EXTRA_MISSING = 0.3
"""A covariate is far more often missing if so many samples, and this much larger a share, lack
it than in training."""


class CovariateReference(NamedTuple):
    """The size of one covariate in the training cohort, whatever its sign.

    The figures are of the values as the user wrote them, and the methods take coded values.
    """

    least: float
    median: float
    upper_quartile: float
    most: float
    sd: float
    missing_share: float
    transform: str = "none"
    transformed_sd: float | None = None

    @classmethod
    def of(cls, coded: Floats, transform: str = "none") -> "CovariateReference":
        """Summarise the training samples' values, of which some are known."""
        missing = np.isnan(coded)
        known = _as_written(coded[~missing], transform)
        least, median, upper_quartile, most = np.quantile(abs(known), [0, 0.5, 0.75, 1]).tolist()
        sizes = least, median, upper_quartile, most, float(known.std())
        transformed_sd = float(coded[~missing].std()) if transform in TRANSFORMS else None
        return cls(*sizes, float(missing.mean()), transform, transformed_sd)

    @property
    def coded_sd(self) -> float:
        return self.sd if self.transformed_sd is None else self.transformed_sd

    @property
    def limits(self) -> tuple[float, float]:
        """The sizes between which one value, as written, may be in the unit of training."""
        if self.median < _STEADY * self.sd:
            return 0.0, _BEYOND_TAIL * self.most
        return (
            min(self.least / _BEYOND_RANGE[1], self.median / _BEYOND_MEDIAN[1]),
            max(self.most * _BEYOND_RANGE[0], self.median * _BEYOND_MEDIAN[0]),
        )

    def implausible(self, values: Floats) -> Mask:
        """Mark the values that are plainly in another unit. Zero is the same in every unit."""
        size = abs(_as_written(values, self.transform))
        if np.count_nonzero(size > 0) >= _MANY_SAMPLES and self.upper_quartile > 0:
            factor = np.nanquantile(size, 0.75) / self.upper_quartile
            if factor > _COHORT_FACTOR or 0 < factor < 1 / _COHORT_FACTOR:
                return size > 0
        low, high = self.limits
        return (size > high) | ((size > 0) & (size < low))

    def unit_objection(self, column: str, values: Floats, samples: Sequence[str]) -> str | None:
        """Say that a numeric covariate is in another unit, if it is in any of the samples."""
        off = np.flatnonzero(self.implausible(values))
        if not len(off):
            return None
        value = _as_written(values, self.transform)[off[0]]
        return (
            f"The covariate {column} is far outside its training range in {len(off):,} of "
            f"{len(samples):,} samples: {value:g} in {samples[off[0]]}, where training had "
            f"typically {self.median:g} and at most {self.most:g}. Give it in the unit of the "
            "training table, and leave unknown values empty."
        )

    def missing_objection(self, column: str, values: Floats) -> str | None:
        """Say that a covariate is missing far more often than in training, if it is."""
        missing = np.isnan(values)
        extra = missing.mean() - self.missing_share
        if missing.sum() < _FEWEST_MISSING or extra <= _MOST_EXTRA_MISSING:
            return None
        return (
            f"The covariate {column} is missing in {missing.sum():,} of {len(values):,} samples, "
            "far more often than in training, so their scores would rest on its training mean. "
            "Fill it in, leave those samples out, or train again without it."
        )


def covariate_references(coding: Coding, covariates: Floats) -> list[CovariateReference]:
    """Summarise the row of training `covariates` for each of `coding.terms`."""
    return [
        CovariateReference.of(values, covariate.transform)
        for covariate, rows in coding.covariate_rows()
        for values in covariates[rows]
    ]


def _as_written(coded: Floats, transform: str) -> Floats:
    return TRANSFORMS[transform].undo(coded) if transform in TRANSFORMS else coded

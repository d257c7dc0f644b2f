"""What genes were like in training, for comparison with new samples."""

from typing import NamedTuple

from farmpipe.core.arrays import Floats
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Outcome
from farmpipe.core.rows import means_and_sds


class Typical(NamedTuple):
    """The mean and SD of each gene's log expression, NaN where they are not known."""

    mean: Floats
    sd: Floats

    @classmethod
    def of(cls, data: Dataset) -> "Typical":
        """Describe every gene of a training cohort."""
        return cls(*means_and_sds(as_one_platform(data.expression, data.outcome)))


def as_one_platform(values: Floats, outcome: Outcome) -> Floats:
    """Return (k, n) values with each of several cohorts moved to the mean of all."""
    if outcome.cohorts is None:
        return values
    moved, mean = values.copy(), means_and_sds(values)[0]
    for rows in outcome.cohort_rows().values():
        moved[:, rows] += (mean - means_and_sds(values[:, rows])[0])[:, None]
    return moved

"""The columns of a sample table, typed by their values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from farmpipe.cohorts.ids import sorted_labels
from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.errors import InputError
from farmpipe.readers.tables.dates import days_of
from farmpipe.readers.tables.sample_table import Column

_MOST_ALONE = 0.5
"""Where more of the samples have a value of their own, the values are ids or measurements."""


@dataclass(frozen=True)
class TypedColumn:
    name: str
    labels: list[str]
    """Empty where a value is missing."""
    numbers: Floats | None = None
    """If the values are numbers, or dates in days. NaN where one is missing."""
    is_date: bool = False

    @classmethod
    def of(cls, column: Column, samples: Sequence[str]) -> "TypedColumn":
        column = column.with_conflicts_joined()
        labels = column.labels(samples)
        try:
            numbers = column.numbers(samples)
        except InputError:
            numbers = None
        if (days := days_of(column.name, labels, numbers)) is not None:
            return cls(column.name, labels, days, is_date=True)
        return cls(column.name, labels, numbers)

    @cached_property
    def levels(self) -> list[str]:
        return sorted_labels(filter(None, self.labels))

    @cached_property
    def codes(self) -> Indices:
        """(n,) each sample's position in `levels`. Those without a value share the next code."""
        code_of = {level: code for code, level in enumerate([*self.levels, ""])}
        return np.array([code_of[label] for label in self.labels])

    @property
    def is_known(self) -> Mask:
        return self.codes < len(self.levels)

    @property
    def sizes(self) -> Indices:
        """How many samples have each of `levels`."""
        return np.bincount(self.codes[self.is_known])

    @property
    def repeats(self) -> bool:
        """Whether the values divide the samples into sets, as batches and patients do."""
        alone = np.count_nonzero(self.sizes == 1)
        return len(self.levels) > 0 and bool(alone <= _MOST_ALONE * self.sizes.sum())

    def as_sets(self) -> "TypedColumn":
        """Return the column itself or, for time stamps that seldom repeat, their days."""
        if self.numbers is None or not self.is_date or self.repeats:
            return self
        days = np.floor(self.numbers)
        names = np.nan_to_num(days).astype("datetime64[D]").astype(str)
        return TypedColumn(self.name, np.where(np.isnan(days), "", names).tolist(), days, True)

"""The arrays that a method learns from."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.counts import Counts, Profile
from farmpipe.core.errors import TooFewError
from farmpipe.core.outcomes import Outcome

MIN_EXPRESSED_SHARE = 0.1
"""A gene must reach `Dataset.floors` in this share of the training samples."""


class Technical(NamedTuple):
    """A column that genes may reflect, such as a scan date. No model uses it."""

    name: str
    values: Floats
    """(n,) NaN where missing, and throughout a cohort that lacks the column."""
    has_levels: bool = False
    """Whether the values are codes, and have no order."""
    always_counts: bool = False
    """Whether it is a hurdle even if it does not follow the outcome, as when the config says so."""
    is_depth: bool = False
    """Whether it stands for `Dataset.log_depth`."""


@dataclass(frozen=True)
class Dataset:
    """n samples. Variables are rows and samples are columns."""

    expression: Floats
    """(p, n) C-ordered, on a log scale, NaN where missing. float32 unless that loses precision."""
    outcome: Outcome
    covariates: Floats
    """(c, n) float64 coded clinical columns, NaN where missing; c may be 0."""
    groups: Indices | None = None
    """(n,) samples with one code stay on one side of every split and fold."""
    floors: dict[int, float] = field(default_factory=dict)
    """Each cohort's floor, if it has one. A gene that seldom reaches it in training is left out."""
    log_depth: Floats | None = None
    """(n,) log2 of each sample's reads, or what a floor shows of that; 0 in a cohort without."""
    counts: dict[int, Counts] = field(default_factory=dict)
    """The reads behind `expression` for each cohort of counts, which a split normalises anew."""
    technical: tuple[Technical, ...] = ()

    def __len__(self) -> int:
        return len(self.outcome)

    def group_codes(self) -> Indices:
        """Return codes from 0 of the independent units: the groups, or else the samples."""
        if self.groups is None:
            return np.arange(len(self))
        return np.unique(self.groups, return_inverse=True)[1]

    def has_all_covariates(self) -> Mask:
        """Mark the samples of which no covariate is missing."""
        return np.count_nonzero(np.isnan(self.covariates), axis=0) == 0

    def by_target(self) -> list["Dataset"]:
        """Return the samples with each of the outcome's `targets` in its place."""
        return [replace(self, outcome=target) for target in self.outcome.targets()]

    def take(self, rows: Indices) -> "Dataset":
        """Return a copy with only these samples. To hold samples out, use `split`."""
        return self._part(rows, np.take(self.expression, rows, axis=1), self._counts_of(rows))

    def split(self, training: Indices, test: Indices) -> tuple["Dataset", "Dataset"]:
        """Return copies of the training and the test samples, the first free of the second.

        Each cohort's counts are normalised anew, with the profile and the floor of its training
        samples alone. A cohort without training samples keeps its values.
        """
        trained = self._counts_of(training)
        profiles = {cohort: counts.profile() for cohort, counts in trained.items()}
        floors = {cohort: trained[cohort].expression_floor(profiles[cohort]) for cohort in trained}
        floored = replace(self, floors=self.floors | floors)
        return (
            floored._normalised(training, trained, profiles),
            floored._normalised(test, self._counts_of(test), profiles),
        )

    def _counts_of(self, rows: Indices) -> dict[int, Counts]:
        counts = {}
        for cohort, members in self.outcome.cohort_rows().items():
            if cohort in self.counts and len(taken := rows[np.isin(rows, members)]):
                counts[cohort] = self.counts[cohort].take(np.searchsorted(members, taken))
        return counts

    def _normalised(
        self, rows: Indices, counts: dict[int, Counts], profiles: dict[int, Profile]
    ) -> "Dataset":
        """Return these samples, with their `counts` normalised by each cohort's profile."""
        if self.outcome.cohorts is None and profiles:
            return self._part(rows, counts[0].log_expression(profiles[0]), {})
        part = self._part(rows, np.take(self.expression, rows, axis=1), {})
        for cohort, members in part.outcome.cohort_rows().items():
            if cohort in profiles:
                part.expression[:, members] = counts[cohort].log_expression(profiles[cohort])
        return part

    def _part(self, rows: Indices, expression: Floats, counts: dict[int, Counts]) -> "Dataset":
        groups = None if self.groups is None else self.groups[rows]
        is_pooled = self.outcome.cohorts is not None
        if is_pooled and groups is not None and len(np.unique(groups)) == len(groups):
            # Another cohort's groups must not change how these samples are dealt into folds.
            groups = None
        return replace(
            self,
            expression=expression,
            outcome=self.outcome.take(rows),
            covariates=self.covariates[:, rows],
            groups=groups,
            log_depth=None if self.log_depth is None else self.log_depth[rows],
            counts=counts,
            technical=tuple(each._replace(values=each.values[rows]) for each in self.technical),
        )


def check_enough_to_fit(data: Dataset) -> None:
    """Raise unless each kind of sample that a fit needs comes from enough patients."""
    groups, fewest = data.group_codes(), data.outcome.fewest_to_train
    for name, members in data.outcome.required_samples().items():
        if (patients := len(np.unique(groups[members]))) < fewest:
            has = f"{members.sum()}" + ("" if data.groups is None else f" in {patients} groups")
            raise TooFewError(
                f"Too few {name} to train on: the cohort has {has}, and a fit needs {fewest}."
            )

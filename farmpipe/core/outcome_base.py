"""What all kinds of outcome have in common: batches, strata and censoring weights."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Indices, Mask
from farmpipe.core.links import Kind, Link
from farmpipe.core.rows import average_ranks, with_mean_one
from farmpipe.core.within import centred_within, rows_by_code

Loss = Literal[0, 1, 2]
"""Kernels choose their loss by a number, so that they compile once."""


FEWEST_TO_TELL = 5
"""A test needs so many events, or samples of a class. With fewer, one patient decides it."""


class TimeScale(NamedTuple):
    """What a cohort's follow-up is measured in, with two figures that betray another unit."""

    name: str = ""
    """The column or columns."""
    unit: str | None = None
    length: float = 1.0
    """The time that nine in ten samples stay under."""
    pace: float = 1.0
    """The total follow-up over the number of events."""

    def duration(self, time: float) -> str:
        """Write a time with its unit, if that is known."""
        if self.unit is None:
            return f"{time:g}"
        return f"{time:g} {self.unit.removesuffix('s') if time == 1 else self.unit}"


class Rarest(NamedTuple):
    """The kind of sample that limits what an outcome can show, and how many of it there are."""

    name: str
    number: int


class Truth(NamedTuple):
    """What predictions are compared with."""

    observed: Floats
    """(n,) the class, the value, or whether the event came by the horizon."""
    weight: Floats
    """(n,) the censoring weight of `observed`, or 1."""


@dataclass(frozen=True)
class BaseOutcome(ABC):
    """The outcomes of n samples."""

    value: Floats
    """(n,) float64: the class as a code from 0, the measurement, or 1 for an observed event."""
    horizon: float | None = field(default=None, kw_only=True)
    """The time at which risk is stated, for an outcome that comes from follow-up."""
    batches: Indices | None = field(default=None, kw_only=True)
    """(n,) codes, if there are several batches. Only samples of one batch are compared."""
    cohorts: Indices | None = field(default=None, kw_only=True)
    """(n,) codes, if there are several cohorts. Every batch lies within one."""

    weights: Floats | None = field(default=None, kw_only=True)
    """(n,) an estimator's unequal sample weights, with mean 1. Such an outcome has no batches."""

    kind: ClassVar[Kind]
    loss: ClassVar[Loss]
    metrics: ClassVar[tuple[str, ...]]
    """The names of its metrics. The first decides the verdict."""
    ranking_metrics: ClassVar[tuple[str, ...]]
    """The same for a score that has no intercept for the samples' platform."""
    effect: ClassVar[str]
    """What the coefficient of a regression on this outcome is reported as."""
    gene_effect: ClassVar[str]
    """What the effect of a single gene is reported as."""
    gene_test: ClassVar[str] = ""
    """What the description of the test of single genes adds for this outcome."""
    is_class: ClassVar[bool] = False
    """Whether `value` is a class, known for every sample. A status under follow-up is not."""
    is_censored: ClassVar[bool] = False
    """Whether `truth` weights the samples for loss to follow-up."""
    predicts_risk: ClassVar[bool] = True
    """Whether `value` marks events or classes, and a prediction is the probability of one."""
    fewest_to_train: ClassVar[int] = 3
    """A fit needs so many of each of `required_samples`, or some fold would learn from one."""

    def __len__(self) -> int:
        return len(self.value)

    @property
    def event(self) -> Mask:
        """Mark the positive samples or the observed events. Some outcomes have none."""
        return np.zeros(len(self), dtype=bool)

    @property
    def scored_classes(self) -> Sequence[str]:
        """The classes that each have a score of their own. Empty where there is one score."""
        return ()

    @abstractmethod
    def describe(self, name: str, classes: Sequence[str], time_scale: TimeScale) -> str:
        """Sum the outcome up in one line, given its column and the names of its codes."""

    def take(self, rows: Indices) -> Self:
        """Return the outcome of these samples."""
        return replace(
            self,
            value=self.value[rows],
            batches=None if self.batches is None else self.batches[rows],
            cohorts=None if self.cohorts is None else self.cohorts[rows],
            weights=None if self.weights is None else with_mean_one(self.weights[rows]),
        )

    def batch_rows(self) -> dict[int, Indices]:
        """Return the samples of each batch, by its code. Without batches, all have code 0."""
        return rows_by_code(self.batches, len(self))

    def centred(self, values: Floats) -> Floats:
        """Return one value for each sample, less the mean of its batch."""
        return centred_within(values[None], self.batches)[0]

    def cohort_rows(self) -> dict[int, Indices]:
        """Return the samples of each cohort, by its code. A single cohort has code 0."""
        return rows_by_code(self.cohorts, len(self))

    def strata(self) -> Indices:
        """Return the (n,) codes, from 0, that splits and folds keep in proportion."""
        return self.value.astype(np.int64)

    def strata_by_batch(self) -> Indices:
        """Return codes that divide each of `strata` by batch, and keep their order."""
        if self.batches is None:
            return self.strata()
        return self.strata() * (self.batches.max() + 1) + self.batches

    @abstractmethod
    def required_samples(self) -> dict[str, Mask]:
        """Name the kinds of sample that every training set and test set must contain."""

    def independent_counts(self, groups: Indices | None) -> dict[str, int]:
        """Count the groups, or else the samples, of each required kind."""
        units = np.arange(len(self)) if groups is None else groups
        return {name: len(np.unique(units[rows])) for name, rows in self.required_samples().items()}

    def rarest(self, groups: Indices | None) -> Rarest:
        """Return the least of `independent_counts`."""
        counts = self.independent_counts(groups)
        name = min(counts, key=counts.__getitem__)
        return Rarest(name, counts[name])

    def events(self) -> int | None:
        """Count the positive samples or the events, if the outcome has such a thing."""
        return None

    def comparable(self, groups: Indices) -> tuple[Mask, int]:
        """Mark the samples whose batch has outcomes that differ, and count what they can show.

        The count is of the groups of the rarest required kind, summed over those batches.
        """
        marked, count = np.zeros(len(self), dtype=bool), 0
        for rows in self.batch_rows().values():
            batch = self.take(rows)
            if batch.varies():
                marked[rows] = True
                count += batch.rarest(groups[rows]).number
        return marked, min(count, self.rarest(groups).number)

    def varies(self) -> bool:
        """Return whether any two samples can be ranked by their outcome."""
        return len(self) > 1 and bool(np.ptp(self.value))

    def sample_weights(self) -> Floats:
        """Return each sample's weight in a fit, with mean 1."""
        return np.ones(len(self)) if self.weights is None else self.weights

    def truth(self, training: "BaseOutcome") -> Truth:
        """Return what predictions are compared with. Any weights are learned on `training`."""
        return Truth(self.value, np.ones(len(self)))

    def columns(self) -> Columns:
        """Return the outcome as a table of predictions shows it."""
        return {"observed": self.value}

    def ranking(self, score: Floats) -> Floats:
        """Return the values by which these scores rank the samples."""
        return score

    def estimator_target(self) -> np.ndarray:
        """Return the outcome as scikit-learn or scikit-survival takes its y."""
        return self.value.astype(int)


@dataclass(frozen=True)
class SingleOutcome(BaseOutcome):
    """An outcome that one linear score predicts."""

    def targets(self) -> Sequence[Self]:
        """Return the outcomes that each get a score of their own, which is this one."""
        return [self]

    @property
    def event(self) -> Mask:
        return self.value == 1 if self.predicts_risk else super().event

    def events(self) -> int | None:
        return int(self.event.sum()) if self.predicts_risk else None

    def rank_scores(self) -> Floats:
        """Return the outcome as one number a sample, for tests that assume no distribution."""
        return average_ranks(self.value)

    @abstractmethod
    def fit_link(self, score: Floats) -> tuple[Link, float]:
        """Return the link for these training scores, and what to add to the intercept for it."""

    @abstractmethod
    def common_intercept(self, score: Floats, fitted: Floats) -> float:
        """Return the one intercept for `score` that predicts as `fitted` does on average."""


@dataclass(frozen=True)
class CensoredOutcome(SingleOutcome):
    """An outcome whose metrics at the horizon are weighted for loss to follow-up."""

    time: Floats
    """(n,) the follow-up."""
    horizon: float = field(kw_only=True)

    is_censored = True

    def take(self, rows: Indices) -> Self:
        return replace(super().take(rows), time=self.time[rows])

    def columns(self) -> Columns:
        return {"observed": self.value, "time": self.time}

    def truth(self, training: BaseOutcome) -> Truth:
        """Return whether each sample had its event by the horizon, and the weight of that answer.

        The weight is one over the probability, in `training`, of staying uncensored long enough
        for the answer to be known. It is 0 for a sample censored before the horizon. Each cohort
        has its own follow-up, and one that `training` lacks is weighted by its samples here.
        """
        assert isinstance(training, CensoredOutcome)
        event = self.event & (self.time <= self.horizon)
        known = event | (self.time >= self.horizon)
        needed, trained = np.minimum(self.time, self.horizon), training.cohort_rows()
        uncensored = np.empty(len(self))
        for cohort, rows in self.cohort_rows().items():
            source = training if cohort in trained else self
            uncensored[rows] = source._uncensored_before(needed[rows], cohort)
        return Truth(event.astype(np.float64), known / uncensored)

    def _follow_up(self, cohort: int) -> tuple[Floats, Mask, Floats]:
        """Return each patient's time, whether it was censored, and what the patient counts for."""
        rows = self.cohort_rows()[cohort]
        return self.time[rows], ~self.event[rows], np.ones(len(rows))

    def _uncensored_before(self, times: Floats, cohort: int) -> Floats:
        """Return Kaplan-Meier's probability of no censoring before each time; events go first."""
        time, censored, count = self._follow_up(cohort)
        distinct, position = np.unique(time, return_inverse=True)
        lost = np.bincount(position, count * censored)
        later = np.append(np.cumsum(np.bincount(position, count)[:0:-1])[::-1], 0.0)
        # The curve is held after the last follow-up, where it would drop to 0.
        staying = np.divide(later, later + lost, out=np.ones(len(distinct)), where=later > 0)
        return np.append(1.0, np.cumprod(staying))[np.searchsorted(distinct, times)]

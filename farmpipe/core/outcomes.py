"""What is predicted. Each kind of outcome is a class that answers for itself.

Other code asks an outcome, and does not test its kind. Code that must (to read it, to fit its
regression or to word the report) matches on `Outcome` or on `Kind` and ends in `assert_never`, so
that mypy names every such place when a kind is added.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Final, Self

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Indices, Mask
from farmpipe.core.links import ClassLink, HazardLink, IdentityLink, Link, LogitLink, shift_for
from farmpipe.core.outcome_base import (
    FEWEST_TO_TELL,
    BaseOutcome,
    CensoredOutcome,
    Rarest,
    SingleOutcome,
    TimeScale,
)
from farmpipe.core.text import counted
from farmpipe.core.within import rows_by_code

LINEAR: Final = 0
LOGISTIC: Final = 1
COX: Final = 2

_LOG_HAZARD_RANGE = -9.0, 3.0
"""Where exp(−cumulative hazard) keeps its digits."""


@dataclass(frozen=True)
class Continuous(SingleOutcome):
    """A measurement."""

    kind = "continuous"
    loss = LINEAR
    metrics = ("rmse", "r2")
    ranking_metrics = ("correlation", "rmse", "r2")
    effect = "difference"
    predicts_risk = False
    gene_effect = "change in log expression per unit of the outcome"
    fewest_to_train = 6

    def describe(self, name: str, classes: Sequence[str], time_scale: TimeScale) -> str:
        return f"{name}, continuous, from {self.value.min():g} to {self.value.max():g}"

    def estimator_target(self) -> np.ndarray:
        """Return the values without their batches' shifts, which the genes have lost too."""
        if self.batches is None:
            return self.value
        return self.centred(self.value) + self.value.mean()

    def strata(self) -> Indices:
        return np.zeros(len(self), dtype=np.int64)

    def required_samples(self) -> dict[str, Mask]:
        return {"samples": np.ones(len(self), dtype=bool)}

    def fit_link(self, score: Floats) -> tuple[Link, float]:
        return IdentityLink(), 0.0

    def common_intercept(self, score: Floats, fitted: Floats) -> float:
        return float(np.mean(fitted - score))


@dataclass(frozen=True)
class Binary(SingleOutcome):
    """One of two classes."""

    kind = "binary"
    loss = LOGISTIC
    metrics = ("auc", "accuracy", "log_loss", "brier")
    ranking_metrics = ("auc",)
    effect = "odds ratio"
    gene_effect = "difference in log expression between the classes"
    is_class = True

    def describe(self, name: str, classes: Sequence[str], time_scale: TimeScale) -> str:
        negative, positive = _with_sizes(classes, self.value)
        weighted = ", weighted for censoring" if self.is_censored else ""
        return f"{name}, binary{weighted}: positive is {positive}, negative is {negative}"

    def required_samples(self) -> dict[str, Mask]:
        return {"positive samples": self.event, "negative samples": ~self.event}

    def fit_link(self, score: Floats) -> tuple[Link, float]:
        return LogitLink(), 0.0

    def common_intercept(self, score: Floats, fitted: Floats) -> float:
        weights, link = self.sample_weights(), LogitLink()
        risk = float(np.average(link.predict(fitted), weights=weights))
        return shift_for(risk, score, link.predict, weights)


@dataclass(frozen=True)
class WeightedBinary(CensoredOutcome, Binary):
    """An event by the horizon or none, weighted to make up for the patients censored earlier."""

    dropouts: Floats
    """When the patients who could not be classified were censored."""
    dropout_shares: Floats | None = None
    """What each counts for, so that a subset keeps its cohort's rate of censoring. By default 1."""
    dropout_cohorts: Indices | None = None
    """The cohort of each, if there are several."""
    horizon: float = field(kw_only=True)

    def take(self, rows: Indices) -> Self:
        part, shares = super().take(rows), self._shares().copy()
        before, after = self.cohort_rows(), part.cohort_rows()
        for cohort, lost in rows_by_code(self.dropout_cohorts, len(self.dropouts)).items():
            if cohort in before:
                shares[lost] *= len(after.get(cohort, ())) / len(before[cohort])
        return replace(part, dropout_shares=shares)

    def sample_weights(self) -> Floats:
        weights = self.truth(training=self).weight
        return weights / weights.mean()

    def _shares(self) -> Floats:
        return np.ones(len(self.dropouts)) if self.dropout_shares is None else self.dropout_shares

    def _follow_up(self, cohort: int) -> tuple[Floats, Mask, Floats]:
        time, censored, count = super()._follow_up(cohort)
        lost = rows_by_code(self.dropout_cohorts, len(self.dropouts)).get(cohort, np.arange(0))
        return (
            np.append(time, self.dropouts[lost]),
            np.append(censored, np.ones(len(lost), dtype=bool)),
            np.append(count, self._shares()[lost]),
        )


@dataclass(frozen=True)
class Survival(CensoredOutcome):
    """The time to an event, which may be censored."""

    kind = "survival"
    loss = COX
    metrics = ("c_index", "auc", "brier", "log_loss")
    ranking_metrics = ("c_index", "auc")
    effect = "hazard ratio"
    gene_effect = "log hazard ratio per SD"
    gene_test = " against the martingale residuals of a Cox model"

    def describe(self, name: str, classes: Sequence[str], time_scale: TimeScale) -> str:
        return (
            f"survival, {self.event.sum():,} events ({name} is {classes[1]}) and "
            f"{(~self.event).sum():,} censored; {time_scale.name} runs from {self.time.min():g} to "
            f"{self.time.max():g}, horizon {time_scale.duration(self.horizon)}"
        )

    def estimator_target(self) -> np.ndarray:
        pairs = list(zip(self.event, self.time, strict=True))
        return np.array(pairs, dtype=[("event", bool), ("time", float)])

    def required_samples(self) -> dict[str, Mask]:
        return {"samples with an event": self.event}

    def rank_scores(self) -> Floats:
        """Return the log-rank scores: each sample's event less its cumulative hazard."""
        when = np.unique(self.time, return_inverse=True)[1]
        at_risk = np.cumsum(np.bincount(when)[::-1])[::-1]
        return self.value - np.cumsum(np.bincount(when, self.value) / at_risk)[when]

    def varies(self) -> bool:
        if not self.value.any():
            return False
        first = self.time[self.event].min()
        return bool(((self.time > first) | (self.time == first) & ~self.event).any())

    def common_intercept(self, score: Floats, fitted: Floats) -> float:
        return 0.0  # `fit_link` sets the baseline.

    def fit_link(self, score: Floats) -> tuple[Link, float]:
        """Centre the scores, and set the baseline so that their mean survival is Kaplan-Meier's.

        Breslow's baseline would overstate the risk, because a penalised score is too flat.
        """
        log_hazard = shift_for(self._risk, score - score.mean(), _risk_at_log_hazard)
        kept = float(np.clip(log_hazard, *_LOG_HAZARD_RANGE))
        shift = float(log_hazard - kept - score.mean())
        return HazardLink(float(np.median(score)) + shift, float(np.exp(-np.exp(kept)))), shift

    @cached_property
    def _risk(self) -> float:
        """Kaplan-Meier's risk by the horizon, kept half a sample away from 0 and 1."""
        event, weights = self.truth(training=self)
        return float(np.clip(event @ weights, 0.5, len(event) - 0.5)) / len(event)


def _risk_at_log_hazard(log_hazard: Floats) -> Floats:
    return -np.expm1(-np.exp(np.minimum(log_hazard, 50.0)))


@dataclass(frozen=True)
class Multiclass(BaseOutcome):
    """One of K classes. Each has a score against the rest, so scores and predictions are (n, K)."""

    classes: Sequence[str]
    """By the codes of `value`. Some samples, such as those of one batch, may lack a class."""

    kind = "multiclass"
    loss = LOGISTIC
    metrics = ("auc", "balanced_accuracy", "log_loss", "accuracy")
    ranking_metrics = ("auc",)
    effect = "odds ratio"
    gene_effect = "difference in log expression between a class and the rest"
    gene_test = ", for each class against the rest"
    is_class = True

    @property
    def scored_classes(self) -> Sequence[str]:
        return self.classes

    def describe(self, name: str, classes: Sequence[str], time_scale: TimeScale) -> str:
        sizes = ", ".join(_with_sizes(self.classes, self.value))
        return f"{name}, {len(self.classes)} classes: {sizes}"

    def ranking(self, score: Floats) -> Floats:
        """Return the probabilities, since a class's score alone ignores those of the others."""
        return self.link.predict(score)

    @property
    def link(self) -> ClassLink:
        return ClassLink(tuple(self.classes))

    def targets(self) -> Sequence[Binary]:
        """Return the outcomes that each get a score of their own: each class against the rest."""
        shared = {item.name: getattr(self, item.name) for item in fields(BaseOutcome)}
        codes = range(len(self.classes))
        return [Binary(**shared | {"value": 1.0 * (self.value == code)}) for code in codes]

    def required_samples(self) -> dict[str, Mask]:
        return {
            f"samples of class {name}": self.value == code for code, name in enumerate(self.classes)
        }

    def rarest(self, groups: Indices | None) -> Rarest:
        """Return the smallest class, passing over those that two larger ones can do without.

        A cohort that all but lacks a class can still show that the others are told apart.
        """
        ascending = sorted(self.independent_counts(groups).items(), key=lambda item: item[1])
        least = min(ascending[-2][1], FEWEST_TO_TELL)
        return next(Rarest(name, count) for name, count in ascending if count >= least)

    def columns(self) -> Columns:
        return {"observed": np.array(self.classes, dtype=object)[self.value.astype(int)]}


def _with_sizes(classes: Sequence[str], codes: Floats) -> list[str]:
    sizes = (counted(np.sum(codes == code).item(), "sample") for code in range(len(classes)))
    return [f"{label} ({size})" for label, size in zip(classes, sizes, strict=True)]


Target = Binary | Continuous | Survival
"""The outcomes that one score predicts."""
Outcome = Target | Multiclass
Censored = WeightedBinary | Survival
"""The outcomes that have follow-up times and censoring weights."""

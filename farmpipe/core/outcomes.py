"""What is predicted, with the weights that correct for censoring."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from farmpipe.core.arrays import Floats, Indices

Kind = Literal["binary", "continuous", "survival"]


@dataclass(frozen=True)
class Outcome:
    kind: Kind
    value: Floats
    """(n,) float64: the class as 0 or 1, the measurement, or 1 for an observed event."""
    time: Floats | None = None
    """(n,) follow-up. A binary outcome has it only when it is weighted for censoring."""
    horizon: float | None = None
    """The time at which risk is stated. Set wherever `time` is."""
    dropouts: Floats = field(default_factory=lambda: np.empty(0))
    """Binary only: when the patients who could not be classified were censored."""
    dropout_share: float = 1.0
    """What each dropout counts for, so that a subset keeps the cohort's rate of censoring."""

    def __len__(self) -> int:
        return len(self.value)

    def take(self, rows: Indices) -> "Outcome":
        return replace(
            self,
            value=self.value[rows],
            time=None if self.time is None else self.time[rows],
            dropout_share=self.dropout_share * len(rows) / len(self),
        )

    def strata(self) -> Indices:
        """(n,) what splits and folds keep in proportion: the class or the event status."""
        if self.kind == "continuous":
            return np.zeros(len(self), dtype=np.int64)
        return self.value.astype(np.int64)

    def sample_weights(self) -> Floats:
        """(n,) each sample's weight in a fit, with mean 1."""
        if self.kind != "binary" or self.time is None:
            return np.ones(len(self))
        weights = self.at_horizon(training=self)[1]
        return weights / weights.mean()

    def at_horizon(self, training: "Outcome") -> tuple[Floats, Floats]:
        """Whether each sample had its event by the horizon, and the weight of that answer.

        The weight is one over the probability, in `training`, of staying uncensored long enough
        for the answer to be known. It is 0 for a sample censored before the horizon.
        """
        assert self.time is not None and self.horizon is not None
        event = (self.value == 1) & (self.time <= self.horizon)
        known = event | (self.time >= self.horizon)
        uncensored = training._uncensored_before(np.minimum(self.time, self.horizon))
        return event.astype(np.float64), known / uncensored

    def _uncensored_before(self, times: Floats) -> Floats:
        """Kaplan-Meier probability of no censoring before each time; ties put events first."""
        assert self.time is not None
        time = np.concatenate([self.time, self.dropouts])
        censored = np.concatenate([self.value == 0, np.ones(len(self.dropouts), dtype=bool)])
        count = np.concatenate(
            [np.ones(len(self)), np.full(len(self.dropouts), self.dropout_share)]
        )
        distinct, position = np.unique(time, return_inverse=True)
        lost = np.bincount(position, count * censored)
        later = np.append(np.cumsum(np.bincount(position, count)[:0:-1])[::-1], 0.0)
        # The curve is held after the last follow-up, where it would drop to 0.
        staying = np.divide(later, later + lost, out=np.ones(len(distinct)), where=later > 0)
        return np.append(1.0, np.cumprod(staying))[np.searchsorted(distinct, times)]

"""Survival curves from a Cox model's scores."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from farmpipe.core.arrays import Floats
from farmpipe.core.outcomes import Survival
from farmpipe.evaluation.measures.kaplan_meier import kaplan_meier

_GRID_POINTS, _GRID_MARGIN = 2000, 15.0
"""Of the log baseline hazards that are tried. At the margins, every risk is all but 0 or 1."""
_LARGEST_EXPONENT = 50.0


class StepFunction(NamedTuple):
    """A survival curve. It is 1 before the first time `x`, and keeps its last value `y`."""

    x: Floats
    y: Floats

    def __call__(self, times: ArrayLike) -> Floats:
        return np.append(1.0, self.y)[np.searchsorted(self.x, times, side="right")]


class Baseline(NamedTuple):
    """The log cumulative hazard at a score of 0, after each event of the training samples."""

    times: Floats
    log_hazards: Floats

    @classmethod
    def of(cls, outcome: Survival, scores: Floats) -> "Baseline":
        """Make the samples' mean curve Kaplan-Meier's, as the pipeline does at its horizon."""
        weights = outcome.sample_weights()
        steps = kaplan_meier(outcome.time, outcome.value, weights=outcome.weights)[1:-1]
        grid = np.linspace(-scores.max() - _GRID_MARGIN, _GRID_MARGIN - scores.min(), _GRID_POINTS)
        risks = 1 - np.average(_survival(scores, grid), axis=0, weights=weights)
        log_hazards = np.interp(1 - steps["survival"].to_numpy(), risks, grid)
        return cls(steps["time"].to_numpy(), np.asarray(log_hazards))

    def survival(self, scores: Floats) -> Floats:
        """Return the (samples, times) probabilities of no event."""
        return _survival(scores, self.log_hazards)


def _survival(scores: Floats, log_hazards: Floats) -> Floats:
    return np.exp(-np.exp(np.minimum(scores[:, None] + log_hazards, _LARGEST_EXPONENT)))

"""From Cox scores to the probability of surviving to the horizon."""

from dataclasses import replace

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.core.outcomes import Outcome
from farmpipe.core.result import Model

_BISECTIONS = 50
_LOG_HAZARD_RANGE = -9.0, 3.0
"""Where exp(−cumulative hazard) keeps its digits."""


def with_baseline(model: Model, score: Floats, outcome: Outcome) -> Model:
    """Centre the training scores, and set the baseline so that mean survival is Kaplan-Meier's.

    Breslow's baseline would overstate the risk, because a penalised score is too flat.
    """
    event, weights = outcome.at_horizon(training=outcome)
    risk = np.clip(event @ weights, 0.5, len(event) - 0.5) / len(event)
    centred = score - score.mean()
    low, high = -centred.max() - 20, -centred.min() + 5
    for _ in range(_BISECTIONS):
        log_hazard = (low + high) / 2
        risks = -np.expm1(-np.exp(np.minimum(centred + log_hazard, 50.0)))
        low, high = (log_hazard, high) if risks.mean() < risk else (low, log_hazard)
    kept = float(np.clip(log_hazard, *_LOG_HAZARD_RANGE))
    shift = float(log_hazard - kept - score.mean())
    return replace(
        model,
        intercept=model.intercept + shift,
        cutoff=float(np.median(score)) + shift,
        baseline_survival=float(np.exp(-np.exp(kept))),
    )

"""The effect of a term on the outcome: a log odds ratio, a log hazard ratio or a difference."""

from collections.abc import Sequence
from typing import NamedTuple, assert_never

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Binary, Continuous, Multiclass, Outcome, Survival
from farmpipe.core.within import centred_within
from farmpipe.evaluation.measures.hazards import fit_cox
from farmpipe.evaluation.measures.intervals import Interval, t_interval
from farmpipe.evaluation.measures.standard_errors import Estimates, fit_linear, fit_logistic

_LARGEST_LOG_RATIO = 700.0
"""exp overflows a little above this."""
_COLLINEAR = 1e-6
"""A standardised term that adds less than this to the others' span repeats them."""


class Effect(NamedTuple):
    """A coefficient, which is NaN where it has no finite estimate."""

    estimate: float = np.nan
    error: float = np.nan
    freedom: float = np.inf

    @property
    def p(self) -> float:
        return float(2 * stdtr(self.freedom, -abs(self.estimate / self.error)))

    def inflated(self, inflation: float) -> "Effect":
        """Return the effect with its variance multiplied."""
        return self._replace(error=self.error * np.sqrt(inflation))

    def interval(self, outcome: Outcome) -> Interval:
        """Return the ratio with its 95% interval, or for a measurement the difference."""
        interval = t_interval(*self)
        if not outcome.predicts_risk:
            return interval
        return Interval(*np.exp(np.minimum(interval, _LARGEST_LOG_RATIO)))


def regress(
    design: Floats,
    outcome: Outcome,
    weights: Floats,
    clusters: Indices | None,
    tests_hazards: bool = False,
) -> tuple[list[Effect], Floats]:
    """Return the effect of each row of the (q, n) design, comparing samples within their batch.

    With `tests_hazards`, a survival outcome also gets each row's p for proportional hazards.
    """
    centred = centred_within(design, outcome.batches)
    spread = centred.std(axis=1)
    scaled = centred / np.where(spread > 0, spread, 1.0)[:, None]
    usable = _independent_rows(scaled)
    estimate, error, proportional = np.full((3, len(design)), np.nan)
    freedom = np.inf
    if len(usable) and outcome.value.any():
        fit, proportional[usable] = _fit(scaled[usable], outcome, weights, clusters, tests_hazards)
        estimate[usable] = fit.coefficients[-len(usable) :] / spread[usable]
        error[usable], freedom = fit.errors[-len(usable) :] / spread[usable], fit.freedom
    if np.isfinite(freedom):
        # An estimated variance rests on the rarest kind of sample, such as those with an event.
        units = np.arange(len(outcome)) if clusters is None else clusters
        freedom = min(freedom, outcome.comparable(units)[1] - 1)
    return [Effect(*pair, freedom) for pair in zip(estimate, error, strict=True)], proportional


def score_effect(
    score: Floats, weights: Floats, data: Dataset, samples: Indices, adjusted: bool
) -> Effect:
    """Return the effect of one unit of an (n,) score in these samples.

    `adjusted` adds the covariates, and leaves out the samples that lack one.
    """
    given = data.covariates if adjusted else data.covariates[:0]
    samples = samples[~np.isnan(given[:, samples]).any(axis=0)]
    if len(samples) <= len(given) + 2:
        return Effect()
    clusters = None if data.groups is None else data.groups[samples]
    if clusters is not None and len(np.unique(clusters)) == len(clusters):
        clusters = None
    design = np.vstack([given[:, samples], score[samples]])
    return regress(design, data.outcome.take(samples), weights[samples], clusters)[0][-1]


def pooled(effects: Sequence[Effect]) -> Effect:
    """Return the common effect of independent estimates, each weighted by its precision."""
    if not (known := _known(effects)):
        return Effect()
    estimates, errors, freedoms = np.transpose(known)
    precision = errors**-2
    return Effect(np.average(estimates, weights=precision), precision.sum() ** -0.5, freedoms.sum())


def difference_p(effects: Sequence[Effect]) -> float:
    """Test that independent estimates are of one effect, by Cochran's Q.

    Where variances were estimated, Q has the F distribution of the least certain one.
    """
    if len(known := _known(effects)) < 2:
        return np.nan
    estimates, errors, freedoms = np.transpose(known)
    q, contrasts = np.sum(((estimates - pooled(known).estimate) / errors) ** 2), len(known) - 1
    if np.isinf(freedoms.min()):
        return float(chdtrc(contrasts, q))
    return float(fdtrc(contrasts, freedoms.min(), q / contrasts))


def _known(effects: Sequence[Effect]) -> list[Effect]:
    return [effect for effect in effects if np.isfinite(effect.estimate + effect.error)]


def _fit(
    design: Floats, outcome: Outcome, weights: Floats, clusters: Indices | None, tests_hazards: bool
) -> tuple[Estimates, Floats | float]:
    assert not isinstance(outcome, Multiclass), "each class has effects against the rest"
    value, batches = outcome.value, outcome.batches
    match outcome:
        case Survival():
            return fit_cox(design, outcome, clusters, tests_hazards)
        case Continuous():
            return fit_linear(design, value, clusters, batches=batches), np.nan
        case Binary():
            if outcome.is_censored and clusters is None:
                # Censoring weights are not counts, so they too need the sandwich.
                clusters = np.arange(len(outcome))
            return fit_logistic(design, value, weights, clusters, batches=batches), np.nan
        case _:
            assert_never(outcome)


def _independent_rows(design: Floats) -> list[int]:
    """Return each row that the rows before it do not determine."""
    kept: list[int] = []
    for row in range(len(design)):
        if np.linalg.matrix_rank(design[[*kept, row]], tol=_COLLINEAR) > len(kept):
            kept.append(row)
    return kept

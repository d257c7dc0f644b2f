"""Stratified Cox fits with Efron's ties, and their test of proportional hazards."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.outcomes import Survival
from farmpipe.core.rows import ratio
from farmpipe.evaluation.measures.kaplan_meier import survival_before
from farmpipe.evaluation.measures.standard_errors import RIDGE, Estimates, finite_only, influences

_MOST_STEPS = 100
"""A safeguard, far above what Newton's method needs."""
_TOLERANCE = 1e-12
"""The fit ends at a step that is forecast to gain less log-likelihood than this."""
_LONGEST_STEP = 5.0
"""In any log hazard. A longer Newton step can overshoot to where the likelihood is flat."""
_ABSURD_RANGE = 300.0
"""Of log hazards. Only terms that put the events in their exact order get this far."""


class _RiskSets:
    """Who is at risk at each event: the samples of its batch that are still followed.

    After Efron, the l-th of d tied events (from 0) finds a share l / d of each of the d gone.
    """

    def __init__(self, outcome: Survival) -> None:
        self.event = event = outcome.value
        self.time_of = np.empty(len(event), dtype=np.int64)
        """(n,) each sample's place among the distinct times, which follow on batch by batch."""
        self._bounds = [0]
        for rows in outcome.batch_rows().values():
            distinct, place = np.unique(outcome.time[rows], return_inverse=True)
            self.time_of[rows] = self._bounds[-1] + place
            self._bounds.append(self._bounds[-1] + len(distinct))
        self.deaths = np.bincount(self.time_of, event).astype(np.float64)
        self.at_risk = self._from_then_on(np.ones((1, len(event))))[0]
        failed = np.flatnonzero(event)
        self.failed = failed[np.argsort(self.time_of[failed], kind="stable")]
        """(e,) the samples with an event, in the order of `time_of`."""
        self.when = self.time_of[self.failed]
        earlier_ties = np.arange(len(failed)) - np.searchsorted(self.when, self.when)
        self._gone = earlier_ties / self.deaths[self.when]

    def by_event(self, values: Floats) -> Floats:
        """Sum (k, n) values over the samples at risk at each event, into (k, e)."""
        tied = self._by_time(values * self.event, self.time_of)
        return self._from_then_on(values)[:, self.when] - self._gone * tied[:, self.when]

    def by_sample(self, values: Floats) -> Floats:
        """Sum (k, e) values over the events at which each sample is at risk, into (k, n)."""
        so_far = np.hstack([part.cumsum(axis=1) for part in self._by_batch(values, self.when)])
        missed = self._by_time(values * self._gone, self.when)
        return so_far[:, self.time_of] - self.event * missed[:, self.time_of]

    def at_own_event(self, values: Floats) -> Floats:
        """Return each sample's (k, n) mean of (k, e) values over its tie; 0 without an event."""
        means = self._by_time(values, self.when) / np.maximum(self.deaths, 1)
        return self.event * means[:, self.time_of]

    def _from_then_on(self, values: Floats) -> Floats:
        parts = self._by_batch(values, self.time_of)
        return np.hstack([part[:, ::-1].cumsum(axis=1)[:, ::-1] for part in parts])

    def _by_batch(self, values: Floats, when: Indices) -> list[Floats]:
        return np.hsplit(self._by_time(values, when), self._bounds[1:-1])

    def _by_time(self, values: Floats, when: Indices) -> Floats:
        return np.array([np.bincount(when, row, self._bounds[-1]) for row in values])


class _Likelihood(NamedTuple):
    """The partial likelihood of a (q, n) design at one set of coefficients."""

    sets: _RiskSets
    design: Floats
    hazard: Floats
    """(n,) relative to the highest."""
    totals: Floats
    """(e,) of the hazards at risk at each event."""
    means: Floats
    """(q, e) of the design over those samples, weighted by their hazards."""

    @classmethod
    def at(cls, sets: _RiskSets, design: Floats, coefficients: Floats) -> "_Likelihood":
        score = coefficients @ design
        hazard = np.exp(score - score.max())
        totals = sets.by_event(hazard[None])[0]
        return cls(sets, design, hazard, totals, sets.by_event(design * hazard) / totals)

    def log(self) -> float:
        return float(np.log(self.hazard[self.sets.failed] / self.totals).sum())

    def schoenfeld_residuals(self) -> Floats:
        """Return each event's (q, e) part of the gradient."""
        return self.design[:, self.sets.failed] - self.means

    def score_residuals(self) -> Floats:
        """Return each sample's (q, n) part of the gradient."""
        observed = self.design * self.sets.event - self.sets.at_own_event(self.means)
        offset = self.hazard * self.sets.by_sample(self.means / self.totals)
        return observed - self.design * self._expected(1.0) + offset

    def information(self, weights: Floats | float = 1.0) -> Floats:
        """Return the design's covariance within the risk set, in a weighted sum over the events."""
        squares = (self.design * self._expected(weights)) @ self.design.T
        return squares - (self.means * weights) @ self.means.T

    def inverse_information(self) -> Floats:
        return np.linalg.inv(self.information() + RIDGE * np.eye(len(self.design)))

    def _expected(self, weights: Floats | float) -> Floats:
        return self.hazard * self.sets.by_sample((weights / self.totals)[None])[0]


def fit_cox(
    design: Floats, outcome: Survival, clusters: Indices | None = None, tests_hazards: bool = True
) -> tuple[Estimates, Floats]:
    """Fit Cox's model to a (q, n) design of full rank whose rows are of size 1.

    With `tests_hazards`, also return each row's p-value for proportional hazards. With clusters
    the covariance is Lin and Wei's.
    """
    maximum = _maximise(_RiskSets(outcome), design)
    if maximum is None:
        return Estimates.unknown(len(design)), np.full(len(design), np.nan)
    coefficients, likelihood = maximum
    bread = likelihood.inverse_information()
    fit = Estimates(finite_only(coefficients, bread), bread, np.inf)
    if clusters is not None:
        influence = influences(bread, likelihood.score_residuals(), clusters)
        fit = Estimates(fit.coefficients, influence @ influence.T, influence.shape[1] - 1)
    proportional = _proportional_hazards(likelihood, outcome) if tests_hazards else np.nan
    return fit, np.where(np.isnan(fit.coefficients), np.nan, proportional)


def tied_share(outcome: Survival) -> float:
    """Return the share of those at risk whose event ties with an event, as a mean over events."""
    sets = _RiskSets(outcome)
    return float(((sets.deaths - 1) / sets.at_risk)[sets.when].sum() / max(len(sets.when), 1))


def _maximise(sets: _RiskSets, design: Floats) -> tuple[Floats, _Likelihood] | None:
    """Run Newton's method, halving any step that does harm. Return None if it runs away."""
    coefficients = np.zeros(len(design))
    current = _Likelihood.at(sets, design, coefficients)
    for _ in range(_MOST_STEPS):
        slope = current.schoenfeld_residuals().sum(axis=1)
        step = current.inverse_information() @ slope
        step /= max(np.abs(step @ design).max() / _LONGEST_STEP, 1.0)
        trial = _Likelihood.at(sets, design, coefficients + step)
        while trial.log() < current.log() and step @ slope > _TOLERANCE:
            step /= 2
            trial = _Likelihood.at(sets, design, coefficients + step)
        coefficients, current = coefficients + step, trial
        if np.ptp(coefficients @ design) > _ABSURD_RANGE:
            break
        if step @ slope <= _TOLERANCE:
            return coefficients, current
    return None


def _proportional_hazards(fit: _Likelihood, outcome: Survival) -> Floats:
    """Return Grambsch and Therneau's p-values: the score test of adding term × g(time).

    g is the Kaplan-Meier estimate just before each event, so that no late time has much leverage.
    """
    before = survival_before(outcome.time, outcome.value)[fit.sets.failed]
    trend = before - before.mean()
    shared = fit.information(trend)
    variance = (fit.information(trend**2) - shared @ fit.inverse_information() @ shared).diagonal()
    return chdtrc(1, ratio((fit.schoenfeld_residuals() @ trend) ** 2, variance))

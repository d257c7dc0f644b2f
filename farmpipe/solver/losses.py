"""The three losses, each as a function of the scores and the sample weights.

The deviance is twice the weighted negative log-likelihood, less its least possible value: the
residual sum of squares for a linear model. A residual is minus half its derivative in one score,
and a curvature is half the second derivative. A weight of 0 takes a sample out altogether.
"""

from itertools import pairwise
from typing import NamedTuple, assert_never

import numpy as np

from farmpipe.core import outcomes
from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.outcome_base import Loss
from farmpipe.core.outcomes import LINEAR, LOGISTIC, Multiclass, Outcome, Survival
from farmpipe.kernel import helper, kernel

_LEAST_LOG_HAZARD = -300.0
"""Relative hazards are floored here, so that squared risk-set sums stay within float64."""
_LARGEST_LOG_ODDS = 40.0
"""Beyond this a probability is within float64 rounding of 0 or 1."""


class Response(NamedTuple):
    """An outcome as kernels take it."""

    loss: Loss
    value: Floats
    order: Indices
    """Cox: the samples by batch, and within each from the longest follow-up to the shortest."""
    bounds: Indices
    """Cox: order[bounds[t]:bounds[t + 1]] share a batch and a time."""
    batch_bounds: Indices
    """Cox: batch b has the times from batch_bounds[b] up to batch_bounds[b + 1].

    At risk at a time are its own samples, and those that come before them in their batch.
    """

    @classmethod
    def of(cls, outcome: Outcome) -> "Response":
        """Return the outcome's arrays, with the risk sets if it is a survival time."""
        assert not isinstance(outcome, Multiclass), "each of its targets has a response"
        value, none = np.array(outcome.value, np.float64), np.empty(0, dtype=np.int64)
        if not isinstance(outcome, Survival):
            return cls(outcome.loss, value, none, none, none)
        batches = np.zeros(len(value)) if outcome.batches is None else outcome.batches
        order = np.lexsort((-outcome.time, batches))
        is_new_batch = np.diff(batches[order], prepend=-1) != 0
        is_new_time = np.diff(outcome.time[order], prepend=np.inf) != 0
        starts = np.flatnonzero(is_new_batch | is_new_time)
        batch_bounds = np.append(np.flatnonzero(is_new_batch[starts]), len(starts))
        return cls(outcome.loss, value, order, np.append(starts, len(order)), batch_bounds)


def is_least_squares(loss: Loss) -> bool:
    """Return whether the deviance is a sum of squares, in the outcome's own unit.

    One Newton step then minimises it. Otherwise it is a log-likelihood with no variance to
    estimate, whose maximum may lie at infinity.
    """
    match loss:
        case outcomes.LINEAR:
            return True
        case outcomes.LOGISTIC | outcomes.COX:
            return False
        case _:
            assert_never(loss)


def has_intercept(loss: Loss) -> bool:
    """Return whether adding a constant to every score changes the deviance."""
    match loss:
        case outcomes.LINEAR | outcomes.LOGISTIC:
            return True
        case outcomes.COX:
            return False
        case _:
            assert_never(loss)


def deviance(response: Response, score: Floats, weights: Floats) -> Floats:
    """Return the deviance of each row of (..., n) scores under (n,) weights.

    With (m, n) weights, the scores are (m, ..., n) and each block has its own.
    """
    weightings = np.array(weights, np.float64, order="C", ndmin=2)
    scores = np.require(score, np.float64, ["C", "W"]).reshape(len(weightings), -1, score.shape[-1])
    deviances = np.empty(scores.shape[:2])
    _set_deviances(response, scores, weightings, deviances)
    return deviances.reshape(score.shape[:-1])[()]


@kernel
def _set_deviances(response: Response, scores: Floats, weights: Floats, out: Floats) -> None:
    for block in range(len(scores)):
        for row in range(scores.shape[1]):
            out[block, row] = deviance_of_one(response, scores[block, row], weights[block])


@helper
def deviance_of_one(response: Response, score: Floats, weights: Floats) -> float:
    """Return the deviance of (n,) scores."""
    value, total = response.value, 0.0
    if response.loss == LINEAR:
        for i in range(len(score)):
            total += weights[i] * (value[i] - score[i]) * (value[i] - score[i])
    elif response.loss == LOGISTIC:
        for i in range(len(score)):
            wrong_way = (1.0 - 2.0 * value[i]) * score[i]
            loss = max(wrong_way, 0.0) + _log_of_one_plus(_exp_of_minus(abs(wrong_way)))
            total += 2.0 * weights[i] * loss
    else:
        total = _cox_deviance(response, score, weights)
    return total


@helper
def _cox_deviance(response: Response, score: Floats, weights: Floats) -> float:
    highest, total = _highest(score, weights), 0.0
    for batch in range(len(response.batch_bounds) - 1):
        at_risk = 0.0
        for time in range(response.batch_bounds[batch], response.batch_bounds[batch + 1]):
            events = 0.0
            for place in range(response.bounds[time], response.bounds[time + 1]):
                i = response.order[place]
                log_hazard = _relative_log_hazard(score[i], highest)
                at_risk += weights[i] * np.exp(log_hazard)
                events += weights[i] * response.value[i]
                total -= weights[i] * response.value[i] * log_hazard
            if events > 0:
                total += events * np.log(at_risk / events)
    return 2.0 * total


def risk_sets(response: Response, weights: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Return the events at each time, and the sum of `values` over those at risk then.

    There is one of each for every distinct time of every batch, as `Response.bounds` has them.
    Both are weighted. `values` is (..., n).
    """
    events = np.add.reduceat((weights * response.value)[response.order], response.bounds[:-1])
    running = (weights * values).take(response.order, axis=-1)
    for start, end in pairwise(response.bounds[response.batch_bounds]):
        running[..., start:end] = np.cumsum(running[..., start:end], axis=-1)
    return events, running.take(response.bounds[1:] - 1, axis=-1)


def information(response: Response, design: Floats, score: Floats, weights: Floats) -> Floats:
    """Return half the (k, k) Hessian of the deviance in the coefficients of a (k, n) design."""
    residual, curvature = derivatives(response, score, weights)
    match response.loss:
        case outcomes.LINEAR | outcomes.LOGISTIC:
            return (design * curvature) @ design.T
        case outcomes.COX:
            return _cox_information(response, design, score, weights, residual)
        case _:
            assert_never(response.loss)


def _cox_information(
    response: Response, design: Floats, score: Floats, weights: Floats, residual: Floats
) -> Floats:
    hazard = np.empty(len(score))
    _set_relative_hazards(score, weights, hazard)
    events, at_risk = risk_sets(response, weights, hazard)
    seen = events > 0
    means = risk_sets(response, weights, design * hazard)[1][:, seen] / at_risk[seen]
    expected = weights * response.value - residual
    return (design * expected) @ design.T - (means * events[seen]) @ means.T


def derivatives(response: Response, score: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the (n,) residuals and curvatures. For Cox these are only the Hessian's diagonal."""
    residual, curvature = np.empty((2, len(score)))
    set_derivatives(response, score, weights, residual, curvature)
    return residual, curvature


@kernel
def set_derivatives(
    response: Response, score: Floats, weights: Floats, residual: Floats, curvature: Floats
) -> None:
    """Write each sample's residual and curvature into the last two arguments."""
    value = response.value
    if response.loss == LINEAR:
        for i in range(len(score)):
            residual[i] = weights[i] * (value[i] - score[i])
            curvature[i] = weights[i]
    elif response.loss == LOGISTIC:
        for i in range(len(score)):
            odds = _exp_of_minus(abs(score[i]))
            larger = 1.0 / (1.0 + odds)
            residual[i] = weights[i] * (value[i] - (larger if score[i] > 0 else odds * larger))
            curvature[i] = weights[i] * odds * larger * larger
    else:
        _set_cox_derivatives(response, score, weights, residual, curvature)


@helper
def _exp_of_minus(x: float) -> float:
    """Return e^−x within 1e-13 for x ≥ 0, as (e^(−x/256))^256, which vectorises unlike `exp`."""
    t, power = min(x, _LARGEST_LOG_ODDS) / -256.0, 1.0
    for order in range(7, 0, -1):
        power = 1.0 + power * t / order
    for _ in range(8):
        power *= power
    return power


@helper
def _log_of_one_plus(x: float) -> float:
    """Return ln(1 + x) for x in [0, 1] as the series of 2 artanh(x / (2 + x)), which vectorises."""
    z, series = x / (2.0 + x), 0.0
    for power in range(29, 0, -2):
        series = 1.0 / power + z * z * series
    return 2.0 * z * series


@helper
def _highest(score: Floats, weights: Floats) -> float:
    highest = -np.inf
    for i in range(len(score)):
        if weights[i] > 0 and score[i] > highest:
            highest = score[i]
    return highest


@helper
def _relative_log_hazard(score: float, highest: float) -> float:
    return min(max(score - highest, _LEAST_LOG_HAZARD), 0.0)


@kernel
def _set_relative_hazards(score: Floats, weights: Floats, hazard: Floats) -> None:
    highest = _highest(score, weights)
    for i in range(len(score)):
        hazard[i] = np.exp(_relative_log_hazard(score[i], highest))


@helper
def _set_cox_derivatives(
    response: Response, score: Floats, weights: Floats, residual: Floats, curvature: Floats
) -> None:
    """Differentiate Breslow's likelihood, with risk sets within each batch."""
    _set_relative_hazards(score, weights, residual)
    for i in range(len(score)):
        residual[i] *= weights[i]
    for batch in range(len(response.batch_bounds) - 1):
        _differentiate_batch(response, batch, weights, residual, curvature)


@helper
def _differentiate_batch(
    response: Response, batch: int, weights: Floats, residual: Floats, curvature: Floats
) -> None:
    """Take two passes from the weighted hazards in `residual`, with running sums in `curvature`."""
    value, order, bounds = response.value, response.order, response.bounds
    first, end = response.batch_bounds[batch], response.batch_bounds[batch + 1]
    at_risk = 0.0
    for place in range(bounds[first], bounds[end]):
        at_risk += residual[order[place]]
        curvature[order[place]] = at_risk
    cumulative, cumulative_square = 0.0, 0.0
    for time in range(end - 1, first - 1, -1):
        at_risk, events = curvature[order[bounds[time + 1] - 1]], 0.0
        for tied in range(bounds[time], bounds[time + 1]):
            events += weights[order[tied]] * value[order[tied]]
        if events > 0:
            cumulative += events / at_risk
            cumulative_square += events / (at_risk * at_risk)
        for tied in range(bounds[time], bounds[time + 1]):
            i = order[tied]
            hazard = residual[i]
            residual[i] = weights[i] * value[i] - hazard * cumulative
            curvature[i] = max(hazard * (cumulative - hazard * cumulative_square), 0.0)

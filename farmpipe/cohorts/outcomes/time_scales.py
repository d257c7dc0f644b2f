"""Bringing cohorts' follow-up to one unit and one horizon."""

from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.outcomes.follow_up import FollowUp
from farmpipe.cohorts.outcomes.units import Magnitude
from farmpipe.core.arrays import Floats
from farmpipe.core.assumptions import Assumption
from farmpipe.core.choices import DAYS, is_same_time
from farmpipe.core.errors import InputError
from farmpipe.core.outcome_base import TimeScale


class TrainingTime(NamedTuple):
    """What a validation cohort's follow-up is brought in line with."""

    scale: TimeScale
    horizon: float


def in_unit(follow_up: FollowUp, unit: str | None) -> FollowUp:
    """Convert the times, if both units are known. The horizon stays as it is."""
    time, scale, horizon = follow_up
    if not (unit and scale.unit) or unit == scale.unit:
        return follow_up
    days, new_days = DAYS[scale.unit], DAYS[unit]
    length, pace = scale.length * days / new_days, scale.pace * days / new_days
    # Rounding keeps a time that equals the horizon from falling just short of it.
    time = np.round(time * days / new_days, 10)
    return FollowUp(time, TimeScale(scale.name, unit, length, pace), horizon)


def as_in_training(follow_up: FollowUp, training_time: TrainingTime) -> tuple[FollowUp, list[str]]:
    """Give a validation cohort the unit of training, and its horizon unless the cohort has one.

    A note says so if that takes the two units to be the same.
    """
    training, horizon = training_time
    _, scale, stated = follow_up
    if scale.unit and training.unit:
        converted = stated * DAYS[scale.unit] / DAYS[training.unit] if stated else horizon
        if not is_same_time(converted, horizon):
            horizon = converted
        return in_unit(follow_up, training.unit)._replace(horizon=horizon), []
    if stated:
        return follow_up, []
    if finding := other_unit(scale, training, "training"):
        raise InputError(
            f"{finding} Set unit (days, weeks, months or years) both in outcome and in this "
            "entry's outcome, and the times are converted."
        )
    text = f"The follow-up {scale.name} is taken to be in the same unit as in training."
    setting = "validation.outcome.unit" if training.unit else "outcome.unit"
    return follow_up._replace(horizon=horizon), [Assumption("unit of time", text, setting)]


def other_unit(scale: TimeScale, other: TimeScale, other_name: str) -> str | None:
    """Say that a cohort's follow-up seems to be in another unit than the other's, if it does."""
    # The time per event stands for the spread, as a study that ends early does not change it.
    ours, theirs = Magnitude(scale.length, scale.pace), Magnitude(other.length, other.pace)
    is_longer, length = ours.in_smaller_unit_than(theirs), scale.length / other.length
    if not (is_longer or theirs.in_smaller_unit_than(ours)):
        return None
    return (
        f"its follow-up seems to be in another unit, with times about "
        f"{max(length, 1 / length):.0f} times {'longer' if is_longer else 'shorter'} than in "
        f"{other_name}: nine in ten are under {scale.length:.4g} ({scale.name}), against "
        f"{other.length:.4g} ({other.name})."
    )


def settled_horizon(stated: float | None, time: Floats, name: str) -> tuple[float, list[str]]:
    """Return the stated horizon if the follow-up spans it, or else the median with a note."""
    if stated is None:
        median = np.median(time) or np.median(time[time > 0])
        horizon = float(np.clip(float(f"{median:.2g}"), time.min(), time.max()))
        text = f"Risk is stated at time {horizon:g}, the median time to an event or to censoring."
        return horizon, [Assumption("horizon", text, "outcome.horizon")]
    if not time.min() <= stated <= time.max():
        raise InputError(
            f"outcome.horizon is {stated:g}, but {name} runs from {time.min():g} to "
            f"{time.max():g}. Give a horizon in that range, in the column's unit."
        )
    return stated, []

"""From columns of labels and times to an outcome."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, assert_never

import numpy as np

from farmpipe.cohorts.outcomes.classes import Classes, keep_classes, members_of, settle_labels
from farmpipe.cohorts.outcomes.follow_up import FollowUp, read_follow_up
from farmpipe.cohorts.outcomes.multiclass import check_training_classes, read_classes
from farmpipe.cohorts.outcomes.suspect_values import code_warnings, outcome_warnings
from farmpipe.cohorts.outcomes.time_scales import (
    TrainingTime,
    as_in_training,
    in_unit,
    settled_horizon,
)
from farmpipe.cohorts.sample_tables.samples import SampleFilter, matching, without_codes
from farmpipe.config.outcome import OutcomeSettings
from farmpipe.core.arrays import Floats
from farmpipe.core.errors import InputError, TooFewError
from farmpipe.core.outcome_base import TimeScale
from farmpipe.core.outcomes import Binary, Continuous, Outcome, Survival, WeightedBinary
from farmpipe.core.text import listing
from farmpipe.core.transforms import TRANSFORMS


class NamedOutcome(NamedTuple):
    outcome: Outcome
    classes: list[str]
    """What the codes from 0 stand for."""
    name: str
    labellings: list[Floats]
    """Codes for each way in which the outcome classes the samples."""
    measurements: list[Floats]
    """The outcome's value or its follow-up."""
    time_scale: TimeScale = TimeScale()
    unit: str = ""
    """The unit of a continuous outcome, if it is known."""


class OutcomeReading(NamedTuple):
    """How a cohort's outcome must fit those of other cohorts."""

    unit: str | None = None
    """The study's unit of time, to which a training cohort's follow-up is converted."""
    is_pooled: bool = False
    """Whether others train with it. It may then lack a class, or end before the horizon."""
    training: TrainingTime | None = None
    """What a validation cohort's follow-up is brought in line with."""
    classes: Sequence[str] = ()
    """The classes of a multiclass outcome in training, of which a validation cohort may lack
    some."""
    measured_in: str = ""
    """The unit of a continuous outcome in training, to which another cohort's is converted."""


def outcome_columns(settings: OutcomeSettings) -> list[str]:
    return [settings.column, *settings.time_columns]


def read_outcome(
    samples: SampleFilter, settings: OutcomeSettings, reading: OutcomeReading
) -> NamedOutcome:
    """Drop the samples whose outcome is not known, and return the outcome of the others."""
    column = samples.column(settings.column, "outcome.column")
    codes = matching(settings.missing, sorted(set(column.cells)))
    samples.drop(
        f"{settings.column} is {listing(codes)}, which stands for unknown",
        (cell in codes for cell in column.cells),
    )
    if settings.type != "continuous":
        settle_labels(samples, settings, reading.classes, reading.is_pooled)
    match settings.type:
        case "continuous":
            return _continuous(samples, settings, reading.measured_in)
        case "multiclass":
            return _multiclass(samples, settings, column.name, reading)
        case "binary" | "survival":
            named = _from_classes(samples, settings, column.name, reading)
        case _:
            assert_never(settings.type)
    if not reading.is_pooled:
        _check_classes(named, settings.column, samples)
    return named


def _continuous(samples: SampleFilter, settings: OutcomeSettings, unit: str) -> NamedOutcome:
    column = without_codes(samples.column(settings.column, "outcome.column"), settings.missing)
    column, name = replace(column, stated_unit=unit), column.name
    values = column.numbers(samples.names)
    samples.drop(f"{settings.column} is missing", np.isnan(values))
    values = values[~np.isnan(values)]
    samples.notes += column.number_notes
    if np.ptp(values) == 0:
        raise TooFewError(f"The outcome {name} is {values[0]:g} in all {len(values)} samples.")
    warnings = code_warnings(name, values, samples.names, "list it in outcome.missing")
    transform = TRANSFORMS.get(settings.transform or "none")
    if transform:
        bound = transform.bound
        if values.min() <= bound:
            raise InputError(
                f"{name} of sample {samples.names[int(values.argmin())]} is {values.min():g}, and "
                f"outcome.transform: {settings.transform} needs values above {bound:g}. For zeros "
                "use log1p. If the value stands for unknown, list it in outcome.missing."
            )
        values, name = transform.apply(values), transform.form.format(name)
    samples.warnings += warnings or outcome_warnings(name, values, samples.names, bool(transform))
    return NamedOutcome(Continuous(values), [], name, [], [values], unit=column.unit)


def _multiclass(
    samples: SampleFilter, settings: OutcomeSettings, name: str, reading: OutcomeReading
) -> NamedOutcome:
    outcome = read_classes(samples, settings, reading.classes, reading.is_pooled)
    if not (reading.is_pooled or reading.classes):
        check_training_classes(outcome, name)
    labellings = [_label_codes(samples, name), outcome.value]
    labellings += [target.value for target in outcome.targets() if target.varies()]
    return NamedOutcome(outcome, list(outcome.classes), name, labellings, [])


def _from_classes(
    samples: SampleFilter, settings: OutcomeSettings, name: str, reading: OutcomeReading
) -> NamedOutcome:
    """Read a class, or a status with its follow-up."""
    classes = keep_classes(samples, settings, reading.is_pooled)
    event, names = _events(samples, name, classes), classes.names
    if not settings.time:
        return NamedOutcome(Binary(event), names, name, [_label_codes(samples, name)], [])
    time, scale, horizon = _follow_up(samples, settings, event, names, reading)
    event = _events(samples, name, classes)  # The samples without follow-up are gone.
    outcome: Outcome
    if settings.type == "survival":
        # A cohort lacks a horizon only until it is pooled, which gives all of them one.
        outcome = Survival(event, time, horizon=horizon or float(time.max()))
    else:
        assert horizon is not None
        is_lost = (event == 0) & (time < horizon)
        samples.drop(f"Censored before {horizon:g} ({scale.name})", is_lost)
        value, time, lost = (event * (time <= horizon))[~is_lost], time[~is_lost], time[is_lost]
        outcome = Binary(value, horizon=horizon)
        if settings.censoring_weights:
            outcome = WeightedBinary(value, time, lost, horizon=horizon)
        names = [f"no event by {scale.duration(horizon)}", f"event by {scale.duration(horizon)}"]
    labellings = [_label_codes(samples, name), outcome.value]
    return NamedOutcome(outcome, names, name, labellings, [time], scale)


def _follow_up(
    samples: SampleFilter,
    settings: OutcomeSettings,
    event: Floats,
    statuses: list[str],
    reading: OutcomeReading,
) -> FollowUp:
    """Read the follow-up in the study's unit, and settle the horizon unless a pool will."""
    follow_up = in_unit(read_follow_up(samples, settings, event, statuses), reading.unit)
    if reading.training:
        follow_up, notes = as_in_training(follow_up, reading.training)
        samples.notes += notes
    if reading.is_pooled:
        return follow_up
    horizon, notes = settled_horizon(follow_up.horizon, follow_up.time, follow_up.scale.name)
    samples.notes += notes
    return follow_up._replace(horizon=horizon)


def _label_codes(samples: SampleFilter, name: str) -> Floats:
    labels = samples.labels(name, "outcome.column")
    return np.unique(labels, return_inverse=True)[1].astype(np.float64)


def _events(samples: SampleFilter, name: str, classes: Classes) -> Floats:
    labels = samples.labels(name, "outcome.column")
    events = members_of(classes.positive, set(labels), classes.negative)
    return np.isin(labels, events).astype(np.float64)


def _check_classes(named: NamedOutcome, name: str, samples: SampleFilter) -> None:
    value = named.outcome.value
    if not all(rows.any() for rows in named.outcome.required_samples().values()):
        raise TooFewError(
            f"There is only one class: all {len(value)} samples have {name} "
            f"{named.classes[int(value[0])]}. ({samples.flow.summary()}.)"
        )

"""From columns of labels and times to an outcome."""

from collections.abc import Callable, Sequence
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
    unit_note,
)
from farmpipe.cohorts.sample_tables.samples import SampleFilter, matching, without_codes
from farmpipe.config.outcome import OutcomeSettings
from farmpipe.core.arrays import Floats
from farmpipe.core.errors import InputError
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
    """That of a measurement, if it is known."""


class _Timed(NamedTuple):
    outcome: Outcome
    time: Floats
    """The follow-up of the samples that are left."""
    classes: list[str]
    """What 0 and 1 stand for, if not for the status itself."""


class OutcomeReading(NamedTuple):
    """How a cohort's outcome must fit those of other cohorts."""

    unit: str | None = None
    """Of the study. A training cohort's follow-up is converted to it."""
    is_pooled: bool = False
    """Whether others train with it. It may then lack a class, or end before the horizon."""
    training: TrainingTime | None = None
    """What a validation cohort's follow-up is brought in line with."""
    classes: Sequence[str] = ()
    """Those of a multiclass outcome in training, of which a validation cohort may lack some."""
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
        case "binary":
            named = _from_classes(samples, settings, column.name, reading, _at_horizon)
        case "survival":
            named = _from_classes(samples, settings, column.name, reading, _survival)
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
        raise InputError(f"The outcome {name} is {values[0]:g} in all {len(values)} samples.")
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
    samples: SampleFilter,
    settings: OutcomeSettings,
    name: str,
    reading: OutcomeReading,
    with_time: Callable[[SampleFilter, Floats, FollowUp, OutcomeSettings], _Timed],
) -> NamedOutcome:
    """Read a class, or a status that `with_time` combines with its follow-up."""
    classes = keep_classes(samples, settings, reading.is_pooled)
    event = _events(samples, name, classes)
    if not settings.time:
        return NamedOutcome(Binary(event), classes.names, name, [_label_codes(samples, name)], [])
    follow_up = in_unit(read_follow_up(samples, settings, event, classes.names), reading.unit)
    if reading.training:
        samples.notes += unit_note(follow_up, reading.training)
        follow_up = as_in_training(follow_up, reading.training)
    if not reading.is_pooled:
        horizon, notes = settled_horizon(follow_up.horizon, follow_up.time, follow_up.scale.name)
        follow_up = follow_up._replace(horizon=horizon)
        samples.notes += notes
    timed = with_time(samples, _events(samples, name, classes), follow_up, settings)
    return NamedOutcome(
        timed.outcome,
        timed.classes or classes.names,
        name,
        [_label_codes(samples, name), timed.outcome.value],
        [timed.time],
        follow_up.scale,
    )


def _label_codes(samples: SampleFilter, name: str) -> Floats:
    labels = samples.labels(name, "outcome.column")
    return np.unique(labels, return_inverse=True)[1].astype(np.float64)


def _survival(
    samples: SampleFilter, event: Floats, follow_up: FollowUp, _: OutcomeSettings
) -> _Timed:
    """A cohort has no horizon only until it is pooled, which gives all of them one."""
    time = follow_up.time
    return _Timed(Survival(event, time, horizon=follow_up.horizon or float(time.max())), time, [])


def _events(samples: SampleFilter, name: str, classes: Classes) -> Floats:
    labels = samples.labels(name, "outcome.column")
    events = members_of(classes.positive, set(labels), classes.negative)
    return np.isin(labels, events).astype(np.float64)


def _at_horizon(
    samples: SampleFilter, event: Floats, follow_up: FollowUp, settings: OutcomeSettings
) -> _Timed:
    """Classify by whether the event came by the horizon, and drop those censored before it."""
    time, scale, horizon = follow_up
    assert horizon is not None
    dropout = (event == 0) & (time < horizon)
    samples.drop(f"Censored before {horizon:g} ({scale.name})", dropout)
    value = (event * (time <= horizon))[~dropout]
    outcome = Binary(value, horizon=horizon)
    if settings.censoring_weights:
        outcome = WeightedBinary(value, time[~dropout], time[dropout], horizon=horizon)
    when = scale.duration(horizon)
    return _Timed(outcome, time[~dropout], [f"no event by {when}", f"event by {when}"])


def _check_classes(named: NamedOutcome, name: str, samples: SampleFilter) -> None:
    value = named.outcome.value
    if not all(rows.any() for rows in named.outcome.required_samples().values()):
        raise InputError(
            f"There is only one class: all {len(value)} samples have {name} "
            f"{named.classes[int(value[0])]}. ({samples.flow.summary()}.)"
        )

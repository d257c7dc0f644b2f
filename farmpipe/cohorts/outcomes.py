"""From columns of labels and times to an outcome."""

from typing import NamedTuple, assert_never

import numpy as np

from farmpipe.cohorts.samples import SampleFilter, matching
from farmpipe.config.inputs import OutcomeSettings
from farmpipe.core.arrays import Floats
from farmpipe.core.errors import InputError
from farmpipe.core.outcomes import Binary, Continuous, Outcome, Survival, WeightedBinary
from farmpipe.core.text import listing, tally
from farmpipe.readers.cells import is_number, label_key

_PLAIN_CODINGS = (("0", "1"), ("false", "true"))
_MOST_CLASSES = 6
"""More different numbers than this are a measurement, and no grades or stages."""


class NamedOutcome(NamedTuple):
    outcome: Outcome
    classes: list[str]
    """What 0 and 1 stand for."""


class _Classes(NamedTuple):
    """The labels of each class, as the table spells them."""

    negative: list[str]
    positive: list[str]

    @property
    def names(self) -> list[str]:
        return [" or ".join(self.negative) or "censored", " or ".join(self.positive)]


def outcome_columns(settings: OutcomeSettings) -> list[str]:
    return [name for name in (settings.column, settings.time) if name]


def read_outcome(samples: SampleFilter, settings: OutcomeSettings) -> NamedOutcome:
    """Drop the samples whose outcome is not known, and return the outcome of the others."""
    match settings.type:
        case "continuous":
            return _continuous(samples, settings.column)
        case "binary":
            named = _binary(samples, settings)
        case "survival":
            named = _survival(samples, settings)
        case _:
            assert_never(settings.type)
    _check_classes(named, settings.column, samples)
    return named


def _continuous(samples: SampleFilter, name: str) -> NamedOutcome:
    values = _known_numbers(samples, name, "outcome.column")
    if np.ptp(values) == 0:
        raise InputError(f"The outcome {name} is {values[0]:g} in all {len(values)} samples.")
    return NamedOutcome(Continuous(values), [])


def _binary(samples: SampleFilter, settings: OutcomeSettings) -> NamedOutcome:
    classes = _keep_classes(samples, settings)
    if not settings.time:
        return NamedOutcome(Binary(_events(samples, settings.column, classes)), classes.names)
    time = _follow_up(samples, settings.time)
    return _at_horizon(samples, _events(samples, settings.column, classes), time, settings)


def _survival(samples: SampleFilter, settings: OutcomeSettings) -> NamedOutcome:
    assert settings.time is not None
    classes = _keep_classes(samples, settings)
    time = _follow_up(samples, settings.time)
    event = _events(samples, settings.column, classes)
    horizon = settings.horizon or _default_horizon(samples, time)
    _check_horizon(horizon, time, settings.time)
    return NamedOutcome(Survival(event, time, horizon=horizon), classes.names)


def _keep_classes(samples: SampleFilter, settings: OutcomeSettings) -> _Classes:
    """Find the two classes, and drop the samples that are in neither."""
    name, classes = settings.column, _classes(samples, settings)
    wanted = classes.positive + classes.negative
    labels = samples.labels(name, "outcome.column")
    samples.drop(f"{name} is missing", [not label for label in labels])
    known = [label for label in labels if label]
    others = sorted(set(known).difference(wanted))
    samples.drop(f"{name} is {listing(others, 5)}", [label not in wanted for label in known])
    return classes


def _events(samples: SampleFilter, name: str, classes: _Classes) -> Floats:
    labels = samples.labels(name, "outcome.column")
    return np.isin(labels, matching(classes.positive, set(labels))).astype(np.float64)


def _known_numbers(samples: SampleFilter, name: str, setting: str) -> Floats:
    values = samples.column(name, setting).numbers(samples.names)
    samples.drop(f"{name} is missing", np.isnan(values))
    return values[~np.isnan(values)]


def _classes(samples: SampleFilter, settings: OutcomeSettings) -> _Classes:
    name = settings.column
    labels = [label for label in samples.labels(name, "outcome.column") if label]
    if not labels:
        raise InputError(f"{name} is missing in all {len(samples.names)} samples.")
    found = sorted(set(labels))
    has = f"{name} has the values {tally(labels)}."
    wanted = settings.positive or _plain_positive(found, settings.negative)
    if not wanted:
        if len(found) == 1:
            raise InputError(f"There is only one class: {has} Two are needed.")
        if len(found) > _MOST_CLASSES and all(map(is_number, found)):
            raise InputError(
                f"{name} has {len(found)} different numbers. For a measurement, set outcome.type "
                "to continuous. A follow-up time goes in outcome.time, with type survival."
            )
        what = "an event" if settings.time else "the class to predict"
        raise InputError(f"{has} Set outcome.positive to the value or values that mean {what}.")
    positive, negative = matching(wanted, found), matching(settings.negative, found)
    for key, given, matched in (
        ("positive", wanted, positive),
        ("negative", settings.negative, negative),
    ):
        if given and not matched:
            raise InputError(
                f"No sample has {listing(given)}, the {key} class (outcome.{key}): {has}"
            )
        if absent := [value for value in given if not matching([value], found)]:
            samples.notes.append(f"No sample has {name} {listing(absent)} (outcome.{key}).")
    if both := set(positive) & set(negative):
        raise InputError(f"{min(both)} is in both outcome.positive and outcome.negative.")
    rest = [label for label in found if label not in positive]
    if not negative and len(rest) > 1:
        raise InputError(
            f"{has} Set outcome.negative to those that {listing(positive)} is compared with; "
            "samples with any other value are left out."
        )
    return _Classes(negative or rest, positive)


def _plain_positive(found: list[str], negative: list[str]) -> list[str]:
    keys = set(map(label_key, found))
    return [
        yes for no, yes in _PLAIN_CODINGS if keys <= {no, yes} and not matching(negative, [yes])
    ]


def _follow_up(samples: SampleFilter, name: str) -> Floats:
    time = _known_numbers(samples, name, "outcome.time")
    if (time < 0).any():
        first = int(np.argmax(time < 0))
        raise samples.column(name, "outcome.time").source.fault(
            f"{name} of sample {samples.names[first]} is {time[first]:g}, and follow-up cannot be "
            "negative. Correct it, or leave the cell empty to exclude the sample."
        )
    if not time.any():
        raise InputError(f"The follow-up {name} is 0 in all {len(time)} samples.")
    return time


def _default_horizon(samples: SampleFilter, time: Floats) -> float:
    median = np.median(time) or np.median(time[time > 0])
    horizon = float(np.clip(float(f"{median:.2g}"), time.min(), time.max()))
    samples.notes.append(
        f"Risk is stated at time {horizon:g}, the median follow-up. outcome.horizon sets another."
    )
    return horizon


def _check_horizon(horizon: float, time: Floats, name: str) -> None:
    if not time.min() <= horizon <= time.max():
        raise InputError(
            f"outcome.horizon is {horizon:g}, but {name} runs from {time.min():g} to "
            f"{time.max():g}. Give a horizon in that range, in the column's unit."
        )


def _at_horizon(
    samples: SampleFilter, event: Floats, time: Floats, settings: OutcomeSettings
) -> NamedOutcome:
    """Classify by whether the event came by the horizon, and drop those censored before it."""
    horizon = settings.horizon
    assert horizon is not None and settings.time is not None
    _check_horizon(horizon, time, settings.time)
    dropout = (event == 0) & (time < horizon)
    samples.drop(f"Censored before {horizon:g} ({settings.time})", dropout)
    value = (event * (time <= horizon))[~dropout]
    outcome = Binary(value, horizon=horizon)
    if settings.censoring_weights:
        outcome = WeightedBinary(value, time[~dropout], time[dropout], horizon=horizon)
    return NamedOutcome(outcome, [f"no event by {horizon:g}", f"event by {horizon:g}"])


def _check_classes(named: NamedOutcome, name: str, samples: SampleFilter) -> None:
    value = named.outcome.value
    if not all(rows.any() for rows in named.outcome.required_samples().values()):
        raise InputError(
            f"There is only one class: all {len(value)} samples have {name} "
            f"{named.classes[int(value[0])]}. ({samples.flow.summary()}.)"
        )

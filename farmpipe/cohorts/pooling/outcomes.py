"""Checking that the cohorts' outcomes mean the same, and describing them as one."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, permutations
from typing import NamedTuple, assert_never

import numpy as np

from farmpipe.cohorts.outcomes.classes import OR
from farmpipe.cohorts.outcomes.multiclass import (
    all_classes,
    as_classes,
    check_training_classes,
    class_names,
)
from farmpipe.cohorts.outcomes.time_scales import other_unit, settled_horizon
from farmpipe.cohorts.outcomes.units import Magnitude
from farmpipe.config.inputs import PoolSettings
from farmpipe.core.assumptions import Assumption
from farmpipe.core.cohort import Member
from farmpipe.core.errors import InputError, TooFewError
from farmpipe.core.outcome_base import TimeScale
from farmpipe.core.outcomes import Binary, Continuous, Multiclass, Survival
from farmpipe.core.text import joined
from farmpipe.readers.tables.cells import is_number, label_key

_ANSWERS = {"yes", "no", "y", "n", "true", "false", "t", "f"}
"""These labels say nothing by themselves, since their column may be `alive` or `dead`."""
_UNAFFECTED = {"alive", "living", "censored", "control", "healthy", "normal", "benign", "no event"}
"""These labels count as one, since one cohort's controls are another's healthy subjects."""


class SharedOutcome(NamedTuple):
    name: str
    classes: list[str]
    time_scale: TimeScale
    horizon: float | None
    notes: list[str]
    warnings: list[str]


def shared_outcome(members: Sequence[Member], settings: PoolSettings) -> SharedOutcome:
    """Return what the cohorts' outcomes have in common, and refuse those that cannot be pooled."""
    names = [member.cohort.outcome_name for member in members]
    name = OR.join(dict.fromkeys(names))
    match members[0].cohort.data.outcome:
        case Continuous():
            return SharedOutcome(name, [], TimeScale(), None, [], _unit_warnings(members))
        case Multiclass(classes=classes):
            return SharedOutcome(name, list(classes), TimeScale(), None, [], _lacking(members))
        case Binary() | Survival():
            timed = [member for member in members if member.cohort.time_scale.name]
            _refuse_other_time_unit(timed, settings)
            scale = _time_scale(timed)
            horizon, notes = _horizon(timed, scale, settings)
            notes += _unit_note(timed) + _one_class_notes(members)
            warnings = _reversal_warnings(members)
            return SharedOutcome(name, _classes(members), scale, horizon, notes, warnings)
        case unknown:
            assert_never(unknown)


def in_shared_classes(members: Sequence[Member], settings: PoolSettings) -> Sequence[Member]:
    """Give the cohorts of a multiclass outcome the same codes, and refuse a class too small."""
    outcomes = [
        as_read for m in members if isinstance(as_read := m.cohort.data.outcome, Multiclass)
    ]
    if not outcomes:
        return members
    classes = class_names(settings.outcome.classes) or all_classes(outcomes)
    coded, values = [], []
    for member, as_read in zip(members, outcomes, strict=True):
        try:
            outcome = as_classes(as_read, classes)
        except InputError as error:
            raise InputError(f"Cohort {member.name}: {error}") from None
        data = replace(member.cohort.data, outcome=outcome)
        coded.append(replace(member, cohort=replace(member.cohort, data=data, classes=classes)))
        values.append(outcome.value)
    check_training_classes(Multiclass(np.concatenate(values), classes), settings.outcome.column)
    return coded


def _lacking(members: Sequence[Member]) -> list[str]:
    """Warn of the classes that one cohort alone has, as happens where their labels differ."""
    alone: dict[str, list[str]] = {}
    for code, name in enumerate(members[0].cohort.classes):
        holders = [member.name for member in members if code in member.cohort.data.outcome.value]
        if len(holders) == 1:
            alone.setdefault(holders[0], []).append(name)
    return [
        f"Only {cohort} has the {'class' if len(names) == 1 else 'classes'} {joined(names)}, which "
        "no left-out cohort can test. If the cohorts' labels differ, list the study's classes in "
        "the top-level outcome.classes, and each cohort's labels in its own, in the same order."
        for cohort, names in alone.items()
    ]


def _unit_warnings(members: Sequence[Member]) -> list[str]:
    """Warn of a measurement that seems to be in two units, and refuse one that is written so."""
    units = {member.cohort.coding.outcome_unit: member.name for member in members}
    if len(written := [f"in {unit} in {name}" for unit, name in units.items() if unit]) > 1:
        raise InputError(f"The outcome is written {joined(written)}. Give it in one unit.")
    sizes = {member.name: Magnitude.of(member.cohort.data.outcome.value) for member in members}
    for first, second in permutations(sizes, 2):
        if sizes[first].in_smaller_unit_than(sizes[second]):
            return [
                f"The outcome is about {sizes[first].size / sizes[second].size:.0f} times larger "
                f"in {first} than in {second}, so {first} decides the fit. Give it in one unit, "
                "and set transform in the outcome of a cohort that alone is not logged."
            ]
    return []


def _refuse_other_time_unit(timed: Sequence[Member], settings: PoolSettings) -> None:
    for first, second in combinations(timed, 2):
        units = [member.cohort.time_scale.unit for member in (first, second)]
        if all(units) and units[0] != units[1]:
            raise InputError(
                f"The follow-up of {first.name} is written in {units[0]}, and that of "
                f"{second.name} in {units[1]}. Set outcome.unit to the unit of the study, and "
                "both are converted."
            )
        if {first.name, second.name} <= set(settings.stated_units) or (
            all(units) and not settings.outcome.unit
        ):
            continue
        if finding := other_unit(first.cohort.time_scale, second.cohort.time_scale, second.name):
            raise InputError(
                f"Cohort {first.name}: {finding} Give each of the two its unit (days, weeks, "
                "months or years), as in outcome: {unit: months}, and the times are converted."
            )


def _unit_note(timed: Sequence[Member]) -> list[str]:
    """Name the cohorts whose follow-up is pooled as it is, though nothing gives its unit."""
    unknown = [member.name for member in timed if not member.cohort.time_scale.unit]
    if len(timed) < 2 or not unknown:
        return []
    text = f"The follow-up is taken to be in one unit, though none is given for {joined(unknown)}."
    return [Assumption("unit of time", text, "data.outcome.unit")]


def _time_scale(timed: Sequence[Member]) -> TimeScale:
    if not timed:
        return TimeScale()
    names, units, lengths, paces = zip(*(member.cohort.time_scale for member in timed), strict=True)
    unit = units[0] if len(set(units)) == 1 else None
    name = OR.join(dict.fromkeys(names))
    return TimeScale(name, unit, float(np.median(lengths)), float(np.median(paces)))


def _horizon(
    timed: Sequence[Member], scale: TimeScale, settings: PoolSettings
) -> tuple[float | None, list[str]]:
    """Return the study's horizon, with notes on it. A binary outcome was read at its horizon."""
    outcomes = {member.name: member.cohort.data.outcome for member in timed}
    times = {
        name: outcome.time for name, outcome in outcomes.items() if isinstance(outcome, Survival)
    }
    if not times:
        return next((outcome.horizon for outcome in outcomes.values()), None), []
    time = np.concatenate(list(times.values()))
    horizon, notes = settled_horizon(settings.outcome.horizon, time, scale.name)
    if short := [name for name, follow_up in times.items() if follow_up.max() < horizon]:
        notes.append(
            f"The follow-up of {joined(short)} ends before the horizon, so the metrics at the "
            "horizon say little there. The C-index does not depend on it."
        )
    return horizon, notes


def _one_class_notes(members: Sequence[Member]) -> list[str]:
    """Name the cohorts that lack a kind of sample, and refuse a study that does."""
    required = {member.name: member.cohort.data.outcome.required_samples() for member in members}
    notes = []
    for kind in required[members[0].name]:
        lacking = [name for name, marks in required.items() if not marks[kind].any()]
        if len(lacking) == len(members):
            raise TooFewError(f"No cohort has {kind}. Check outcome.positive and outcome.negative.")
        if lacking:
            notes.append(
                f"There are no {kind} in {joined(lacking)}. Samples are compared only within a "
                "cohort, so such a cohort adds next to nothing, and cannot test a model."
            )
    return notes


def _labels(member: Member, code: int) -> list[str]:
    """Return the labels of one class, if the cohort has any sample of it."""
    if code not in member.cohort.data.outcome.value:
        return []
    return member.cohort.classes[code].split(OR)


def _classes(members: Sequence[Member]) -> list[str]:
    names = []
    for code in range(len(members[0].cohort.classes)):
        labels = {label_key(label): label for member in members for label in _labels(member, code)}
        names.append(OR.join(labels.values()) or members[0].cohort.classes[code])
    return names


def _reversal_warnings(members: Sequence[Member]) -> list[str]:
    """Warn of a word that marks the positive class in one cohort, and the other in a second."""
    told_apart = {
        key
        for member in members
        for key in set(map(label_key, _labels(member, 0))) & set(map(label_key, _labels(member, 1)))
    }

    def key_of(label: str) -> str:
        """Where a cohort's two classes differ only in case, as Rr and rr do, case counts."""
        return label if label_key(label) in told_apart else label_key(label)

    def meanings(member: Member, code: int) -> dict[str, str]:
        keys = {key_of(label): label for label in _labels(member, code)}
        return {
            "unaffected" if key in _UNAFFECTED else key: label
            for key, label in keys.items()
            if not is_number(key) and key not in _ANSWERS
        }

    for first, second in permutations(members, 2):
        positive, negative = meanings(first, 1), meanings(second, 0)
        if both := sorted(positive.keys() & negative.keys()):
            return [
                f"The outcome seems reversed: {positive[both[0]]} is positive in {first.name}, and "
                f"{negative[both[0]]} is negative in {second.name}. Their effects would cancel. "
                "Set positive in each cohort's outcome to the same condition."
            ]
    return []

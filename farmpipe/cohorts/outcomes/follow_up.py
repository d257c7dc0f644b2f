"""From one or more columns of durations, or two of dates, to each sample's follow-up."""

import math
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.outcomes.suspect_values import code_warnings
from farmpipe.cohorts.sample_tables.samples import SampleFilter, without_codes
from farmpipe.config.outcome import DateSettings, OutcomeSettings
from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.assumptions import Assumption
from farmpipe.core.choices import DAYS
from farmpipe.core.errors import InputError
from farmpipe.core.outcome_base import TimeScale
from farmpipe.readers.tables.cells import is_number
from farmpipe.readers.tables.dates import days_between, is_date, kind_of_dates
from farmpipe.readers.tables.sample_table import Column
from farmpipe.readers.tables.units import count_units, split_unit, usual_unit

_SETTING = "outcome.time"
_MOST_MISSING = 0.25
"""If more of one status lack their follow-up, leaving those samples out distorts every risk."""
_PLAIN_EXCESS = 0.15
"""That share must also exceed the other status's by this much, however large the cohort."""
_CHANCE = 0.005
"""Fisher's p-value below which that excess is no accident."""
_TIME_WORDS = re.compile(r"follow|contact|death|alive|surv|days|weeks|months|years|time", re.I)
_LONG_QUANTILE = 0.9
"""This quantile of the times stands for a study's length, since one wild value does not move it."""


class FollowUp(NamedTuple):
    time: Floats
    scale: TimeScale
    horizon: float | None
    """The horizon is in the unit of `time`."""


def read_follow_up(
    samples: SampleFilter, settings: OutcomeSettings, event: Floats, statuses: list[str]
) -> FollowUp:
    """Drop the samples without follow-up, and return that of the others.

    `statuses` says what 0 and 1 in `event` stand for.
    """
    columns = settings.time_columns
    unit: str | None = settings.unit
    read = [without_codes(samples.column(name, _SETTING), settings.missing) for name in columns]
    if isinstance(settings.time, DateSettings):
        unit, name = unit or "days", f"{columns[0]} to {' or '.join(columns[1:])}"
        days, notes = days_between(read[0], read[1:], samples.names)
        time = days / DAYS[unit]
        samples.notes += notes
        if settings.horizon and not settings.unit:
            text = f"The horizon, {settings.horizon:g}, is taken to be in days."
            samples.notes.append(Assumption("unit of time", text, samples.outcome_key("unit")))
    else:
        name, time = " or ".join(columns), np.full(len(event), np.nan)
        unit = _unit(read, settings, name)
        for column in read:
            time = np.where(np.isnan(time), _durations(samples, column, unit), time)
        unit = unit if unit in DAYS else None
    missing = np.isnan(time)
    _check_missing_alike(samples, settings, missing, event, statuses)
    samples.drop(f"{name} is missing", missing)
    time = time[~missing]
    if (time < 0).any():
        first = int(np.argmax(time < 0))
        raise samples.column(columns[0], _SETTING).source.fault(
            f"{name} of sample {samples.names[first]} is {time[first]:g}, and follow-up cannot be "
            "negative. Correct it, or leave the cell empty to exclude the sample. If it stands "
            "for unknown, list it in outcome.missing."
        )
    if not time.any():
        raise InputError(f"The follow-up {name} is 0 in all {len(time)} samples.")
    samples.warnings += code_warnings(name, time, samples.names, "list it in outcome.missing")
    length = float(np.quantile(time[time > 0], _LONG_QUANTILE))
    pace = float(time.sum() / max(event[~missing].sum(), 1))
    return FollowUp(time, TimeScale(name, unit, length, pace), settings.horizon)


def _unit(columns: list[Column], settings: OutcomeSettings, name: str) -> str | None:
    """Return the unit that the config states, or else the one written in the cells."""
    cells = [cell for column in columns for cell in column.cells if not is_date(cell)]
    written, unit = sorted(count_units(cells)), settings.unit or usual_unit(cells)
    if not written:
        return settings.unit
    is_bare = any(column.has_bare_numbers for column in columns)
    if not settings.unit and (is_bare or (len(written) > 1 and settings.horizon)):
        example = next(cell for cell in cells if split_unit(cell)[1] == written[0])
        raise columns[0].source.fault(
            f"{name} is {example[:40]!r} for one sample, but not every cell has that unit. Write "
            "one unit in all cells or in none, or set outcome.unit to that of the "
            f"{'bare numbers' if is_bare else 'horizon'}, and the others are converted."
        )
    return unit


def _durations(samples: SampleFilter, column: Column, unit: str | None) -> Floats:
    name = column.name
    kind = "dates" if any(map(is_date, set(column.cells))) else None
    if kind is None:
        column = replace(column, stated_unit=unit or "")
        time = column.numbers(samples.names)
        samples.notes += column.number_notes
        kind = kind_of_dates(name, time)
    if kind is not None:
        raise column.source.fault(
            f"{name} holds {kind}, such as {next(filter(None, column.labels(samples.names)))}, "
            "and follow-up must be a duration. Name a column of durations, or two of full dates: "
            f"time: {{from: START, to: {name}}}."
        )
    return time


def _check_missing_alike(
    samples: SampleFilter,
    settings: OutcomeSettings,
    missing: Mask,
    event: Floats,
    statuses: list[str],
) -> None:
    """Refuse follow-up that is missing far more often in one status than in the other."""
    for code, status in enumerate(statuses):
        ours, other = missing[event == code], missing[event != code]
        if not (len(ours) and len(other)) or ours.mean() <= _MOST_MISSING:
            continue
        if ours.mean() - other.mean() < _PLAIN_EXCESS or _fisher(ours, other) > _CHANCE:
            continue
        columns = settings.time_columns
        remedy = "Fill in their follow-up, or list in outcome.time the columns that hold it."
        if isinstance(settings.time, DateSettings):
            remedy = (
                "Fill in their dates. If the event and the last contact have a column each, list "
                f"both: time: {{from: {columns[0]}, to: [EVENT, LAST_CONTACT]}}."
            )
        elif second := _likely_column(samples, missing & (event == code), settings):
            remedy = f"If {second} holds theirs, write time: [{', '.join([*columns, second])}]."
        raise InputError(
            f"The follow-up ({', '.join(columns)}) is missing for {ours.sum():,} of {len(ours):,} "
            f"samples whose {settings.column} is {status}, and for {other.sum():,} of the "
            f"{len(other):,} others. Leaving them out would distort every risk. {remedy}"
        )


def _fisher(first: Mask, other: Mask) -> float:
    """Return the chance that so many or more of the marks fall in `first` at random."""
    marks = int(first.sum() + other.sum())
    ways = sum(
        math.comb(len(first), count) * math.comb(len(other), marks - count)
        for count in range(int(first.sum()), min(marks, len(first)) + 1)
    )
    return ways / math.comb(len(first) + len(other), marks)


def _likely_column(samples: SampleFilter, lacking: Mask, settings: OutcomeSettings) -> str | None:
    """Return the column that is named like a follow-up and has numbers for most who lack one."""
    used = {samples.table.column(name, _SETTING).name for name in settings.time_columns}
    rows = samples.flow.kept[lacking]
    hints = {}
    for name, column in samples.table.columns.items():
        cells = [column.cells[row] for row in rows]
        known = sum(is_number(cell) and not cell.startswith("-") for cell in cells)
        if name not in used and _TIME_WORDS.search(name) and 2 * known > len(rows):
            hints[name] = len(_TIME_WORDS.findall(name)), known
    return max(hints, key=hints.__getitem__, default=None)

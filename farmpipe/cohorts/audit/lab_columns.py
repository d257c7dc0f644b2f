"""The columns that record the lab's work: batches, which are strata, and the other technical ones.

A setting may name either kind. Otherwise they are found by their names.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.audit.columns import TypedColumn, is_technical, names_a_batch
from farmpipe.cohorts.sample_tables.samples import SampleFilter
from farmpipe.config.inputs import AuditSettings
from farmpipe.core.arrays import Indices
from farmpipe.core.assumptions import Assumption
from farmpipe.core.dataset import Technical
from farmpipe.core.errors import InputError
from farmpipe.core.text import counted, listing

_UNKNOWN = "unknown"
_LEAST_KNOWN = 0.5
"""A finding is tested on the samples that have a technical number, so most of them must."""


class BatchColumn(NamedTuple):
    name: str
    levels: list[str]
    codes: Indices
    """(n,) each sample's position in `levels`."""


class LabColumns(NamedTuple):
    batches: list[BatchColumn]
    """The column with the fewest levels comes first."""
    technical: list[Technical]


def lab_columns(
    samples: SampleFilter,
    columns: Mapping[str, TypedColumn],
    settings: AuditSettings,
    roles: Mapping[str, str],
    are_optional: bool,
) -> LabColumns:
    """Sort out the batches and the technical columns.

    `roles` says what other settings use a column for, such as "the outcome". Named columns
    `are_optional` where the settings serve other cohorts too.
    """
    stated_batches = _stated(samples, "batch", settings.batch, roles, are_optional)
    roles = {**roles, **dict.fromkeys(stated_batches, "a batch")}
    stated = _stated(samples, "technical", settings.technical, roles, are_optional)
    free = sorted(columns.keys() - roles.keys() - set(stated))
    batch_names = stated_batches if settings.batch is not None else filter(names_a_batch, free)
    batches, technical = [], []
    for name in batch_names:
        batches += _as_batch(samples, columns[name].as_sets(), name in stated_batches)
        # Small batches are merged, and a drift from one to the next then remains.
        if (name in stated_batches or columns[name].is_date) and settings.technical != []:
            technical += _trend(columns[name], is_stated=False)
    for name in stated:
        technical += _as_stated(columns[name])
    for name in free if settings.technical is None else []:
        if is_technical(columns[name]) and (found := list(_readings(columns[name], False))):
            technical += found
            text = f"{name} is technical, by its name. If it follows the outcome, it is a hurdle."
            samples.notes.append(Assumption("technical column", text, "technical"))
    return LabColumns(sorted(batches, key=lambda column: len(column.levels)), technical)


def _stated(
    samples: SampleFilter,
    key: str,
    named: list[str] | None,
    roles: Mapping[str, str],
    are_optional: bool,
) -> list[str]:
    names = set()
    for name in named or []:
        if are_optional and not samples.table.find(name):
            samples.notes.append(f"This cohort has no column {name}, which {key} names.")
            continue
        column = samples.table.column(name, key)
        if column.name in roles:
            raise InputError(
                f"{key}: {column.name} is also {roles[column.name]}. A column can be only one "
                "of the two, so remove it from the other."
            )
        names.add(column.name)
    return sorted(names)


def _as_batch(samples: SampleFilter, column: TypedColumn, is_stated: bool) -> list[BatchColumn]:
    """Code the labels. The samples without one are a level, as they may share a source."""
    missing = column.labels.count("")
    levels = [*column.levels, _UNKNOWN] if missing else column.levels
    flaw = ""
    if len(levels) == 1:
        flaw = f"it is {listing(levels)} in every sample"
    elif not column.repeats:
        flaw = f"most samples have a value of their own ({listing(levels)})"
    if flaw:
        samples.notes += [f"{column.name} gives no batches, since {flaw}."] if is_stated else []
        return []
    if missing:
        samples.notes.append(
            f"{column.name} is missing in {counted(missing, 'sample')}, which count as the batch "
            f"`{_UNKNOWN}`."
        )
    return [BatchColumn(column.name, levels, column.codes)]


def _as_stated(column: TypedColumn) -> list[Technical]:
    if column.numbers is None and column.levels and not column.repeats:
        raise InputError(
            f"technical: most samples have a {column.name} of their own "
            f"({listing(column.levels)}). Give a column of numbers, dates or repeated labels."
        )
    return list(_readings(column, is_stated=True))


def _readings(column: TypedColumn, is_stated: bool) -> Iterator[Technical]:
    """Yield the ways in which genes could reflect a column: by its trend, and level by level."""
    if is_stated or column.is_known.mean() >= _LEAST_KNOWN:
        yield from _trend(column, is_stated)
    sets, numbers = column.as_sets(), column.numbers
    is_measurement = numbers is not None and not column.is_date and np.any(numbers % 1 > 0)
    if sets.repeats and np.ptp(sets.codes) and not is_measurement:
        yield Technical(column.name, 1.0 * sets.codes, True, is_stated and numbers is None)


def _trend(column: TypedColumn, is_stated: bool) -> list[Technical]:
    if column.numbers is None or len(column.levels) < 2:
        return []
    return [Technical(column.name, column.numbers, False, is_stated)]

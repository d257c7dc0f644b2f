"""The columns that give a cohort's batches: those that `batch` names, or those called so."""

import re
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.ids import sorted_labels
from farmpipe.cohorts.samples import SampleFilter
from farmpipe.core.arrays import Indices
from farmpipe.core.errors import InputError
from farmpipe.core.text import counted, listing
from farmpipe.readers.cells import name_key
from farmpipe.readers.sample_table import Column

_BATCH_NAME = re.compile(
    r"(characteristics?(ch\d)?|comment|factorvalue|parametervalue)?"
    r"(batch(es)?|plates?|study|studies|datasets?|platforms?|cent(re|er)s?)"
    r"(id|identifier|name|number|num|no|nr|code|label)?(ch)?\d?"
)
"""With the wrapping of GEO and ArrayExpress, and the number of a repeated name."""
_UNKNOWN = "unknown"
_MOST_ALONE = 0.5
"""Where more of the samples have a value of their own, the column holds ids, as `study_id` may."""


class BatchColumn(NamedTuple):
    name: str
    levels: list[str]
    codes: Indices
    """(n,) each sample's position in `levels`."""


class BatchRule(NamedTuple):
    named: list[str] | None
    """The columns that `batch` names, or None to go by the columns' own names."""
    is_optional: bool = False
    """Whether the setting serves other cohorts too, so that this one may lack its columns."""


def batch_columns(
    samples: SampleFilter, rule: BatchRule, roles: dict[str, str]
) -> list[BatchColumn]:
    """Return the columns that divide the samples into batches, the coarsest first.

    `roles` says what other settings use a column for, such as "the outcome".
    """
    taken = {used.name: role for name, role in roles.items() if (used := samples.table.find(name))}
    if rule.named is None:
        names = [name for name in samples.table.columns if _BATCH_NAME.fullmatch(name_key(name))]
        names = [name for name in names if name not in taken]
    else:
        names = _named_columns(samples, rule.named, rule.is_optional, taken)
    columns = []
    for name in sorted(set(names)):
        column = _coded(samples.column(name, "batch"), samples.names)
        flaw = _flaw(column)
        if not flaw:
            columns.append(column)
            samples.notes += _missing_notes(column)
        elif rule.named:
            samples.notes.append(f"{name} gives no batches, since {flaw}.")
    return sorted(columns, key=lambda column: len(column.levels))


def _named_columns(
    samples: SampleFilter, named: list[str], is_optional: bool, taken: dict[str, str]
) -> list[str]:
    names = []
    for name in named:
        if is_optional and not samples.table.find(name):
            samples.notes.append(f"This cohort has no column {name}, so that gives no batches.")
            continue
        column = samples.table.column(name, "batch")
        if column.name in taken:
            raise InputError(
                f"batch: {column.name} is also {taken[column.name]}. A column can be only one "
                "of the two, so remove it from the other."
            )
        names.append(column.name)
    return names


def _coded(column: Column, samples: list[str]) -> BatchColumn:
    """Code the labels. The samples without one are a level, as they may share a source."""
    labels = [label or _UNKNOWN for label in column.with_conflicts_joined().labels(samples)]
    levels = sorted_labels(labels)
    code_of = {level: code for code, level in enumerate(levels)}
    return BatchColumn(column.name, levels, np.array([code_of[label] for label in labels]))


def _flaw(column: BatchColumn) -> str:
    """Say why a column divides the samples into no batches, if so."""
    if len(column.levels) == 1:
        return f"it is {listing(column.levels)} in every sample"
    sizes = np.bincount(column.codes)[np.array(column.levels) != _UNKNOWN]
    if np.count_nonzero(sizes == 1) > _MOST_ALONE * sizes.sum():
        return f"most samples have a value of their own ({listing(column.levels)})"
    return ""


def _missing_notes(column: BatchColumn) -> list[str]:
    if _UNKNOWN not in column.levels:
        return []
    count = int(np.sum(column.codes == column.levels.index(_UNKNOWN)))
    return [
        f"{column.name} is missing in {counted(count, 'sample')}, which count as the batch "
        f"`{_UNKNOWN}`."
    ]

"""The levels of the columns that `subgroups` names."""

from collections.abc import Sequence

import numpy as np

from farmpipe.cohorts.audit.explained import is_known
from farmpipe.core.arrays import Columns, Mask
from farmpipe.core.cohort import Cohort
from farmpipe.core.errors import InputError
from farmpipe.core.text import listing
from farmpipe.readers.tables.cells import name_key

MOST_LEVELS = 12
_MOST_CODES = 5
"""A number with more distinct values, such as an age, is divided at its median."""


def subgroups_of(
    columns: Sequence[str], clinical: Columns, cohort: Cohort
) -> dict[str, dict[str, Mask]]:
    """Return the samples of each level of each column. One without a value is in no level."""
    names = {name_key(name): name for name in clinical if name != "sample"}
    of_outcome = {name_key(cohort.outcome_name), name_key(cohort.time_scale.name)}
    subgroups = {}
    for column in columns:
        if name_key(column) in of_outcome:
            raise InputError(f"subgroups has {column}, which is the outcome itself. Remove it.")
        if not (name := column if column in clinical else names.get(name_key(column))):
            raise InputError(
                f"subgroups has {column}, which is no column in which the training samples form "
                f"groups. Those are {listing(names.values(), 20)}."
            )
        subgroups[name] = _levels(np.asarray(clinical[name]))
        if len(subgroups[name]) > MOST_LEVELS:
            raise InputError(
                f"subgroups has {column}, with {len(subgroups[name]):,} levels. Merge them into "
                f"at most {MOST_LEVELS} in a new column."
            )
    return subgroups


def _levels(values: np.ndarray) -> dict[str, Mask]:
    known = values[is_known(values)]
    distinct = sorted(set(known.tolist()))
    if values.dtype.kind != "f":
        return {level: values == level for level in distinct}
    if len(distinct) <= _MOST_CODES:
        return {f"{level:.10g}": values == level for level in distinct}
    middle = min(np.median(known), distinct[-2])
    return {f"up to {middle:.10g}": values <= middle, f"over {middle:.10g}": values > middle}

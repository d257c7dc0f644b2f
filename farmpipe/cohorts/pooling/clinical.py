"""The cohorts' sample tables as one, with each covariate coded once over all of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, permutations
from pathlib import Path

import numpy as np

from farmpipe.cohorts.covariates import is_numeric
from farmpipe.cohorts.outcomes.units import Magnitude
from farmpipe.config.covariates import CovariateSettings
from farmpipe.core.arrays import Floats
from farmpipe.core.cohort import Member
from farmpipe.core.errors import InputError
from farmpipe.core.text import listing
from farmpipe.readers.files.source import Source
from farmpipe.readers.tables.cells import label_key, name_key
from farmpipe.readers.tables.sample_table import Column, SampleTable
from farmpipe.readers.tables.units import usual_unit

_SOURCE = Source(Path("The cohorts' sample tables"), decimal=".")


def pooled_table(members: Sequence[Member]) -> SampleTable:
    """Return a row for every sample. Names that differ in case or punctuation are one column."""
    count = sum(len(member.cohort.samples) for member in members)
    columns: dict[tuple[str, int], tuple[str, list[str]]] = {}
    start = 0
    for member in members:
        rows = slice(start, start + len(member.cohort.samples))
        # The covariates come first, so that they win over a column that is spelt nearly alike.
        seen = Counter[str]()
        for name, cells in member.cells.items():
            key = name_key(name), seen[name_key(name)]
            seen[name_key(name)] += 1
            columns.setdefault(key, (name, [""] * count))[1][rows] = cells
        start = rows.stop
    pooled = SampleTable.of(_SOURCE, columns.values()).columns
    return SampleTable(
        {
            name: replace(column, stated_unit=usual_unit(column.cells))
            for name, column in pooled.items()
        }
    )


def check_covariate(
    members: Sequence[Member], pooled: Column, setting: CovariateSettings
) -> list[str]:
    """Refuse a covariate that the cohorts record in different ways, and name levels they lack."""
    name = setting.column
    columns = {member.name: replace(pooled, cells=member.cells[name]) for member in members}
    numbers = {
        member.name: columns[member.name].numbers(member.cohort.samples)
        for member in members
        if is_numeric(columns[member.name], member.cohort.samples, setting)
    }
    if len(numbers) == len(members):
        _refuse_other_unit(name, numbers)
        return []
    levels = {cohort: _levels(column) for cohort, column in columns.items()}
    for first, second in combinations(levels, 2):
        ours, theirs = levels[first], levels[second]
        is_mixed = (first in numbers) != (second in numbers)
        if ours.keys().isdisjoint(theirs) and (is_mixed or min(len(ours), len(theirs)) > 1):
            raise InputError(
                f"The covariate {name} is {listing(ours.values(), 4)} in {first}, and "
                f"{listing(theirs.values(), 4)} in {second}. Write it alike in every cohort. If "
                "each cohort has levels of its own, such as hospitals, give it as batch instead."
            )
    return _lacking_levels(name, levels)


def _levels(column: Column) -> dict[str, str]:
    return {label_key(cell): cell for cell in sorted(set(column.cells)) if cell}


def _lacking_levels(name: str, levels: dict[str, dict[str, str]]) -> list[str]:
    everywhere = {key: level for present in levels.values() for key, level in present.items()}
    lacking = [
        f"{listing(level for key, level in everywhere.items() if key not in present)} in {cohort}"
        for cohort, present in levels.items()
        if len(present) < len(everywhere)
    ]
    return [f"No sample has {name} {'; or '.join(lacking)}."] if lacking else []


def _refuse_other_unit(name: str, values: dict[str, Floats]) -> None:
    for first, second in permutations(values, 2):
        if Magnitude.of(values[first]).in_smaller_unit_than(Magnitude.of(values[second])):
            high, low = (np.nanquantile(values[cohort], 0.75) for cohort in (first, second))
            raise InputError(
                f"The covariate {name} seems to be in another unit in {first} than in {second}: "
                f"its upper quartile is {high:.4g}, against {low:.4g}. Give it in one unit. If "
                "the cohorts truly differ so much, give its log."
            )

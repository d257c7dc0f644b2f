"""The cohorts' sample tables as one, with each covariate coded once over all of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, permutations
from pathlib import Path

import numpy as np

from farmpipe.cohorts.covariates import coding_notes, is_numeric
from farmpipe.cohorts.outcomes.units import Magnitude
from farmpipe.config.inputs import CovariateSettings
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
        {name: replace(own, stated_unit=usual_unit(own.cells)) for name, own in pooled.items()}
    )


def check_covariate(members: Sequence[Member], setting: CovariateSettings) -> list[str]:
    """Refuse a covariate that the cohorts record in different ways, and note its coding."""
    name = setting.column
    unit = usual_unit(cell for member in members for cell in member.cells[name])
    columns = {
        member.name: Column(name, member.cells[name], _SOURCE, stated_unit=unit)
        for member in members
    }
    samples = {member.name: member.cohort.samples for member in members}
    numeric = [own for own in columns if is_numeric(columns[own], samples[own], setting)]
    cells = [cell for column in columns.values() for cell in column.cells]
    everyone = [sample for names in samples.values() for sample in names]
    pooled = Column(name, cells, _SOURCE, stated_unit=unit)
    if len(numeric) == len(members):
        _refuse_other_unit(name, {own: columns[own].numbers(samples[own]) for own in numeric})
        return coding_notes(pooled, everyone, setting)
    levels = {own: _levels(column) for own, column in columns.items()}
    for first, second in combinations(levels, 2):
        ours, theirs = levels[first], levels[second]
        is_mixed = (first in numeric) != (second in numeric)
        if ours.keys().isdisjoint(theirs) and (is_mixed or min(len(ours), len(theirs)) > 1):
            raise InputError(
                f"The covariate {name} is {listing(ours.values(), 4)} in {first}, and "
                f"{listing(theirs.values(), 4)} in {second}. Write it alike in every cohort. If "
                "each cohort has levels of its own, such as hospitals, give it as batch instead."
            )
    return coding_notes(pooled, everyone, setting) + _lacking_levels(name, levels)


def _levels(column: Column) -> dict[str, str]:
    return {label_key(cell): cell for cell in sorted(set(column.cells)) if cell}


def _lacking_levels(name: str, levels: dict[str, dict[str, str]]) -> list[str]:
    everywhere = {key: level for own in levels.values() for key, level in own.items()}
    lacking = [
        f"{listing(level for key, level in everywhere.items() if key not in own)} in {cohort}"
        for cohort, own in levels.items()
        if len(own) < len(everywhere)
    ]
    return [f"No sample has {name} {'; or '.join(lacking)}."] if lacking else []


def _refuse_other_unit(name: str, values: dict[str, Floats]) -> None:
    for first, second in permutations(values, 2):
        if Magnitude.of(values[first]).in_smaller_unit_than(Magnitude.of(values[second])):
            high, low = (np.nanquantile(values[own], 0.75) for own in (first, second))
            raise InputError(
                f"The covariate {name} seems to be in another unit in {first} than in {second}: "
                f"its upper quartile is {high:.4g}, against {low:.4g}. Give it in one unit. If "
                "the cohorts truly differ so much, give its log."
            )

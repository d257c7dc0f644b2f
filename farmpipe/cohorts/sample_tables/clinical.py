"""Coding clinical columns as numbers, in the same way for training and for new samples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.ids import simplified
from farmpipe.core.arrays import Columns, Floats
from farmpipe.core.cohort import Covariate
from farmpipe.core.errors import InputError
from farmpipe.core.text import counted, listing
from farmpipe.core.transforms import TRANSFORMS
from farmpipe.readers.tables.cells import label_key
from farmpipe.readers.tables.sample_table import Column, SampleTable
from farmpipe.readers.tables.units import count_units, is_measurement

MAX_LEVELS = 30
"""Each level costs an unpenalised coefficient, and a column with more is likely an id or a date."""


class CodedCovariates(NamedTuple):
    values: Floats
    """(terms, samples) with NaN where a value is missing."""
    notes: list[str]


def encode(
    table: SampleTable, samples: Sequence[str], covariates: list[Covariate]
) -> CodedCovariates:
    """Code each covariate as a number or as indicators, with a note on its missing values."""
    blocks: list[Floats] = [np.empty((0, len(samples)))]
    notes = []
    for name, levels, unit, transform in covariates:
        column = replace(table.column(name, "covariates"), stated_unit=unit)
        if levels:
            block = _indicators(column, samples, levels)
        else:
            block = _numbers(column, samples, transform)[None]
            notes += column.number_notes
        missing = int(np.isnan(block[0]).sum())
        if missing == len(samples) > 1:
            raise column.source.fault(f"the covariate {name} is missing in every sample.")
        if missing:
            notes.append(
                f"{name} is missing in {counted(missing, 'sample')}, and is filled with its "
                "training mean."
            )
        blocks.append(block)
    return CodedCovariates(np.concatenate(blocks), notes)


def _numbers(column: Column, samples: Sequence[str], name: str) -> Floats:
    """Return the column's numbers after the transform of this name."""
    values = column.numbers(samples)
    if name not in TRANSFORMS:
        return values
    transform = TRANSFORMS[name]
    if len(outside := np.flatnonzero(values <= transform.bound)):
        remedy = " For a count with zeros, use log1p." if values[outside].min() == 0 else ""
        raise column.source.fault(
            f"{column.name} of sample {samples[outside[0]]} is {values[outside[0]]:g}, and "
            f"transform: {name} needs values above {transform.bound:g}.{remedy}"
        )
    return transform.apply(values)


def _indicators(column: Column, samples: Sequence[str], levels: tuple[str, ...]) -> Floats:
    codes = {label_key(level): code for code, level in enumerate(levels)}
    block = np.full((len(levels), len(samples)), np.nan)
    for position, label in enumerate(column.labels(samples)):
        # An older model may have a level that is now among the words for a missing value.
        if label_key(column.cells[position]) in codes:
            label = column.cells[position]
        if not label:
            continue
        if label_key(label) not in codes:
            raise column.source.fault(
                f"{column.name} of sample {samples[position]} is {label!r}, which no training "
                f"sample had. The model knows {listing(levels, MAX_LEVELS)}."
            )
        block[:, position] = np.arange(len(levels)) == codes[label_key(label)]
    return block[1:]


def clinical_table(
    table: SampleTable, samples: list[str], covariates: list[Covariate], fewest_values: int = 2
) -> Columns:
    """Return the columns with so many different values, except ids, as floats or as labels."""
    categorical = {covariate.column for covariate in covariates if covariate.levels}
    numeric = {covariate.column for covariate in covariates} - categorical
    clinical: Columns = {}
    for name, column in table.columns.items():
        if column.has_conflict or name == "sample":
            continue
        labels = column.labels(samples)
        known = [label for label in labels if label]
        if len(set(known)) < fewest_values or holds_ids(labels, samples):
            continue
        try:
            is_label = name in categorical or (name not in numeric and _are_levels(column))
            clinical[name] = labels if is_label else column.numbers(samples)
        except InputError:
            if len(set(known)) < len(known):
                clinical[name] = labels
    return {"sample": samples, **clinical}


def _are_levels(column: Column) -> bool:
    """Tell whether a column has units but few values, as doses and time points do."""
    return bool(count_units(column.cells)) and not is_measurement(column.cells)


def holds_ids(labels: list[str], samples: list[str]) -> bool:
    return all(simplified(a) == simplified(b) for a, b in zip(labels, samples, strict=True))

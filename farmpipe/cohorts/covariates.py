"""Coding clinical columns as numbers, in the same way for training and for new samples."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from farmpipe.cohorts.ids import natural_order, simplified
from farmpipe.cohorts.samples import Samples, matching
from farmpipe.core.arrays import Columns, Floats
from farmpipe.core.cohort import Covariate
from farmpipe.core.errors import InputError
from farmpipe.core.text import counted, listing, tally
from farmpipe.readers.cells import is_number, is_word, label_key
from farmpipe.readers.sample_table import Column, SampleTable

MAX_LEVELS = 30


def column_of(setting: str | dict[str, Any]) -> str:
    return setting if isinstance(setting, str) else setting["column"]


def learn_covariates(samples: Samples, settings: list[Any], outcome: list[str]) -> list[Covariate]:
    """`outcome` names the columns that the outcome is read from."""
    taken = {samples.column(name, "outcome").name: "is part of the outcome" for name in outcome}
    covariates = []
    for setting in settings:
        column = samples.column(column_of(setting), "covariates")
        if column.name in taken:
            raise InputError(f"The covariate {column.name} {taken[column.name]}. Remove it.")
        taken[column.name] = "is listed twice"
        covariates.append(
            _learn(column, samples.names, {} if isinstance(setting, str) else setting)
        )
    return covariates


def _learn(column: Column, samples: list[str], options: dict[str, Any]) -> Covariate:
    labels = [label for label in column.labels(samples) if label]
    levels = sorted(set(labels), key=lambda level: (natural_order(level), level))
    name, reference = column.name, options.get("reference")
    if len(levels) < 2:
        state = f"is {levels[0]} wherever it is known" if levels else "is missing in every sample"
        raise InputError(f"The covariate {name} {state}. Remove it from covariates.")
    is_numeric = reference is None and sum(map(is_number, labels)) > sum(map(is_word, labels))
    if options.get("type") == "numeric" or (options.get("type") is None and is_numeric):
        column.numbers(samples, f", or give the covariate as {{column: {name}, type: categorical}}")
        return Covariate(name)
    if len(levels) > min(MAX_LEVELS, max(len(labels) // 3, 2)):
        raise InputError(
            f"The covariate {name} has {len(levels)} levels ({listing(levels)}), too many for "
            f"{len(labels)} samples. Merge levels, or write numbers without units."
        )
    first = levels[:1] if reference is None else matching([reference], levels)[:1]
    if not first:
        raise InputError(f"The reference {reference} is no level of {name}: {tally(labels)}.")
    return Covariate(name, (*first, *(level for level in levels if level not in first)))


def encode(
    table: SampleTable, samples: Sequence[str], covariates: list[Covariate]
) -> tuple[Floats, list[str]]:
    """(terms, samples) with NaN where a value is missing, and notes that count those."""
    blocks: list[Floats] = [np.empty((0, len(samples)))]
    notes = []
    for name, levels in covariates:
        column = table.column(name, "covariates")
        block = _indicators(column, samples, levels) if levels else column.numbers(samples)[None]
        missing = int(np.isnan(block[0]).sum())
        if missing == len(samples) > 1:
            raise column.source.fault(f"the covariate {name} is missing in every sample.")
        if missing:
            notes.append(
                f"{name} is missing in {counted(missing, 'sample')}, and is filled with its "
                "training mean."
            )
        blocks.append(block)
    return np.concatenate(blocks), notes


def _indicators(column: Column, samples: Sequence[str], levels: tuple[str, ...]) -> Floats:
    codes = {label_key(level): code for code, level in enumerate(levels)}
    block = np.full((len(levels), len(samples)), np.nan)
    for position, label in enumerate(column.labels(samples)):
        if not label:
            continue
        if label_key(label) not in codes:
            raise column.source.fault(
                f"{column.name} of sample {samples[position]} is {label!r}, which no training "
                f"sample had. The model knows {listing(levels, MAX_LEVELS)}."
            )
        block[:, position] = np.arange(len(levels)) == codes[label_key(label)]
    return block[1:]


def clinical_table(table: SampleTable, samples: list[str], covariates: list[Covariate]) -> Columns:
    """The columns that vary and are not ids: floats with NaN, or labels with "" where missing."""
    categorical = {name for name, levels in covariates if levels}
    clinical: Columns = {}
    for name, column in table.columns.items():
        if column.has_conflict or name == "sample":
            continue
        labels = column.labels(samples)
        known = [label for label in labels if label]
        is_id = all(simplified(a) == simplified(b) for a, b in zip(labels, samples, strict=True))
        if len(set(known)) < 2 or is_id:
            continue
        try:
            clinical[name] = labels if name in categorical else column.numbers(samples)
        except InputError:
            if len(set(known)) < len(known):
                clinical[name] = labels
    return {"sample": samples, **clinical}

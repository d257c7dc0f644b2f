"""A first look at files for which there is no config yet."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.sample_tables.clinical import clinical_table
from farmpipe.cohorts.sample_tables.cohort_files import read_samples
from farmpipe.cohorts.values.scale import likely_scale
from farmpipe.config.files import CohortFiles
from farmpipe.core.arrays import Floats
from farmpipe.core.text import listing, tally

_MOST_CLASSES = 12
"""A column with more labels is free text or an id, and is not offered as an outcome."""


class Survey(NamedTuple):
    notes: list[str]
    scale: str | None
    """The likely scale, where the values do not look logged."""
    outcomes: list[str]
    """A line for each column that could be the outcome."""


def survey(expression: Path, tables: list[Path]) -> Survey:
    """Read the files with default settings, and list the columns that could be the outcome."""
    files = CohortFiles(expression=str(expression), samples=[str(table) for table in tables])
    samples = read_samples(files, Path(), "data")
    clinical = clinical_table(samples.table.take(samples.flow.kept), samples.names, [])
    del clinical["sample"]
    lines = {name: _describe(values) for name, values in clinical.items()}
    outcomes = [f"{listing([name])}: {line}" for name, line in lines.items() if line]
    return Survey(samples.notes, likely_scale(samples.matrix, samples.flow.kept), outcomes)


def _describe(values: Floats | list[str]) -> str:
    if isinstance(values, np.ndarray):
        numbers = values[~np.isnan(values)]
        if len(set(numbers)) > 2:
            return f"numbers from {numbers.min():g} to {numbers.max():g} ({len(numbers)} known)"
        values = [f"{number:g}" for number in numbers]
    counts = Counter(filter(None, values))
    return tally(counts.elements(), 6) if len(counts) <= _MOST_CLASSES else ""

"""Data frames with a row a sample, as the grids and tables that files are read into."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats
from farmpipe.readers.files.source import COMMAND, Source, as_cell
from farmpipe.readers.tables.cells import (
    is_number,
    is_word,
    name_key,
    names_annotation,
    names_ids,
)
from farmpipe.readers.tables.grid import Grid
from farmpipe.readers.tables.sample_table import Column, SampleTable
from farmpipe.readers.tables.wells import Undetermined, no_signal_word

_UNNAMED = "Unnamed: 0"
"""What `read_csv` calls a file's row names."""


def frame_source(name: str) -> Source:
    """Return what stands for a file in messages. `name` is that of the argument."""
    return Source(Path(name), decimal=".", section=COMMAND)


def frame_table(frame: pd.DataFrame, source: Source) -> SampleTable:
    """Return every column as the text that a person would see."""
    return SampleTable.of(
        source, ((as_cell(name), cells_of(column)) for name, column in frame.items())
    )


def frame_grid(
    frame: pd.DataFrame, source: Source, genes: Collection[str], covariates: Iterable[str]
) -> Grid:
    """Return the columns of numbers as genes, and the others as what is known of each sample.

    A column named as one of `genes` is always a gene, and one of `covariates` never.
    """
    if isinstance(frame.columns, pd.MultiIndex):
        raise source.fault("its columns have several levels. Keep the one that names the genes.")
    if frame.empty:
        raise source.fault("it holds no values.")
    names, clinical = cells_of(frame.columns), set(map(name_key, covariates))
    kinds = np.array([dtype.kind for dtype in frame.dtypes])
    is_numeric = np.isin(kinds, ["f", "i", "u"])
    is_gene = np.array([name in genes for name in names])
    for column in np.flatnonzero(~is_gene).tolist():
        is_covariate = clinical and name_key(names[column]) in clinical
        is_id = kinds[column] != "f" and names_annotation(names[column])
        if not is_covariate and not is_id:
            is_gene[column] = is_numeric[column] or _is_mostly_numbers(frame.iloc[:, column])
    if not is_gene.any():
        raise source.fault("no column holds numbers.")
    described = frame_table(frame.iloc[:, ~is_gene], source)
    samples, measured = sample_names(frame.index, described), frame.iloc[:, is_gene]
    rows = [name for name, wanted in zip(names, is_gene, strict=True) if wanted]
    values, is_text = np.empty((len(rows), len(samples))), ~is_numeric[is_gene]
    values[~is_text] = measured.iloc[:, ~is_text].to_numpy(np.float64, na_value=np.nan).T
    undetermined: Undetermined = {}
    for row in np.flatnonzero(is_text).tolist():
        text = Column(rows[row], cells_of(measured.iloc[:, row]), source)
        values[row] = _numbers(text, samples, row, undetermined)
    return Grid(source, [("gene", rows)], samples, values, described, undetermined)


def cells_of(values: pd.Series | pd.Index) -> list[str]:
    """Return the values as text, which is empty for each of pandas' kinds of missing value."""
    if isinstance(values, pd.MultiIndex):
        return [" ".join(map(as_cell, levels)) for levels in values]
    if pd.api.types.infer_dtype(values, skipna=False) == "string" and not values.hasnans:
        return [value.strip() for value in values.tolist()]
    pairs = zip(values.tolist(), values.isna().tolist(), strict=True)
    return ["" if is_missing else as_cell(value).strip() for value, is_missing in pairs]


def _is_mostly_numbers(column: pd.Series) -> bool:
    cells = cells_of(column)
    return sum(map(is_number, cells)) > sum(map(is_word, cells))


def sample_names(index: pd.Index, described: SampleTable) -> list[str]:
    """Return the index, or a column of ids if the index only numbers the rows."""
    if index.name is None and index.dtype.kind == "i":
        for name, column in described.columns.items():
            is_named_so = names_ids(name) or name == _UNNAMED
            if is_named_so and len(set(column.cells)) == len(index):
                return column.cells
    return cells_of(index)


def _numbers(column: Column, samples: list[str], row: int, undetermined: Undetermined) -> Floats:
    """Read a gene's column of text, and add its wells without a signal to `undetermined`."""
    cells = list(column.cells)
    for sample, cell in enumerate(cells):
        if word := no_signal_word(cell):
            undetermined.setdefault(word, []).append((row, sample))
            cells[sample] = ""
    return replace(column, cells=cells).numbers(samples)

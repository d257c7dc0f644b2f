"""Parquet files, as a matrix or as a sample table. Their columns are typed."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from farmpipe.readers.files.source import MAX_TEXT_BYTES, Source, as_cell, reading
from farmpipe.readers.tables.grid import Grid, is_numeric_label, label_names
from farmpipe.readers.tables.quantities import Wanted
from farmpipe.readers.tables.sample_table import SampleTable, check_table_size
from farmpipe.readers.tables.values import check_size

SUFFIX = ".parquet"


def read_grid(source: Source, wanted: Wanted) -> Grid:
    """Read the numeric columns as values, and the index and all other columns as labels."""
    with reading(source, pa.ArrowException), pq.ParquetFile(source.path) as file:
        check_size(source, file.metadata.num_rows * (file.metadata.num_columns - 1))
        table = file.read()
    names = table.column_names
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    labels = [names.index(name) for name in index if name in names]
    numbers: list[int] = []
    stated = label_names(source, wanted.clinical)
    for i, field in enumerate(table.schema):
        if i in labels:
            continue
        if _holds_values(field, i == 0, stated):
            numbers.append(i)
        else:
            labels.append(i)
    values = np.empty((len(numbers), len(table)))
    for row, i in zip(values, numbers, strict=True):
        row[:] = table[i].to_numpy()
    named = [(names[i], [as_cell(cell) for cell in table[i].to_pylist()]) for i in labels]
    return Grid(source, named, [names[i] for i in numbers], values.T)


def _holds_values(field: pa.Field, is_first: bool, stated: set[str]) -> bool:
    is_integer = pa.types.is_integer(field.type)
    if is_numeric_label(field.name, is_first and is_integer, stated):
        return False
    return is_integer or pa.types.is_floating(field.type)


def read_sample_table(source: Source) -> SampleTable:
    """Read every cell as the text that a person would see."""
    with reading(source, pa.ArrowException), pq.ParquetFile(source.path) as file:
        check_table_size(source, file.metadata.num_rows * file.metadata.num_columns)
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        size = sum(group.total_byte_size for group in groups)
        source.check_limit(size, MAX_TEXT_BYTES, "bytes once unpacked")
        columns = file.read().to_pydict()
    cells = ((name, [as_cell(value).strip() for value in columns[name]]) for name in columns)
    return SampleTable.of(source._replace(decimal="."), cells)

"""Parquet storage. A file appears whole or not at all.

Columns pass between NumPy and Arrow as raw buffers, because `pa.array` and `to_numpy` import
pandas, which would double the start-up time of every workflow job.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from farmpipe.core.arrays import Columns, Floats, HasColumns
from farmpipe.storage.atomic import replacing

Facts = dict[str, Any]
"""Values that JSON can hold, kept in a file's metadata."""

_FACTS_KEY = b"farmpipe"
_BLOCK_VALUES = 2**20


def write_table(path: str | Path, table: HasColumns, facts: Facts | None = None) -> None:
    columns = {name: _arrow(values) for name, values in table.items()}
    stored = pa.Table.from_arrays([*columns.values()], list(columns), metadata=_metadata(facts))
    with replacing(path) as temporary:
        pq.write_table(stored, temporary)


def read_table(path: str | Path) -> tuple[Columns, Facts]:
    """Columns of numbers and of text alike come back as NumPy arrays."""
    with pq.ParquetFile(path) as file:
        table = file.read(use_threads=False)
    return {name: _numpy(table[name]) for name in table.column_names}, _facts(table.schema)


def write_tables(
    path: str | Path, tables: Mapping[str, Columns], facts: Facts | None = None
) -> None:
    """Several tables in one file: a single row, with a list column `table/column` for each."""
    columns = {}
    for name, table in tables.items():
        for column, values in table.items():
            offsets = _arrow(np.array([0, len(values)], dtype=np.int32))
            columns[f"{name}/{column}"] = pa.ListArray.from_arrays(offsets, _arrow(values))
    write_table(path, columns or {"": [0]}, facts)


def read_tables(path: str | Path) -> tuple[dict[str, Columns], Facts]:
    with pq.ParquetFile(path) as file:
        stored = file.read(use_threads=False)
    tables: dict[str, Columns] = {}
    for key in filter(None, stored.column_names):
        name, column = key.split("/", 1)
        tables.setdefault(name, {})[column] = _numpy(stored[key].chunk(0).values)
    return tables, _facts(stored.schema)


def write_matrix(path: str | Path, matrix: Floats, facts: Facts | None = None) -> None:
    """A (genes, samples) matrix as one uncompressed column, gene after gene, in bounded memory."""
    field = pa.field("values", pa.from_numpy_dtype(matrix.dtype), nullable=False)
    shape = {b"shape": json.dumps(matrix.shape)}
    schema = pa.schema([field], metadata=_metadata(facts) | shape)
    block = 1 + _BLOCK_VALUES // max(matrix.shape[1], 1)
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    with replacing(path) as temporary, pq.ParquetWriter(temporary, schema, **options) as writer:
        for start in range(0, len(matrix), block):
            values = _arrow(matrix[start : start + block].ravel())
            writer.write_table(pa.Table.from_arrays([values], schema=schema))


def read_matrix(path: str | Path) -> tuple[Floats, Facts]:
    with pq.ParquetFile(path) as file:
        schema = file.schema_arrow
        matrix = np.empty(json.loads(schema.metadata[b"shape"]), _dtype(schema[0].type))
        unfilled = matrix.reshape(-1)
        for group in range(file.num_row_groups):
            for values in file.read_row_group(group, use_threads=False)["values"].chunks:
                unfilled[: len(values)] = _view(values)
                unfilled = unfilled[len(values) :]
    return matrix, _facts(schema)


def read_facts(path: str | Path) -> Facts:
    return _facts(pq.read_schema(path))


def _arrow(values: Any) -> pa.Array:
    """A column of numbers, truth values or text. None is a missing value."""
    if isinstance(values, pa.Array):
        return values
    if len(values) and all(isinstance(value, str) for value in values):
        encoded = [value.encode() for value in values]
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
        text = pa.py_buffer(b"".join(encoded))
        return pa.StringArray.from_buffers(len(values), pa.py_buffer(offsets), text)
    array = np.ascontiguousarray(values)
    if array.dtype.kind in "OU" and not array.size:
        return pa.nulls(0, pa.string())
    if array.dtype.kind not in "biuf" or array.ndim != 1:
        # pandas 3 keeps text in Arrow's chunks, one for each frame that was stacked.
        converted = pa.array(values)
        return converted.combine_chunks() if isinstance(converted, pa.ChunkedArray) else converted
    buffer = np.packbits(array, bitorder="little") if array.dtype == bool else array
    kind = pa.from_numpy_dtype(array.dtype)
    return pa.Array.from_buffers(kind, len(array), [None, pa.py_buffer(buffer)])


def _numpy(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A writable copy. Missing numbers become NaN, and missing text None."""
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        is_mask = pa.types.is_boolean(column.type) and not column.null_count
        return np.fromiter(column.to_pylist(), bool if is_mask else object, len(column))
    if column.null_count or not len(column):
        return np.array(column.to_pylist(), float if column.null_count else _dtype(column.type))
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    return np.concatenate([_view(chunk) for chunk in chunks])


def _view(numbers: pa.Array) -> np.ndarray:
    dtype = _dtype(numbers.type)
    return np.frombuffer(numbers.buffers()[1], dtype, len(numbers), numbers.offset * dtype.itemsize)


def _dtype(kind: pa.DataType) -> np.dtype:
    return np.dtype(f"float{kind.bit_width}" if pa.types.is_floating(kind) else str(kind))


def _metadata(facts: Facts | None) -> dict[bytes, str]:
    return {_FACTS_KEY: json.dumps(facts or {})}


def _facts(schema: pa.Schema) -> Facts:
    return json.loads((schema.metadata or {}).get(_FACTS_KEY, "{}"))

"""Parquet storage. A file appears whole or not at all."""

import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from farmpipe.models.arrays import Floats, Table

Facts = dict[str, Any]
"""Values that JSON can hold, kept in a file's metadata."""

_FACTS_KEY = b"farmpipe"
_BLOCK_VALUES = 2**22


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Give a unique temporary path to write to, which becomes `path` if the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_table(path: str | Path, table: Table, facts: Facts | None = None) -> None:
    with replacing(path) as temporary:
        pq.write_table(pa.table(table, metadata=_metadata(facts)), temporary)


def read_table(path: str | Path) -> tuple[Table, Facts]:
    """Columns of numbers and of text alike come back as NumPy arrays."""
    with pq.ParquetFile(path) as file:
        table = file.read(use_threads=False)
    return {name: _numpy(table[name]) for name in table.column_names}, _facts(table.schema)


def write_tables(path: str | Path, tables: Mapping[str, Table], facts: Facts | None = None) -> None:
    """Several tables in one file: a single row, with a list column `table/column` for each."""
    columns = {}
    for name, table in tables.items():
        for column, values in table.items():
            array = pa.array(values)
            columns[f"{name}/{column}"] = pa.ListArray.from_arrays([0, len(array)], array)
    write_table(path, columns or {"": [0]}, facts)


def read_tables(path: str | Path) -> tuple[dict[str, Table], Facts]:
    with pq.ParquetFile(path) as file:
        stored = file.read(use_threads=False)
    tables: dict[str, Table] = {}
    for key in filter(None, stored.column_names):
        name, column = key.split("/", 1)
        tables.setdefault(name, {})[column] = _numpy(stored[key].chunk(0).flatten())
    return tables, _facts(stored.schema)


def write_matrix(path: str | Path, matrix: Floats, facts: Facts | None = None) -> None:
    """A (genes, samples) matrix with a row a gene, written in blocks to bound the memory used."""
    width = matrix.shape[1]
    kind = pa.list_(pa.from_numpy_dtype(matrix.dtype), width)
    schema = pa.schema({"values": kind}, metadata=_metadata(facts))
    block = 1 + _BLOCK_VALUES // width
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    with replacing(path) as temporary, pq.ParquetWriter(temporary, schema, **options) as writer:
        for start in range(0, len(matrix), block):
            values = pa.array(matrix[start : start + block].ravel())
            rows = pa.FixedSizeListArray.from_arrays(values, type=kind)
            writer.write_table(pa.table([rows], schema=schema))


def read_matrix(path: str | Path) -> tuple[Floats, Facts]:
    with pq.ParquetFile(path) as file:
        kind = file.schema_arrow.field("values").type
        dtype = f"float{kind.value_type.bit_width}"
        matrix = np.empty((file.metadata.num_rows, kind.list_size), dtype=dtype)
        start = 0
        for group in range(file.num_row_groups):
            for rows in file.read_row_group(group, use_threads=False)["values"].chunks:
                matrix[start : start + len(rows)] = _numpy(rows.flatten()).reshape(len(rows), -1)
                start += len(rows)
        return matrix, _facts(file.schema_arrow)


def read_facts(path: str | Path) -> Facts:
    return _facts(pq.read_schema(path))


def _numpy(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return column.to_numpy(zero_copy_only=False)


def _metadata(facts: Facts | None) -> dict[bytes, str]:
    return {_FACTS_KEY: json.dumps(facts or {})}


def _facts(schema: pa.Schema) -> Facts:
    return json.loads((schema.metadata or {}).get(_FACTS_KEY, "{}"))

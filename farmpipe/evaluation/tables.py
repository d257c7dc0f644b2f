"""Building long tables from their parts."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from farmpipe.core.arrays import Columns, Indices, Mask


def from_rows(rows: list[dict[str, Any]]) -> Columns:
    """Each row has the columns of the first."""
    return {name: _column([row[name] for row in rows]) for name in (rows[0] if rows else ())}


def concatenate(tables: Iterable[Columns]) -> Columns:
    parts = [table for table in tables if table]
    names = parts[0] if parts else ()
    return {name: np.concatenate([_column(part[name]) for part in parts]) for name in names}


def stack(label: str, tables: Mapping[Any, Columns]) -> Columns:
    """One table with a first column `label` that holds the key of each part."""
    return concatenate(
        {label: _column([key]).repeat(len(next(iter(table.values())))), **table}
        for key, table in tables.items()
        if table
    )


def take(table: Columns, rows: Indices | Mask) -> Columns:
    return {name: column[rows] for name, column in table.items()}


def _column(values: Any) -> np.ndarray:
    column = np.asarray(values)
    return column.astype(object) if column.dtype.kind == "U" else column

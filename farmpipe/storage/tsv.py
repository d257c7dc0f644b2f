"""Tab-separated tables that are safe to open in a spreadsheet."""

import csv
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from farmpipe.core.arrays import Columns
from farmpipe.storage.atomic import replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def write_tsv(path: str | Path, table: Columns) -> None:
    """Write the table whole or not at all."""
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        print_tsv(file, table)


def print_tsv(file: TextIO, table: Columns) -> None:
    """Missing values are left empty, and text that would run as a formula gets an apostrophe."""
    writer = csv.writer(file, delimiter="\t", lineterminator="\n")
    writer.writerow(map(_cell, table))
    writer.writerows(zip(*map(_cells, table.values()), strict=True))


def _cells(column: Iterable[Any]) -> Iterator[str]:
    if isinstance(column, np.ndarray) and column.dtype.kind == "f":
        return map(_number, column.tolist())
    return map(_cell, column)


def _number(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.9g}"


def _cell(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return _number(float(value))
    if isinstance(value, str):
        return f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else value
    return "" if value is None else str(value)

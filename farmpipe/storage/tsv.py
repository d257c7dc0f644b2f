"""Tab-separated tables that are safe to open in a spreadsheet."""

import csv
import math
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
    writer.writerows(zip(*(map(_cell, column) for column in table.values()), strict=True))


def _cell(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else f"{value:.9g}"
    if isinstance(value, str):
        return f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else value
    return "" if value is None else str(value)

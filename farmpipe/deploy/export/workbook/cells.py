"""Writing cells so that text stays text, and only a `Live` one is ever a formula."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from openpyxl.cell import Cell
from openpyxl.utils import get_column_letter
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.worksheet import Worksheet

_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
"""XML cannot hold these characters, so a workbook has _xHHHH_ for them and for that underscore."""


class Live(NamedTuple):
    code: str
    """A formula without its equals sign."""
    is_array: bool = False


def put(sheet: Worksheet, row: int, column: int, value: object) -> Cell:
    """Write one cell. A number that is not finite leaves it empty."""
    cell = sheet.cell(row, column)
    if isinstance(value, Live):
        code = f"={value.code}"
        cell.value = ArrayFormula(cell.coordinate, code) if value.is_array else code
    elif isinstance(value, str):
        if value:
            cell.value = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
            # The prefix keeps it text when a user edits the cell.
            cell.data_type, cell.quotePrefix = "s", not value[0].isalpha()
    elif isinstance(value, int | float | np.number) and np.isfinite(value):
        cell.value = float(value)
    return cell


def put_row(sheet: Worksheet, row: int, values: Iterable[object], start: int = 1) -> list[Cell]:
    return [put(sheet, row, column, value) for column, value in enumerate(values, start)]


def put_columns(sheet: Worksheet, columns: Mapping[str, Iterable[object]]) -> dict[str, str]:
    """Write columns from row 2 under their names, and return each one's letter."""
    for column, (name, values) in enumerate(columns.items(), 1):
        for row, value in enumerate([name, *values], 1):
            put(sheet, row, column, value)
    return {name: get_column_letter(column) for column, name in enumerate(columns, 1)}


def define(sheet: Worksheet, name: str, cells: str) -> None:
    """Name a range of the sheet for the whole workbook."""
    sheet.parent.defined_names[name] = DefinedName(name, attr_text=f"{sheet.title}!{cells}")


def literal_pattern(text: str) -> str:
    """Return what a spreadsheet's lookup takes for this very text, and for no wildcard."""
    return re.sub(r"([~*?])", r"~\1", text)

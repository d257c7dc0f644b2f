"""The sheets Constants and Steps. A sample has its column of Expression in Steps too."""

from collections.abc import Sequence

import numpy as np
from openpyxl import Workbook
from openpyxl.utils import get_column_letter

from farmpipe.deploy.export.formula import translated
from farmpipe.deploy.export.workbook.cells import Live, define, put, put_row

FUNCTIONS = {"log2": "1/LN(2)*LN", "log": "LN", "exp": "EXP", "max": "MAX", "if": "IF"}
LAST_ROW = 1_048_576
NO_NUMBER = '"n/a"'


class Steps:
    def __init__(self, book: Workbook, samples: int) -> None:
        self._constants, self._sheet = map(book.create_sheet, ("Constants", "Steps"))
        self._constant_rows = 0
        self.columns = {place: get_column_letter(place) for place in range(2, samples + 2)}
        self.rows: dict[str, int] = {}
        self.ranges: dict[str, str] = {}
        """A sample's cells on other sheets, by name, with {letter} for its column."""
        self.notes: list[str] = []
        """The formulas of what a sample's status says beside its result."""
        define(book["Expression"], "pasted", f"$1:${LAST_ROW}")
        # This step is text for a column in use, and the others are empty where it is not.
        self.add("sample", f'IF({is_used("{column}")},INDEX(pasted,1,{{column}})&"",0)')
        self.add("unnamed", 'IF({sample}="",1,0)')
        unnamed = f"SUM(${self.rows['unnamed']}:${self.rows['unnamed']})>0"
        shifted = "A column of Expression has no name, so names may be shifted"
        self.faults = [message_if(unnamed, shifted)]
        """The formulas of why a sample's inputs give no score. Each is empty if all is well."""

    def cell(self, step: str, column: int) -> str:
        return f"Steps!{self.columns[column]}${self.rows[step]}"

    def add(self, name: str, code: str, is_array: bool = False, failed: str = NO_NUMBER) -> None:
        """Add a row to Steps. `code` names earlier steps and a sample's ranges in braces."""
        row = self.rows[name] = len(self.rows) + 1
        put(self._sheet, row, 1, name)
        for column, letter in self.columns.items():
            names = {step: f"{letter}${place}" for step, place in self.rows.items()}
            names["column"] = str(column)
            names |= {key: cells.format(letter=letter) for key, cells in self.ranges.items()}
            guarded = f"IFERROR({translated(code, FUNCTIONS, names)},{failed})"
            if name != "sample":
                guarded = f'IF(ISTEXT({names["sample"]}),{guarded},"")'
            put(self._sheet, row, column, Live(guarded, is_array))

    def first_fault(self, name: str, faults: Sequence[str]) -> None:
        """Add a step for each fault, and one that holds the first of their messages."""
        for number, code in enumerate(faults, 1):
            self.add(f"{name}_{number}", code, failed='"The score cannot be computed"')
        rows = f"{{{name}_1}}:{{{name}_{len(faults)}}}"
        self.add(name, f'INDEX({rows},MATCH("?*",{rows},0))', failed='""')

    def constant(self, name: str, values: Sequence[object] | np.ndarray) -> str:
        """Write a row of Constants, and return the name that formulas then know it by."""
        row = self._constant_rows = self._constant_rows + 1
        put_row(self._constants, row, [name, *values])
        define(self._constants, name, f"$B${row}:${get_column_letter(1 + len(values))}${row}")
        return name


def is_used(column: object) -> str:
    """Return the test of whether a column of Expression has a name or its first value.

    COUNTA of the column would not do, as LibreOffice 7.4 counts the last used column in its place.
    """
    return f"NOT(AND(ISBLANK(INDEX(pasted,1,{column})),ISBLANK(INDEX(pasted,2,{column}))))"


def message_if(condition: str, message: str) -> str:
    return f'IF({condition},"{message}","")'

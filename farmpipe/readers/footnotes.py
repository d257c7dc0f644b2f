"""Telling the remarks below a matrix from its rows."""

import re
from functools import cached_property

from farmpipe.readers.cells import is_missing, is_number, is_undetermined
from farmpipe.readers.layout import TextTable

_MARKED = re.compile(r"[*†‡§©(\[]|(notes?|source|legend|footnotes?)\b|.*:$", re.IGNORECASE)
_MOST_CELLS = 3
"""A remark fills few cells, unless its commas cut it and leave it short of a row."""


class Footnotes:
    """Holds back the rows that read as remarks. They are rows after all if values follow them."""

    def __init__(self, table: TextTable, numbers: list[int]) -> None:
        self.table, self.numbers = table, numbers
        self.held: list[tuple[int, list[str]]] = []

    def hold(self, number: int, cells: list[str], follows_gap: bool) -> bool:
        """Keep the row if it has no value, and is set apart or is worded unlike an id."""
        values = (cells[i] for i in self.numbers if i < len(cells) and cells[i])
        if any(is_number(cell) or is_missing(cell) or is_undetermined(cell) for cell in values):
            return False
        filled = list(filter(None, cells))
        if len(filled) > _MOST_CELLS and len(cells) >= len(self.table.header):
            return False
        is_prose = len(filled[0].split()) > self._most_words or _MARKED.match(filled[0])
        if is_remark := bool(self.held or follows_gap or is_prose):
            self.held.append((number, cells))
        return is_remark

    def release(self) -> list[tuple[int, list[str]]]:
        held, self.held = self.held, []
        return held

    @property
    def texts(self) -> list[str]:
        return [" ".join(filter(None, cells)) for _, cells in self.held]

    @cached_property
    def _most_words(self) -> int:
        """Count the words of the longest id among the first rows that have values."""
        rows = (row for row in self.table.preview if any(map(is_number, row[1:])))
        return max((len(next(filter(None, row)).split()) for row in rows), default=1)

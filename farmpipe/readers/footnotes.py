"""Telling the remarks below a matrix from its rows."""

import re
from functools import cached_property

from farmpipe.readers.cells import is_missing, is_number, is_undetermined, is_word
from farmpipe.readers.layout import TextTable

_MARKED = re.compile(r"[*†‡§©`(\[]|(notes?|source|legend|footnotes?)\b|.*:$", re.IGNORECASE)
_USUAL_WORDS = 2
_MOST_CELLS = 3
"""A remark fills few cells, unless its own commas cut it."""


class Footnotes:
    """Holds back the rows that read as remarks. They are rows after all if values follow them."""

    def __init__(self, table: TextTable, numbers: list[int]) -> None:
        self.table, self.numbers = table, numbers
        self.held: list[tuple[int, list[str]]] = []

    def hold(self, number: int, cells: list[str], follows_gap: bool) -> bool:
        """Keep the row if it is worded unlike an id, or has no value and is set apart."""
        fits = len(cells) == len(self.table.header)
        values = (cells[i] for i in self.numbers if i < len(cells) and cells[i])
        has_value = any(is_number(c) or is_missing(c) or is_undetermined(c) for c in values)
        if fits and has_value:
            return False
        filled = list(filter(None, cells))
        is_prose = len(filled[0].split()) > self._most_words or _MARKED.match(filled[0])
        is_apart = (self.held or follows_gap) and not has_value
        if is_remark := bool((is_prose or is_apart) and not (fits and len(filled) > _MOST_CELLS)):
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
        whole = (row for row in self.table.preview if len(row) >= len(self.table.header))
        rows = (
            row for row in whole if all(row[i] and not is_word(row[i]) for i in self.numbers[:2])
        )
        return max((len(next(filter(None, row)).split()) for row in rows), default=_USUAL_WORDS)

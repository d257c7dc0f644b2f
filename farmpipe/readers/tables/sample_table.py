"""A table of text with a row a sample, and the reading of its columns as labels or numbers."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.core.errors import InputError
from farmpipe.core.text import joined, listing
from farmpipe.readers.files.source import Source
from farmpipe.readers.tables.cells import (
    NumberStyle,
    is_missing,
    is_number,
    label_key,
    name_key,
    number_style,
    numbered_repeats,
)
from farmpipe.readers.tables.units import count_units, factor, split_unit, usual_unit

MAX_CELLS = 5 * 10**7

_CONFLICT = "\0"
"""This joins the values of rows that disagree, which is a fault only where the cell is needed."""


@dataclass(frozen=True)
class Column:
    name: str
    cells: list[str]
    source: Source
    delimiter: str = "\t"
    aliases: tuple[str, ...] = ()
    """Other names by which a setting may call it."""
    stated_unit: str = ""
    """The unit of numbers that have none, to which the others are converted."""
    stated_labels: frozenset[str] = frozenset()
    """The classes that a setting lists. Each is a label of its own, even `null`, or `rr` beside
    `Rr`."""

    @property
    def unit(self) -> str:
        """The unit of `numbers`, or "" if nothing says.

        Beside bare numbers, a unit may be what sets its cell apart, so it is not that of the rest.
        """
        return self.stated_unit or ("" if self.has_bare_numbers else usual_unit(self.cells))

    @property
    def number_notes(self) -> list[str]:
        """Say how `numbers` takes any units in the cells, and a decimal mark that is in doubt."""
        notes = self._style.notes(self.source, self.name)
        written = sorted(count_units(self.cells))
        converted = "" if written == [self.unit] else f", and are converted to {self.unit}"
        if written:
            notes.append(f"The cells of {self.name} are in {joined(written)}{converted}.")
        return notes

    @property
    def _style(self) -> NumberStyle:
        digits = (split_unit(cell)[0] for cell in dict.fromkeys(self.cells))
        return number_style(digits, self.source, self.delimiter) or NumberStyle()

    @property
    def has_bare_numbers(self) -> bool:
        """Whether any number lacks a unit, other than 0, which needs none."""
        return any(is_number(cell) and cell.strip("0.,") for cell in self.cells)

    def merged(self, groups: Iterable[Sequence[int]]) -> "Column":
        """Return a cell for each group of rows: their common value, or "" for an empty group."""
        return replace(self, cells=[agreed(self.cells[row] for row in rows) for rows in groups])

    @property
    def has_conflict(self) -> bool:
        return any(_CONFLICT in cell for cell in self.cells)

    def with_conflicts_joined(self) -> "Column":
        """Return the column with the values of rows that disagree as one label, as in `1 and 2`."""
        return replace(self, cells=[cell.replace(_CONFLICT, " and ") for cell in self.cells])

    def labels(self, samples: Sequence[str]) -> list[str]:
        """Return the cells with one spelling for each label, and "" where missing."""
        for sample, cell in zip(samples, self.cells, strict=True):
            if _CONFLICT in cell:
                raise self.source.fault(
                    f"sample {sample} has more than one {self.name}: "
                    f"{listing(cell.split(_CONFLICT))}. Is its id repeated?"
                )
        distinct, stated = sorted(set(self.cells)), Counter(map(label_key, self.stated_labels))
        spelling: dict[str, str] = {} if "+" in distinct or stated["-"] else {"-": ""}
        labels = {}
        for cell in distinct:
            key = label_key(cell)
            if is_missing(cell) and not stated[key]:
                labels[cell] = ""
            else:
                labels[cell] = cell if stated[key] > 1 else spelling.setdefault(key, cell)
        return [labels[cell] for cell in self.cells]

    def numbers(self, samples: Sequence[str], remedy: str = "") -> Floats:
        """Return the cells as numbers in one `unit`, with NaN where missing."""
        cells = self.labels(samples)
        written = {cell: split_unit(cell) for cell in dict.fromkeys(self.cells)}
        style, wanted = self._style, self.unit
        values = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            number, unit = written.get(cell, ("", ""))
            ratio = factor(unit or wanted, wanted)
            try:
                value = style.read(number)
            except ValueError:
                value = np.inf
            if ratio is None or np.isinf(value):
                kind = f"a number in {wanted}" if wanted else "a number"
                cure = "Give one unit in every cell or in none" if unit else "Correct it"
                raise self.source.fault(
                    f"{self.name} of sample {samples[row]} is {cell[:40]!r}, not {kind}. "
                    f"{cure}, or leave the cell empty if it is missing{remedy}."
                )
            # Rounding keeps 24 months from falling just short of 2 years.
            values[row] = value if ratio == 1 else round(value * ratio, 10)
        return values


def check_table_size(source: Source, cells: float) -> None:
    source.check_limit(cells, MAX_CELLS, "cells")


def agreed(cells: Iterable[str]) -> str:
    """Return the value that the cells share, or all their values marked as a conflict."""
    cells = list(cells)
    if len(cells) == 1:
        return cells[0]
    if cells and cells.count(cells[0]) == len(cells):
        return "" if is_missing(cells[0]) else cells[0]
    distinct = {label_key(cell): cell for cell in cells if not is_missing(cell)}
    return _CONFLICT.join(sorted(distinct.values()))


def _composed(cells: list[str]) -> tuple[str, ...]:
    """Store each accent with its letter, so that texts which look the same are the same."""
    if "".join(cells).isascii():
        return tuple(cells)
    return tuple(unicodedata.normalize("NFC", cell) for cell in cells)


@dataclass(frozen=True)
class SampleTable:
    columns: dict[str, Column]
    notes: tuple[str, ...] = ()
    """Sentences on how its file was understood."""

    @classmethod
    def of(
        cls, source: Source, columns: Iterable[tuple[str, list[str]]], delimiter: str = "\t"
    ) -> "SampleTable":
        """Make a table, numbering columns that share a name but not their cells: `Unit (2)`."""
        distinct = dict.fromkeys(
            (unicodedata.normalize("NFC", " ".join(name.split())), _composed(cells))
            for name, cells in columns
            if name or any(cells)
        )
        names = [name or "(row names)" for name in numbered_repeats([n for n, _ in distinct])]
        table = {
            name: Column(name, list(cells), source, delimiter)
            for name, (_, cells) in zip(names, distinct, strict=True)
        }
        return cls(table)

    def __len__(self) -> int:
        return max((len(column.cells) for column in self.columns.values()), default=0)

    @property
    def files(self) -> str:
        return " and ".join(dict.fromkeys(str(c.source.path) for c in self.columns.values()))

    @property
    def source(self) -> Source:
        """The file of its first column."""
        return next(iter(self.columns.values())).source

    def noting(self, *notes: str) -> "SampleTable":
        return replace(self, notes=(*self.notes, *notes))

    def with_aliases(self, aliases: Callable[[str], Iterable[str]]) -> "SampleTable":
        """Return the table with the other names that a format allows for each column."""
        named = {name: replace(c, aliases=tuple(aliases(name))) for name, c in self.columns.items()}
        return replace(self, columns=named)

    def merged(self, groups: Sequence[Sequence[int]]) -> "SampleTable":
        return SampleTable({name: column.merged(groups) for name, column in self.columns.items()})

    def take(self, rows: Iterable[int]) -> "SampleTable":
        return self.merged([[row] for row in rows])

    def beside(self, other: "SampleTable") -> "SampleTable":
        """Join two tables with the same rows. Columns of one name become one."""
        columns = self.columns | other.columns
        for name in self.columns.keys() & other.columns.keys():
            pairs = zip(self.columns[name].cells, other.columns[name].cells, strict=True)
            columns[name] = replace(columns[name], cells=[agreed(pair) for pair in pairs])
        return SampleTable(columns)

    def find(self, name: str) -> Column | None:
        """Return the column of this name, or the only one with a similar name or alias.

        Names are similar if they differ only in case or punctuation.
        """
        if column := self.columns.get(unicodedata.normalize("NFC", name)):
            return column
        key, columns = name_key(name), self.columns.values()
        similar = [column for column in columns if name_key(column.name) == key]
        similar = similar or [column for column in columns if key in map(name_key, column.aliases)]
        return similar[0] if len(similar) == 1 else None

    def column(self, name: str, setting: str) -> Column:
        """Return the column that a setting names, or refuse with the nearest names."""
        if column := self.find(name):
            return column
        close = difflib.get_close_matches(name, self.columns, 2)
        hint = f"Did you mean {' or '.join(close)}? " if close else ""
        remedy = f" {self.source.layout_remedy}" if self.columns and not close else ""
        raise InputError(
            f"{self.files}: there is no column {name!r}, which {setting} names. "
            f"{hint}The columns are {listing(self.columns, 20)}.{remedy.rstrip()}"
        )

"""The numbers in an expression file, before it is known which way they are turned."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.core.text import listing
from farmpipe.readers.files.source import Source
from farmpipe.readers.tables.cells import name_key, names_annotation, names_ids
from farmpipe.readers.tables.id_columns import Label, completed_ids, id_column
from farmpipe.readers.tables.layout import TextTable
from farmpipe.readers.tables.sample_table import SampleTable
from farmpipe.readers.tables.values import read_values
from farmpipe.readers.tables.wells import Undetermined, wells_in_rows


@dataclass(frozen=True)
class Grid:
    source: Source
    labels: list[Label]
    """The columns that name and describe the rows."""
    columns: list[str]
    values: Floats
    """(rows, columns)"""
    samples: SampleTable | None = None
    """What the file says about each sample, or None unless its format makes the columns samples."""
    undetermined: Undetermined = field(default_factory=dict)
    headings: list[Label] = field(default_factory=list)
    """The rows of text that describe the columns."""
    fixed_ids: int | None = None
    """The position of the ids among the labels, where the format or a match has settled it."""
    notes: list[str] = field(default_factory=list)
    quantity: str = ""
    """The name of the kind of value that was read, such as TPM or Cq, where it has one."""
    has_other_tables: bool = False
    """Whether the file holds more than this, as R's may hold a sample table too."""

    @cached_property
    def id_column(self) -> int:
        if self.fixed_ids is None or self.source.id:
            return id_column(self.source, self.labels)
        return self.fixed_ids

    @cached_property
    def row_ids(self) -> list[str]:
        return completed_ids(self.labels, self.id_column)

    @property
    def other_labels(self) -> list[Label]:
        labels = enumerate(self.labels)
        return [label for i, label in labels if i != self.id_column and any(label[1])]

    def noting(self, *notes: str) -> "Grid":
        return replace(self, notes=[*self.notes, *notes])

    def with_rows(self, is_kept: Sequence[bool]) -> "Grid":
        """Return the grid with only the marked rows."""
        return replace(
            self,
            labels=[(name, list(compress(cells, is_kept))) for name, cells in self.labels],
            values=self.values[np.array(is_kept, dtype=bool)],
            undetermined=wells_in_rows(self.undetermined, is_kept),
        )


def label_names(source: Source, clinical: Sequence[str]) -> set[str]:
    """Return the `name_key` of each column that settings say is no column of values."""
    return set(map(name_key, filter(None, [source.id, *clinical])))


def is_numeric_label(name: str, may_be_ids: bool, stated: set[str]) -> bool:
    """Tell whether typed numbers describe the rows. Whole ones in the first column `may_be_ids`."""
    return names_annotation(name) or name_key(name) in stated or (may_be_ids and names_ids(name))


def read_columns(
    table: TextTable, labels: list[int], numbers: list[int], samples: SampleTable | None
) -> Grid:
    """Read the rest of a text table, given the positions of its labels and of its numbers."""
    if not numbers:
        raise table.source.fault(
            f"no column holds numbers. The header was read as: {listing(table.header, 5)}. "
            + table.source.layout_remedy
        )
    cells, values, undetermined, notes = read_values(table, labels, numbers)
    if not len(values):
        raise table.source.fault("the file holds no values.")
    named = [(table.header[i], column) for i, column in zip(labels, cells, strict=True)]
    columns = [table.header[i] for i in numbers]
    return Grid(table.source, named, columns, values, samples, undetermined, notes=notes)

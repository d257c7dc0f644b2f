"""Quickly reading the many samples' files that are laid out just as the first one is.

The general reader takes a file row by row. Here pyarrow takes two whole columns, and whatever is
unlike the first file is left to the general reader.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from farmpipe.core.arrays import Floats
from farmpipe.core.errors import InputError
from farmpipe.readers.files.source import Source, open_text
from farmpipe.readers.formats.instruments.quantifiers import STAR_HEADER
from farmpipe.readers.tables.grid import Grid
from farmpipe.readers.tables.values import arrow_floats, arrows_copy

_MOST_LINES_ABOVE = 10
"""A comment and a header, with room to spare."""


@dataclass(frozen=True)
class Template:
    source: Source
    above: list[str]
    """The lines above the rows."""
    id_column: int
    value_column: int
    is_named: bool
    """Whether the column of values was chosen by its name."""
    ids: pa.ChunkedArray | None = None

    @classmethod
    def of(cls, first: Grid) -> "Template | None":
        """Find the two tab-separated columns that give exactly this grid, if there are any."""
        source = first.source
        if source.encoding != "utf-8" or source.decimal == "," or source.is_workbook:
            return None
        with open_text(source) as text:
            lines = list(islice(text.lines, _MOST_LINES_ABOVE))
        rows, ids = [line.rstrip("\n").split("\t") for line in lines], first.labels[first.id_column]
        start = next((i for i, row in enumerate(rows) if ids[1][0] in row), None)
        if start is None:
            return None
        header = rows[start - 1] if start else STAR_HEADER
        is_named = bool(first.quantity) and first.quantity in header
        column = header.index(first.quantity) if is_named else len(rows[start]) - 1
        template = cls(source, lines[:start], rows[start].index(ids[1][0]), column, is_named)
        read = template._read(source.path)
        if read is None or read[0].to_pylist() != ids[1]:
            return None
        is_same = np.array_equal(read[1], first.values[:, 0], equal_nan=True)
        return replace(template, ids=read[0]) if is_same else None

    def values_of(self, path: Path) -> Floats | None:
        """Return a file's values, or None unless it has the same header and the same ids."""
        read = self._read(path)
        return read[1] if read is not None and read[0].equals(self.ids) else None

    def _read(self, path: Path) -> tuple[pa.ChunkedArray, Floats] | None:
        ids, values = f"f{self.id_column}", f"f{self.value_column}"
        with suppress(InputError, pa.ArrowException):
            with open_text(self.source._replace(path=path)) as text:
                above = list(islice(text.lines, len(self.above)))
                if self._layout(above) != self._layout(self.above):
                    return None
                body = "".join(text.lines).encode()
            table = csv.read_csv(
                pa.BufferReader(arrows_copy(body)),
                csv.ReadOptions(autogenerate_column_names=True),
                csv.ParseOptions(delimiter="\t"),
                csv.ConvertOptions(
                    column_types={ids: pa.string(), values: pa.float64()},
                    include_columns=[ids, values],
                    null_values=[""],
                ),
            )
            return table[ids], arrow_floats(table[values])
        return None

    def _layout(self, above: list[str]) -> list[str]:
        """Return the header. Comments differ, and a lone column may bear its sample's name."""
        header = [line for line in above if not line.startswith("#") or "\t" in line]
        return header if self.is_named else [line.rpartition("\t")[0] for line in header]

"""One matrix from a file for each sample, PlexSet lane or plate."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
from pyarrow import csv

from farmpipe.core.arrays import Floats
from farmpipe.core.errors import InputError
from farmpipe.core.text import counted, listing
from farmpipe.readers.file_sets import files_of
from farmpipe.readers.files.source import Source
from farmpipe.readers.files.streams import open_text
from farmpipe.readers.formats.instruments.long import Measurements
from farmpipe.readers.formats.instruments.nanostring import PLEXSET
from farmpipe.readers.formats.instruments.quantifiers import STAR_HEADER
from farmpipe.readers.formats.instruments.replicates import combined
from farmpipe.readers.formats.instruments.sample_names import sample_names
from farmpipe.readers.tables.grid import Grid
from farmpipe.readers.tables.id_columns import Label
from farmpipe.readers.tables.quantities import Wanted
from farmpipe.readers.tables.sample_table import SampleTable
from farmpipe.readers.tables.values import arrow_floats, arrows_copy, check_size
from farmpipe.readers.tables.wells import Undetermined

_Kind = TypeVar("_Kind", Grid, Measurements)
_PATTERN = "To read only some files, give a pattern such as data/counts/*.txt."

_MOST_LINES_ABOVE = 10
"""The rows start within so many lines, after a comment and a header."""


def read_sample_files(
    source: Source, wanted: Wanted, read_file: Callable[[Source, Wanted], Grid | Measurements]
) -> Grid:
    """Put the files' values side by side. All must have the genes of the first, in any order.

    Long tables are plates instead, which may each have any genes and samples.
    """
    paths = _paths(source, wanted)

    def read(path: Path) -> Grid | Measurements:
        try:
            return _one_sample(read_file(source._replace(path=path, listed=()), wanted))
        except InputError as error:
            whole = f"It was read as one sample or plate of {source.path}."
            raise InputError(f"{error} {whole} {_PATTERN}") from None

    def like(first: _Kind, path: Path) -> _Kind:
        if isinstance(other := read(path), type(first)):
            return other
        raise source.fault(
            f"only one of {paths[0].name} and {path.name} is a long table. {_PATTERN}"
        )

    first = read(paths[0])
    if isinstance(first, Measurements):
        return combined(source, [first, *(like(first, path) for path in paths[1:])], wanted)
    sets = dict(first.headings).get(PLEXSET, [])
    width = len(first.columns)
    check_size(source, first.values.size * len(paths))
    template = Template.of(first)
    values = np.empty((len(paths), width, len(first.values)))
    undetermined: Undetermined = {}
    for file, path in enumerate(paths):
        if file and template and (alike := template.values_of(path)) is not None:
            values[file] = alike
            continue
        grid = like(first, path) if file else first
        order = _order(grid, first)
        values[file][:, order] = grid.values.T
        for word, cells in grid.undetermined.items():
            undetermined.setdefault(word, []).extend((order[row], file * width) for row, _ in cells)
    names = sample_names(paths)
    return replace(
        first,
        source=source,
        columns=[f"{name}_{number}" for name in names for number in sets] or names,
        values=values.reshape(-1, len(first.values)).T,
        samples=SampleTable({}),
        undetermined=undetermined,
        headings=[(PLEXSET, sets * len(paths))] if sets else _other_ids(paths),
        fixed_ids=first.id_column,
        notes=[f"It was put together from {counted(len(paths), 'file')}.", *first.notes],
    )


def _paths(source: Source, wanted: Wanted) -> list[Path]:
    tables = {path.resolve() for path in wanted.other_files}
    try:
        found = files_of(source)
    except PermissionError as error:
        raise source.fault(f"you may not read {error.filename}.") from None
    if paths := [path for path in found if path.resolve() not in tables]:
        return paths
    is_folder = source.path.is_dir()
    raise source.fault("the folder holds no sample's file." if is_folder else "no file matches.")


def _one_sample(grid: Grid | Measurements) -> Grid | Measurements:
    if isinstance(grid, Measurements):
        return grid
    if len(grid.columns) > max(len(set(dict(grid.headings).get(PLEXSET, ()))), 1):
        raise grid.source.fault(
            f"it has {len(grid.columns):,} columns of numbers ({listing(grid.columns, 6)}). "
            f"If it is one sample, set {grid.source.key('quantity')} to the column of its values."
        )
    return grid


def _order(grid: Grid, first: Grid) -> list[int]:
    """Return, for each of the file's rows, that of the first file with its id."""
    name = first.source.path.name
    if grid.quantity != first.quantity:
        raise grid.source.fault(
            f"its values are {grid.quantity or 'of another kind'}, and those of {name} are "
            f"{first.quantity or 'not'}. The files must come from one tool. {_PATTERN}"
        )
    if dict(grid.headings).get(PLEXSET) != dict(first.headings).get(PLEXSET):
        raise grid.source.fault(f"its PlexSet samples are not those of {name}. {_PATTERN}")
    ours, theirs = grid.row_ids, first.row_ids
    if ours == theirs:
        return list(range(len(ours)))
    lacking, extra = Counter(theirs) - Counter(ours), Counter(ours) - Counter(theirs)
    if lacking or extra:
        faults = [f"lacks {listing(lacking)}"] if lacking else []
        faults += [f"also has {listing(extra)}"] if extra else []
        raise grid.source.fault(
            f"its genes are not those of {first.source.path}: it {' and '.join(faults)}. "
            f"Is one cut short, or counted with another annotation? {_PATTERN}"
        )
    order = np.empty(len(ours), dtype=np.intp)
    order[np.argsort(ours, kind="stable")] = np.argsort(theirs, kind="stable")
    return order.tolist()


def _other_ids(paths: list[Path]) -> list[Label]:
    """Return the files' names and folders, by which a sheet such as GDC's may list the samples."""
    ids = [
        ("sample_file", [path.name for path in paths]),
        ("sample_folder", [path.absolute().parent.name for path in paths]),
    ]
    return [(name, cells) for name, cells in ids if len(set(cells)) == len(paths)]


@dataclass(frozen=True)
class Template:
    source: Source
    above: list[str]
    """The layout of the first file. pyarrow reads two columns of any like it, ten times faster."""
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
            return table[ids], arrow_floats(table.select([values]))
        return None

    def _layout(self, above: list[str]) -> list[str]:
        """Return the header. Comments differ, and a lone column may bear its sample's name."""
        header = [line for line in above if not line.startswith("#") or "\t" in line]
        return header if self.is_named else [line.rpartition("\t")[0] for line in header]

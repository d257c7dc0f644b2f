"""One matrix from a file for each sample."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from farmpipe.core.errors import InputError
from farmpipe.core.text import counted, listing
from farmpipe.readers.file_sets import files_of
from farmpipe.readers.grid import Grid
from farmpipe.readers.id_columns import Label
from farmpipe.readers.like_files import Template
from farmpipe.readers.quantities import Wanted
from farmpipe.readers.sample_names import sample_names
from farmpipe.readers.sample_table import SampleTable
from farmpipe.readers.source import Source
from farmpipe.readers.values import Undetermined, check_size

_PATTERN = "To read only some files, give a pattern such as data/counts/*.txt."


def read_sample_files(
    source: Source, wanted: Wanted, read_file: Callable[[Source, Wanted], Grid]
) -> Grid:
    """Put the files' values side by side. All must have the genes of the first, in any order."""
    paths = _paths(source, wanted)

    def read(path: Path) -> Grid:
        try:
            return _one_sample(read_file(source._replace(path=path, listed=()), wanted))
        except InputError as error:
            whole = f"It was read as one sample of {source.path}."
            raise InputError(f"{error} {whole} {_PATTERN}") from None

    first = read(paths[0])
    check_size(source, len(first.values) * len(paths))
    template = Template.of(first)
    values = np.empty((len(paths), len(first.values)))
    undetermined: Undetermined = {}
    for column, path in enumerate(paths):
        if column and template and (alike := template.values_of(path)) is not None:
            values[column] = alike
            continue
        grid = read(path) if column else first
        order = _order(grid, first)
        values[column, order] = grid.values[:, 0]
        for word, cells in grid.undetermined.items():
            undetermined.setdefault(word, []).extend((order[row], column) for row, _ in cells)
    return replace(
        first,
        source=source,
        columns=sample_names(paths),
        values=values.T,
        samples=SampleTable({}),
        undetermined=undetermined,
        headings=_other_ids(paths),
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


def _one_sample(grid: Grid) -> Grid:
    if len(grid.columns) > 1:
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

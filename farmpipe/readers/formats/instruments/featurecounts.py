"""featureCounts tables, whose columns are named by the paths of the alignments."""

import re
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePosixPath

from farmpipe.readers.tables.grid import Grid
from farmpipe.readers.tables.sample_names import sample_names

_ALIGNMENT = re.compile(r".*\.(bam|sam|cram)", re.IGNORECASE)


def with_sample_names(grid: Grid) -> Grid:
    """Name the samples where the files' own names do not, as in star/S1/Aligned.out.bam.

    The paths stay as a heading, by which a sample table may still be joined.
    """
    if not all(map(_ALIGNMENT.fullmatch, grid.columns)):
        return grid
    paths = [PurePosixPath(name.replace("\\", "/")) for name in grid.columns]
    if len({path.name for path in paths}) == 1 and all(len(path.parts) > 1 for path in paths):
        headings = [*grid.headings, ("sample_path", grid.columns)]
        return replace(grid, columns=sample_names(paths), headings=headings)
    if len(paths) > 1 and all(len(path.parts) == 1 for path in paths):
        return replace(grid, headings=[*grid.headings, ("sample_name", _middles(grid.columns))])
    return replace(grid, headings=[*grid.headings, ("sample_name", sample_names(paths))])


def _middles(names: list[str]) -> list[str]:
    """Strip the words that all names start or end with. R writes a path's slashes as dots."""
    words = [name.split(".") for name in names]
    start, end = _shared(words), _shared([each[::-1] for each in words])
    return [".".join(each[start : len(each) - end]) for each in words]


def _shared(names: list[list[str]]) -> int:
    """Count the first words that all have."""
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False))))

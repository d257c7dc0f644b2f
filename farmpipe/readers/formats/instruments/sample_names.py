"""Naming samples by paths: those of their files, or those in the header of featureCounts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from os.path import normpath
from pathlib import Path, PurePath, PurePosixPath

from farmpipe.readers.tables.grid import Grid

_ENDING = re.compile(
    r"(?:(?:^|[._-])(?:gz|bz2|xz|zip|txt|tsv|csv|tab|xlsx?|parquet|sf|out|results|rcc|bam|sam|cram"
    r"|counts?|genes?|isoforms|quant|abund|abundance|htseq|featurecounts|rna_seq|augmented|star"
    r"|fpkm|fpkm[_-]tracking|tpm|sorted|sortedbycoord|accepted_hits|mirnas\.quantification)"
    r"|[._-]?(?:readspergene|aligned))+$",
    re.IGNORECASE,
)
"""What the tools and the formats add to a sample's name."""

_ALIGNMENT = re.compile(r".*\.(bam|sam|cram)", re.IGNORECASE)


def sample_names(paths: Sequence[PurePath]) -> list[str]:
    """Name each file's sample: by the file without its endings, or else by its own folder."""
    stems = [_ENDING.sub("", path.name) for path in paths]
    if all(stems) and (len(paths) == 1 or len(set(stems)) > 1):
        return stems
    whole = [Path(normpath(path.absolute())) if isinstance(path, Path) else path for path in paths]
    for level in range(2, min(len(path.parts) for path in whole) + 1):
        folders = [path.parts[-level] for path in whole]
        if len(paths) == 1 or len(set(folders)) > 1:
            return folders
    return [stem or path.name for stem, path in zip(stems, paths, strict=True)]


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

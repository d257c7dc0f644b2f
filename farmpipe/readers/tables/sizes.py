"""About how much a file holds, for a job's request of memory and to refuse a table early.

Planning a run calls this, so it imports a numerical library only for a format that needs one.
"""

import math
import re
import struct
import zipfile
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import median_high
from typing import NamedTuple

from farmpipe.readers.files.source import MAX_LOADED_BYTES, Source
from farmpipe.readers.files.streams import open_bytes, open_text
from farmpipe.readers.tables.layout import (
    COMMENT_MARKS,
    DELIMITERS,
    find_delimiter,
    first_lines,
    records_of,
)

_CHUNK = 2**20
_FIRST_COUNTED = 5 * 10**6
_MOST_COUNTED = 250 * 10**6
"""So many cells are counted for a first look, and for a request. The rest is projected."""
_NEAR_SHARE = 0.1
"""A file that seems to hold this share of a limit gets a closer look."""
_CLOSE_SHARE = 0.05
"""The closer look counts cells up to this share of the limit."""
_PADDING = "".join(DELIMITERS.values()) + "\0\n"
_R_SPARSE_SHAPE = re.compile(rb"\x03Dim\0\0\0\x0d\0\0\0\x02(.{8})", re.DOTALL)
"""The slot `Dim` of a sparse matrix: its name, the type and length of two integers, and those."""
_R_BYTES_PER_CELL = 4
"""An integer takes so many bytes, so a double counts as two cells."""
_WORKBOOK_BYTES_PER_CELL = {".xlsx": 25, ".xlsm": 25, ".ods": 25, ".xlsb": 12, ".xls": 6}
"""The fewest bytes that a number takes in each kind of workbook, once it is unpacked."""
_HELD_PER_WORKBOOK_CELL = 80
_HELD_PER_PARQUET_CELL = 10


class Extent(NamedTuple):
    cells: int = 0
    characters: int = 0
    """The length of a text, once it is unpacked."""
    held: int = 0
    """The bytes that the format's library holds beside the result, as it reads."""
    lines: int = 0


def expected_cells(source: Source, width: int, limit: int) -> int:
    """Return about how many cells a text of so many columns has, and more exactly near `limit`."""
    if source.is_workbook:
        return 0  # It is loaded already.
    cells = _text_extent(source, _FIRST_COUNTED, width).cells
    if cells > _NEAR_SHARE * limit and _CLOSE_SHARE * limit > _FIRST_COUNTED:
        return _text_extent(source, _CLOSE_SHARE * limit, width).cells
    return cells


def extent_of(path: Path) -> Extent:
    """Return about how much a file holds, or nothing if it cannot be read. Its reader says why."""
    try:
        return _extent(Source(path))
    except Exception:  # Each library has errors of its own for a damaged file.
        return Extent()


def _extent(source: Source) -> Extent:
    if source.suffix == ".parquet":
        from pyarrow.parquet import read_metadata

        stored = read_metadata(source.path)
        cells = stored.num_rows * stored.num_columns
        return Extent(cells, held=_HELD_PER_PARQUET_CELL * cells)
    if source.suffix == ".h5ad":
        return Extent(_h5ad_cells(source.path))
    if source.is_workbook:
        cells = sum(_member_sizes(source.path).values()) // _WORKBOOK_BYTES_PER_CELL[source.suffix]
        return Extent(cells, held=_HELD_PER_WORKBOOK_CELL * cells)
    if source.is_r:
        with open_bytes(source, MAX_LOADED_BYTES) as stream:
            return Extent(sum(map(_r_cells, iter(partial(stream.read, _CHUNK), b""))))
    if source.suffix == ".zip":
        sizes = _member_sizes(source.path)
        source = source._replace(sheet=max(sizes, key=sizes.__getitem__))
    # Any bytes are Latin-1, which is enough to count lines and delimiters.
    return _text_extent(source._replace(encoding="latin-1"), _MOST_COUNTED)


def _h5ad_cells(path: Path) -> int:
    """Return the cells of the largest layer as a dense matrix, however it is stored."""
    import h5py

    with h5py.File(path) as file:
        layers = [*file.get("layers", {}).values(), *([file["X"]] if "X" in file else [])]
        shapes = (getattr(each, "shape", None) or each.attrs["shape"] for each in layers)
        return max(math.prod(map(int, shape)) for shape in shapes)


def _member_sizes(path: Path) -> dict[str, int]:
    if not zipfile.is_zipfile(path):
        return {path.name: path.stat().st_size}
    with zipfile.ZipFile(path) as archive:
        return {member.filename: member.file_size for member in archive.infolist()}


def _text_extent(source: Source, most_cells: float, width: int = 0) -> Extent:
    """Count the rows, keeping none. Past `most_cells`, project by the share of the file read."""
    with open_text(source, is_matrix=True) as text:
        head = first_lines(text.lines)
        if not width:
            top = [line for line in head if not line.startswith(COMMENT_MARKS)]
            rows = records_of(top, find_delimiter(source, top)[0])
            width = median_high(len(cells) for _, cells in rows)
        lines = characters = 0
        share = 1.0
        for line in chain(head, text.lines):
            if line.startswith("!") and "_table_end" in line:
                break  # The samples of a GEO family follow its platform, and are not read.
            lines += bool(line.lstrip(_PADDING)) and not line.startswith(COMMENT_MARKS)
            characters += len(line)
            if lines * width > most_cells:
                share = text.share_read()
                break
    lines = round(lines / share)
    return Extent(lines * width, round(characters / share), lines=lines)


def _r_cells(chunk: bytes) -> int:
    """Return the cells in a part of an R file, and those of sparse matrices that start there."""
    shapes = (struct.unpack(">II", found) for found in _R_SPARSE_SHAPE.findall(chunk))
    return len(chunk) // _R_BYTES_PER_CELL + sum(map(math.prod, shapes))

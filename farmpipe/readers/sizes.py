"""How much a file holds, found without parsing it. Its size on disk may be a hundredth of that.

Planning a run calls this, so it imports a numerical library only for a format that needs one.
"""

import bz2
import gzip
import lzma
import math
import re
import struct
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

_CHUNK = 2**20
_SAMPLE = 2**15
"""The bytes of each chunk in which delimiters are counted."""
_MOST_COUNTED = 250 * 10**6
"""Cells. The rest of a larger file is taken to be like those."""
_DELIMITERS = (b"\t", b",", b";", b"|", b" ")
_GEO_END = b"_table_end"
_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_R_STARTS = (b"X\n\0\0\0", b"RDX2\n", b"RDX3\n")
_R_SPARSE_SHAPE = re.compile(rb"\x03Dim\0\0\0\x0d\0\0\0\x02(.{8})", re.DOTALL)
"""The slot `Dim` of a sparse matrix: its name, the type and length of two integers, and those."""
_R_BYTES_PER_CELL = 4
"""An integer's. Doubles count twice, which is also what reading them takes."""
_WORKBOOK_BYTES_PER_CELL = {".xlsx": 25, ".xlsm": 25, ".ods": 25, ".xlsb": 12, ".xls": 6}
"""The fewest that a number takes, unpacked."""
_HELD_PER_WORKBOOK_CELL = 80
_HELD_PER_PARQUET_CELL = 10


class Extent(NamedTuple):
    cells: int = 0
    characters: int = 0
    """Of text, unpacked."""
    held: int = 0
    """The bytes that the format's library holds beside the result, as it reads."""
    lines: int = 0


def extent_of(path: Path) -> Extent:
    """Return about how much a file holds, or nothing if it cannot be read. Its reader says why."""
    try:
        return _extent(path)
    except Exception:  # Each library has errors of its own for a damaged file.
        return Extent()


def _extent(path: Path) -> Extent:
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        from pyarrow.parquet import read_metadata

        stored = read_metadata(path)
        cells = stored.num_rows * stored.num_columns
        return Extent(cells, held=_HELD_PER_PARQUET_CELL * cells)
    if suffix == ".h5ad":
        return Extent(_h5ad_cells(path))
    if suffix in _WORKBOOK_BYTES_PER_CELL:
        cells = _unpacked_size(path) // _WORKBOOK_BYTES_PER_CELL[suffix]
        return Extent(cells, held=_HELD_PER_WORKBOOK_CELL * cells)
    size = path.stat().st_size
    with path.open("rb") as raw, _unpacked(raw, suffix) as stream:
        chunks = iter(partial(stream.read, _CHUNK), b"")
        first = next(chunks)
        if first.startswith(_R_STARTS):
            return Extent(sum(map(_r_cells, chain([first], chunks))))
        return _text_extent(chain([first], chunks), lambda: raw.tell() / size)


def _h5ad_cells(path: Path) -> int:
    """Return the cells of the largest layer as a dense matrix, however it is stored."""
    import h5py

    with h5py.File(path) as file:
        layers = [*file.get("layers", {}).values(), *([file["X"]] if "X" in file else [])]
        shapes = (getattr(each, "shape", None) or each.attrs["shape"] for each in layers)
        return max(math.prod(map(int, shape)) for shape in shapes)


def _unpacked_size(workbook: Path) -> int:
    if not zipfile.is_zipfile(workbook):
        return workbook.stat().st_size
    with zipfile.ZipFile(workbook) as archive:
        return sum(member.file_size for member in archive.infolist())


def _unpacked(raw: IO[bytes], suffix: str) -> IO[bytes]:
    """Open an archive's largest file, or what is compressed."""
    if suffix == ".zip":
        archive = zipfile.ZipFile(raw)
        return archive.open(max(archive.infolist(), key=lambda member: member.file_size))
    return decompressed(raw)


def decompressed(raw: IO[bytes]) -> IO[bytes]:
    """Unpack a file by its first bytes, since R's files have no suffix for their compression."""
    start = raw.read(_SAMPLE)
    raw.seek(0)
    return next((f(raw) for magic, f in _DECOMPRESSORS.items() if start.startswith(magic)), raw)


def _text_extent(chunks: Iterator[bytes], share_read: Callable[[], float]) -> Extent:
    """Sample every chunk, since the first rows of a sorted matrix would mislead."""
    cells = characters = lines = 0
    for chunk in chunks:
        sample = chunk[:_SAMPLE]
        ends = sample.count(b"\n")
        lines += ends * len(chunk) // len(sample)
        cells += (ends + max(map(sample.count, _DELIMITERS))) * len(chunk) // len(sample)
        characters += len(chunk)
        if cells > _MOST_COUNTED:
            return Extent(round(cells / share_read()), round(characters / share_read()))
        if _GEO_END in chunk:
            break
    return Extent(cells, characters, lines=lines)


def _r_cells(chunk: bytes) -> int:
    """Return the cells in a part of an R file, and those of sparse matrices that start there."""
    shapes = (struct.unpack(">II", found) for found in _R_SPARSE_SHAPE.findall(chunk))
    return len(chunk) // _R_BYTES_PER_CELL + sum(map(math.prod, shapes))

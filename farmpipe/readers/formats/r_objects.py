"""R's serialised objects, as the library rdata parses them.

Its own conversion is not used: that turns every object of a workspace, and fails on a single
function or environment that nobody asked for.
"""

import struct
import warnings
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.readers.sizes import decompressed
from farmpipe.readers.source import Source, as_cell, reading

MAX_BYTES = 2**32

_LATIN1 = 4
"""The flag of a string that is not in UTF-8."""
_DAMAGE = (ValueError, AssertionError, NotImplementedError, IndexError, KeyError, RecursionError)
"""How the parser fails."""
_START_BYTES = 128
_CLASSED_LIST, _ATTRIBUTES, _CLASS_AND_ATTRIBUTES = 0x113, 0x200, 0x300
"""Of the flags that start an object: its type in the last byte, and then these two bits."""
_PLAIN_VECTORS = (10, 13, 14, 16)
"""The codes of logical, integer, double and character vectors."""


class RValue:
    """An object with its attributes. The slots of an S4 object are attributes too."""

    def __init__(self, parsed: Any) -> None:
        while parsed is not None and parsed.referenced_object is not None:
            parsed = parsed.referenced_object
        self.parsed = parsed
        self.type: str = parsed.info.type.name if parsed is not None else "NILVALUE"

    def __bool__(self) -> bool:
        # A slot that is NULL holds a symbol.
        return self.type not in ("NIL", "NILVALUE", "SYM")

    def __len__(self) -> int:
        return len(self.parsed.value) if self.type in ("LGL", "INT", "REAL", "STR", "VEC") else 0

    def __getitem__(self, attribute: str) -> "RValue":
        attributes = RValue(self.parsed.attributes if self else None)
        return attributes.parts().get(attribute, RValue(None))

    @property
    def classes(self) -> list[str]:
        return self["class"].cells()

    @property
    def is_numeric(self) -> bool:
        """Whether it holds plain numbers, and no codes of a factor or of dates."""
        is_coded = {"factor", "Date", "POSIXct"}.intersection(self.classes)
        return self.type in ("INT", "REAL") and not is_coded

    @property
    def shape(self) -> list[int]:
        return [int(size) for size in self["dim"].numbers()]

    def items(self) -> list["RValue"]:
        return [RValue(item) for item in self.parsed.value] if self.type == "VEC" else []

    def named_items(self) -> list[tuple[str, "RValue"]]:
        """Return a list's items with their names, or with their numbers."""
        items = self.items()
        names = self["names"].cells() if items else []
        return [(names[i] if names else str(i + 1), item) for i, item in enumerate(items)]

    def parts(self) -> dict[str, "RValue"]:
        """Return what a list, a pairlist or an environment holds, by name."""
        if self.type == "ENV":
            frames = [
                RValue(self.parsed.value.frame),
                *RValue(self.parsed.value.hash_table).items(),
            ]
            return {name: part for frame in frames for name, part in frame.parts().items()}
        return dict(self._pairs() if self.type == "LIST" else self.named_items())

    def _pairs(self) -> Iterator[tuple[str, "RValue"]]:
        link = self
        while link.type == "LIST":
            head, tail = link.parsed.value
            tag = RValue(link.parsed.tag)
            yield _text(tag.parsed.value) if tag.type == "SYM" else "", RValue(head)
            link = RValue(tail)

    def numbers(self) -> Floats:
        """Return the values with NaN for NA. Raises ValueError for text that is no number."""
        if self.type == "STR":
            return np.array([cell or "nan" for cell in self.cells()], dtype=np.float64)
        if self.type not in ("INT", "REAL", "LGL"):
            return np.empty(0)
        values = self.parsed.value
        if "integer64" in self.classes:
            values = np.ma.masked_equal(values.view(np.int64), np.iinfo(np.int64).min)
        return np.ma.filled(values.astype(np.float64, copy=False), np.nan)

    def cells(self) -> list[str]:
        """Return a vector as the text that R shows, with "" for NA."""
        if self.type == "STR":
            return [_text(item).strip() for item in self.parsed.value]
        if not self:
            return []
        numbers, classes = self.numbers().tolist(), self.classes
        if "Rle" in classes:
            runs = zip(self["values"].cells(), self["lengths"].numbers(), strict=True)
            return [cell for cell, length in runs for _ in range(int(length))]
        levels = self["levels"].cells()

        def shown(number: float) -> object:
            if not np.isfinite(number):
                return number
            if "factor" in classes:
                return levels[int(number) - 1]
            if "Date" in classes:
                return date(1970, 1, 1) + timedelta(number // 1)
            if "POSIXct" in classes:
                return datetime.fromtimestamp(number, UTC).replace(tzinfo=None)
            return ("FALSE", "TRUE")[bool(number)] if self.type == "LGL" else number

        return [as_cell(shown(number)) for number in numbers]


def _text(string: Any) -> str:
    return (string.value or b"").decode(
        "cp1252" if string.info.gp & _LATIN1 else "utf-8", "replace"
    )


def announced_cells(source: Source) -> int:
    """Return the cells of an .rds file's data frame by its first bytes, or 0 if they do not say.

    The library parses a whole file before it tells any size.
    """
    with reading(source), source.path.open("rb") as raw:
        start = decompressed(raw).read(_START_BYTES)
    if not start.startswith(b"X\n") or len(start) < _START_BYTES:
        return 0
    version, _, _, encoding_length = struct.unpack_from(">4I", start, 2)
    place = 14 if version == 2 else 18 + min(encoding_length, _START_BYTES // 2)
    frame, width, column, height = struct.unpack_from(">4I", start, place)
    is_frame = frame & 0x1FF == _CLASSED_LIST and column & 0xFF in _PLAIN_VECTORS
    is_matrix = column & _CLASS_AND_ATTRIBUTES == _ATTRIBUTES  # As the counts of a DGEList are.
    return width * height if is_frame and not is_matrix else 0


def read_objects(source: Source) -> dict[str, RValue]:
    """Return the objects of a workspace by name, or the one of an .rds file under ""."""
    from rdata.parser import parse_data

    with reading(source, *_DAMAGE), warnings.catch_warnings():
        if source.path.stat().st_size > MAX_BYTES:
            raise source.fault(f"a file from R may have {MAX_BYTES:,} bytes. Save fewer objects.")
        warnings.simplefilter("ignore")  # They say only that the name does not suit the content.
        top = RValue(parse_data(source.path.read_bytes()).object)
    return top.parts() if top.type == "LIST" else {"": top}

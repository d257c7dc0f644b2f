"""R's objects, and the format in which `saveRDS` and `save` write them.

"R Internals" describes it under "Serialization Formats". It gives no object's size in bytes, so
even functions and fitted models must be walked through to reach what follows them.
"""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import IO, Any
from zoneinfo import ZoneInfo

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.readers.files.source import MAX_LOADED_BYTES, Source, as_cell, reading
from farmpipe.readers.files.streams import open_bytes
from farmpipe.readers.tables.cells import is_missing, plain_id

_TYPES = {
    **{1: "SYM", 2: "LIST", 3: "CLO", 4: "ENV", 5: "PROM", 6: "LANG", 7: "BUILTIN", 8: "BUILTIN"},
    **{9: "CHAR", 10: "LGL", 13: "INT", 14: "REAL", 15: "CPLX", 16: "STR", 17: "DOT", 19: "VEC"},
    **{20: "EXPR", 21: "BCODE", 22: "EXTPTR", 23: "WEAKREF", 24: "RAW", 25: "S4", 238: "ALTREP"},
    **{239: "ATTRLIST", 240: "ATTRLANG", 243: "BCREPREF", 244: "BCREPDEF", 255: "REF"},
    **dict.fromkeys((247, 248, 249), "PACKAGE"),
    **dict.fromkeys((0, 241, 242, 250, 251, 252, 253, 254), "NULL"),
}
"""The last byte of an object's flags gives its type. R's fixed environments count as NULL."""
_PAIRS = ("LIST", "LANG", "CLO", "PROM", "DOT")
_NUMBERS = {"LGL": "i4", "INT": "i4", "REAL": "f8", "CPLX": "f8", "RAW": "u1"}
_HAS_ATTRIBUTES, _HAS_TAG, _IS_LATIN1, _IS_UTF8 = 1 << 9, 1 << 10, 1 << 14, 1 << 15
_NA_INTEGER = -(2**31)
_CHUNK = 2**20


@dataclass
class RValue:
    """An object with its attributes. The slots of an S4 object are attributes too."""

    type: str = "NULL"
    value: Any = ()
    """A vector's elements, a symbol's name, or the named parts of a pairlist or an environment."""
    attributes: dict[str, "RValue"] = field(default_factory=dict)

    def __bool__(self) -> bool:
        # A slot that is NULL holds a symbol.
        return self.type not in ("NULL", "SYM")

    def __len__(self) -> int:
        return len(self.value) if self.type in ("LGL", "INT", "REAL", "STR", "VEC") else 0

    def __getitem__(self, attribute: str) -> "RValue":
        return self.attributes.get(attribute, RValue())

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
        return self.value if self.type == "VEC" else []

    def named_items(self) -> list[tuple[str, "RValue"]]:
        """Return a list's items with their names, or with their numbers."""
        items = self.items()
        names = self["names"].cells() if items else []
        return [(names[i] if names else str(i + 1), item) for i, item in enumerate(items)]

    def parts(self) -> dict[str, "RValue"]:
        """Return what a list, a pairlist or an environment holds, by name."""
        return dict(self.value if self.type in ("LIST", "ENV") else self.named_items())

    def numbers(self) -> Floats:
        """Return the values with NaN for NA. Raises ValueError for text that is no number."""
        if self.type == "STR":
            return np.array([cell or "nan" for cell in self.cells()], dtype=np.float64)
        if self.type not in ("INT", "REAL", "LGL"):
            return np.empty(0)
        values = np.asarray(self.value)
        if "integer64" in self.classes:
            values = values.view(np.int64)
        if values.dtype.kind == "i":
            values = np.where(values == np.iinfo(values.dtype).min, np.nan, values)
        if "haven_labelled" in self.classes:
            values = np.where(self._is_missing_code(values), np.nan, values)
        return values

    def _is_missing_code(self, values: Floats) -> Any:
        """Mark the codes that SPSS or Stata declare missing, or label with a word such as NA."""
        labels = zip(self["labels"].numbers(), self["labels"]["names"].cells(), strict=False)
        codes = [*self["na_values"].numbers(), *(code for code, name in labels if is_missing(name))]
        low, high = self["na_range"].numbers() if self["na_range"] else (math.inf, math.inf)
        return np.isin(values, codes) | ((low <= values) & (values <= high))

    def cells(self) -> list[str]:
        """Return a vector as the text that R shows, with "" for NA."""
        if self.type == "STR":
            missing = self["na_values"].value
            return ["" if text in missing else plain_id(text.strip()) for text in self.value]
        if not self:
            return []
        numbers, classes = self.numbers().tolist(), self.classes
        if "Rle" in classes:
            runs = zip(self["values"].cells(), self["lengths"].numbers(), strict=True)
            return [cell for cell, length in runs for _ in range(int(length))]
        levels, zone = self["levels"].cells(), _time_zone(self["tzone"].cells())

        def shown(number: float) -> object:
            if not math.isfinite(number):
                return number
            if "factor" in classes:
                return levels[int(number) - 1]
            if "Date" in classes:
                return date(1970, 1, 1) + timedelta(number // 1)
            if "POSIXct" in classes:
                return datetime.fromtimestamp(number, zone).replace(tzinfo=None)
            return ("FALSE", "TRUE")[bool(number)] if self.type == "LGL" else number

        return [as_cell(shown(number)) for number in numbers]


def _time_zone(names: list[str]) -> tzinfo:
    """Return the zone of a column of times. UTC stands in for one that is not named or known."""
    try:
        return ZoneInfo(names[0]) if names else UTC
    except (KeyError, ValueError, OSError):
        return UTC


def read_objects(source: Source) -> dict[str, RValue]:
    """Return the objects of a workspace by name, or the one of an .rds file under ""."""
    with (
        reading(source, ValueError, LookupError, TypeError, struct.error),
        open_bytes(source, MAX_LOADED_BYTES, is_loaded=True) as stream,
    ):
        try:
            top = _Parser(stream).object()
        except RecursionError:
            raise source.fault(
                "one of its objects is nested too deeply to read. Save the table alone, as in "
                'saveRDS(x, "x.rds").'
            ) from None
        # A packed file's checksum is compared only at its end.
        if stream.read(1):
            raise ValueError("it goes on after its last object")
    return top.parts() if top.type == "LIST" else {"": top}


class _Parser:
    """Reads R's three forms: X is big-endian, B is little-endian, and A has a value a line."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        form = stream.readline(8).strip()
        if form.startswith(b"RD"):
            form = stream.readline(8).strip()
        if form not in (b"X", b"B", b"A"):
            raise ValueError("it does not start as R's files do")
        self.is_text, self.order = form == b"A", ">" if form == b"X" else "<"
        self.references: list[RValue] = []
        version, _, _ = self.integer(), self.integer(), self.integer()
        native = self.string().decode() if version > 2 else ""
        self.encoding = native if native.startswith(("CP", "ISO")) else "utf-8"

    def object(self, flags: int | None = None) -> RValue:
        flags = self.integer() if flags is None else flags
        if (kind := _TYPES.get(flags & 0xFF)) is None:
            raise ValueError(f"R has no objects of type {flags & 0xFF}")
        if kind == "REF":
            return self.references[(flags >> 8 or self.integer()) - 1]
        if kind == "ALTREP":
            return _expanded(self.object(), self.object(), self.object())
        if kind in _PAIRS:
            return RValue(kind, list(self.pairs(flags)))
        made = RValue(kind)
        if kind in ("SYM", "ENV", "PACKAGE", "EXTPTR", "WEAKREF"):
            self.references.append(made)
        made.value = self.content(kind, flags)
        if flags & _HAS_ATTRIBUTES or kind == "ENV":
            made.attributes = self.object().parts()
        return made

    def content(self, kind: str, flags: int) -> Any:
        match kind:
            case "LGL" | "INT" | "REAL" | "CPLX" | "RAW":
                return self.numbers(_NUMBERS[kind], self.length() * (2 if kind == "CPLX" else 1))
            case "STR":
                return [self.text(self.integer()) for _ in range(self.length())]
            case "VEC" | "EXPR":
                return [self.object() for _ in range(self.length())]
            case "SYM":
                return self.text(self.integer())
            case "CHAR" | "BUILTIN":
                return self.text(flags)
            case "ENV":
                _locked, _enclosing = self.integer(), self.object()
                frames = [self.object(), *self.object().items()]
                return [pair for frame in frames for pair in frame.parts().items()]
            case "PACKAGE":
                self.integer()
                return self.content("STR", flags)
            case "EXTPTR":
                return self.object(), self.object()
            case "BCODE":
                self.integer()
                self.skip_code()
        return ()

    def pairs(self, flags: int) -> Iterator[tuple[str, RValue]]:
        """Follow a linked list. Its last link may hold a value where others hold the rest."""
        while _TYPES.get(flags & 0xFF) in _PAIRS:
            if flags & _HAS_ATTRIBUTES:
                self.object()
            tag = self.object() if flags & _HAS_TAG else RValue()
            yield tag.value if tag.type == "SYM" else "", self.object()
            flags = self.integer()
        if last := self.object(flags):
            yield "", last

    def skip_code(self) -> None:
        """Pass over compiled code: its instructions, and then its constants."""
        self.object()
        for _ in range(self.integer()):
            if (kind := _TYPES.get(self.integer())) == "BCODE":
                self.skip_code()
            else:
                self.skip_constant(kind)

    def skip_constant(self, kind: str | None) -> None:
        while kind in ("LIST", "LANG", "ATTRLIST", "ATTRLANG", "BCREPDEF"):
            if kind == "BCREPDEF":
                _place, kind = self.integer(), _TYPES[self.integer()]
            if kind.startswith("ATTR"):
                self.object()
            self.object()
            self.skip_constant(_TYPES.get(self.integer()))
            kind = _TYPES.get(self.integer())
        if kind == "BCREPREF":
            self.integer()
        else:
            self.object()

    def length(self) -> int:
        length = self.integer()
        return length if length >= 0 else (self.integer() << 32) + self.integer() % 2**32

    def integer(self) -> int:
        if self.is_text:
            return int(self.stream.readline())
        return int(struct.unpack(self.order + "i", self.stream.read(4))[0])

    def numbers(self, dtype: str, count: int) -> Any:
        if self.is_text:
            words = (self.stream.readline().decode().strip() for _ in range(count))
            return np.fromiter((_number(word, dtype) for word in words), dtype)
        values = np.frombuffer(self.take(count * np.dtype(dtype).itemsize), self.order + dtype)
        return values if values.dtype.isnative else values.byteswap(inplace=True).view(dtype)

    def text(self, flags: int) -> str:
        marked = "cp1252" if flags & _IS_LATIN1 else "utf-8" if flags & _IS_UTF8 else None
        return self.string().decode(marked or self.encoding, "replace")

    def string(self) -> bytes | bytearray:
        """Return its bytes, of which NA has none."""
        if (length := self.integer()) < 0:
            return b""
        if self.is_text:
            escaped = self.stream.readline().strip().replace(b"\\?", b"?")
            return escaped.decode("unicode_escape").encode("latin-1")
        return self.take(length)

    def take(self, size: int) -> bytearray:
        """Read in parts, so that memory follows what the file holds and not what it announces."""
        taken = bytearray()
        while len(taken) < size:
            if not (part := self.stream.read(min(size - len(taken), _CHUNK))):
                raise EOFError("it ends within an object")
            taken += part
        return taken


def _number(word: str, dtype: str) -> float:
    if word == "NA":
        return _NA_INTEGER if dtype == "i4" else math.nan
    return float.fromhex(word) if "x" in word or dtype == "u1" else float(word)


def _expanded(about: RValue, state: RValue, attributes: RValue) -> RValue:
    """Return the plain vector for one of R's compact forms, as of `1:9` or `as.character(x)`."""
    name = about.value[0][1].value
    if name in ("compact_intseq", "compact_realseq"):
        length, start, step = map(int, state.value)
        plain = RValue("INT", range(start, start + length * step, step))
    elif name == "deferred_string":
        plain = RValue("STR", replace(state.value[0][1], attributes={}).cells())
    elif name.startswith("wrap_"):
        plain = state.value[0] if state.type == "VEC" else state.value[0][1]
    else:
        plain = RValue("ALTREP")
    return replace(plain, attributes=attributes.parts())

"""A user's file as lines of text, whether it is plain, compressed or a workbook."""

import bz2
import csv
import gzip
import io
import lzma
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from farmpipe.core.assumptions import Assumption
from farmpipe.core.choices import Axis
from farmpipe.core.errors import InputError
from farmpipe.core.text import listing
from farmpipe.readers.files.encodings import encoding_of

if TYPE_CHECKING:
    # `predict` has no config, and starts sooner without pydantic.
    from farmpipe.config.files import File, LongColumns

MAX_LINE = 2**25
MAX_WORKBOOK_BYTES = 2**28
MAX_TEXT_BYTES = 2**30
"""Of any text but a matrix, once it is unpacked."""
MAX_LOADED_BYTES = 2**32
"""Of a matrix's workbook or a file from R, once it is unpacked. Both are loaded whole."""
COMMAND = "command"
"""The `section` of a file that a command names."""

_SEARCHED_BYTES = 2**27
"""How far a file is searched for a letter that shows its encoding."""
_SEARCHED_PACKED_BYTES = 2**20
"""The same for a compressed matrix, which would take as long again to unpack twice."""
_UNCOUNTED_SHARE = 1 / 16
"""So much of a limit may be loaded before it is known that the whole file is within it."""
_CHUNK = 2**20
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_R_SUFFIXES = (".rds", ".rdata", ".rda")
_PACKINGS: dict[str, tuple[bytes, Callable[..., Any]]] = {
    ".gz": (b"\x1f\x8b", gzip.open),
    ".bz2": (b"BZh", bz2.open),
    ".xz": (b"\xfd7zXZ", lzma.open),
}
"""Each with its first bytes, since the name of a file from R does not say how it is packed."""


class Source(NamedTuple):
    """A file, with the settings that say how to read it."""

    path: Path
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    delimiter: str | None = None
    header: int | None = None
    id: str | None = None
    date_order: str | None = None
    unpack: bool = True
    symbol: str | None = None
    quantity: str | None = None
    genes_in: Axis | None = None
    first_gene: str | None = None
    last_gene: str | None = None
    long: "LongColumns | None" = None
    section: str = "data"
    """The part of the config whose keys a message about this file should name."""
    listed: tuple[Path, ...] = ()
    """The files that a shell made of a pattern. `path` is then their common folder."""
    role: str = "expression"
    """The key of that section which names the file."""

    @classmethod
    def of(
        cls, file: "File | Path | Source", folder: Path = Path(), section: str = "data"
    ) -> "Source":
        """Locate a file of the config or of a command. A relative path starts at `folder`."""
        if isinstance(file, Source):
            return file
        if isinstance(file, str | Path):
            return cls(folder / Path(file).expanduser(), section=section)
        options = {key: value for key, value in file if key in cls._fields and key != "path"}
        return cls(folder / Path(file.path).expanduser(), section=section, **options)

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def is_workbook(self) -> bool:
        return self.suffix in _WORKBOOKS

    @property
    def is_r(self) -> bool:
        name = self.path.stem if self.suffix in _PACKINGS else self.path.name
        return name.lower().endswith(_R_SUFFIXES)

    def fault(self, cause: str, line: int | None = None) -> InputError:
        """Return an error that starts with the path, and with the line if there is one."""
        place = f"{self.path}, line {line}" if line else self.path
        return InputError(f"{place}: {cause}")

    def setting(self, key: str, value: str) -> str:
        """Say how to set one of the file's options, in a config or on the command line."""
        form = f"{{path: ..., {key}: {value}}}"
        return (
            f'give the file as "{form}"' if self.section == COMMAND else f"give the file as {form}"
        )

    def key(self, name: str) -> str:
        """Name a setting of the file's cohort: `data.genes_in`, or a command's `--genes-in`."""
        return (
            f"--{name.replace('_', '-')}" if self.section == COMMAND else f"{self.section}.{name}"
        )

    def assumed(self, subject: str, text: str, option: str) -> Assumption:
        """Return an assumption that one of the file's own options overrules."""
        return Assumption(subject, text, f"{self.section}.{self.role}.{option}")

    @property
    def layout_remedy(self) -> str:
        """Say how to overrule the search for the header and the delimiter."""
        if self.is_workbook:
            return f"If the wrong row was taken for the header, {self.setting('header', 'ROW')}."
        keys = self.setting("header", "LINE, delimiter: comma")
        return f"If its header or its delimiter was mistaken, {keys}."

    def check_limit(self, amount: float, limit: float, what: str, remedy: str = "") -> None:
        if amount > limit:
            raise self.fault(f"it is past the limit of {limit:,} {what}. {remedy}".rstrip())

    def not_text(self) -> InputError:
        return self.fault(
            f"this is not {self.encoding or 'UTF-8, UTF-16 or cp1252'} text. If it is an archive, "
            "unpack it; if it is an R object, end its name in .rds or .RData. Otherwise save it "
            f"as CSV UTF-8 or as .xlsx, or {self.setting('encoding', 'NAME')}."
        )


class Text(NamedTuple):
    lines: Iterator[str]
    share_read: Callable[[], float]
    source: Source
    """With its encoding, so that opening it again needs no search for that."""
    notes: tuple[str, ...] = ()


@contextmanager
def reading(source: Source, *damage: type[Exception]) -> Iterator[None]:
    """Turn the ways in which a file can be unreadable into messages."""
    if not source.path.is_file():
        raise source.fault("this is a folder." if source.path.is_dir() else "no such file.")
    damage += (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
    try:
        yield
    except InputError:
        raise
    except UnicodeError:
        raise source.not_text() from None
    except PermissionError:
        raise source.fault("you may not read this file.") from None
    except MemoryError:
        raise source.fault("there is not enough memory to read this file.") from None
    except damage as error:
        raise source.fault(
            f"the file is cut short, damaged, or not what its name says ({error})."
        ) from None


class Unpacked(io.RawIOBase):
    """The bytes of a file as they are unpacked. It refuses to give more than `limit` of them.

    A file that `is_loaded` whole and seems too large is first counted to its end, keeping nothing.
    """

    def __init__(self, source: Source, raw: IO[bytes], limit: float, is_loaded: bool) -> None:
        self.source, self.raw, self.limit = source, raw, limit
        self.count, self.uncounted = 0, _UNCOUNTED_SHARE * limit if is_loaded else math.inf
        self.start, self.size = 0, source.path.stat().st_size
        self.stream: Any = raw
        if source.suffix == ".zip":
            archive = zipfile.ZipFile(raw)
            member = _member(archive, source)
            self.start, self.size = member.header_offset, member.compress_size
            try:
                self.stream = archive.open(member)
            except RuntimeError as error:
                raise source.fault(f"unpack this archive first ({error}).") from None
        elif source.suffix in _PACKINGS:
            self.stream = _PACKINGS[source.suffix][1](raw)
        first = self.stream.peek(1)
        for magic, unpack in _PACKINGS.values():
            if first.startswith(magic):
                self.stream = unpack(self.stream)
        self.is_packed = self.stream is not raw

    def share_read(self) -> float:
        return min((self.raw.tell() - self.start) / max(self.size, 1), 1)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self.stream.readinto(buffer)
        self.count += size
        self.source.check_limit(
            self.count, self.limit, "bytes once unpacked", "Save a smaller file."
        )
        if self.count > self.uncounted and self.count > self.limit * self.share_read():
            self.uncounted = math.inf
            with open_bytes(self.source, self.limit) as again:
                while again.read(_CHUNK):
                    pass
        return size


@contextmanager
def open_bytes(
    source: Source, limit: float = math.inf, is_loaded: bool = False
) -> Iterator["io.BufferedReader[Unpacked]"]:
    with reading(source), source.path.open("rb") as raw:
        yield io.BufferedReader(Unpacked(source, raw, limit, is_loaded))


@contextmanager
def open_text(source: Source, is_matrix: bool = False) -> Iterator[Text]:
    """Open a file as lines, unpacking it or turning its sheet into tab-separated text."""
    if source.is_workbook:
        with reading(source, csv.Error):
            yield Text(_workbook_lines(source, is_matrix), lambda: 1.0, source)
        return
    notes: tuple[str, ...] = ()
    if not source.encoding:
        with open_bytes(source) as stream:
            is_slow = is_matrix and stream.raw.is_packed
            searched = _SEARCHED_PACKED_BYTES if is_slow else _SEARCHED_BYTES
            source = source._replace(encoding=encoding_of(stream, searched))
        # Unicode shows itself in the bytes, while nearly any bytes pass for cp1252.
        if source.encoding == "cp1252":
            guess = f"{source.path.name} is not Unicode, and is read as Western European (cp1252)."
            notes = (source.assumed("encoding", guess, "encoding"),)
    encoding = "utf-8-sig" if source.encoding == "utf-8" else source.encoding
    with (
        reading(source, csv.Error),
        open_bytes(source, math.inf if is_matrix else MAX_TEXT_BYTES) as stream,
        io.TextIOWrapper(stream, encoding) as text,
    ):
        yield Text(_lines(text, source), stream.raw.share_read, source, notes)


def _lines(stream: IO[str], source: Source) -> Iterator[str]:
    while line := stream.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise source.fault(f"a line is longer than the limit of {MAX_LINE:,} characters.")
        yield line


def _member(archive: zipfile.ZipFile, source: Source) -> zipfile.ZipInfo:
    names = [name for name in archive.namelist() if not _is_clutter(name)]
    return archive.getinfo(only_one(names, source, "files"))


def _is_clutter(member: str) -> bool:
    return member.endswith("/") or Path(member).name.startswith(".")


def only_one(names: list[str], source: Source, kind: str) -> str:
    """Return the part of a file that `sheet` names, or its only one."""
    if source.sheet in names or (source.sheet is None and len(names) == 1):
        return source.sheet or names[0]
    if not names:
        raise source.fault("the file holds no table.")
    raise source.fault(
        f"it holds the {kind} {listing(names, 10)}. Save one as a file of its own, or "
        f"{source.setting('sheet', names[0])}."
    )


def _workbook_lines(source: Source, is_matrix: bool) -> Iterator[str]:
    from xml.etree.ElementTree import ParseError

    from python_calamine import CalamineError

    from farmpipe.readers.files import workbook

    def check_size(size: int) -> None:
        limit = MAX_LOADED_BYTES if is_matrix else MAX_TEXT_BYTES
        source.check_limit(size, limit, "bytes once unpacked", "Save it as CSV.")

    source.check_limit(source.path.stat().st_size, MAX_WORKBOOK_BYTES, "bytes", "Save it as CSV.")
    with reading(source, CalamineError, ParseError, KeyError):
        choose = partial(only_one, source=source, kind="sheets")
        rows = workbook.read_sheet(source.path, source.sheet, choose, check_size)
    if is_matrix:
        workbook.restore_numbers(rows)
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [as_cell(value) for value in row] for row in rows
    )
    text.seek(0)
    return text


def as_cell(value: object) -> str:
    """Return a typed value as the text that a person sees: 1005, not 1005.0."""
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, date):
        return value.isoformat()
    return "" if value is None else str(value)

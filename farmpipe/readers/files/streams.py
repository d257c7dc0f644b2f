"""A user's file as bytes or as lines of text, whether it is plain, compressed or a workbook."""

import csv
import io
import math
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from farmpipe.readers.files.source import MAX_TEXT_BYTES, PACKINGS, Source, only_one, reading

_ENCODINGS = {"utf_8": "utf-8", "utf_16": "utf-16", "cp1252": "cp1252"}
"""The keys are charset-normalizer's names. Where several fit, the first is by far the likeliest."""
_BLOCK_BYTES = 2**18
_ASCII_END = 127
MAX_LINE = 2**25
_SEARCHED_BYTES = 2**27
"""How far a file is searched for a letter that shows its encoding."""
_SEARCHED_PACKED_BYTES = 2**20
"""A compressed matrix is searched less far, since unpacking it twice is slow."""
_UNCOUNTED_SHARE = 1 / 16
"""So much of a limit may be loaded before it is known that the whole file is within it."""
_CHUNK = 2**20


class Text(NamedTuple):
    lines: Iterator[str]
    share_read: Callable[[], float]
    source: Source
    """This has the encoding filled in, so that opening the file again needs no search for it."""
    notes: tuple[str, ...] = ()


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
        elif source.suffix in PACKINGS:
            self.stream = PACKINGS[source.suffix][1](raw)
        first = self.stream.peek(1)
        for magic, unpack in PACKINGS.values():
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
        from farmpipe.readers.files.workbook import workbook_lines

        with reading(source, csv.Error):
            yield Text(workbook_lines(source, is_matrix), lambda: 1.0, source)
        return
    notes: tuple[str, ...] = ()
    if not source.encoding:
        with open_bytes(source) as stream:
            is_slow = is_matrix and stream.raw.is_packed
            searched = _SEARCHED_PACKED_BYTES if is_slow else _SEARCHED_BYTES
            source = source._replace(encoding=_encoding_of(stream, searched))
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


def _encoding_of(stream: IO[bytes], most_bytes: int) -> str:
    """Name the encoding by the first part of the stream that is not plain ASCII."""
    blocks = islice(_blocks(stream), max(most_bytes // _BLOCK_BYTES, 1))
    sample = next((block for block in blocks if not block.isascii()), None)
    if sample is None:
        return "utf-8"
    from charset_normalizer import from_bytes

    # Its default threshold is for prose, and finds a table of symbols too messy to be text.
    fits = from_bytes(sample, cp_isolation=list(_ENCODINGS), threshold=float("inf"))
    names = {match.encoding for match in fits}
    return next((name for key, name in _ENCODINGS.items() if key in names), "utf-8")


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield parts that end between two characters."""
    while block := stream.read(_BLOCK_BYTES):
        rest = bytearray(block[-1:])
        while rest[-1] > _ASCII_END and len(rest) < _BLOCK_BYTES and (pair := stream.read(2)):
            rest += pair
        yield block + rest[1:]

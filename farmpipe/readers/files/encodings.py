"""The encoding of a text file: UTF-8, or one of the two that Excel also saves."""

from collections.abc import Iterator
from itertools import islice
from typing import IO

_ENCODINGS = {"utf_8": "utf-8", "utf_16": "utf-16", "cp1252": "cp1252"}
"""By charset-normalizer's names. Where several fit, the first is the likeliest by far."""
_BLOCK_BYTES = 2**18
_ASCII_END = 127


def encoding_of(stream: IO[bytes], most_bytes: int) -> str:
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

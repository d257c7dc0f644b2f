"""A user's file with the settings for reading it, and the messages about a file that fails."""

import bz2
import gzip
import lzma
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from farmpipe.core.assumptions import Assumption
from farmpipe.core.choices import Axis
from farmpipe.core.errors import InputError
from farmpipe.core.text import listing

if TYPE_CHECKING:
    # `predict` has no config, and starts sooner without pydantic.
    from farmpipe.config.files import File, LongColumns

MAX_TEXT_BYTES = 2**30
"""The limit for any text but a matrix, once it is unpacked."""
MAX_LOADED_BYTES = 2**32
"""The limit for a matrix's workbook or a file from R, once unpacked. Both are loaded whole."""
COMMAND = "command"
"""The `section` of a file that a command names."""

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_R_SUFFIXES = (".rds", ".rdata", ".rda")
PACKINGS: dict[str, tuple[bytes, Callable[..., Any]]] = {
    ".gz": (b"\x1f\x8b", gzip.open),
    ".bz2": (b"BZh", bz2.open),
    ".xz": (b"\xfd7zXZ", lzma.open),
}
"""The first bytes tell a packing too, since the name of a file from R does not."""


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
        name = self.path.stem if self.suffix in PACKINGS else self.path.name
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


def as_cell(value: object) -> str:
    """Return a typed value as the text that a person sees: 1005, not 1005.0."""
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, date):
        return value.isoformat()
    return "" if value is None else str(value)

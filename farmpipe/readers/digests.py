"""The digests of users' files, and the check that a job read the files that its run planned for."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from farmpipe.core.errors import InputError
from farmpipe.readers.file_sets import is_folder_or_pattern, members


class PlannedFiles(NamedTuple):
    """The files that a job reads, as they were when the run began."""

    digests: Mapping[str, str | None]
    """A file that could not be read has None."""
    made: Sequence[str] = ()
    """The files that another rule may have written since, so that their digests do not bind."""


UNPLANNED = PlannedFiles({})
"""This binds no file, for reading outside a run."""


def located(path: str) -> Path:
    """Return where the readers find a path of the config."""
    return Path(path).expanduser()


def files_of(path: str) -> list[Path]:
    """Return the file at a path of the config, or those of its folder or its pattern."""
    try:
        return members(located(path))
    except OSError:
        return []


def file_digests(paths: Iterable[str]) -> dict[str, str]:
    """Return the SHA-256 of each readable file. The stage that reads another says what is wrong.

    That of a folder or a pattern is of its files' names and digests.
    """
    digests = {}
    for path in sorted(set(paths)):
        with suppress(OSError):
            if located(path).is_file():
                digests[path] = _sha256(located(path))
            elif is_folder_or_pattern(located(path)) and (files := files_of(path)):
                lines = [os.fsencode(file) + b"\0" + _sha256(file).encode() for file in files]
                digests[path] = hashlib.sha256(b"\0".join(lines)).hexdigest()
    return digests


@contextmanager
def unchanged(planned: PlannedFiles) -> Iterator[None]:
    """Raise unless the block read the planned content.

    The digests are taken after the block, and hold for all of it if no file was written meanwhile.
    """
    before = {path: _stamps(path) for path in planned.digests}
    try:
        yield
        binding = [path for path in planned.digests if path not in planned.made]
        found = file_digests(binding)
        _refuse([path for path in binding if found.get(path) != planned.digests[path]])
    finally:
        # A half-written file also fails to parse, and this is the cause to tell.
        _refuse([path for path in before if _stamps(path) != before[path]])


def _refuse(changed: list[str]) -> None:
    if changed:
        raise InputError(
            f"{changed[0]} changed after this run began, so nothing was kept of it. "
            "When the file is complete, run the same command again."
        ) from None


def _stamps(path: str) -> dict[Path, tuple[int, ...] | None]:
    return {file: _stamp(file) for file in files_of(path)}


def _stamp(path: Path) -> tuple[int, ...] | None:
    """Return what any write or replacement alters, even one that restores content and date."""
    try:
        file, link = path.stat(), path.lstat()
    except OSError:
        return None
    return file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns, link.st_ctime_ns


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

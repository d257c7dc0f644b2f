"""The record of the files that a study has published. Any other in `results/` is the user's."""

from collections.abc import Iterable
from pathlib import Path

from farmpipe.storage.atomic import replacing

_RECORD = ".published"
"""It is no rule's output, because Snakemake would delete it before the job that reads it."""


def recorded(results: Path) -> set[Path]:
    """Return the files on record, whether they still exist or not."""
    file = results / _RECORD
    lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
    return {results / line for line in lines if _is_file_within(results, Path(line))}


def publication_time(results: Path) -> float:
    """Return when the results were last published, or 0."""
    file = results / _RECORD
    return file.stat().st_mtime if file.exists() else 0.0


def _is_file_within(results: Path, name: Path) -> bool:
    """The record may have been edited, or a folder replaced by a link, since it was written."""
    path = results / name
    if name.is_absolute() or ".." in name.parts or path.is_dir():
        return False
    return path.parent.resolve().is_relative_to(results.resolve())


def record(results: Path, paths: Iterable[Path]) -> None:
    lines = sorted(f"{path.relative_to(results)}\n" for path in paths)
    with replacing(results / _RECORD) as temporary:
        temporary.write_text("".join(lines), encoding="utf-8")

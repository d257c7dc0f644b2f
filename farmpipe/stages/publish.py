"""Replace the published results with those of one finished analysis.

Every other job writes under `results/intermediate/`, so its failure leaves the last analysis whole.
"""

import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from farmpipe.storage.atomic import replacing

_RECORD = ".published"
"""Lists the files that the study wrote. It is no rule's output, which Snakemake would delete."""


def publish(
    *,
    sources: Sequence[str],
    copies: Sequence[str],
    made: Sequence[str],
    folders: Sequence[str],
    cohort_files: Sequence[str],
) -> None:
    """Remove the last publication, then copy the files in the `made` folders and the `sources`.

    The first of `folders` lies directly in the results, and the user's files in them stay.
    Wherever this stops, the files are of one analysis. The first of `copies` is written last.
    """
    results = Path(folders[0]).parent
    new = {
        Path(folder, file.name): file
        for source, folder in zip(made, folders, strict=True)
        for file in sorted(Path(source).glob("[!.]*"))
    }
    new |= {Path(copies[i]): Path(sources[i]) for i in reversed(range(len(copies)))}
    old = _recorded(results)
    # Snakemake puts the old folders back if this job fails, so they stay on record until the end.
    _record(results, {*old, *new})
    _remove(old, results)
    for copy, source in new.items():
        with replacing(copy) as temporary:
            shutil.copyfile(source, temporary)
    _record(results, new)
    _remove_other_cohorts(cohort_files)


def _recorded(results: Path) -> set[Path]:
    """Return the files that the study has published. Any other file is the user's."""
    record = results / _RECORD
    lines = record.read_text(encoding="utf-8").splitlines() if record.exists() else []
    return {results / line for line in lines if _is_file_within(results, Path(line))}


def _is_file_within(results: Path, name: Path) -> bool:
    """The record may have been edited, or a folder replaced by a link, since it was written."""
    path = results / name
    if name.is_absolute() or ".." in name.parts or path.is_dir():
        return False
    return path.parent.resolve().is_relative_to(results.resolve())


def _record(results: Path, paths: Iterable[Path]) -> None:
    lines = sorted(f"{path.relative_to(results)}\n" for path in paths)
    with replacing(results / _RECORD) as temporary:
        temporary.write_text("".join(lines), encoding="utf-8")


def _remove(paths: Iterable[Path], results: Path) -> None:
    """Remove the files, and the folders that this leaves empty."""
    for path in paths:
        path.unlink(missing_ok=True)
        for folder in path.relative_to(results).parents[:-1]:
            with suppress(OSError):
                (results / folder).rmdir()


def _remove_other_cohorts(current: Sequence[str]) -> None:
    """Free their space. Fits and splits stay, so a method that returns is not fitted again."""
    intermediate = Path(current[0]).parent
    stored = {*intermediate.glob("cohort-*.parquet"), *intermediate.glob("clinical-*.parquet")}
    for path in stored - set(map(Path, current)):
        path.unlink()

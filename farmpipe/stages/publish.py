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
_FIRST_RECORD = "intermediate/contents.txt"
"""The record of farmpipe 0.1."""
_FIGURE_START = b'<svg class="chart"'
"""Tells the figures of farmpipe 0.1, which its record leaves out, from a user's."""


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
    (results / _FIRST_RECORD).unlink(missing_ok=True)
    _remove(old, results)
    for copy, source in new.items():
        with replacing(copy) as temporary:
            shutil.copyfile(source, temporary)
    _record(results, new)
    _remove_other_cohorts(cohort_files)


def _recorded(results: Path) -> set[Path]:
    """Return the files that the study has published. Any other file is the user's."""
    paths = set()
    if (results / _RECORD).exists():
        paths |= {results / name for name in _lines(results / _RECORD)}
    if (results / _FIRST_RECORD).exists():
        paths |= _recorded_by_first_release(results)
    return paths


def _recorded_by_first_release(results: Path) -> set[Path]:
    """Its lines start at the working folder, and the first is of a file in `intermediate/`."""
    lines = _lines(results / _FIRST_RECORD)
    names = [Path(line).relative_to(Path(lines[0]).parents[1]) for line in lines]
    figures = results.glob("figures/*.svg")
    return {
        *(results / name for name in names if name.parts[0] != "intermediate"),
        *(figure for figure in figures if figure.read_bytes().startswith(_FIGURE_START)),
    }


def _lines(record: Path) -> list[str]:
    return record.read_text(encoding="utf-8").splitlines()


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

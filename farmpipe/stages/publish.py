"""Replace the published results with those of one finished analysis.

Every other job writes under `results/intermediate/`, so its failure leaves the last analysis whole.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from farmpipe.storage.atomic import copy_file
from farmpipe.storage.published import record, recorded


def publish(*, folders: Sequence[Path], page: Path, cohort_files: Sequence[Path] = ()) -> None:
    """Remove the last publication, then copy each folder's files to the folder of the `page`.

    The user's own files stay. Wherever this stops, the files are of one analysis, and the page is
    there only if all of them are.
    """
    results = page.parent
    new = {
        _destination(folder, results) / file.relative_to(folder): file
        for folder in folders
        for file in sorted(folder.rglob("[!.]*"))
        if file.is_file()
    }
    old = recorded(results)
    # Both sets stay on record until the end, so the next run clears up after a stop at any point.
    record(results, {*old, *new})
    _remove(old, results)
    for copy in sorted(new, key=lambda copy: copy == page):
        copy_file(new[copy], copy)
    record(results, new)
    if cohort_files:
        _remove_other_cohorts(cohort_files)


def _destination(folder: Path, results: Path) -> Path:
    """What was made in `intermediate/outcomes/NAME` goes to `outcomes/NAME`."""
    parts = folder.relative_to(results / "intermediate").parts
    return results.joinpath(*parts[:2]) if parts[0] == "outcomes" else results


def _remove(paths: Iterable[Path], results: Path) -> None:
    """Remove the files, and the folders that this leaves empty."""
    for path in paths:
        path.unlink(missing_ok=True)
        for folder in path.relative_to(results).parents[:-1]:
            with suppress(OSError):
                (results / folder).rmdir()


def _remove_other_cohorts(current: Sequence[Path]) -> None:
    """Free their space. Fits and splits stay, so a method that returns is not fitted again."""
    intermediate = current[0].parent
    stored = {*intermediate.glob("cohort-*.parquet"), *intermediate.glob("clinical-*.parquet")}
    for path in stored - set(current):
        path.unlink()

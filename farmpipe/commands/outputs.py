"""Keeping a command from writing over what it reads."""

from collections.abc import Iterable
from pathlib import Path

from farmpipe.core.errors import InputError
from farmpipe.readers.file_sets import files_of
from farmpipe.readers.files.source import Source


def check_output(output: Path, inputs: Iterable[Path | Source | None]) -> None:
    """Refuse an output that is a folder, or one of the inputs under any name."""
    if output.is_dir():
        raise InputError(f"The output {output} is a folder. Name a file.")
    paths = (path for file in filter(None, inputs) for path in files_of(Source.of(file)))
    if output.exists() and any(path.exists() and output.samefile(path) for path in paths):
        raise InputError(f"The output {output} is one of the input files. Name another file.")

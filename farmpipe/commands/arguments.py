"""The files that a command names: a path, or a path with options as in the config."""

import os
from collections.abc import Sequence
from pathlib import Path

from farmpipe.core.choices import Axis
from farmpipe.core.errors import InputError
from farmpipe.readers.files.source import COMMAND, Source


def named_file(
    argument: Path | str | Source, is_annotation: bool = False, is_matrix: bool = False
) -> Source:
    """Locate `clinical.xlsx`, or `{path: clinical.xlsx, sheet: Patients}`."""
    if isinstance(argument, Source) or not _has_options(argument):
        return Source.of(argument, section=COMMAND)
    # Only here, as `predict` starts sooner without pydantic.
    from farmpipe.config.files import AnnotationSettings, FileSettings, MatrixSettings
    from farmpipe.config.reading import read_file_settings

    kind = AnnotationSettings if is_annotation else MatrixSettings if is_matrix else FileSettings
    return Source.of(read_file_settings(str(argument), kind), section=COMMAND)


def named_matrix(arguments: Sequence[Path], quantity: str | None, genes_in: Axis | None) -> Source:
    """Locate a matrix, a folder or a pattern, or the files that a shell made of a pattern."""
    source = named_file(arguments[0], is_matrix=True)
    if len(arguments) > 1:
        if any(map(_has_options, arguments)):
            raise InputError("To give options to several files, name them by one pattern.")
        folder = Path(os.path.commonpath([path.absolute() for path in arguments]))
        source = Source(folder, section=COMMAND, listed=tuple(arguments))
    return source._replace(quantity=quantity, genes_in=genes_in)


def _has_options(argument: Path | str) -> bool:
    return str(argument).startswith("{") and str(argument).endswith("}")

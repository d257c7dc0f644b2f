"""The files that a command names: a path, or a path with options as in the config."""

from pathlib import Path

from farmpipe.readers.source import COMMAND, Source


def named_file(argument: Path | str) -> Source:
    """Locate `clinical.xlsx`, or `{path: clinical.xlsx, sheet: Patients}`."""
    text = str(argument)
    if not (text.startswith("{") and text.endswith("}")):
        return Source.of(text, section=COMMAND)
    # Only here, as `predict` starts sooner without pydantic.
    from farmpipe.config.reading import read_file_settings

    return Source.of(read_file_settings(text), section=COMMAND)

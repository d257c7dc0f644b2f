"""Settings that say which files to read and what the outcome is."""

from typing import Literal

from farmpipe.config.section import Section


class DataSettings(Section):
    expression: str
    """The expression matrix."""


class OutcomeSettings(Section):
    type: Literal["binary", "continuous", "survival"] = "binary"
    """The kind of outcome."""
    column: str
    """The column with the class, the value or the event status."""


class InputSettings(Section):
    """The top-level keys that define the cohorts."""

    data: DataSettings
    """The files, and which of their samples and genes to use."""
    outcome: OutcomeSettings
    """What to predict."""

"""The kinds of value that several sections take: text, labels and patterns."""

import re
import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator


def _as_text(value: Any) -> Any:
    """Turn a number or a truth value into text, as the cells that it must match are text."""
    return str(value) if isinstance(value, int | float) else value


def as_list(value: Any) -> Any:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _valid_pattern(pattern: str) -> str:
    """Check it, and store each accent with its letter, as the cells that it must match do."""
    pattern = unicodedata.normalize("NFC", pattern)
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    return pattern


_Scalar = str | float | bool
Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=_Scalar)]
Labels = Annotated[
    list[Text], BeforeValidator(as_list, json_schema_input_type=_Scalar | list[_Scalar] | None)
]
Pattern = Annotated[Text, AfterValidator(_valid_pattern)]

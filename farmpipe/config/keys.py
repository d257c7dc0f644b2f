"""The config's keys as a flat list, for suggestions and for the reference."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from farmpipe.config.root import Config


def config_keys(section: type[BaseModel] = Config) -> dict[str, FieldInfo]:
    """Return every key, dotted, each section before its members."""
    keys = {}
    for attribute, field in section.model_fields.items():
        name = field.alias or attribute
        keys[name] = field
        for inner in _sections(field.annotation):
            keys |= {f"{name}.{key}": member for key, member in config_keys(inner).items()}
    return keys


def _sections(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections(argument)

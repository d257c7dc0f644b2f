"""From YAML to a validated `Config`, or to one message that names the fault.

YAML would read `010` as 8, `no` as false and `1e-4` as text. Here every value stays as it was
typed, and the typed model converts it to what its key expects.
"""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from farmpipe.config import CONFIG_FILE
from farmpipe.config.files import FileSettings
from farmpipe.config.keys import config_keys
from farmpipe.config.root import Config
from farmpipe.core.errors import InputError

_Keys = TypeVar("_Keys", bound=BaseModel)
_KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")
_TYPO = 0.7
"""The similarity of a key to one of its section with a letter or two wrong."""
_MISPLACED = 0.8
"""A key of another section must be closer, since there are many more to resemble by chance."""
_VAGUE = 0.5
"""A last try within the section, before all its keys are listed."""


class _TextLoader(yaml.SafeLoader):
    def resolve(self, kind: type, value: Any, implicit: Any) -> str:
        tag = super().resolve(kind, value, implicit)
        return self.DEFAULT_SCALAR_TAG if kind is yaml.ScalarNode and tag not in _KEPT_TAGS else tag

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"the key '{key.value}' appears twice; keep one"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return node


def read_config(study: str | Path = ".") -> Config:
    """Read and validate the config of the study in this folder."""
    return validate_config(read_yaml(Path(study) / CONFIG_FILE))


def read_yaml(path: str | Path) -> dict[str, Any]:
    """Read a YAML file with every value as the text that was typed."""
    try:
        content = yaml.load(Path(path).read_bytes(), _TextLoader)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. `farmpipe init` starts a study.") from None
    except NotADirectoryError:
        raise InputError(f"{path} does not exist. Name the study's folder, not a file.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        assert error.problem_mark is not None
        raise InputError(f"{path}, line {error.problem_mark.line + 1}: {error.problem}.") from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not UTF-8 text. Save it again with that encoding.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold keys with values, starting with `data` and `outcome`.")
    return content


def validate_config(values: Mapping[str, Any]) -> Config:
    """Make the typed config of a study with one outcome."""
    return validate(Config, values)


def validate(kind: type[_Keys], values: Mapping[str, Any]) -> _Keys:
    """Type the top-level keys of a config. One with nothing under it keeps its defaults."""
    typed = {key: value for key, value in as_text(values).items() if value is not None}
    try:
        return kind.model_validate(typed)
    except ValidationError as error:
        raise InputError(_explain(error.errors(), typed)) from None


def read_value(text: str) -> Any:
    """Read an option as a config would, if it is a list or has keys. Other text stays as it is."""
    if not (text.startswith(("[", "{")) and text.endswith(("]", "}"))):
        return text
    try:
        return yaml.load(text, _TextLoader)
    except yaml.YAMLError:
        return text


def read_file_settings(text: str, kind: type[FileSettings] = FileSettings) -> FileSettings:
    """Read a file with its options, as in `{path: s.xlsx, sheet: Clinical}`."""
    try:
        return kind.model_validate(yaml.load(text, _TextLoader))
    except yaml.YAMLError:
        fault = "write a file with options as {path: FILE, KEY: VALUE}"
    except ValidationError as error:
        first = max(error.errors(), key=_is_unknown)
        fault = f"{'.'.join(map(str, first['loc']))} should {_wanted(first)}"
        if first["type"] == "value_error":
            fault = f"{first['loc'][0]} {first['ctx']['error']}"
        elif first["type"] in ("extra_forbidden", "missing"):
            fault = f"a file has the keys {', '.join(kind.model_fields)}, and needs path"
            fault += ". Put a space after each colon"
    raise InputError(f"In {text}: {fault}.")


def as_text(value: Any) -> Any:
    """Turn values that Snakemake has parsed into text again, and sort the keys."""
    if isinstance(value, Mapping):
        return {str(key): as_text(value[key]) for key in sorted(value, key=str)}
    if isinstance(value, list | tuple):
        return [as_text(member) for member in value]
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else str(value)


def _explain(errors: list[ErrorDetails], values: dict[str, Any]) -> str:
    """Describe one fault. A misspelt key comes first, as it also leaves the right key missing."""
    placed = [(_place(error, values), error) for error in errors]
    place, first = max(placed, key=lambda pair: (_is_unknown(pair[1]), len(pair[0])))
    key = ".".join(part for part in place if isinstance(part, str))
    where = f"`{key}`{_entries(place, values)}"
    if _is_unknown(first):
        return f"The config has an unknown key {where}. {_suggest_key(key)}"
    if first["type"] == "missing":
        return f"The config needs {where}. {config_keys()[key].description}"
    # A key that accepts several forms fails once for each of them.
    same = [error for other, error in placed if other == place]
    if reasons := [str(error["ctx"]["error"]) for error in same if error["type"] == "value_error"]:
        start = f"In the config, {where}" if key else "In the config"
        return f"{start}: {reasons[0].rstrip('.')}."
    wanted = " or ".join(dict.fromkeys(map(_wanted, same)))
    given = "empty" if first["input"] is None else repr(first["input"])
    return f"In the config, {where} is {given}, but should {wanted}."


def _entries(place: list[str | int], values: Any) -> str:
    """Name the entries of lists that lead to a fault: by their number, and by any name."""
    text = ""
    for part in place:
        values = values[part] if isinstance(part, int) else values.get(part)
        if isinstance(part, int):
            name = values.get("name") if isinstance(values, dict) else None
            text += f" (entry {part + 1}, {name})" if name else f" (entry {part + 1})"
    return text


def _is_unknown(error: ErrorDetails) -> bool:
    return error["type"] == "extra_forbidden"


def _place(error: ErrorDetails, values: Any) -> list[str | int]:
    """Return the keys and list positions that lead to a fault, without the names of unions."""
    place = []
    for part in error["loc"]:
        in_list = isinstance(values, list) and isinstance(part, int)
        if in_list or (isinstance(values, dict) and part in values):
            place.append(part)
            values = values[part]
    return [*place, error["loc"][-1]] if error["type"] == "missing" else place


def _wanted(error: ErrorDetails) -> str:
    if error["type"] in ("model_type", "dict_type"):
        return "hold keys with values"
    if error["type"] == "list_type":
        return "be a list, as in [a, b]"
    return error["msg"].split("should ", 1)[-1].split(", unable to")[0].split(" after valid")[0]


def _suggest_key(key: str) -> str:
    """Suggest the nearest key of the same section, or else of any section."""
    section, _, name = key.rpartition(".")
    known = sorted(config_keys(), key=lambda other: -other.count("."))
    siblings = [other for other in known if other.rpartition(".")[0] == section]
    for candidates, cutoff in ((siblings, _TYPO), (known, _MISPLACED), (siblings, _VAGUE)):
        by_name = {other.rpartition(".")[2]: other for other in candidates}
        if nearest := get_close_matches(name.lower(), by_name, 1, cutoff):
            return f"Did you mean `{by_name[nearest[0]]}`?"
    return f"The keys there are {', '.join(other.rpartition('.')[2] for other in siblings)}."

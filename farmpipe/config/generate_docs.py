"""Write the config's JSON schema and reference page: `python -m farmpipe.config.generate_docs`."""

import json
import re
from itertools import groupby
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

import yaml
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from farmpipe.config.files import FileSettings
from farmpipe.config.keys import config_keys
from farmpipe.config.root import Config

_INTRODUCTION = """\
<!-- Written by `python -m farmpipe.config.generate_docs` from the classes in farmpipe/config. -->

# Configuration

A study is a folder with `config/config.yaml`. Only `data` and `outcome` or `outcomes` are
required, and relative paths start at the study's folder.

```yaml
data:
  expression: data/expression.tsv.gz
  samples: data/samples.tsv
outcome:
  column: relapse
  positive: yes
methods: [farmselect, panel, lasso]
```

`farmpipe check` validates the file and shows how the data were read. Values are taken as typed, so
`010` and `yes` need no quotes, and an unknown or repeated key is an error. Threads and memory
belong in a [Snakemake profile](../docs/running.md). [Inputs](../docs/inputs.md) and
[sample tables](../docs/samples.md) cover the files,
and [reruns](../docs/running.md#what-a-change-reruns) what a change of each key computes again.
"""
_FILE_KEYS = tuple(FileSettings.model_fields)
_TOLD_ELSEWHERE = re.compile(r"\.(subset|outcome|covariates)\.")
_IN_COMMANDS = 'Commands take the same form in quotes: `"{path: s.xlsx, sheet: Clinical}"`.'
_TYPE_NAMES = {str: "text", int: "whole number", float: "number", bool: "true or false"}


def generated_files() -> dict[str, str]:
    """Return the text of each file, by its path in the repository."""
    schema = yaml.safe_dump(Config.model_json_schema(), sort_keys=False, allow_unicode=True)
    return {"config/README.md": _page(), "workflow/schemas/config.schema.yaml": schema}


def _page() -> str:
    keys = config_keys()
    file_keys = {name: keys[f"data.expression.{name}"] for name in _FILE_KEYS}
    listed = [key for key in keys if not (_TOLD_ELSEWHERE.search(key) or _is_file_key(key, keys))]
    of_outcome = {key.replace("outcome", "outcomes", 1) for key in keys if key != "outcome"}
    listed = [key for key in listed if key not in of_outcome or not key.startswith("outcomes.")]
    parts = [_INTRODUCTION]
    for top, group in groupby(listed, lambda key: key.partition(".")[0]):
        members = {key: keys[key] for key in group}
        if _forms(keys[top].annotation)[0] == "keys":
            parts.append(f"## `{top}`\n\n{_sentence(members.pop(top))}\n\n{_table(members)}")
        else:
            parts.append(f"## `{top}`\n\n{_table(members)}")
    parts.append(
        f"## Files\n\nA file is a path, or these keys. {_IN_COMMANDS}\n\n{_table(file_keys)}"
    )
    return "\n".join(parts)


def _is_file_key(key: str, keys: dict[str, FieldInfo]) -> bool:
    section, _, name = key.rpartition(".")
    return name in _FILE_KEYS and f"{section}.path" in keys


def _table(keys: dict[str, FieldInfo]) -> str:
    rows = ["| Key | Takes | Default | Meaning |", "|---|---|---|---|"]
    for key, field in keys.items():
        takes = ", ".join(dict.fromkeys(_forms(field.annotation)))
        rows.append(f"| `{key}` | {takes} | {_default(field)} | {_sentence(field)} |")
    return "\n".join(rows) + "\n"


def _forms(annotation: Any) -> list[str]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _forms(arguments[0])
    if origin is Literal:
        return [f"`{choice}`" for choice in arguments]
    if origin is list:
        return [f"list of {' or '.join(_forms(arguments[0]))}"]
    if origin is dict or (origin is None and issubclass(annotation, BaseModel)):
        return ["keys"]
    if origin is None:
        return [] if annotation is NoneType else [_TYPE_NAMES[annotation]]
    return [form for argument in arguments for form in _forms(argument)]


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default in (None, [], {}):
        return ""
    return "`" + json.dumps(field.default).replace('"', "") + "`"


def _sentence(field: FieldInfo) -> str:
    return " ".join((field.description or "").split()).replace("|", r"\|")


if __name__ == "__main__":
    for path, text in generated_files().items():
        Path(path).write_text(text, encoding="utf-8")

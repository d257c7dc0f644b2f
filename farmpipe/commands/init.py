"""`farmpipe init`: a new study, from an example or for the user's own files."""

import json
import shlex
from pathlib import Path
from string import Template

from farmpipe import examples
from farmpipe.cohorts.survey import Survey, survey
from farmpipe.config import CONFIG_FILE
from farmpipe.core.errors import InputError
from farmpipe.readers.file_sets import is_folder_or_pattern
from farmpipe.storage.atomic import replacing


def init(study: Path, example: str | None, expression: Path | None, samples: list[Path]) -> None:
    """Start a study in this folder, without overwriting any file."""
    if expression and example:
        raise InputError("Give either --example or --expression.")
    if samples and not expression:
        raise InputError("--samples needs --expression.")
    if study.exists() and not study.is_dir():
        raise InputError(f"{study} is a file. A study needs a folder.")
    _refuse_to_overwrite(study / CONFIG_FILE)
    if expression:
        _from_files(study, expression, samples)
    else:
        _from_example(study, example or "leukemia")


def _from_example(study: Path, name: str) -> None:
    files = {study / "data" / file: data for file, data in examples.data_files(name).items()}
    for path, data in files.items():
        # An identical file is what an interrupted init leaves behind.
        if not (path.is_file() and path.read_bytes() == data):
            _refuse_to_overwrite(path)
    (study / "data").mkdir(parents=True, exist_ok=True)
    for path, data in files.items():
        _write(path, data)
    _write(study / CONFIG_FILE, examples.config_text(name).encode())
    print(f"Wrote the {name} example to {study}.")
    if not files:
        print(f"Download the two files that {study / CONFIG_FILE} names into {study / 'data'}.")
    print(f"Next: farmpipe run {shlex.quote(str(study))}")


def _from_files(study: Path, expression: Path, samples: list[Path]) -> None:
    for path in (expression, *samples):
        if not (path.is_file() or (path is expression and is_folder_or_pattern(path))):
            raise InputError(f"{path}: no such file.")
    config = study / CONFIG_FILE
    try:
        found = survey(expression, samples)
    except InputError as error:
        # The remedy is often a setting, so the user needs the config all the same.
        _write(config, _config(study, expression, samples, Survey([], None, [])))
        raise InputError(
            f"{error}\nWrote {config} all the same. Correct the file or the config, set "
            f"outcome.column, then run: farmpipe check {shlex.quote(str(study))}"
        ) from None
    _write(config, _config(study, expression, samples, found))
    print(*found.notes, sep="\n")
    if found.scale:
        print(f"The values are no log expression, so data.scale is {found.scale}. Check that.")
    print("\nColumns that could be the outcome:", *found.outcomes or ["(none)"], sep="\n  ")
    print(f"\nWrote {config}. Set outcome.column there.")
    print(f"Next: farmpipe check {shlex.quote(str(study))}")


def _config(study: Path, expression: Path, samples: list[Path], found: Survey) -> bytes:
    def from_study(path: Path) -> str:
        full, folder = path.parent.resolve() / path.name, study.resolve()
        return str(full.relative_to(folder) if full.is_relative_to(folder) else full)

    text = Template(examples.config_text("own")).substitute(
        expression=json.dumps(from_study(expression), ensure_ascii=False),
        samples=json.dumps([from_study(path) for path in samples], ensure_ascii=False),
        scale=f"scale: {found.scale}" if found.scale else "# scale: log",
        candidates="\n".join(f"#   {line}" for line in found.outcomes or ["(none found)"]),
    )
    return text.encode()


def _refuse_to_overwrite(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} exists already, and init never overwrites. Choose a new folder.")


def _write(path: Path, data: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(data)

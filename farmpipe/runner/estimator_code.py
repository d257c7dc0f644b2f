"""A digest of an estimator's code, taken without running any of it.

The imports of the user's code are followed. An installed library is too large for that, and counts
by its installer's record, which has a digest of each file.
"""

import ast
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import all_suffixes
from importlib.metadata import distributions
from importlib.util import find_spec, resolve_name
from pathlib import Path

from farmpipe.readers.digests import file_digests
from farmpipe.runner.fingerprints import fingerprint


def estimator_digest(classes: Iterable[str]) -> str:
    """Return a digest of the modules of these classes, and of all that they import."""
    files: dict[str, list[Path]] = {}
    records: dict[str, list[str]] = {}
    waiting = list(classes)
    while waiting:
        if not (name := waiting.pop()) or name in files:
            continue
        top = name.partition(".")[0]
        places = _places(top)
        if top not in records:
            records[top] = [line for place in places for line in _recorded(place.parent, top)]
        files[name] = [file for place in places for file in _files(place, name)]
        waiting.append(name.rpartition(".")[0])
        if not records[top]:
            waiting += [module for file in files[name] for module in _imported(file, name)]
    digests = {
        name: sorted(file_digests(map(str, paths)).values()) for name, paths in files.items()
    }
    return fingerprint([digests, records])


def _places(top: str) -> list[Path]:
    """Return where a top-level module lies, without a suffix, unless it comes with Python."""
    try:
        spec = find_spec(top)
    except ValueError:  # A running script is a module without a spec.
        return []
    if spec is None:
        return []  # The job that imports it says what is wrong.
    places = [Path(folder) for folder in spec.submodule_search_locations or []]
    if not places and spec.origin and spec.has_location:
        places = [Path(spec.origin).with_name(top)]
    return [place for place in places if place.parent != Path(sysconfig.get_path("stdlib"))]


def _files(place: Path, name: str) -> list[Path]:
    """Return the source or binary files of a dotted name, given the place of its top level."""
    module = place.joinpath(*name.split(".")[1:])
    candidates = [module / "__init__.py", *(Path(f"{module}{end}") for end in all_suffixes())]
    return [path for path in candidates if path.is_file()]


def _recorded(folder: Path, top: str) -> list[str]:
    """Return what an installer recorded of a top-level module's files, apart from bytecode."""
    starts = f"{top}/", f"{top}."
    return sorted(
        line for line in _records(folder) if line.startswith(starts) and ".pyc," not in line
    )


@cache
def _records(folder: Path) -> list[str]:
    texts = [found.read_text("RECORD") or "" for found in distributions(path=[str(folder)])]
    return [line for text in texts for line in text.splitlines()]


def _imported(file: Path, name: str) -> Iterator[str]:
    """Yield every dotted name that the imports of the module `name` could mean."""
    if file.suffix != ".py":
        return
    package = name if file.name == "__init__.py" else name.rpartition(".")[0]
    try:
        tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return  # The job that imports it says what is wrong.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # A script may try a relative import first.
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)

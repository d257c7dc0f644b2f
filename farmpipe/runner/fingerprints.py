"""Digests of all that a result depends on and that Snakemake cannot see for itself."""

import hashlib
import json
import platform
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import farmpipe

_LIBRARIES = (
    *("numpy", "scipy", "numba", "pandas", "pyarrow", "statsmodels"),
    *("snakemake", "matplotlib", "jinja2"),
)


def fingerprint(value: Any) -> str:
    """Return a short digest of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def located(path: str) -> Path:
    """Return where the readers find a path of the config."""
    return Path(path).expanduser()


def file_digests(paths: Iterable[str]) -> dict[str, str]:
    """Return the SHA-256 of each readable file. The stage that reads another says what is wrong."""
    digests = {}
    for path in sorted(set(paths)):
        with suppress(OSError):
            if located(path).is_file():
                digests[path] = _sha256(located(path))
    return digests


def software_versions() -> dict[str, str]:
    own = {"farmpipe": farmpipe.__version__, "python": platform.python_version()}
    return own | {name: version(name) for name in _LIBRARIES}


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

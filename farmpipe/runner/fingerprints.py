"""Digests of all that a result depends on and that Snakemake cannot see for itself."""

import hashlib
import json
import platform
from importlib.metadata import version
from typing import Any

import farmpipe

_LIBRARIES = (
    *("numpy", "scipy", "numba", "pandas", "pyarrow"),
    *("snakemake", "matplotlib", "jinja2"),
)


def fingerprint(value: Any) -> str:
    """Return a short digest of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def software_versions() -> dict[str, str]:
    versions = {"farmpipe": farmpipe.__version__, "python": platform.python_version()}
    return versions | {name: version(name) for name in _LIBRARIES}

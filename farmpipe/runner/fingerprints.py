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

_PACKAGE = Path(farmpipe.__file__).parent
_COMPUTING = ("numpy", "scipy", "numba", "pandas", "pyarrow", "statsmodels")
_OTHERS = ("snakemake", "matplotlib", "jinja2")


def fingerprint(value: Any) -> str:
    """A short digest of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def located(path: str) -> Path:
    """Where the readers find a path of the config."""
    return Path(path).expanduser()


def file_digests(paths: Iterable[str]) -> dict[str, str]:
    """The SHA-256 of each readable file. The stage that reads the others says what is wrong."""
    digests = {}
    for path in sorted(set(paths)):
        with suppress(OSError):
            if located(path).is_file():
                digests[path] = _sha256(located(path))
    return digests


def software_versions() -> dict[str, str]:
    own = {"farmpipe": farmpipe.__version__, "python": platform.python_version()}
    return own | {name: version(name) for name in (*_COMPUTING, *_OTHERS)}


def code_hashes(versions: dict[str, str], package: Path = _PACKAGE) -> tuple[str, str]:
    """One for all that computes, its libraries' versions included, and one for the report."""
    report = {*package.glob("report/**/*.*"), package / "stages/report.py"}
    computing = {*package.rglob("*.py"), *package.glob("workflow/*/*.py")} - report
    computing |= {*package.glob("workflow/Snakefile"), *package.glob("workflow/rules/*.smk")}
    libraries = [versions[name] for name in _COMPUTING]
    return (
        fingerprint([_sources(computing, package), libraries]),
        fingerprint(_sources(report, package)),
    )


def _sources(paths: set[Path], package: Path) -> dict[str, str]:
    """Bytecode and editors' hidden files are not source."""
    return {
        path.relative_to(package).as_posix(): _sha256(path)
        for path in paths
        if path.is_file() and path.parent.name != "__pycache__" and not path.name.startswith(".")
    }


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

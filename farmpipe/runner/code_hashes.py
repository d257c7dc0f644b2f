"""A digest of the code that each rule runs, found by following the imports of its stage.

Snakemake sees only the script, and the script only calls the package. With these digests in the
params, an edit reruns the rules that can reach the edited file, and no others.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

import farmpipe
from farmpipe.runner.fingerprints import fingerprint

PACKAGE = Path(farmpipe.__file__).parent

_IMPORT = re.compile(r"^ *(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)
"""Enough for the absolute imports that the linter allows. Parsing would slow every run."""
_WITHOUT_EFFECT = "config"
"""This package is left out, because all that it decides reaches a job through the job's params."""


class SourceTree:
    """The package's files, each read once."""

    def __init__(self, versions: Mapping[str, str], package: Path = PACKAGE) -> None:
        """`versions` has the libraries that can change a result, by the name that imports them."""
        self._versions, self._package = versions, package
        self._sources: dict[Path, tuple[str, list[Path], set[str]]] = {}
        self._files = cache(self._files_of)

    def stage_hashes(self) -> dict[str, str]:
        """Return the digest of the code behind each module of `stages`, by the module's name."""
        modules = sorted(self._package.glob("stages/[!._]*.py"))
        return {module.stem: self.hash_from([module]) for module in modules}

    def hash_from(self, starts: Iterable[Path]) -> str:
        """Return a digest of these files, of what they import, and of the libraries' versions."""
        sources = [self._source(path) for path in self.reached_from(starts)]
        libraries = set().union(*(imported for _, _, imported in sources)) & set(self._versions)
        digests = sorted(digest for digest, _, _ in sources)
        return fingerprint([digests, {name: self._versions[name] for name in libraries}])

    def reached_from(self, starts: Iterable[Path]) -> set[Path]:
        """Return the files that these can import, directly or not, and their templates and data."""
        reached, waiting = set(), list(starts)
        while waiting:
            if (path := waiting.pop()) not in reached:
                reached.add(path)
                waiting += self._source(path)[1]
        return reached

    def _source(self, path: Path) -> tuple[str, list[Path], set[str]]:
        """Return a file's digest, the package's files that it uses, and the libraries."""
        if path not in self._sources:
            content = path.read_bytes()
            modules = _imported(content.decode()) if path.suffix == ".py" else set()
            used = [file for module in modules for file in self._files(module)]
            if path.name == "__init__.py":
                used += path.parent.glob("templates/[!.]*.*")
                used += path.parent.glob("data/[!.]*.*")
            libraries = {module.partition(".")[0] for module in modules}
            self._sources[path] = hashlib.sha256(content).hexdigest(), used, libraries
        return self._sources[path]

    def _files_of(self, module: str) -> list[Path]:
        """Return the package's file for a dotted name, if it has one that can change a result."""
        top, *parts = module.split(".")
        name = "/".join(parts)
        if top != "farmpipe" or name.startswith(_WITHOUT_EFFECT):
            return []
        candidates = self._package / name / "__init__.py", self._package / f"{name}.py"
        return [path for path in candidates if path.is_file()]


def _imported(source: str) -> set[str]:
    """Return every dotted name that the imports could mean, with the packages above it."""
    names = set()
    for package, members, module in _IMPORT.findall(source):
        parts = (package or module).split(".")
        names |= {".".join(parts[: end + 1]) for end in range(len(parts))}
        names |= {f"{package}.{member}" for member in re.findall(r"\b[a-z]\w*", members)}
    return names

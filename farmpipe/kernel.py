"""Compilation of inner loops: once per install, however many jobs start together.

Numba's own cache misses edits to a function that lives in another file, and then runs the old
code. So the cache folder is named by every source file of this package, and by the processor.

Every use of Numba's private or undocumented API is in this file, and pyproject.toml bounds Numba's
version for its sake.
"""

import fcntl
import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding

import farmpipe

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(farmpipe.__file__).parent
_DIGEST_LENGTH = 16
"""64 bits: short enough for a folder's name, and too many for two builds to share one."""

# Sums may be reordered, which lets loops vectorise. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def helper(function: Function) -> Function:
    """Compile a function that only other compiled functions call."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code in the user's cache."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    if folder := cache_folder():
        usual = numba.config.CACHE_DIR  # type: ignore[attr-defined]
        numba.config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]
        compiled.enable_caching()
        numba.config.CACHE_DIR = usual  # type: ignore[attr-defined]
        _take_turns(compiled, folder / f"{function.__module__}.{function.__name__}.lock")
    return cast(Function, compiled)


@cache
def cache_folder() -> Path | None:
    """Return the folder for this code's kernels, or None if the user has no writable cache."""
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = root / "farmpipe" / f"{farmpipe.__version__}-{_build_digest()}"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else None


def _build_digest() -> str:
    """Hash what decides the machine code: the compiler, the processor and the package's source."""
    digest = hashlib.sha256(f"{numba.__version__} {binding.get_host_cpu_name()}".encode())
    for source in sorted(_PACKAGE.rglob("*.py")):
        digest.update(bytes(source.relative_to(_PACKAGE)))
        digest.update(hashlib.sha256(source.read_bytes()).digest())
    return digest.hexdigest()[:_DIGEST_LENGTH]


def _take_turns(compiled: Any, lock: Path) -> None:
    """Let one process compile a kernel while the others wait, and then load its work."""
    load_or_compile = compiled.compile

    def in_turn(signature: Any) -> Any:
        # Numba's slow start-up comes before the lock, so that waiting jobs do it side by side.
        compiled.targetctx.refresh()
        with lock.open("a") as file:
            # Some cluster file systems have no locks. There each job compiles for itself.
            with suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_EX)
            return load_or_compile(signature)

    compiled.compile = in_turn

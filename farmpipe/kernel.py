"""Compilation of inner loops: once per install, however many jobs start together.

Numba's own cache misses edits to a function that lives in another file, and then runs the old
code. So the cache folder is named by the content of this package, and by the processor.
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

from farmpipe import __version__

Function = TypeVar("Function", bound=Callable[..., Any])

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
    """Where this code's kernels are kept, or None if the user has no writable cache."""
    digest = hashlib.sha256(f"{numba.__version__} {binding.get_host_cpu_name()}".encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = root / "farmpipe" / f"{__version__}-{digest.hexdigest()[:16]}"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else None


def _take_turns(compiled: Any, lock: Path) -> None:
    """Let one process compile a kernel while the others wait, and then load its work."""
    load_or_compile = compiled.compile

    def in_turn(signature: Any) -> Any:
        compiled.targetctx.refresh()
        with lock.open("a") as file:
            # Some cluster file systems have no locks. There each job compiles for itself.
            with suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_EX)
            return load_or_compile(signature)

    compiled.compile = in_turn

"""Compilation of inner loops: once per install, however many jobs start together.

Numba's own cache misses edits to a function that lives in another file, and then runs the old
code. So the cache folder is named by every source file of this package, and by the processor.

Numba is used in this file alone, through its documented interfaces but for the option `_nrt`.
"""

import fcntl
import hashlib
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from numba.core import event
from numba.extending import overload, register_jitable

import farmpipe
from farmpipe.core.caches import user_cache, with_room

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(farmpipe.__file__).parent
_DIGEST_LENGTH = 16
"""64 bits: short enough for a folder's name, and too many for two builds to share one."""

# Sums may be reordered, which lets loops vectorise. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
    # Without reference counts a row of an array costs nothing to pass, but none can be allocated.
    "_nrt": False,
}


class _Turns(threading.local, event.Listener):
    """Lets one process compile a kernel while the others wait, and then load its work."""

    def __init__(self) -> None:
        self.lock: Path | None = None
        """The lock file of the kernel that this thread is calling."""
        self._held: list[ExitStack] = []
        """One for each of the nested times that Numba has taken its compiler's lock."""

    def on_start(self, _: event.Event) -> None:
        self._held.append(held := ExitStack())
        if self.lock and len(self._held) == 1:
            # Some cluster file systems have no locks. There each job compiles for itself.
            with suppress(OSError):
                fcntl.flock(held.enter_context(self.lock.open("a")), fcntl.LOCK_EX)

    def on_end(self, _: event.Event) -> None:
        if self._held:  # Another thread may have been compiling as this module was imported.
            self._held.pop().close()


_TURNS = _Turns()
event.register("numba:compiler_lock", _TURNS)


def helper(function: Function) -> Function:
    """Compile a function as a part of the kernels that call it."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code in the user's cache."""
    uncached = numba.njit(nogil=True, **_OPTIONS)(function)
    # Under NUMBA_DISABLE_JIT the function comes back as it is.
    if uncached is function or not (folder := cache_folder()):
        return cast(Function, uncached)
    compiled = _cached_in(folder, function) or uncached
    lock = folder / f"{function.__module__}.{function.__name__}.lock"

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        nonlocal compiled
        start_compiler()  # It comes before the lock, so that waiting jobs do it side by side.
        _TURNS.lock = lock
        try:
            return compiled(*arguments, **named)
        except OSError:
            # Kernels open no files, so the cache has failed and the kernel has not begun.
            compiled, _TURNS.lock = uncached, None
            return compiled(*arguments, **named)
        finally:
            _TURNS.lock = None

    # Other kernels can then call this one as they call a helper.
    overload(call, jit_options=cast(Any, _OPTIONS), strict=False)(lambda *arguments: function)
    return cast(Function, call)


@cache
def start_compiler() -> None:
    """Have Numba load the tables that it needs for its first function, even one from the cache."""
    numba.njit(lambda: None)()


@cache
def cache_folder() -> Path | None:
    """Return the folder for this code's kernels, or None if the user has no cache with room."""
    name = f"farmpipe/{farmpipe.__version__}-{_build_digest()}"
    chosen = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    return (chosen and with_room(Path(chosen, name))) or user_cache(name)


def has_compiled() -> bool:
    """Tell whether an earlier process has left any kernel in the cache."""
    folder = cache_folder()
    return folder is not None and any(folder.glob("*/*"))


def _build_digest() -> str:
    """Hash what decides the machine code: the compiler, the processor and the package's source."""
    digest = hashlib.sha256(f"{numba.__version__} {binding.get_host_cpu_name()}".encode())
    for source in sorted(_PACKAGE.rglob("*.py")):
        digest.update(bytes(source.relative_to(_PACKAGE)))
        digest.update(hashlib.sha256(source.read_bytes()).digest())
    return digest.hexdigest()[:_DIGEST_LENGTH]


def _cached_in(folder: Path, function: Callable[..., Any]) -> Any:
    """Return the compiled function with a cache in this folder, or None if it cannot have one."""
    config: Any = numba.config
    usual = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    # Numba's second choice would be beside the source, where an edit elsewhere goes unseen.
    config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(folder), "UserProvidedCacheLocator"
    try:
        return numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return None
    finally:
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = usual

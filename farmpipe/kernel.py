"""Compilation of inner loops: once per install, however many jobs start together.

Numba's own cache misses edits to a function that lives in another file, and then runs the old
code. So the cache folder is named by every source file of this package, and by the processor.

Every use of Numba's private or undocumented API is in this file, and pyproject.toml bounds Numba's
version for its sake.
"""

import fcntl
import hashlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from numba import _dynfunc  # type: ignore[attr-defined]
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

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
    "no_cfunc_wrapper": True,
    # Without reference counts a row of an array costs nothing to pass, but none can be allocated.
    "_nrt": False,
}
_CACHED: list[Any] = []
"""The kernels that `load_cached` has yet to see."""


class _HelperLibrary(JITCodeLibrary):
    """A helper's code, which is optimised and made into machine code as part of its kernels."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self.codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _HelperCompiler(Compiler):
    """Stops short of machine code, which Numba would make again at every level of nested calls."""

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _HelperLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.targetctx = state.targetctx.subtarget(get_executable=_entry_point)
        return super().define_pipelines()


def _entry_point(library: Any, function: Any, environment: Any) -> Any:
    """Return what stands for a helper in Numba's tables. It has no address for Python to call."""
    module = function.lookup_module()
    return _dynfunc.make_function(module, function.qualname, "", 0, environment, (library,))


def helper(function: Function) -> Function:
    """Compile a function that only other compiled functions call."""
    options: dict[str, Any] = _OPTIONS | {
        "no_cpython_wrapper": True,
        "pipeline_class": _HelperCompiler,
    }
    return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code in the user's cache."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    # Under NUMBA_DISABLE_JIT the function comes back as it is.
    if compiled is not function and (folder := cache_folder()):
        _keep_in(compiled, folder)
        _take_turns(compiled, folder / f"{function.__module__}.{function.__name__}.lock")
        _CACHED.append(compiled)
    return cast(Function, compiled)


def load_cached() -> None:
    """Load the machine code that the cache has for the kernels so far, and compile none."""
    while _CACHED:
        compiled = _CACHED.pop()
        compiled.targetctx.refresh()
        for signature, *_ in compiled._cache._cache_file._load_index():
            compiled.compile(signature)


@cache
def cache_folder() -> Path | None:
    """Return the folder for this code's kernels, or None if the user has no cache with room."""
    name = f"farmpipe/{farmpipe.__version__}-{_build_digest()}"
    chosen = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    return (chosen and with_room(Path(chosen, name))) or user_cache(name)


def _build_digest() -> str:
    """Hash what decides the machine code: the compiler, the processor and the package's source."""
    digest = hashlib.sha256(f"{numba.__version__} {binding.get_host_cpu_name()}".encode())
    for source in sorted(_PACKAGE.rglob("*.py")):
        digest.update(bytes(source.relative_to(_PACKAGE)))
        digest.update(hashlib.sha256(source.read_bytes()).digest())
    return digest.hexdigest()[:_DIGEST_LENGTH]


def _keep_in(compiled: Any, folder: Path) -> None:
    """Cache a kernel in this folder alone. A cache that fails must only cost time."""
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    with suppress(RuntimeError):  # No folder that Numba knows can be written.
        compiled.enable_caching()
    config.CACHE_DIR = usual
    stored = compiled._cache
    stored._guard_against_spurious_io_errors = lambda: suppress(OSError)
    # Numba's second choice is beside the source, where an edit elsewhere would go unseen.
    if not Path(stored.cache_path or "").is_relative_to(folder):
        stored.disable()


def _take_turns(compiled: Any, lock: Path) -> None:
    """Let one process compile a kernel while the others wait, and then load its work."""
    load_or_compile = compiled.compile

    def in_turn(signature: Any) -> Any:
        # Numba's slow start-up comes before the lock, so that waiting jobs do it side by side.
        compiled.targetctx.refresh()
        with ExitStack() as held:
            # Some cluster file systems have no locks. There each job compiles for itself.
            with suppress(OSError):
                fcntl.flock(held.enter_context(lock.open("a")), fcntl.LOCK_EX)
            return load_or_compile(signature)

    compiled.compile = in_turn

"""Call a rule's stage function, with its output and any fault going to the rule's log."""

import gc
import inspect
import os
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from types import NoneType
from typing import Any, NoReturn, get_args

from farmpipe.core.errors import InputError
from farmpipe.runner.guard import end_with_run

ERROR = "Error: "
"""Starts the cause of a failure, on the terminal and in a log."""


def run_job(snakemake: Any) -> NoReturn:
    """The stage gets those of the rule's inputs, outputs and params that it names."""
    end_with_run()
    os.environ["NUMBA_NUM_THREADS"] = str(snakemake.threads)
    terminal = os.dup(2)
    try:
        _log_to(snakemake.log[0])
        started = time.perf_counter()
        stage = _import_stage(snakemake.params.stage)
        offered = {**snakemake.input, **snakemake.output, **snakemake.params}
        named = inspect.signature(stage).parameters
        stage(**{name: _argument(offered[name], named[name]) for name in named if name in offered})
        print(f"{snakemake.params.stage} took {time.perf_counter() - started:.1f} s", flush=True)
    except Exception as error:
        _report(error, terminal)
        os._exit(1)
    # Every output is closed by now, and unloading Numba and Arrow takes longer than many jobs.
    os._exit(0)


def _log_to(path: str) -> None:
    log = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
    os.dup2(log, 1)
    os.dup2(log, 2)


def _import_stage(name: str) -> Callable[..., None]:
    """Imports make many objects and no garbage, so the collector is kept away from them."""
    module, function = name.split(":")
    gc.disable()
    stage = getattr(import_module(f"farmpipe.stages.{module}"), function)
    gc.freeze()
    gc.enable()
    return stage


def _argument(value: Any, parameter: inspect.Parameter) -> Any:
    """A rule leaves out an optional file by giving an empty list."""
    if value == [] and NoneType in get_args(parameter.annotation):
        return None
    return list(value) if isinstance(value, list) else value


def _report(error: Exception, terminal: int) -> None:
    """The cause also goes to Snakemake's output, as a full disk leaves no room in the log."""
    expected = isinstance(error, InputError)
    cause = f"{ERROR}{error}\n" if expected else f"{ERROR}{type(error).__name__}: {error}\n"
    with suppress(OSError):
        os.write(terminal, cause.encode(errors="replace"))
    with suppress(OSError):
        sys.stdout.flush()
        if not expected:
            traceback.print_exc()
        os.write(2, cause.encode(errors="replace"))

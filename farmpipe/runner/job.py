"""Call a rule's stage as a job, with its output and any fault going to the rule's log."""

import gc
import os
import resource
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from inspect import signature
from types import NoneType
from typing import Any, NamedTuple, NoReturn, get_args

from farmpipe.core.errors import InputError
from farmpipe.runner.caches import choose_jobs_cache
from farmpipe.runner.guard import end_with_run

ERROR = "Error: "
"""Starts the cause of a failure, on the terminal and in a log."""
STOPPED = "A job was stopped, perhaps for lack of memory, time or disk space."

OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""Imports make many objects and no garbage, so the collector is kept away from most of them."""
ONE_THREAD = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "VECLIB_MAXIMUM")
}
"""Linear algebra sums in another order on more threads, so results would follow the cores."""


class Call(NamedTuple):
    """What a job is to do, in values that JSON can hold."""

    rule: str
    log: str
    threads: int
    values: dict[str, Any]
    """The rule's wildcards, params, inputs and outputs, by name."""

    @classmethod
    def of(cls, job: Any) -> "Call":
        """`job` is the object that Snakemake gives a script."""
        named = (job.wildcards, job.params, job.input, job.output)
        values = {name: value for group in named for name, value in group.items()}
        return cls(job.rule, job.log[0], job.threads, values)

    def stage(self) -> Callable[..., None]:
        module, function = self.values["stage"]["name"].split(".")
        return getattr(import_module(f"farmpipe.stages.{module}"), function)

    def arguments(self) -> dict[str, Any]:
        """Return the values that the stage takes, each as the type that it is annotated with.

        Snakemake writes an absent input as an empty list, which here becomes None where the type
        allows that. A stage that shares its work among the job's threads takes `apply`.
        """
        from pydantic import TypeAdapter

        from farmpipe.runner.workers import Workers

        values, arguments = self.values | {"apply": Workers(self.threads)}, {}
        for name, parameter in signature(self.stage()).parameters.items():
            if name in values:
                kind, value = parameter.annotation, values[name]
                is_absent = value == [] and NoneType in get_args(kind)
                arguments[name] = None if is_absent else TypeAdapter(kind).validate_python(value)
        return arguments


def perform(call: Call) -> NoReturn:
    """Run the stage, log what it prints or raises, and end the process."""
    end_with_run()
    terminal = os.dup(2)
    try:
        _log_to(call.log)
        prepare_process()
        _give_arrow(call.threads)
        started = time.perf_counter()
        call.stage()(**call.arguments())
        seconds = time.perf_counter() - started
        print(f"{call.rule} took {seconds:.1f} s and {_peak_mb():,.0f} MB", flush=True)
    except Exception as error:
        _report(error, terminal)
        os._exit(1)
    # Every output is closed by now, and unloading Numba and Arrow takes longer than many jobs.
    os._exit(0)


def prepare_process() -> None:
    """Set what the libraries read as they are loaded."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    os.environ.update(ONE_THREAD)
    # Without compilation, a study of minutes would take days.
    os.environ.pop("NUMBA_DISABLE_JIT", None)
    choose_jobs_cache()


def _give_arrow(threads: int) -> None:
    """Let Arrow parse files on all of the job's threads. It would follow OMP_NUM_THREADS."""
    if threads > 1:
        import pyarrow

        pyarrow.set_cpu_count(threads)


def _peak_mb() -> float:
    """Return the most memory that this process has held. Linux counts in KiB, macOS in bytes."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def _log_to(path: str) -> None:
    log = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
    os.dup2(log, 1)
    os.dup2(log, 2)


def _report(error: Exception, terminal: int) -> None:
    """Write the cause to the log and to Snakemake's output, as a full disk leaves the log none."""
    expected = isinstance(error, InputError)
    cause = f"{ERROR}{error}\n" if expected else f"{ERROR}{type(error).__name__}: {error}\n"
    with suppress(OSError):
        os.write(terminal, cause.encode(errors="replace"))
    with suppress(OSError):
        sys.stdout.flush()
        if not expected:
            traceback.print_exc()
        os.write(2, cause.encode(errors="replace"))

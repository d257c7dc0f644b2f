"""Run a rule's script as a job, with its output and any fault going to the rule's log."""

import gc
import os
import resource
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from farmpipe.core.errors import InputError
from farmpipe.runner.caches import choose_jobs_cache
from farmpipe.runner.guard import end_with_run

ERROR = "Error: "
"""Starts the cause of a failure, on the terminal and in a log."""

OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""Imports make many objects and no garbage, so the collector is kept away from most of them."""
ONE_THREAD = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "VECLIB_MAXIMUM")
}
"""Linear algebra sums in another order on more threads, so results would follow the cores."""


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Log what the block prints or raises, and end the process with it."""
    end_with_run()
    terminal = os.dup(2)
    try:
        _log_to(snakemake.log[0])
        prepare_process()
        _give_arrow(snakemake.threads)
        started = time.perf_counter()
        yield
        seconds = time.perf_counter() - started
        print(f"{snakemake.rule} took {seconds:.1f} s and {_peak_mb():,.0f} MB", flush=True)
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

"""One `farmpipe run` at a time in a study, and no process of an earlier run beside it.

Snakemake's own lock outlives `kill -9`, and so do its jobs. The lock here is the operating
system's and ends with its process. Each run also has a folder, which holds its plan. A job ends
when that folder goes, so it cannot overwrite what a later run made with other settings.
"""

import fcntl
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from farmpipe.core.errors import InputError

STATE = Path(".snakemake/farmpipe")
RUN_VARIABLE = "FARMPIPE_RUN"
"""Gives jobs the path of their run's folder."""
PARENT_VARIABLE = "FARMPIPE_PARENT"
"""Gives Snakemake the process id of the `farmpipe run` that started it."""
_RUNS = STATE / "runs"
_PARENT_SECONDS = 0.1
"""How often a process checks that its parent lives, which reads no file."""
_RUN_FOLDER_SECONDS = 5.0
"""How often a job looks for its run's folder. Hundreds of jobs may be asking one file server."""
_CHANGES = ("os.rename", "os.remove")
"""Python's audit events for the calls that put a finished output in place, or remove one."""


@contextmanager
def holding(study: Path) -> Iterator[None]:
    """Lock the study, end any jobs of earlier runs, and remove the files that they left."""
    (study / STATE).mkdir(parents=True, exist_ok=True)
    with (study / STATE / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError("Another run is using this study. Wait for it, or stop it.") from None
        except OSError:
            pass  # A file system without locks. There the later run ends the earlier one's jobs.
        shutil.rmtree(study / _RUNS, ignore_errors=True)
        # A killed job leaves the temporary file of `atomic.replacing`.
        for unfinished in (study / "results").rglob(f".*.{'[0-9a-f]' * 16}.tmp"):
            unfinished.unlink(missing_ok=True)
        yield


def run_folder() -> Path:
    """Return this run's folder. The first Snakemake makes it, and its jobs inherit the name."""
    run = Path(os.environ.get(RUN_VARIABLE, ""))
    if run.parent != _RUNS.absolute():
        run = _RUNS.absolute() / os.urandom(8).hex()
        run.mkdir(parents=True)
        os.environ[RUN_VARIABLE] = str(run)
    return run


def end_with_run() -> None:
    """End this job when its run's folder goes: within seconds, and before it replaces any file."""
    if not (run := os.environ.get(RUN_VARIABLE)):
        return

    def run_lasts() -> bool:
        try:
            Path(run).stat()
        except FileNotFoundError:
            return False
        return True

    def before_change(event: str, _: tuple[Any, ...]) -> None:
        if event in _CHANGES and not run_lasts():
            os._exit(1)

    sys.addaudithook(before_change)
    exit_unless(run_lasts, _RUN_FOLDER_SECONDS)


def end_with_parent() -> None:
    """End Snakemake and its jobs if `farmpipe run` is killed, which frees the study."""
    if not (parent := os.environ.pop(PARENT_VARIABLE, None)):
        return
    run = run_folder()

    def parent_lives() -> bool:
        lives = str(os.getppid()) == parent
        if not lives:
            shutil.rmtree(run, ignore_errors=True)
            # The command made Snakemake the leader of a process group, which holds its local jobs.
            os.killpg(os.getpid(), signal.SIGKILL)
        return lives

    exit_unless(parent_lives)


def exit_unless(wanted: Callable[[], bool], seconds: float = _PARENT_SECONDS) -> None:
    """Ask at this interval whether this process is still wanted, and end it when it is not."""

    def watch() -> None:
        while True:
            with suppress(OSError):  # A stale NFS handle is no answer, so the question is repeated.
                if not wanted():
                    os._exit(1)
            time.sleep(seconds)

    threading.Thread(target=watch, daemon=True).start()

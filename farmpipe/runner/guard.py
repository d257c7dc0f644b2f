"""One run at a time in a study, and no process of an earlier run beside it.

Snakemake's own lock outlives `kill -9`, and so do its jobs. The lock here is the operating
system's and ends with its process. Each run also has a file, which holds its plan: a job ends
when that file goes, so it cannot overwrite what a later run made with other settings.
"""

import fcntl
import json
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from farmpipe.core.errors import InputError

STATE = Path(".snakemake/farmpipe")
RUN_VARIABLE = "FARMPIPE_RUN"
"""Gives jobs the path of their run's file, as JSON by study: a workflow may have two modules."""
PARENT_VARIABLE = "FARMPIPE_PARENT"
"""Gives Snakemake the process id of the `farmpipe run` that started it."""
_PARENT_SECONDS = 0.1
"""How often a process checks that its parent lives, which reads no file."""
_RUN_FILE_SECONDS = 5.0
"""How often a job looks for its run's file. Hundreds of jobs may be asking one file server."""
_CHANGES = ("os.rename", "os.remove")
"""Python's audit events for the calls that put a finished output in place, or remove one."""


def records_marker() -> str:
    """Return a file as old as Snakemake's records of the params that made each output.

    Without those records Snakemake takes every output for current. The first rule has this file
    as an input, so a study that has lost them is computed again.
    """
    marker = STATE / "records"
    if not marker.exists():
        STATE.mkdir(parents=True, exist_ok=True)
        marker.touch()
    return str(marker)


def start_run(study: Path, plan: dict[str, Any]) -> None:
    """Hold the study until this process ends."""
    state = study.absolute() / STATE
    state.mkdir(parents=True, exist_ok=True)
    lock = os.open(state / "lock", os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError("Another run is using this study. Wait for it, or stop it.") from None
    except OSError:
        pass  # A file system without locks. There the later run ends the earlier one's jobs.
    # A killed job leaves the temporary file of `atomic.replacing`.
    unfinished = (study / "results").rglob(f".*.{'[0-9a-f]' * 16}.tmp")
    for earlier in (*state.glob("run-*.json"), *unfinished):
        earlier.unlink(missing_ok=True)
    run = state / f"run-{os.urandom(8).hex()}.json"
    run.write_text(json.dumps(plan))
    os.environ[RUN_VARIABLE] = json.dumps(_run_files() | {str(study): str(run)})


def started_plan(study: Path) -> dict[str, Any] | None:
    """Return the plan at the run's start, so that a cluster's jobs ignore later edits."""
    run = _run_files().get(str(study))
    return json.loads(Path(run).read_text()) if run else None


def end_with_run() -> None:
    """End this job when its run's file goes: within seconds, and before it replaces any file."""
    if not (runs := _run_files().values()):
        return

    def run_lasts() -> bool:
        try:
            for run in runs:
                Path(run).stat()
        except FileNotFoundError:
            return False
        return True

    def before_change(event: str, _: tuple[Any, ...]) -> None:
        if event in _CHANGES and not run_lasts():
            os._exit(1)

    sys.addaudithook(before_change)
    exit_unless(run_lasts, _RUN_FILE_SECONDS)


def end_with_parent() -> None:
    """End Snakemake and its jobs if `farmpipe run` is killed, which frees the study."""
    parent = os.environ.pop(PARENT_VARIABLE, None)

    def parent_lives() -> bool:
        lives = str(os.getppid()) == parent
        if not lives and (run := _run_files().get(".")):
            with suppress(OSError):
                Path(run).unlink()
        return lives

    if parent:
        exit_unless(parent_lives)


def _run_files() -> dict[str, str]:
    return json.loads(os.environ.get(RUN_VARIABLE, "{}"))


def exit_unless(wanted: Callable[[], bool], seconds: float = _PARENT_SECONDS) -> None:
    """Ask at this interval whether this process is still wanted, and end it when it is not."""

    def watch() -> None:
        while True:
            with suppress(OSError):  # A stale NFS handle is no answer, so the question is repeated.
                if not wanted():
                    os._exit(1)
            time.sleep(seconds)

    threading.Thread(target=watch, daemon=True).start()

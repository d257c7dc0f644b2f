"""One run at a time in a study, and no process of an earlier run beside it.

Snakemake's own lock outlives `kill -9`, and so do its jobs. The lock here is the operating
system's and ends with its process. Each run also has a file, which holds its plan: a job ends
when that file goes, so it cannot overwrite what a later run made with other settings.
"""

import fcntl
import json
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from farmpipe.core.errors import InputError

STATE = Path(".snakemake/farmpipe")
RUN_VARIABLE = "FARMPIPE_RUN"
"""Gives jobs the path of their run's file, as JSON by study: a workflow may have two modules."""
PARENT_VARIABLE = "FARMPIPE_PARENT"
"""Gives Snakemake the process id of the `farmpipe run` that started it."""
_WATCH_SECONDS = 0.1
"""How often a process checks that it is still wanted: far less than a new run takes to start."""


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
    """End this job as soon as its run's file goes."""
    if runs := _run_files().values():
        exit_unless(lambda: all(Path(run).exists() for run in runs))


def end_with_parent() -> None:
    """End Snakemake and its jobs if `farmpipe run` is killed, which frees the study."""
    parent = os.environ.pop(PARENT_VARIABLE, None)

    def parent_lives() -> bool:
        lives = str(os.getppid()) == parent
        if not lives and (run := _run_files().get(".")):
            Path(run).unlink(missing_ok=True)
        return lives

    if parent:
        exit_unless(parent_lives)


def _run_files() -> dict[str, str]:
    return json.loads(os.environ.get(RUN_VARIABLE, "{}"))


def exit_unless(wanted: Callable[[], bool]) -> None:
    """End this process as soon as it is no longer wanted."""

    def watch() -> None:
        while wanted():
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

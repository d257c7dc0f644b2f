"""Commands in processes that are forked from a warm one, as starting Python is most of their time.

The processes, their pipes, Snakemake and the scripts are the real ones. Only the imports are
shared, so what a library reads from the environment as it loads is not read again: see `is_usable`.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import chdir
from multiprocessing import connection, forkserver
from pathlib import Path
from unittest.mock import patch

ROOT = Path(__file__).parents[2]
SERVER = multiprocessing.get_context("forkserver")
SERVER.set_forkserver_preload(["tests.workflow.warm"])


_AT_START = dict(os.environ)
_FOLLOWED = ("PYTEST_", "HOME", "PYTHONPATH")
"""The variables that may differ in a fork."""
_STATUS_LOCK = threading.Lock()
"""`start` reads the status of other threads' processes too, and a second reader would get 255."""


def is_usable():
    """A test that sets any other variable needs a new interpreter."""
    return all(name.startswith(_FOLLOWED) for name, _ in os.environ.items() ^ _AT_START.items())


def farmpipe(arguments, cwd=None):
    """The finished command, with what it printed."""
    return _call("farmpipe", arguments, cwd or Path.cwd())


def snakemake(folder, arguments):
    """Its exit status, and what it prints."""
    finished = _call("snakemake", arguments, folder)
    return finished.returncode, finished.stdout + finished.stderr


def dry_run(folder, arguments):
    """What Snakemake prints of its plan."""
    status, printed = snakemake(folder, ["--dry-run", *arguments])
    assert status == 0, printed
    return printed


def exit_status(program, arguments, cwd, streams=()):
    """Run a function of `warm` to its end. `streams` are files for its stdout and stderr."""
    call = (program, [str(each) for each in arguments], str(cwd), dict(os.environ), streams)
    process = SERVER.Process(target=_enter, args=call)
    with _STATUS_LOCK:
        process.start()
    connection.wait([process.sentinel])
    with _STATUS_LOCK:
        process.join()
    return process.exitcode


def _call(program, arguments, cwd):
    # The server finds `warm` from where it starts.
    with chdir(ROOT), patch.dict(os.environ, _AT_START, clear=True):
        forkserver.ensure_running()
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("stdout", "stderr")]
        status = exit_status(program, arguments, cwd, streams)
        return subprocess.CompletedProcess(arguments, status, *(s.read_text() for s in streams))


def _enter(program, arguments, cwd, environment, streams):
    from tests.workflow import warm

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(streams, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    folders = list(filter(None, environment.get("PYTHONPATH", "").split(os.pathsep)))
    sys.path[:0] = folders
    if any(Path(folder) != ROOT and Path(folder, "farmpipe").is_dir() for folder in folders):
        for name in [name for name in sys.modules if name.partition(".")[0] == "farmpipe"]:
            del sys.modules[name]
    getattr(warm, program)(arguments)

"""A run whose job waits for the test, just before it puts a file in place."""

import os
import signal
from contextlib import contextmanager, suppress
from typing import NamedTuple

import psutil

from tests.study import ROOT, wait_for

WAITING = """
import os, pathlib, sys

def wait(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith({file!r}):
        pathlib.Path({folder!r}, "pid").write_text(str(os.getpid()))
        pathlib.Path({folder!r}, "gate").read_bytes()

sys.addaudithook(wait)
"""


class Held(NamedTuple):
    command: object
    snakemake: psutil.Process
    job: psutil.Process
    gate: object
    """The job goes on when this is closed."""


@contextmanager
def held_run(study, file, *options):
    """Start `farmpipe run`, and yield once the job that writes the file is waiting."""
    folder = study.folder.with_name("held")
    folder.mkdir()
    os.mkfifo(folder / "gate")
    (folder / "sitecustomize.py").write_text(WAITING.format(file=file, folder=str(folder)))
    environment = os.environ | {"PYTHONPATH": f"{folder}{os.pathsep}{ROOT}"}

    def opened_gate():
        with suppress(OSError):  # A FIFO without a reader cannot be opened in this way.
            return os.fdopen(os.open(folder / "gate", os.O_WRONLY | os.O_NONBLOCK), "w")

    with study.start(*options, env=environment, process_group=0) as command:
        try:
            with wait_for(opened_gate, command) as gate:
                children = psutil.Process(command.pid).children()
                (snakemake,) = (child for child in children if "snakemake" in child.cmdline())
                job = psutil.Process(int((folder / "pid").read_text()))
                yield Held(command, snakemake, job, gate)
        finally:
            command.send_signal(signal.SIGKILL)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True

"""Run local jobs as forks of one process that has loaded the libraries.

A new Python takes over a second to load them, which is longer than most jobs of a study then work.
So a rule's script hands its call to that process, `warm_server`, and waits for the fork to end.
"""

import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from farmpipe.runner.job import ERROR, STOPPED, Call

_ADDRESS_VARIABLE = "FARMPIPE_WARM_ADDRESS"
_SETTING_VARIABLE = "FARMPIPE_WARM_SETTING"
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
"""Without these, glibc returns a split's arrays to the system, which zeroes them for the next."""


@contextmanager
def warm_process(folder: Path, environment: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """Start the process in this folder and environment, and yield the variables that lead to it."""
    # Only its owner can enter a temporary directory, so nobody else can reach the socket.
    with TemporaryDirectory(prefix="farmpipe-") as private, socket.socket(socket.AF_UNIX) as server:
        address = str(Path(private, "jobs"))
        with suppress(OSError):  # The path may be too long for a socket. Jobs then start afresh.
            server.bind(address)
            server.listen()
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "farmpipe.runner.warm_server", str(server.fileno())],
            cwd=folder,
            env=_KEEP_FREED_MEMORY | dict(environment),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[server.fileno()],
            process_group=0,
        ) as process:
            server.close()
            try:
                yield {_ADDRESS_VARIABLE: address, _SETTING_VARIABLE: _setting()}
            finally:
                process.kill()


def has_warm_process() -> bool:
    """A job on a cluster, or with a Python of its own, inherits the variables but has none."""
    return os.environ.get(_SETTING_VARIABLE) == _setting()


def _setting() -> str:
    """Name the machine, the session and the Python of this process."""
    return json.dumps([os.uname().nodename, os.getsid(0), os.path.realpath(sys.prefix)])


def hand_over(call: Call) -> None:
    """Have a fork perform the call, and exit with its status. Return if the process is gone."""
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(os.environ[_ADDRESS_VARIABLE])
        except OSError:
            return
        socket.send_fds(connection, [b"."], [sys.stderr.fileno()])
        request = json.dumps([call, str(Path.cwd()), dict(os.environ), sys.path])
        connection.sendall(f"{request}\n".encode())
        status = int(connection.makefile().readline() or 1)
    if status < 0:
        with Path(call.log).open("a") as log:
            print(f"{ERROR}{STOPPED} Signal {-status}: {signal.strsignal(-status)}.", file=log)
    os._exit(int(status != 0))

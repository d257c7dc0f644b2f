"""Start local jobs as forks of one process that has loaded the libraries.

A new Python takes over a second to load them, which is more than most jobs of a study then work.
Each job still has a process of its own. `warm_server` is the other end.
"""

import atexit
import json
import os
import socket
import subprocess
import sys
from functools import cache
from pathlib import Path

from farmpipe.runner.job import ONE_THREAD


class WarmProcess:
    def __init__(self) -> None:
        self._requests, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "farmpipe.runner.warm_server", str(theirs.fileno())],
                env=os.environ | ONE_THREAD,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )
        self._is_used = False
        atexit.register(self._end)

    def run(self, script: str, variables: dict[str, str]) -> int:
        """Run a script in this process's folder and environment, and return its `returncode`."""
        self._is_used = True
        ours, theirs = socket.socketpair()
        with ours, ours.makefile("rw") as channel:
            with theirs:
                socket.send_fds(self._requests, [b"."], [theirs.fileno()])
            print(json.dumps([script, str(Path.cwd()), os.environ | variables]), file=channel)
            channel.flush()
            return int(channel.read() or 1)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def _end(self) -> None:
        self._requests.close()
        if not self._is_used:  # It may still be loading.
            self._process.kill()
        self._process.wait()


@cache
def warm_process() -> WarmProcess:
    """Return this run's warm process, which the first call starts."""
    return WarmProcess()


def has_warm_process() -> bool:
    return warm_process.cache_info().currsize > 0 and warm_process().is_alive

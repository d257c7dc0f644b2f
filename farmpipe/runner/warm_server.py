"""The process that loads the libraries once, and forks for each call that `warm` hands over.

python -m farmpipe.runner.warm_server DESCRIPTOR

DESCRIPTOR is that of a listening socket. The process ends when its standard input is closed.
"""

import gc
import json
import os
import select
import signal
import socket
import sys
import threading
from contextlib import suppress
from importlib import import_module

from farmpipe.runner.job import Call, perform, prepare_process

_FIRST = ("farmpipe.stages.load", "farmpipe.stages.hold_out")
_WHEN_IDLE = (
    "farmpipe.methods.panel.method",
    "farmpipe.methods.penalised",
    "farmpipe.methods.map.method",
    "farmpipe.stages.fit",
    "farmpipe.stages.infer",
    "farmpipe.stages.aggregate",
    "farmpipe.stages.report",
)


def main() -> None:
    server = socket.socket(fileno=int(sys.argv[1]))
    prepare_process()
    for name in _FIRST:
        _load(name)
    waiting = list(_WHEN_IDLE)
    while True:
        ready = select.select([server, sys.stdin], [], [], 0 if waiting else None)[0]
        if sys.stdin in ready:
            return
        if not ready:
            _load(waiting.pop(0))
            continue
        with server.accept()[0] as connection:
            _collect_ended_forks()
            if not os.fork():
                server.close()
                _serve(connection)


def _load(name: str) -> None:
    """Import a module, and start Numba for its kernels. A job that needs it reports any fault."""
    with suppress(Exception):
        import_module(name)
        if kernels := sys.modules.get("farmpipe.kernel"):
            kernels.start_compiler()
    # The collector would otherwise touch, and so copy, these objects in every fork.
    gc.freeze()


def _collect_ended_forks() -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _serve(connection: socket.socket) -> None:
    """Perform one call in a further fork, answer with its status, and exit."""
    try:
        (stderr,) = socket.recv_fds(connection, 1, 1)[1]
        call, folder, environment, sys.path[:] = json.loads(connection.makefile().readline())
        if not (job := os.fork()):
            os.dup2(stderr, 2)
            os.chdir(folder)
            os.environ.clear()
            os.environ.update(environment)
            perform(Call(*call))
        threading.Thread(target=_end_with_script, args=(job, connection)).start()
        status = os.waitstatus_to_exitcode(os.waitpid(job, 0)[1])
        connection.sendall(f"{status}\n".encode())
    finally:
        os._exit(1)


def _end_with_script(job: int, connection: socket.socket) -> None:
    """Kill the job when the script that waits for it is stopped, which closes the connection."""
    connection.recv(1)
    os.kill(job, signal.SIGKILL)


if __name__ == "__main__":
    main()

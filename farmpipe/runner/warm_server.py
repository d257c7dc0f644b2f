"""The process that loads the libraries once, and forks for each job that `warm` asks for.

python -m farmpipe.runner.warm_server DESCRIPTOR
"""

import gc
import json
import os
import runpy
import select
import signal
import socket
import sys
import traceback
from contextlib import suppress
from importlib import import_module

from farmpipe.runner.job import prepare_process

_FIRST = (
    "snakemake.iocontainers",
    "snakemake.logging",
    "farmpipe.stages.load",
    "farmpipe.stages.evaluate_splits",
    "farmpipe.methods.registry",
)
_WHEN_IDLE = (
    "farmpipe.methods.panel.method",
    "farmpipe.methods.penalised",
    "farmpipe.methods.map.method",
    "farmpipe.stages.fit",
    "farmpipe.stages.associate",
    "farmpipe.stages.weigh_genes",
    "farmpipe.stages.random_genes",
    "farmpipe.stages.aggregate",
    "farmpipe.stages.report",
)


def main() -> None:
    requests = socket.socket(fileno=int(sys.argv[1]))
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    prepare_process()
    for name in _FIRST:
        _load(name)
    waiting = list(_WHEN_IDLE)
    while True:
        if waiting and not select.select([requests], [], [], 0)[0]:
            _load(waiting.pop(0))
            continue
        descriptors = socket.recv_fds(requests, 1, 1)[1]
        _collect(os.WNOHANG if descriptors else 0)
        if not descriptors:
            os._exit(0)
        with socket.socket(fileno=descriptors[0]) as connection:
            if not os.fork():
                requests.close()
                _serve(connection)


def _load(name: str) -> None:
    """Import a module, and start Numba for its kernels. A job that needs it reports any fault."""
    with suppress(Exception):
        import_module(name)
        if kernels := sys.modules.get("farmpipe.kernel"):
            kernels.start_compiler()
    # The collector would otherwise touch, and so copy, these objects in every fork.
    gc.freeze()


def _collect(options: int) -> None:
    """Collect the forks that have ended, or wait for all. Their time then counts as the run's."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def _serve(connection: socket.socket) -> None:
    """Run one job in a further fork, answer with its status, and exit."""
    try:
        script, folder, environment = json.loads(connection.makefile().readline())
        if not (job := os.fork()):
            connection.close()
            _run(script, folder, environment)
        status = os.waitstatus_to_exitcode(os.waitpid(job, 0)[1])
        connection.sendall(str(status).encode())
    finally:
        os._exit(0)


def _run(script: str, folder: str, environment: dict[str, str]) -> None:
    """Run a script, which ends the process by itself unless it fails before its `job` begins."""
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        runpy.run_path(script, run_name="__main__")
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


if __name__ == "__main__":
    main()

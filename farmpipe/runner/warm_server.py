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
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module

from farmpipe.runner.job import Call, perform, prepare_process

_FIRST = ("farmpipe.stages.load", "farmpipe.runner.workers")


def main() -> None:
    server = socket.socket(fileno=int(sys.argv[1]))
    prepare_process()
    for name in _FIRST:
        _prepare(partial(import_module, name))
    waiting = _preparations()
    while True:
        ready = select.select([server, sys.stdin], [], [], 0 if waiting else None)[0]
        if sys.stdin in ready:
            return
        if not ready:
            _prepare(waiting.pop(0))
            continue
        with server.accept()[0] as connection:
            _collect_ended_forks()
            if not os.fork():
                server.close()
                _serve(connection)


def _preparations() -> list[Callable[[], object]]:
    """List what each job would otherwise do for itself, in steps that keep no job waiting long."""
    stages = ("hold_out", "fit", "preprocess", "infer", "aggregate", "publish", "report")
    early, *late = (partial(import_module, f"farmpipe.stages.{stage}") for stage in stages)
    return [early, _load_kernels, *late, _read_gene_table]


def _load_kernels() -> None:
    """Fit two methods to a tiny cohort, as Numba loads a kernel when it is first called.

    Compiling is left to the jobs that need it, since it would keep all others waiting.
    """
    import numpy as np

    from farmpipe.config.analysis import AnalysisSettings
    from farmpipe.core.dataset import Dataset
    from farmpipe.core.outcomes import Binary
    from farmpipe.kernel import has_compiled
    from farmpipe.methods.registry import selector
    from farmpipe.methods.run import train

    if not has_compiled():
        return
    expression = np.random.default_rng(0).standard_normal((10, 20), np.float32)
    data = Dataset(expression, Binary(np.arange(20) % 2.0), np.empty((0, 20)))
    for name in "panel", "map":
        train(selector(name, AnalysisSettings()), data)


def _read_gene_table() -> None:
    from farmpipe.cohorts.gene_identity.human import human_genes

    human_genes()


def _prepare(step: Callable[[], object]) -> None:
    """Take a step. A job that needs it reports any fault."""
    with suppress(Exception):
        step()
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

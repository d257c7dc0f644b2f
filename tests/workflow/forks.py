"""Snakemake's command line, in forks of a process that has imported it, which takes two seconds.

A library does not read its variables again in a fork, so a test of those needs `Study.attempt`.
"""

import atexit
import multiprocessing
import os
import sys
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from farmpipe.runner.warm import warm_process

ROOT = Path(__file__).parents[2]
_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload(["tests.workflow.preloaded"])
_AT_START = dict(os.environ)


@cache
def _warm_variables():
    """One warm process serves the jobs of all forks."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(warm_process(ROOT, _AT_START))


def snakemake(folder, arguments, warm=True):
    """Its exit status, and what it prints. Without `warm`, each job starts Python anew."""
    environment = os.environ | (_warm_variables() if warm else {})
    arguments = ["--max-jobs-per-timespan", "100/0s", *map(str, arguments)]
    with tempfile.NamedTemporaryFile("r") as printed:
        process = _SERVER.Process(target=_main, args=(folder, arguments, environment, printed.name))
        process.start()
        process.join()
        return process.exitcode, printed.read()


def dry_run(folder, arguments):
    """What Snakemake prints of its plan."""
    status, printed = snakemake(folder, ["--dry-run", *arguments], warm=False)
    assert status == 0, printed
    return printed


def _main(folder, arguments, environment, printed):
    from snakemake import cli

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor in 1, 2:
        os.dup2(os.open(printed, os.O_WRONLY | os.O_APPEND), descriptor)
    sys.argv = ["snakemake", *arguments]
    cli.main()

"""What the fork server loads once, and the programs that its forks run. No test imports this."""

import gc
import os
import pkgutil
import runpy
import subprocess
import sys
from importlib import import_module
from multiprocessing import forkserver
from pathlib import Path

# Snakemake gives a job one thread, and the libraries look for that as they load.
os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")

from snakemake import cli

from farmpipe import stages
from farmpipe.commands.run import WORKFLOW
from farmpipe.kernel import start_compiler
from farmpipe.runner import plan
from farmpipe.runner.code_hashes import SourceTree
from tests.workflow.forks import exit_status

LOADED_LATE = (
    *("smart_open", "nbformat", "snakemake.notebook", "snakemake.executors.dryrun"),
    *("farmpipe.cli", "farmpipe.commands.check", "farmpipe.commands.summary"),
    *("farmpipe.commands.progress", "scipy.linalg", "scipy.special", "sklearn.tree"),
    *("farmpipe.runner.snakemake_api.executors", "farmpipe.runner.snakemake_api.command_line"),
    *(stage.name for stage in pkgutil.iter_modules(stages.__path__, "farmpipe.stages.")),
)
LAUNCH = [sys.executable, "-P", "-m", "farmpipe.runner.launch"]
USUAL_DRY_RUN = ["--dry-run", "--snakefile", str((WORKFLOW / "Snakefile").resolve())]


def farmpipe(arguments):
    subprocess._fork_exec = _fork_for_launch
    sys.argv = ["farmpipe", *arguments]
    import_module("farmpipe.cli").main()


def snakemake(arguments):
    if arguments == USUAL_DRY_RUN:
        cli.parse_args = lambda _: _PARSED
    cli.main(arguments)


def script(arguments):
    runpy.run_path(*arguments, run_name="__main__")


def _fork_for_launch(
    arguments, _executables, _close, _kept, cwd, environment, *pipes, usual=subprocess._fork_exec
):
    """Stand in for the fork and exec of `Popen`, and leave out the exec of Snakemake's process."""
    if arguments[: len(LAUNCH)] != LAUNCH:
        return usual(arguments, _executables, _close, _kept, cwd, environment, *pipes)
    if child := os.fork():
        return child
    stderr, failed_exec = pipes[5], pipes[7]
    os.dup2(stderr, 2)
    os.close(failed_exec)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(os.fsdecode(entry).split("=", 1) for entry in environment)
    sys.argv = arguments[len(LAUNCH) - 1 :]
    status = 1
    try:
        import_module(LAUNCH[-1]).main()
    except SystemExit as stop:
        status = stop.code
        if isinstance(status, str):
            print(status, file=sys.stderr)
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(int(bool(status)))


def _execute_in_a_fork(self, fname, edit=False):
    """Run a job. Snakemake has threads by now, so the fork is the server's."""
    # A job writes the cause of its failure to Snakemake's stderr.
    streams = [f"/proc/{os.getpid()}/fd/{descriptor}" for descriptor in (1, 2)]
    if status := exit_status("script", [fname], Path.cwd(), streams):
        raise subprocess.CalledProcessError(status, fname)


class _UnchangingTree(SourceTree):
    """The tests that edit the package import a copy of it."""

    def stage_hashes(self):

        return _HASHES if self._versions == _VERSIONS else super().stage_hashes()


for name in LOADED_LATE:
    import_module(name)
start_compiler()
_PARSED = cli.parse_args(USUAL_DRY_RUN)
_VERSIONS = plan.software_versions()
_HASHES = SourceTree(_VERSIONS).stage_hashes()
plan.SourceTree = _UnchangingTree
# A fork would otherwise start a server of its own for its jobs.
forkserver._forkserver.ensure_running = lambda: None
gc.freeze()

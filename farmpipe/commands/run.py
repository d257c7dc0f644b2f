"""`farmpipe run`: Snakemake in a subprocess, with its output reduced to a bar and a result.

The Snakefile validates the config, so that Snakemake's `--config` and `--configfile` count too.
"""

import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from farmpipe.commands.failure import explain_failure, without_preamble
from farmpipe.config import CONFIG_FILE
from farmpipe.core.errors import InputError
from farmpipe.runner.caches import snakemakes_cache
from farmpipe.runner.events import (
    PIPE_VARIABLE,
    Event,
    JobsCounted,
    JobStarted,
    NothingToDo,
    read_events,
)
from farmpipe.runner.guard import PARENT_VARIABLE, holding
from farmpipe.runner.options import PROFILE_VARIABLE, Request, request_of
from farmpipe.runner.warm import warm_process

_INTERRUPTED = 128 + signal.SIGINT
"""The exit status that shells give to Ctrl-C."""
_SHELL_SYNTAX = re.compile(r"""[\s'"`$&|;<>()\\]""")


def run(study: Path, options: list[str], slurm: bool = False) -> None:
    """Bring the study up to date and print its summary. `options` are Snakemake's."""
    if not (study / CONFIG_FILE).exists() and not any("--configfile" in word for word in options):
        raise InputError(f"{study / CONFIG_FILE} does not exist. `farmpipe init` starts a study.")
    request = request_of(study, options, slurm)
    environment = os.environ | snakemakes_cache(study) | {PARENT_VARIABLE: str(os.getpid())}
    environment.pop(PROFILE_VARIABLE, None)  # It is among the arguments.
    with ExitStack() as stack:
        command = [_python(request, stack), "-P", "-m", "snakemake", *request.arguments]
        if not request.is_dry:
            stack.enter_context(holding(study))
            if request.is_local:
                environment |= stack.enter_context(warm_process(study, environment))
        status, events, stderr = _follow(command, study, environment, request.is_quiet)
    if status:
        raise InputError(explain_failure(status, events, stderr, study))
    _print_result(request, events, stderr, study)


def _python(request: Request, stack: ExitStack) -> str:
    """Return a path to this Python that Snakemake can give a shell, as it does without quotes."""
    if not _SHELL_SYNTAX.search(sys.executable):
        return sys.executable
    if not request.is_local:
        raise InputError(
            f"Snakemake cannot start {sys.executable} on a cluster, as the path needs quotes. Link "
            f"{sys.prefix} to a plain path on the shared file system, and run "
            "LINK/bin/python -m farmpipe."
        )
    link = Path(stack.enter_context(TemporaryDirectory(prefix="farmpipe-")), "python")
    link.symlink_to(sys.prefix)
    return str(link / Path(sys.executable).relative_to(sys.prefix))


def _follow(
    command: list[str], study: Path, environment: dict[str, str], is_quiet: bool
) -> tuple[int, list[Event], str]:
    """Run Snakemake behind the bar, and return its exit status, its events and its stderr.

    What it prints as data, as for -n, goes straight out.
    """
    reading, writing = os.pipe()
    snakemake = subprocess.Popen(
        command,
        cwd=study,
        env=environment | {PIPE_VARIABLE: str(writing)},
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        pass_fds=[writing],
        text=True,
        errors="replace",
        process_group=0,
    )
    os.close(writing)
    assert snakemake.stderr
    with snakemake, ThreadPoolExecutor(1) as thread, os.fdopen(reading) as pipe:
        stderr = thread.submit(snakemake.stderr.read)
        try:
            # These imports take place while Snakemake is busy with its own.
            import farmpipe.commands.summary  # noqa: F401
            from farmpipe.commands.progress import follow

            events = follow(read_events(pipe), is_quiet)
            snakemake.wait()
        except KeyboardInterrupt:
            _signal_group(snakemake.pid, signal.SIGINT)
            pipe.read()
            snakemake.wait()
            print("Stopped. The same command goes on from here.", file=sys.stderr)
            raise SystemExit(_INTERRUPTED) from None
        finally:
            _signal_group(snakemake.pid, signal.SIGKILL)  # A killed Snakemake leaves its jobs.
    return snakemake.returncode, events, stderr.result()


def _signal_group(leader: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)


def _print_result(request: Request, events: list[Event], stderr: str, study: Path) -> None:
    """Print an option's answer or a user's logger's output, and the summary if it is current.

    After a run for some targets alone, the summary on disk may be that of an earlier config.
    """
    from farmpipe.commands.summary import print_summary

    had_work, had_none = any(isinstance(e, JobsCounted) for e in events), NothingToDo() in events
    if request.has_users_logger or not (had_work or had_none):
        sys.stderr.write(without_preamble(stderr))
    if had_none:
        print("Nothing to do: the results are up to date.")
    rules = {event.rule for event in events if isinstance(event, JobStarted)}
    if "all" in rules or (had_none and request.is_whole_study):
        print_summary(study / "results")

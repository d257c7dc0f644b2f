"""`farmpipe run`: Snakemake in a subprocess, with its output reduced to a bar and a result.

The Snakefile validates the config, so that Snakemake's `--config` and `--configfile` count too.
"""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TextIO

from farmpipe.commands.failure import explain_failure
from farmpipe.config import CONFIG_FILE
from farmpipe.core.errors import InputError
from farmpipe.runner import WORKFLOW
from farmpipe.runner.caches import snakemakes_cache
from farmpipe.runner.events import (
    FINAL_RULE,
    Event,
    JobsPlanned,
    JobStarted,
    Message,
    NothingToDo,
    Requested,
    read_events,
)
from farmpipe.runner.guard import PARENT_VARIABLE, holding
from farmpipe.runner.warm import warm_process

_PROFILE_VARIABLE = "SNAKEMAKE_PROFILE"
_INTERRUPTED = 128 + signal.SIGINT
"""The exit status that shells give to Ctrl-C."""


def run(study: Path, options: list[str], slurm: bool = False) -> None:
    """Bring the study up to date and print its summary. `options` are Snakemake's."""
    if not (study / CONFIG_FILE).exists() and not any("--configfile" in word for word in options):
        raise InputError(f"{study / CONFIG_FILE} does not exist. `farmpipe init` starts a study.")
    arguments, environment = [*_packaged_arguments(slurm), *options], _environment(study)
    with ExitStack() as stack:
        if not {"-n", "--dry-run", "--dryrun"} & set(options):
            stack.enter_context(holding(study))
            if not slurm:
                environment |= stack.enter_context(warm_process(study, environment))
        pipe, ending = stack.enter_context(_start(arguments, study, environment))
        # These imports take place while Snakemake is busy with its own.
        from farmpipe.commands.progress import follow
        from farmpipe.commands.summary import print_summary

        events = follow(read_events(pipe))
        status, stderr = ending.result()
    if status:
        raise InputError(explain_failure(events, stderr, study))
    _print_messages(events, stderr)
    if _study_is_current(events):
        print_summary(study / "results")


def _packaged_arguments(slurm: bool) -> list[str]:
    """Name the workflow's profiles, which a user's profile adds to, and then its options."""
    profiles, options = [str(WORKFLOW / "profiles/default")], ["--nocolor", "--nolock"]
    if slurm:
        if not find_spec("snakemake_executor_plugin_slurm"):
            raise InputError("--slurm needs a plugin: pip install snakemake-executor-plugin-slurm")
        profiles.append(str(WORKFLOW / "profiles/slurm"))
        options += ["--executor", "slurm"]  # Even if the profile in the environment has another.
    return [json.dumps(profiles), *options, "--snakefile", str(WORKFLOW / "Snakefile")]


def _environment(study: Path) -> dict[str, str]:
    """Return Snakemake's environment. A profile that is named there is found from this folder."""
    environment = os.environ | snakemakes_cache(study) | {PARENT_VARIABLE: str(os.getpid())}
    if profile := environment.pop(_PROFILE_VARIABLE, None):
        path = Path(profile).expanduser()
        environment[_PROFILE_VARIABLE] = str(path.absolute()) if path.exists() else profile
    return environment


@contextmanager
def _start(
    options: list[str], study: Path, environment: dict[str, str]
) -> Iterator[tuple[TextIO, Future[tuple[int, str]]]]:
    """Start Snakemake, and yield the pipe of its events and its coming exit status and stderr.

    What it prints as data, as for -n, goes straight out.
    """
    reading, writing = os.pipe()
    snakemake = subprocess.Popen(
        [sys.executable, "-P", "-m", "farmpipe.runner.launch", str(writing), *options],
        cwd=study,
        env=environment,
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        pass_fds=[writing],
        text=True,
        errors="replace",
        process_group=0,
    )
    os.close(writing)
    with snakemake, ThreadPoolExecutor(1) as thread, os.fdopen(reading) as pipe:
        try:
            yield pipe, thread.submit(_wait_for, snakemake)
        except KeyboardInterrupt:
            with suppress(ProcessLookupError):
                os.killpg(snakemake.pid, signal.SIGINT)
            pipe.read()
            snakemake.wait()
            print("Stopped. The same command goes on from here.", file=sys.stderr)
            raise SystemExit(_INTERRUPTED) from None


def _wait_for(snakemake: subprocess.Popen[str]) -> tuple[int, str]:
    _, stderr = snakemake.communicate()
    return snakemake.returncode, stderr


def _print_messages(events: list[Event], stderr: str) -> None:
    """Print what the bar does not tell: an option's answer, or the output of a user's logger."""
    if any(isinstance(event, Requested) and event.own_logger for event in events):
        sys.stderr.write(stderr)
    elif not any(isinstance(event, JobsPlanned | NothingToDo) for event in events):
        sys.stderr.writelines(event.text for event in events if isinstance(event, Message))
        sys.stderr.write(stderr)
    if NothingToDo() in events:
        print("Nothing to do: the results are up to date.")


def _study_is_current(events: list[Event]) -> bool:
    """Tell whether a successful run covered the whole study.

    After a run for some targets alone, the summary on disk may be that of an earlier config.
    """
    if NothingToDo() in events:
        return any(isinstance(event, Requested) and event.whole_study for event in events)
    return JobStarted(FINAL_RULE) in events

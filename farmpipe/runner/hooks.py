"""What the Snakefile does as Snakemake starts and ends."""

import shlex
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from snakemake.utils import update_config

from farmpipe.config import CONFIG_FILE
from farmpipe.config.reading import read_yaml, validate_config
from farmpipe.core.errors import InputError
from farmpipe.runner.guard import end_with_parent, start_run, started_plan
from farmpipe.runner.job import ERROR
from farmpipe.runner.plan import Plan


def plan_study(workflow: Any, config: dict[str, Any]) -> Plan:
    """`workflow` and `config` are the Snakefile's."""
    end_with_parent()
    _quote_python()
    if not workflow.is_main_process and (plan := started_plan()):
        return Plan(**plan)
    with _one_message():
        given = config if workflow.modifier.skip_configfile else _read_files(workflow)
        return Plan.of(validate_config(given))


def hold_study(plan: Plan) -> None:
    with _one_message():
        start_run(asdict(plan))


def exit_promptly() -> None:
    """Snakemake's scheduler leaves a timer behind, which would hold up every run by a second."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()


def _quote_python() -> None:
    """Snakemake puts Python's path into shell commands unquoted, where a space would split it."""
    if Path(sys.executable).exists():  # Once quoted, it names no file.
        sys.executable = shlex.quote(sys.executable)


def _read_files(workflow: Any) -> dict[str, Any]:
    """What `configfile:` would merge, but with every value as it was typed."""
    files = list(workflow.config_settings.configfiles)
    merges = Path(CONFIG_FILE).exists() and not workflow.config_settings.replace_workflow_config
    if merges or not files:
        files.insert(0, CONFIG_FILE)
    merged: dict[str, Any] = {}
    for values in (*map(read_yaml, files), workflow.config_settings.config):
        update_config(merged, values)
    return merged


@contextmanager
def _one_message() -> Iterator[None]:
    """Snakemake would wrap an exception in a traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"{ERROR}{error}")

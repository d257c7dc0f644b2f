"""What the Snakefile does as Snakemake starts."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from snakemake.utils import update_config

from farmpipe.config import CONFIG_FILE
from farmpipe.config.reading import read_yaml, validate_config
from farmpipe.core.errors import InputError
from farmpipe.runner.guard import start_run, started_plan
from farmpipe.runner.job import ERROR
from farmpipe.runner.plan import Plan
from farmpipe.runner.snakemake_api import workflow as snakemake_api
from farmpipe.runner.warm import warm_process


def plan_study(workflow: Any, config: dict[str, Any]) -> Plan:
    """Validate the config and plan the jobs. `workflow` and `config` are the Snakefile's."""
    study = snakemake_api.study_folder(workflow)
    if snakemake_api.runs_one_job(workflow) and (plan := started_plan(study)):
        return Plan(**plan)
    with one_message():
        config = _as_typed(workflow, config)
        return Plan.of(validate_config(config), snakemake_api.runs_as_module(workflow))


def guard_study(workflow: Any, plan: Plan) -> None:
    """Have a run that writes results lock the study first, or stop if another run has it."""
    study = snakemake_api.study_folder(workflow)

    def hold() -> None:
        with one_message():
            start_run(study, asdict(plan))
        for folder in "figures", "tables/report":
            snakemake_api.discard_backup(study / "results" / folder)
        if snakemake_api.local_cores(workflow):
            warm_process()

    snakemake_api.before_writing(workflow, study / "results/intermediate", hold)


@contextmanager
def one_message() -> Iterator[None]:
    """Exit with the message of an expected error, which would otherwise get a traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"{ERROR}{error}")


def _as_typed(workflow: Any, config: dict[str, Any]) -> dict[str, Any]:
    """Merge what `configfile:` would merge, but with every value as it was typed.

    A config that a host has made or changed is taken as it is.
    """
    options = snakemake_api.config_options(workflow)
    files = list(options.files)
    if snakemake_api.has_config_from_host(workflow):
        if not (hosts := snakemake_api.unchanged_config_files(workflow, config)):
            return config
        files = [*hosts, *files]
    elif not files or (Path(CONFIG_FILE).exists() and not options.replace_default):
        files.insert(0, Path(CONFIG_FILE))
    merged: dict[str, Any] = {}
    for values in (*map(read_yaml, files), options.values):
        update_config(merged, values)
    return merged

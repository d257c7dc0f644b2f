"""What the Snakefile does as Snakemake reads it."""

import json
import sys
import time
from argparse import ArgumentParser
from contextlib import suppress
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

import yaml
from snakemake.utils import update_config

from farmpipe.config import CONFIG_FILE
from farmpipe.config.outcomes import validate_study
from farmpipe.config.reading import read_yaml
from farmpipe.core.errors import InputError
from farmpipe.runner import WORKFLOW
from farmpipe.runner.guard import STATE, end_with_parent, run_folder
from farmpipe.runner.job import ERROR
from farmpipe.runner.plan import Plan
from farmpipe.storage.published import recorded

_studies = count()
"""Numbers the studies in the order that they are read, as a workflow may have several modules."""


def is_hosted_by(main_folder: str) -> bool:
    """Tell from the main Snakefile's folder whether it is another workflow that uses ours."""
    ours = WORKFLOW.resolve()
    return Path(main_folder).resolve() not in (ours, ours.parent)


def plan_study(config: dict[str, Any], is_hosted: bool) -> Plan:
    """Validate the Snakefile's `config` and plan the jobs, or exit with one message.

    A cluster's node reads the Snakefile again for each job. It gets the plan of the run's start,
    so that later edits to the config do not reach it.
    """
    end_with_parent()
    try:
        stored = run_folder() / f"plan-{next(_studies)}.json"
        if stored.exists():
            return Plan(**json.loads(stored.read_text()))
        plan = Plan.of(validate_study(_as_typed(config, is_hosted)))
        stored.write_text(json.dumps(asdict(plan)))
    except (InputError, OSError) as error:
        sys.exit(f"{ERROR}{error}")
    return plan


def _as_typed(config: dict[str, Any], is_hosted: bool) -> dict[str, Any]:
    """Lay `config` over the study's file, with each value from a file as it was typed there."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="+", default=[])
    parser.add_argument("--replace-workflow-config", action="store_true")
    options = parser.parse_known_args()[0]
    replaces = options.replace_workflow_config or not Path(CONFIG_FILE).exists()
    is_whole = "data" in config and (is_hosted or replaces)
    for file in (*reversed(options.configfile), CONFIG_FILE):
        # Such a file may be the host's own, and need not be one that we can read.
        with suppress(InputError, ValueError, yaml.YAMLError):
            typed = read_yaml(file)
            config = _retyped(config, yaml.safe_load(Path(file).read_bytes()), typed)
    merged = {} if is_whole else read_yaml(CONFIG_FILE)
    update_config(merged, config)
    return merged


def _retyped(value: Any, parsed: Any, typed: Any) -> Any:
    """Replace what is still as Snakemake parsed it from a file, such as 8 for 010, by its text."""
    if not (isinstance(value, dict) and isinstance(parsed, dict) and value != parsed):
        return typed if value == parsed else value
    return {
        key: _retyped(each, parsed[key], typed[key]) if key in parsed.keys() & typed else each
        for key, each in value.items()
    }


def records_marker() -> str:
    """Return a file as old as Snakemake's records of the params that made each output.

    Without those records Snakemake takes every output for current. The first rule has this file
    as an input, so a study that has lost them is computed again.
    """
    return _marker("records", renew=False)


def deletions_marker(results: Path) -> str:
    """Return a file that is newer than the results if one of the published files is missing."""
    return _marker("deletions", renew=not all(map(Path.exists, recorded(results))))


def _marker(name: str, renew: bool) -> str:
    marker = STATE / name
    if renew or not marker.exists():
        # Snakemake overlooks a small file's new timestamp unless its content is new too.
        marker.write_text(str(time.time_ns()))
    return str(marker)

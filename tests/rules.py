"""The jobs that the Snakefile's rules give a study, to be compared or run in this process.

Snakemake's API does not hand out jobs, so this file alone reads its graph. It is written for the
version in envs/requirements.txt.
"""

import logging
import os
import sys
from contextlib import chdir
from functools import cache
from types import SimpleNamespace
from unittest.mock import patch

from snakemake.api import SnakemakeApi
from snakemake.parser import parse
from snakemake.settings.types import ConfigSettings, DAGSettings, OutputSettings, ResourceSettings

from farmpipe.core.errors import InputError
from farmpipe.runner import WORKFLOW, plan
from farmpipe.runner.code_hashes import PACKAGE, SourceTree
from farmpipe.runner.job import ERROR, Call

_VERSIONS = plan.software_versions()
_translated = {}


@cache
def _source_tree(package, *versions):
    """The code does not change while the tests run, so it is hashed once."""
    hashes = SourceTree(dict(versions), package).stage_hashes()
    return SimpleNamespace(stage_hashes=lambda: hashes)


def _parse_once(path, *others, rulecount, **keys):
    """Translate each Snakefile to Python once, as that is half of the time that a graph takes."""
    name = path.get_path_or_uri(secret_free=True)
    if name not in _translated:
        _translated[name] = parse(path, *others, rulecount=rulecount, **keys)
    return _translated[name]


def jobs_of(folder, keys=None, target="publish"):
    """Each job's `Call` by the name of its log, after those of its inputs.

    `keys` replace those of the study's config.
    """
    return {name: call for name, (call, _) in graph_of(folder, keys, target).items()}


def reruns(before, after):
    """The jobs of one `graph_of` that differ from those of an earlier one, and all that follow."""
    changed = set()
    for name, (call, parents) in after.items():
        if name not in before or call != before[name][0] or parents & changed:
            changed.add(name)
    return changed


def graph_of(folder, keys=None, target="publish", package=PACKAGE):
    """Each job's `Call`, and the names of the jobs that make its inputs."""
    with (
        chdir(folder),
        patch.dict(os.environ),
        patch.object(sys, "path", list(sys.path)),
        patch.object(plan, "SourceTree", lambda found: _source_tree(package, *found.items())),
        patch.object(plan, "software_versions", _VERSIONS.copy),
        patch("snakemake.workflow.parse", _parse_once),
        SnakemakeApi(OutputSettings(enable_file_logging=False)) as api,
    ):
        logging.disable()
        try:
            graph = _graph(api, keys or {}, target)
        except SystemExit as stop:
            raise InputError(stop.code.removeprefix(ERROR)) from None
        finally:
            logging.disable(logging.NOTSET)
        jobs = [job for level in graph.toposorted() for job in sorted(level, key=_name)]
        return {_name(job): (_call(job), {*map(_name, graph.dependencies[job])}) for job in jobs}


def _graph(api, keys, target):
    settings = ResourceSettings(cores=1), ConfigSettings(config=keys)
    parsed = api.workflow(*settings, snakefile=WORKFLOW / "Snakefile")
    parsed.dag(DAGSettings(targets={target}))
    workflow = parsed._workflow
    workflow._prepare_dag(forceall=True, ignore_incomplete=True, lock_warn_only=True)
    workflow._build_dag()
    return workflow.dag


def _name(job):
    return job.log[0].removeprefix("logs/").removesuffix(".log")


def _call(job):
    def plain(value):
        if isinstance(value, list):
            return [*map(plain, value)]
        return str(value) if isinstance(value, str) else value

    named = (job.wildcards, job.params, job.input, job.output)
    values = {name: plain(value) for group in named for name, value in group.items()}
    return Call(job.name, _name(job), 1, values)


def perform(folder, call):
    with chdir(folder):
        call.stage()(**call.arguments())

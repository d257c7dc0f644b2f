"""What the Snakefile asks of its `workflow`."""

import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType
from typing import Any

from snakemake import script as scripts
from snakemake.common.configfile import load_configfile
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake.utils import update_config

from farmpipe.runner.warm import has_warm_process, warm_process

_BACKUPS = Path(".snakemake/backups")


@dataclass(frozen=True)
class ConfigOptions:
    """The values of --configfile, --config and --replace-workflow-config."""

    files: list[Path]
    values: dict[str, Any]
    replace_default: bool


def config_options(workflow: Any) -> ConfigOptions:
    settings = workflow.config_settings
    return ConfigOptions(
        list(settings.configfiles), settings.config, settings.replace_workflow_config
    )


def unchanged_config_files(workflow: Any, config: dict[str, Any]) -> list[Path]:
    """Return the files of a host's `configfile:`, if `config` is just what Snakemake read there."""
    files = [Path(file) for file in workflow.configfiles[len(config_options(workflow).files) :]]
    read: dict[str, Any] = {}
    for values in (*map(load_configfile, files), workflow.config_settings.overwrite_config):
        update_config(read, values)
    return files if read == config else []


def study_folder(workflow: Any) -> Path:
    """Return the folder that holds `results`: the working directory, or a module's prefix."""
    return Path(workflow.modifier.path_modifier.replace_prefix("results/", "output")).parent


def runs_as_module(workflow: Any) -> bool:
    """Tell whether another workflow loads this one with `module`."""
    return not workflow.modifier.is_main_snakefile()


def has_config_from_host(workflow: Any) -> bool:
    """Tell whether that `module` statement gives a `config:`."""
    return workflow.modifier.skip_configfile


def runs_one_job(workflow: Any) -> bool:
    """Tell whether another Snakemake started this one for a job, as on a cluster's node."""
    return not workflow.is_main_process


def has_rule_for(workflow: Any, path: Path) -> bool:
    """Tell whether any rule can make the file. Ask once every Snakefile has been read."""
    return any(rule.is_producer(str(path)) for rule in workflow.rules)


def before_writing(workflow: Any, folder: Path, action: Callable[[], None]) -> None:
    """Call `action` before any job starts, if this run has a job with an output in the folder.

    `onstart` cannot do that: Snakemake ignores it in a module, and under --no-hooks.
    """
    schedule = JobScheduler.schedule

    def act_and_schedule(scheduler: Any) -> bool:
        if scheduler.workflow is workflow and workflow.is_main_process and not workflow.dryrun:
            outputs = (Path(path) for job in workflow.dag.needrun_jobs() for path in job.output)
            if any(path.is_relative_to(folder) for path in outputs):
                action()
        return schedule(scheduler)

    JobScheduler.schedule = act_and_schedule


def discard_backup(folder: Path) -> None:
    """Remove the copy of an `update` output that a killed run left, which would stop every run."""
    shutil.rmtree(_BACKUPS / folder.relative_to(folder.anchor), ignore_errors=True)


def local_cores(workflow: Any) -> int:
    """Return the cores that jobs share on this machine, or 0 if they run on a cluster."""
    return 0 if workflow.remote_exec or workflow.non_local_exec else workflow._cores or 1


class _Script(scripts.PythonScript):
    def execute_script(self, fname: str, edit: bool = False) -> None:
        """Fork the warm process, unless the job asks for surroundings of its own."""
        own = self.conda_env, self.container_img, self.env_modules, self.shadow_dir
        if any(own) or self.bench_record or not has_warm_process():
            super().execute_script(fname, edit)
            return
        scratch = self.resources.get("tmpdir")
        variables = {"TMPDIR": scratch} if scratch else {}
        if status := warm_process().run(fname, variables):
            raise subprocess.CalledProcessError(status, fname)

    def _execute_cmd(self, cmd: str, **kwargs: Any) -> Any:
        return super()._execute_cmd(cmd.replace("{py_exec}", "{py_exec:q}"), **kwargs)


script = FunctionType(scripts.script.__code__, vars(scripts) | {"PythonScript": _Script})
"""A copy of the function behind `script:`, which starts fast and allows spaces in Python's path.

A rule finds that function among its Snakefile's names, so importing this one there changes our
rules alone, and none of a workflow that uses ours as a module.
"""

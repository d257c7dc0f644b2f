"""Every use of Snakemake's private or undocumented API.

pyproject.toml bounds Snakemake's version for the sake of this file. To raise the bound, run
tests/workflow, `make test-wheel` and `make test-slurm` with the new version.
"""

import io
import logging
import os
import shlex
import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from subprocess import CalledProcessError
from types import FunctionType, ModuleType
from typing import Any

from snakemake import cli
from snakemake import script as scripts
from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.exceptions import format_exception_to_string
from snakemake.logging import DefaultFilter, logger
from snakemake.utils import available_cpu_count
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from farmpipe.core.errors import InputError
from farmpipe.runner import events

Send = Callable[[events.Event], None]

_LOGGER = "farmpipe"
_BACKUPS = Path(".snakemake/backups")


# What the Snakefile asks of its `workflow`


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


def discard_backup(workflow: Any, folder: str) -> None:
    """Remove the copy of an `update` output that a killed run left, which would stop every run."""
    if not runs_one_job(workflow):
        path = Path(folder)
        shutil.rmtree(_BACKUPS / path.relative_to(path.anchor), ignore_errors=True)


# Installations whose path has spaces. Snakemake puts Python's path into commands unquoted.


class _QuotingScript(scripts.PythonScript):
    def _execute_cmd(self, cmd: str, **kwargs: Any) -> Any:
        return super()._execute_cmd(cmd.replace("{py_exec}", "{py_exec:q}"), **kwargs)


script = FunctionType(scripts.script.__code__, vars(scripts) | {"PythonScript": _QuotingScript})
"""A copy of the function behind `script:`, which quotes Python's path.

A rule finds that function among its Snakefile's names, so importing this one there changes our
rules alone, and none of a workflow that uses ours as a module.
"""


def quote_python_for_clusters(workflow: Any) -> None:
    """Quote Python's path in the commands that start Snakemake on a node.

    A workflow that uses ours as a module owns its executors, so those are left alone.
    """
    if runs_as_module(workflow) or shlex.quote(sys.executable) == sys.executable:
        return
    for plugin in ExecutorPluginRegistry().plugins.values():
        if plugin.common_settings.non_local_exec:
            plugin.executor = _with_quoted_python(plugin.executor)


def _with_quoted_python(executor: Any) -> type:
    class Quoted(executor):
        def get_python_executable(self) -> str:
            return shlex.quote(super().get_python_executable())

    return Quoted


# Snakemake's command line, as `farmpipe run` starts it


def run_snakemake(options: list[str], send: Send) -> bool:
    """Run Snakemake with these options, send its events, and return whether it succeeded."""
    try:
        parser, args = _parse(options)
        if args.directory:
            raise InputError(
                "Give the study's folder first, and no --directory: farmpipe run STUDY"
            )
        if args.executor in (None, "local"):
            _set_local_defaults(parser, args)
        narrowed = args.until or args.omit_from or args.allowed_rules or args.batch
        whole_study = set(args.targets) <= {events.FINAL_RULE} and not narrowed
        send(events.Requested(whole_study, own_logger=bool(args.logger)))
        _add_logger(args, send)
        return cli.args_to_api(args, parser)
    except InputError:
        raise
    except Exception as error:
        send(_raised(format_exception_to_string(error), error))
        return False


def _parse(options: list[str]) -> tuple[ArgumentParser, Namespace]:
    """Parse the options and the profiles, without Snakemake's usage text or list of profiles."""
    with redirect_stderr(io.StringIO()) as printed:
        try:
            return cli.parse_args(options)
        except SystemExit as stop:
            if not stop.code:
                raise
            # argparse ends with "PROGRAM: error: COMPLAINT".
            complaint = printed.getvalue().split(": error: ", 1)[-1].strip()
            raise InputError(f"Snakemake stopped: {complaint}") from None


def _set_local_defaults(parser: ArgumentParser, args: Namespace) -> None:
    """Use the whole machine, unless an option or a profile says how many cores."""
    if args.cores is None and args.jobs is None:
        args.cores = available_cpu_count()
        memory_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 10**6
        args.resources.setdefault("mem_mb", memory_mb)
    # The usual limit on jobs a second spares a cluster's queue. Here it would only make Snakemake
    # wait a second for the limit's timer before it exits.
    limit = args.max_jobs_per_timespan
    usual = limit.parse_choice(parser.get_default("max_jobs_per_timespan"))
    if vars(limit) == vars(usual):
        args.max_jobs_per_timespan = None


def _add_logger(args: Namespace, send: Send) -> None:
    """Register our logger plugin in this process alone, and add it to those of the user."""

    class LogHandler(_EventLogger):
        def emit(self, record: logging.LogRecord) -> None:
            if event := self.event_of(record):
                send(event)

    registry = LoggerPluginRegistry()
    plugin = ModuleType(registry.module_prefix + _LOGGER)
    vars(plugin)["LogHandler"] = LogHandler
    registry.register_plugin(plugin.__name__, plugin)
    args.logger = [*args.logger, _LOGGER]
    logger.addFilter(_keep_exception)


def _keep_exception(record: logging.LogRecord) -> bool:
    """Attach the exception that is being handled, as plugins get records in another thread."""
    record.handled = sys.exception()
    return True


class _EventLogger(LogHandlerBase):
    """A logger plugin that turns Snakemake's records into our events."""

    writes_to_file = False
    needs_rulegraph = False
    has_formatter = False
    has_filter = True  # --quiet must not hide a failure from `farmpipe run`.

    @property
    def writes_to_stream(self) -> bool:
        """Replace Snakemake's console output, unless that lists a dry run or is a user's logger."""
        settings: Any = self.common_settings
        return not settings.dryrun and list(settings.log_handler_settings) == [_LOGGER]

    def event_of(self, record: Any) -> events.Event | None:
        kind = getattr(record, "event", None)
        if kind == LogEvent.ERROR:
            return _raised(record.msg, record.handled)
        if self.common_settings.dryrun:
            return None
        match kind:
            case LogEvent.RUN_INFO:
                return events.JobsPlanned(record.stats["total"])
            case LogEvent.JOB_INFO:
                return events.JobStarted(record.rule_name)
            case LogEvent.PROGRESS:
                return events.JobsDone(record.done, self._text(record))
            case LogEvent.JOB_ERROR:
                return _job_failed(vars(record))
            case LogEvent.GROUP_ERROR:
                return _job_failed(record.job_error_info[0] | {"rule_msg": record.msg})
            case None if record.msg == NOTHING_TO_BE_DONE_MSG:
                return events.NothingToDo()
            # Every command announces that it builds the graph of jobs, which answers nothing.
            case None if self.writes_to_stream and record.funcName != "_build_dag":
                return events.Message(self._text(record), record.levelno >= logging.WARNING)
        return None

    def _text(self, record: logging.LogRecord) -> str:
        """Return the line that Snakemake would print, which is none under --quiet."""
        given = self.common_settings
        usual = DefaultFilter(
            given.quiet, given.debug_dag, given.verbose, given.dryrun, given.printshellcmds
        )
        return self.format(record) + "\n" if usual.filter(record) else ""


def _job_failed(job: dict[str, Any]) -> events.JobFailed:
    """The rule's own log comes before any of the executor's."""
    return events.JobFailed(log=next(iter(job["log"]), None), remark=job["rule_msg"])


def _raised(text: str, error: BaseException | None) -> events.Raised:
    for cause in _chain(error):
        if isinstance(cause, CalledProcessError):
            return events.Raised(text, exit_status=cause.returncode)
        if isinstance(cause, OSError) and cause.errno:
            return events.Raised(text, system_error=str(cause))
    return events.Raised(text)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """Yield an exception and those that led to it."""
    while error:
        yield error
        error = error.__cause__ or error.__context__

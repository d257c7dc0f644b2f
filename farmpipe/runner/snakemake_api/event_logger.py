"""The logger plugin that turns Snakemake's records into our events."""

import logging
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from subprocess import CalledProcessError
from types import ModuleType
from typing import Any

from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.logging import DefaultFilter, logger
from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from farmpipe.runner import events
from farmpipe.runner.snakemake_api.executors import REFUSAL

Send = Callable[[events.Event], None]

_LOGGER = "farmpipe"


def add_logger(args: Namespace, send: Send) -> None:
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
        if hasattr(record, REFUSAL):
            return events.JobRefused(record.msg, getattr(record, REFUSAL))
        kind = getattr(record, "event", None)
        if kind == LogEvent.ERROR:
            return raised(record.msg, record.handled)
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
    return events.JobFailed(logs=list(job["log"]), remark=job["rule_msg"])


def raised(text: str, error: BaseException | None) -> events.Raised:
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

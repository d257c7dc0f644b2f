"""The logger through which `farmpipe run` follows Snakemake, which finds it by this name."""

import os
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from farmpipe.runner import events


class LogHandler(LogHandlerBase):
    """Writes events to the command's pipe, and leaves Snakemake's own output as it is."""

    writes_to_stream = writes_to_file = needs_rulegraph = has_formatter = False
    has_filter = True  # --quiet must not hide a failure from `farmpipe run`.

    def __post_init__(self) -> None:
        descriptor = os.environ.pop(events.PIPE_VARIABLE, None)
        self._pipe = os.fdopen(int(descriptor), "w") if descriptor else None

    def emit(self, record: Any) -> None:
        if self._pipe and (event := self._event_of(record)):
            events.write_event(self._pipe, event)

    def _event_of(self, record: Any) -> events.Event | None:
        kind = getattr(record, "event", None)
        if kind == LogEvent.ERROR:
            return events.Raised(record.getMessage())
        if self.common_settings.dryrun:
            return None
        match kind:
            case LogEvent.RUN_INFO:
                return events.JobsCounted(0, record.stats["total"])
            case LogEvent.PROGRESS:
                return events.JobsCounted(record.done, record.total)
            case LogEvent.JOB_INFO:
                asked = [f"{name}={record.resources.get(name)}" for name in ("mem_mb", "runtime")]
                request = ", ".join([f"threads={record.threads}", *asked])
                return events.JobStarted(record.jobid, record.rule_name, request)
            case LogEvent.JOB_FINISHED:
                return events.JobFinished(record.job_id)
            case LogEvent.JOB_ERROR:
                return events.JobFailed(record.jobid, list(record.log), record.rule_msg or "")
            case LogEvent.GROUP_ERROR:
                first = record.job_error_info[0]
                return events.JobFailed(first["jobid"], list(first["log"]), record.getMessage())
            case None if record.getMessage().startswith("Nothing to be done"):
                return events.NothingToDo()
        return None

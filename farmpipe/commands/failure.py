"""Find the cause of a failed run in Snakemake's events and the failed job's log."""

import re
import signal
from pathlib import Path

from farmpipe.runner.events import Event, JobFailed, Message, Raised
from farmpipe.runner.job import ERROR

_CAUSE = re.compile(rf"^{ERROR}", re.MULTILINE)
"""Marks the causes that farmpipe's own jobs and Snakefile write."""
_SHOWN_LINES = 25
"""The most of Snakemake's own words that an error shows: one screen."""


def explain_failure(events: list[Event], stderr: str, study: Path) -> str:
    """Return one message for a failed run. `stderr` is that of Snakemake and its jobs."""
    raised = None
    job_message = None
    for event in events:
        if isinstance(event, Raised):
            raised = event
        elif isinstance(event, JobFailed) and event.log:
            log = study / event.log
            job_message = f"{_job_cause(log, stderr, event, raised)}\nLog: {log}"
    return job_message or _last_cause(stderr) or _snakemakes_cause(events, stderr, raised)


def _last_cause(text: str) -> str | None:
    _, *causes = _CAUSE.split(text)
    return causes[-1].strip() if causes else None


def _job_cause(log: Path, stderr: str, job: JobFailed, raised: Raised | None) -> str:
    """Return what the job said of its failure, or else what is known from outside it."""
    logged = log.read_text(errors="replace") if log.is_file() else ""
    if cause := _last_cause(logged):
        return cause
    if cause := _last_cause(stderr):  # A full disk leaves no room in the log.
        return cause.splitlines()[0]
    if raised and raised.system_error:
        return raised.system_error
    if logged.strip():
        return logged.strip()
    reason = "perhaps for lack of memory, time or disk space"
    if job.remark:
        return f"A job was stopped, {reason}. {job.remark.strip()}"
    if raised and raised.exit_status:
        return f"A job was stopped ({_ending(raised.exit_status)}), {reason}."
    return f"A job was stopped, {reason}."


def _ending(exit_status: int) -> str:
    if exit_status < 0:
        return f"signal {-exit_status}: {signal.strsignal(-exit_status)}"
    return f"exit status {exit_status}"


def _snakemakes_cause(events: list[Event], stderr: str, raised: Raised | None) -> str:
    """Return Snakemake's own complaint, such as an unknown target."""
    if raised:
        complaint = raised.system_error or raised.text.removeprefix(ERROR)
    else:
        messages = [event for event in events if isinstance(event, Message)]
        complaint = "".join(message.text for message in messages if message.is_warning) + stderr
    shown = "\n".join(complaint.strip().splitlines()[-_SHOWN_LINES:])
    return f"Snakemake stopped: {shown or 'it was killed.'}"

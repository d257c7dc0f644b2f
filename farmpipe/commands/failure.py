"""Find the cause of a failed run in Snakemake's events and the failed job's log."""

import re
import signal
from pathlib import Path

from farmpipe.runner.events import Event, JobFailed, JobRefused, Message, Raised
from farmpipe.runner.job import ERROR

_CAUSE = re.compile(rf"^{ERROR}", re.MULTILINE)
"""Marks the causes that farmpipe's own jobs and Snakefile write."""
_SBATCH = re.compile(r"The error message was '(.*?)'\.\n +sbatch call:", re.DOTALL)
"""SLURM's executor follows the words of `sbatch` with its whole command, which fills a screen."""
_SHOWN_LINES = 25
"""The most of Snakemake's own words that an error shows: one screen."""


def explain_failure(events: list[Event], stderr: str, study: Path) -> str:
    """Return one message for a failed run. `stderr` is that of Snakemake and its jobs."""
    raised = None
    job_message = None
    for event in events:
        if isinstance(event, Raised):
            raised = event
        elif isinstance(event, JobRefused):
            # A retry may be refused for its size, so the failure before it matters too.
            earlier = f"\nBefore that: {job_message}" if job_message else ""
            return explain_refusal(event, events, stderr) + earlier
        elif isinstance(event, JobFailed) and event.logs:
            logs = [study / log for log in event.logs]
            cause = _job_cause(logs[0], stderr, event, raised)
            job_message = "\nLog: ".join([cause, *map(str, logs)])
    return job_message or _last_cause(stderr) or _snakemakes_cause(events, stderr, raised)


def explain_refusal(refusal: JobRefused, events: list[Event], stderr: str = "") -> str:
    """Return the scheduler's own words. Some executors log those apart from their remark."""
    logged = _warnings(events) + stderr
    quoted = _SBATCH.search(refusal.remark + logged)
    return f"{refusal.summary}\n{_screenful(quoted[1] if quoted else refusal.remark or logged)}"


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
        complaint = _warnings(events) + stderr
    return f"Snakemake stopped: {_screenful(complaint) or 'it was killed.'}"


def _warnings(events: list[Event]) -> str:
    return "".join(
        event.text for event in events if isinstance(event, Message) and event.is_warning
    )


def _screenful(text: str) -> str:
    return "\n".join(text.strip().splitlines()[-_SHOWN_LINES:])

"""Find the cause of a failed run in Snakemake's events and the failed job's log."""

import re
from pathlib import Path

from farmpipe.runner.events import Event, JobFailed, JobFinished, JobStarted, Raised
from farmpipe.runner.job import ERROR, STOPPED

_CAUSE = re.compile(rf"^{ERROR}", re.MULTILINE)
"""Marks the causes that farmpipe's own jobs and Snakefile write."""
_SBATCH = re.compile(r"The error message was '?(.*?)(?:'\.\n +sbatch call:|\Z)", re.DOTALL)
"""SLURM's executor follows the words of `sbatch` with its whole command, which fills a screen."""
_PREAMBLE = re.compile(r"^(Using (workflow specific )?profile|Building DAG).*\n", re.MULTILINE)
"""What Snakemake says at the start of every command."""
_SHOWN_LINES = 25
"""The most of Snakemake's own words that an error shows: one screen."""


def explain_failure(status: int, events: list[Event], stderr: str, study: Path) -> str:
    """Return one message for a failed run. `stderr` is that of Snakemake and its jobs."""
    if status < 0:
        return "Snakemake stopped: it was killed."
    failures = [
        event
        for event in events
        if isinstance(event, JobFailed) and event.logs and JobFinished(event.job) not in events
    ]
    if failures:
        return _explain_job(failures[-1].job, events, stderr, study)
    if raised := [event.text for event in events if isinstance(event, Raised)]:
        return f"Snakemake stopped: {_screenful(raised[0].removeprefix(ERROR))}"
    # argparse follows its long usage text with "PROGRAM: error: COMPLAINT".
    complaint = without_preamble(stderr).rpartition(": error: ")[2]
    return _last_cause(stderr) or f"Snakemake stopped: {_screenful(complaint)}"


def refusal_in(failure: JobFailed) -> str:
    """Return the words with which `sbatch` refused the job, if it did."""
    quoted = _SBATCH.search(failure.remark)
    return _screenful(quoted[1]) if quoted else ""


def without_preamble(stderr: str) -> str:
    return _PREAMBLE.sub("", stderr)


def _explain_job(job: int, events: list[Event], stderr: str, study: Path) -> str:
    """Give each distinct cause of a job's attempts. A retry may be refused only for its size."""
    causes: dict[str, str] = {}
    refused = "The scheduler refused a job."
    for event in events:
        if isinstance(event, JobStarted) and event.job == job:
            refused = f"The scheduler refused a job of {event.rule} ({event.request})."
        elif isinstance(event, JobFailed) and event.job == job:
            if words := refusal_in(event):
                causes.setdefault(words, f"{refused}\n{words}")
            else:
                logs = [study / log for log in event.logs]
                cause = _job_cause(logs[0], stderr, event.remark)
                causes["ran"] = "\nLog: ".join([cause, *map(str, logs)])
    return "\nThen: ".join(causes.values())


def _last_cause(text: str) -> str | None:
    _, *causes = _CAUSE.split(text)
    return causes[-1].strip() if causes else None


def _job_cause(log: Path, stderr: str, remark: str) -> str:
    """Return what the job said of its failure, or else what is known from outside it."""
    logged = log.read_text(errors="replace") if log.is_file() else ""
    if cause := _last_cause(logged):
        return cause
    if cause := _last_cause(stderr):  # A full disk leaves no room in the log.
        return cause.splitlines()[0]
    if system_error := re.search(r"\[Errno \d+\].*", stderr):
        return system_error[0]
    return logged.strip() or _screenful(f"{STOPPED} {remark}")


def _screenful(text: str) -> str:
    return "\n".join(text.strip().splitlines()[-_SHOWN_LINES:])

"""Find the cause of a failed run in Snakemake's messages and the failed job's log."""

import re
from pathlib import Path

from farmpipe.runner.job import ERROR

_FAILED_JOB = re.compile(r"^Error in rule \w+:\n(?:.*\n)*?    log: (.+?\.log)\b", re.MULTILINE)
_CAUSE = re.compile(rf"^{ERROR}", re.MULTILINE)
_COMPLAINT = re.compile(r"(?:\S+: error|OSError|PermissionError): (.*)")
_PREAMBLE = re.compile(r"Using profiles? |  Config MD5|Building DAG")
_SHOWN_LINES = 25


def explain_failure(output: list[str], study: Path) -> str:
    messages = "".join(output)
    if logs := _FAILED_JOB.findall(messages):
        log = study / logs[-1]
        return f"{_job_cause(log, messages)}\nLog: {log}"
    if _CAUSE.search(messages):
        return _CAUSE.split(messages)[-1].strip()
    return _last_words(output)


def _job_cause(log: Path, messages: str) -> str:
    text = log.read_text(errors="replace") if log.is_file() else ""
    if _CAUSE.search(text):
        return _CAUSE.split(text)[-1].strip()
    if told := re.findall(rf"^(?:{ERROR}|OSError: )(.*)", messages, re.MULTILINE):
        return told[-1]
    ending = re.findall(r"(died with .*|exit status \d+|SLURM status is: \S+)", messages)
    how = f" ({ending[-1].rstrip('.')})" if ending else ""
    stopped = f"A job was stopped{how}, perhaps for lack of memory, time or disk space."
    return text.strip() or stopped


def _last_words(output: list[str]) -> str:
    """Snakemake's own complaint, such as an unknown option, without usage text or traceback."""
    complaints = [match[1] for match in map(_COMPLAINT.match, output) if match]
    shown = complaints[-1:] or without_preamble(output)[-_SHOWN_LINES:]
    return "Snakemake stopped: " + ("".join(shown).strip() or "it was killed.")


def without_preamble(output: list[str]) -> list[str]:
    """Snakemake's messages after those about itself."""
    ends = [index + 1 for index, line in enumerate(output) if _PREAMBLE.match(line)]
    return output[max(ends, default=0) :]

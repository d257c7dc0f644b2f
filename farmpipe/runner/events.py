"""What Snakemake's process tells `farmpipe run`, and how that travels: a line of JSON each."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import TextIO, get_args

FINAL_RULE = "all"
"""Starts once every result is made, and has nothing to do itself."""


@dataclass(frozen=True)
class Requested:
    """What the user's options ask for. The whole study is asked for unless they name targets."""

    whole_study: bool
    own_logger: bool


@dataclass(frozen=True)
class NothingToDo:
    """Every target is up to date."""


@dataclass(frozen=True)
class JobsPlanned:
    total: int


@dataclass(frozen=True)
class JobStarted:
    rule: str


@dataclass(frozen=True)
class JobsDone:
    """`text` says it in a line, and is empty if the user asked for quiet."""

    done: int
    text: str


@dataclass(frozen=True)
class JobFailed:
    """`remark` is what the executor knows, such as the job's state in SLURM."""

    logs: list[str]
    """The rule's own comes before any of the executor's."""
    remark: str | None


@dataclass(frozen=True)
class JobRefused:
    """The cluster did not accept a job. `remark` is the executor's message, if it has one."""

    summary: str
    remark: str


@dataclass(frozen=True)
class Raised:
    """An exception in Snakemake, with the exit status or the system's error behind it, if any."""

    text: str
    exit_status: int | None = None
    system_error: str | None = None


@dataclass(frozen=True)
class Message:
    """Any other message, such as the answer to --unlock."""

    text: str
    is_warning: bool


Event = (
    Requested
    | NothingToDo
    | JobsPlanned
    | JobStarted
    | JobsDone
    | JobFailed
    | JobRefused
    | Raised
    | Message
)
_KINDS = {kind.__name__: kind for kind in get_args(Event)}


def write_event(pipe: TextIO, event: Event) -> None:
    pipe.write(json.dumps([type(event).__name__, asdict(event)]) + "\n")
    pipe.flush()


def read_events(lines: Iterable[str]) -> Iterator[Event]:
    """Yield events as they come. A killed process may leave half a line, which is dropped."""
    for line in lines:
        if line.endswith("\n"):
            kind, fields = json.loads(line)
            yield _KINDS[kind](**fields)

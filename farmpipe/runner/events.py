"""What Snakemake's process tells `farmpipe run`, and how that travels: a line of JSON each."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import TextIO, get_args

PIPE_VARIABLE = "FARMPIPE_EVENTS"
"""Gives the logger plugin the descriptor of the pipe."""


@dataclass(frozen=True)
class NothingToDo:
    """Every target is up to date."""


@dataclass(frozen=True)
class JobsCounted:
    """The total grows once a study's outcomes are known."""

    done: int
    total: int


@dataclass(frozen=True)
class JobStarted:
    job: int
    rule: str
    request: str
    """Its threads, memory and run time, which are often why a scheduler refuses it."""


@dataclass(frozen=True)
class JobFinished:
    job: int


@dataclass(frozen=True)
class JobFailed:
    """One attempt at a job has failed."""

    job: int
    logs: list[str]
    """The rule's log comes before any of the executor's."""
    remark: str
    """What the executor knows, such as the job's state in SLURM or the words of `sbatch`."""


@dataclass(frozen=True)
class Raised:
    """An exception in Snakemake."""

    text: str


Event = NothingToDo | JobsCounted | JobStarted | JobFinished | JobFailed | Raised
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

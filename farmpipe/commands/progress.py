"""A progress bar from Snakemake's messages."""

import re
from collections.abc import Iterable

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

DONE = re.compile(r"(\d+) of \d+ steps")
_PLANNED = re.compile(r"total +(\d+)$")
_STARTED = re.compile(r"(?:local)?rule (\w+):$")


def follow(lines: Iterable[str]) -> list[str]:
    """Read the messages to their end. Away from a terminal, the bar is a line for each step."""
    console = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "{task.description}")
    plain = not console.is_terminal
    output = []
    with Progress(*columns, console=console, transient=True, disable=plain) as progress:
        task = progress.add_task("", total=None, visible=False)
        for line in lines:
            output.append(line)
            if planned := _PLANNED.match(line):
                progress.update(task, total=int(planned[1]), visible=True)
            elif started := _STARTED.match(line):
                progress.update(task, description=started[1].replace("_", " "))
            elif done := DONE.match(line):
                progress.update(task, completed=int(done[1]))
                if plain:
                    console.out(line, end="")
    return output

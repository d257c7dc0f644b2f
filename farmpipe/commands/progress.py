"""A progress bar from Snakemake's events."""

from collections.abc import Iterable

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from farmpipe.runner.events import Event, JobsDone, JobsPlanned, JobStarted


def follow(events: Iterable[Event]) -> list[Event]:
    """Show progress until the events end, and return them.

    Away from a terminal, the bar is a line for each step.
    """
    console = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "{task.description}")
    plain = not console.is_terminal
    seen = []
    with Progress(*columns, console=console, transient=True, disable=plain) as progress:
        task = progress.add_task("", total=None, visible=False)
        for event in events:
            seen.append(event)
            match event:
                case JobsPlanned(total):
                    progress.update(task, total=total, visible=True)
                case JobStarted(rule):
                    progress.update(task, description=rule.replace("_", " "))
                case JobsDone(done, text):
                    progress.update(task, completed=done)
                    if plain:
                        console.out(text, end="")
    return seen

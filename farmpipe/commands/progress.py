"""A progress bar from Snakemake's events."""

from collections.abc import Iterable
from threading import Timer

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from farmpipe.commands.failure import explain_refusal
from farmpipe.runner.events import Event, JobRefused, JobsDone, JobsPlanned, JobStarted

_ENDING_SECONDS = 3.0
"""A run that lasts this long after a refusal is waiting for other jobs, perhaps for hours."""
_WAITING = "Waiting for the jobs that were accepted. Ctrl-C cancels them."


def follow(events: Iterable[Event]) -> list[Event]:
    """Show progress until the events end, and return them.

    Away from a terminal, the bar is a line for each step.
    """
    console = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "{task.description}")
    plain = not console.is_terminal
    seen: list[Event] = []
    notice = None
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
                case JobRefused() if not notice:
                    text = f"{explain_refusal(event, seen)}\n{_WAITING}"
                    notice = Timer(_ENDING_SECONDS, console.out, [text], {"highlight": False})
                    notice.daemon = True
                    notice.start()
    if notice:
        notice.cancel()
    return seen

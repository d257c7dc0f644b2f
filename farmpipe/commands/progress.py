"""A progress bar from Snakemake's events."""

from collections.abc import Iterable

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from farmpipe.commands.failure import refusal_in
from farmpipe.runner.events import Event, JobFailed, JobsCounted, JobStarted

_RETRYING = "Warning: the scheduler refused a job, which gets its remaining attempts."


def follow(events: Iterable[Event], is_quiet: bool) -> list[Event]:
    """Show progress until the events end, and return them.

    Away from a terminal, the bar is a line for each step. A refusal is told at once, since the
    run may then wait for hours for the jobs that were accepted.
    """
    console = Console(stderr=True, highlight=False)
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "{task.description}")
    plain = not console.is_terminal
    seen: list[Event] = []
    told = {""}
    with Progress(*columns, console=console, transient=True, disable=plain) as progress:
        task = progress.add_task("", total=None, visible=False)
        for event in events:
            seen.append(event)
            match event:
                case JobsCounted(done, total):
                    progress.update(task, completed=done, total=total, visible=True)
                    if done and plain and not is_quiet:
                        console.out(f"{done} of {total} steps ({done / total:.0%}) done")
                case JobStarted(rule=rule):
                    progress.update(task, description=rule.replace("_", " "))
                case JobFailed() if (words := refusal_in(event)) not in told:
                    told.add(words)
                    console.out(f"{_RETRYING}\n{words}")
    return seen

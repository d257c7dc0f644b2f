"""Share a job's splits among the cores that Snakemake gave it."""

import multiprocessing
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from farmpipe.core.errors import InputError
from farmpipe.runner.guard import exit_unless

_work: Callable[[Any], Any]
"""In a worker: the function that it inherited, with all its data, when it was forked."""


class Workers:
    """Stands in for `map`. The results keep their order, whatever the number of processes."""

    def __init__(self, count: int) -> None:
        self._count = count

    def __call__(self, work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        items = list(items)
        count = min(self._count, len(items))
        if count < 2:
            return list(map(work, items))
        forks = multiprocessing.get_context("fork")
        try:
            with ProcessPoolExecutor(count, forks, _begin, (work, os.getpid())) as pool:
                return list(pool.map(_apply, items))
        except BrokenProcessPool:
            raise InputError(
                f"One of this job's {count} processes was killed, most likely for lack of memory. "
                "Run again with fewer --cores."
            ) from None


def _begin(work: Callable[[Any], Any], parent: int) -> None:
    global _work
    _work = work
    exit_unless(lambda: os.getppid() == parent)


def _apply(item: Any) -> Any:
    return _work(item)

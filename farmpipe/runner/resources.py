"""How large a batch is, and what a job asks of a cluster. Sizes are in MB, times in minutes.

Snakemake calls the functions that take `attempt`, and each retry doubles the request.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from farmpipe.runner.allowance import allowed_memory_mb
from farmpipe.runner.input_sizes import input_extent

_BATCH_SIZES = (50, 20, 10, 5, 2, 1)
_BATCH_VALUES = 5 * 10**8
"""The matrix's values times the splits that make a batch: enough to be worth a job's start-up."""
_BASE_MB = 1000
"""Python with its libraries, and room to compile the kernels."""
_WORKER_MB = 100
"""What a fork does not share with its job, apart from copies of the matrix."""
_BASE_MINUTES = 15
"""Enough for any job on a small cohort, on a slow node."""
_MB_PER_MATRIX_MB = 6
"""The matrix, its training copy, their standardised and adjusted forms, and a method's own."""
_BYTES_PER_VALUE = 20
"""Counts are held as read (8), as stored (4), as logs (4), and for their profile (4)."""
_BYTES_PER_CELL = 80
"""A cell of a sample table or of an annotation is a string in a list."""
_BYTES_PER_CHARACTER = 2
_STORED_BYTES = 4
_MINUTES_PER_FIT_MB = 0.01
_FITS_OF_OTHER_JOBS = 10
"""A job that is no batch of splits gets the time of this many fits."""
_LOADS_PER_FIT = 10


def batch_size(values: int) -> int:
    return next((size for size in _BATCH_SIZES if size * values <= _BATCH_VALUES), 1)


def workers(splits: int, cores: int, values: int, side_by_side: int = 2) -> int:
    """Count the processes that share a job's splits, on a machine of so many cores.

    Such jobs fit `side_by_side`, so that other jobs fill the gaps while one starts and ends.
    """
    each = _WORKER_MB + _MB_PER_MATRIX_MB * _STORED_BYTES * values / 1e6
    return max(min(splits, cores // side_by_side, int(allowed_memory_mb() / 2 / each)), 1)


def memory(wildcards: Any, input: Any, attempt: int, threads: int) -> int:
    """Return the request of a job whose inputs hold the float32 matrix."""
    further = _WORKER_MB * (threads - 1)
    return _request(_BASE_MB + further + _MB_PER_MATRIX_MB * input.size_mb * threads, attempt)


@dataclass(frozen=True)
class Reading:
    """The requests of a job that reads the user's files, by what those hold once unpacked."""

    paths: Callable[[Any], list[str]]
    """Gives a job's files from its wildcards. Its `input` lacks any with a brace in its name."""
    matrices: Collection[str]
    outcomes: int = 0
    """For how many outcomes the job makes cohorts, one after another, from a copy of the values."""

    def memory(self, wildcards: Any, input: Any, attempt: int) -> int:
        stored = sum(Path(path).stat().st_size for path in set(input) - set(input.files))
        needed = _MB_PER_MATRIX_MB * stored + sum(map(self._bytes, self.paths(wildcards)))
        needed *= 2 if self.outcomes else 1
        return _request(_BASE_MB + needed / 1e6, attempt)

    def runtime(self, wildcards: Any, attempt: int) -> int:
        cells = sum(input_extent(path).cells for path in self.paths(wildcards))
        fits = _FITS_OF_OTHER_JOBS + self.outcomes / _LOADS_PER_FIT
        minutes = _MINUTES_PER_FIT_MB * fits * _STORED_BYTES * cells / 1e6
        return _request(_BASE_MINUTES + minutes, attempt)

    def _bytes(self, path: str) -> int:
        cells, characters, held, _ = input_extent(path)
        if path in self.matrices:
            return held + _BYTES_PER_VALUE * cells
        return held + _BYTES_PER_CELL * cells + _BYTES_PER_CHARACTER * characters


def runtime(wildcards: Any, input: Any, attempt: int, fits: int = _FITS_OF_OTHER_JOBS) -> int:
    return _request(_BASE_MINUTES + _MINUTES_PER_FIT_MB * fits * input.size_mb, attempt)


def _request(amount: float, attempt: int) -> int:
    return math.ceil(amount) * 2 ** (attempt - 1)

"""How large a batch is, and what a job asks of a cluster. Sizes are in MB, times in minutes.

Snakemake calls the functions that take `attempt`, and each retry doubles the request.
"""

import math
from typing import Any

_BATCH_SIZES = (100, 50, 20, 10, 5, 2, 1)
_BATCH_MB = 4000
"""File size times splits that make a batch: enough work to be worth a job's start-up."""
_BASE_MB = 1000
"""Python with its libraries, and room to compile the kernels."""
_BASE_MINUTES = 15
"""Enough for any job on a small cohort, on a slow node."""
_MB_PER_MATRIX_MB = 5
"""The matrix, its training copy, their standardised and adjusted forms, and one to spare."""
_MB_PER_FILE_MB = 12
"""Compressed text holds a value in about a byte, and loading needs twelve."""
_MINUTES_PER_FIT_MB = 0.01
_FITS_OF_OTHER_JOBS = 10
"""A job that is no batch of splits gets the time of this many fits."""


def batch_size(file_mb: float) -> int:
    return next((size for size in _BATCH_SIZES if size * file_mb <= _BATCH_MB), 1)


def memory(wildcards: Any, input: Any, attempt: int) -> int:
    """Return the request of a job whose inputs hold the float32 matrix."""
    return _request(_BASE_MB + _MB_PER_MATRIX_MB * input.size_mb, attempt)


def parsing_memory(wildcards: Any, input: Any, attempt: int) -> int:
    """Return the request of a job that reads the user's files, which may be compressed."""
    return _request(_BASE_MB + _MB_PER_FILE_MB * input.size_mb, attempt)


def runtime(wildcards: Any, input: Any, attempt: int, fits: int = _FITS_OF_OTHER_JOBS) -> int:
    return _request(_BASE_MINUTES + _MINUTES_PER_FIT_MB * fits * input.size_mb, attempt)


def _request(amount: float, attempt: int) -> int:
    return math.ceil(amount) * 2 ** (attempt - 1)

"""How large a batch is, and what a job asks of a cluster. Sizes are in MB, times in minutes.

Snakemake calls the functions that take `attempt`, and each retry doubles the request.
"""

import math
from typing import Any

_BATCH_SIZES = (100, 50, 20, 10, 5, 2, 1)
_BATCH_MB = 4000
"""File size times splits that make a batch: enough work to be worth a job's start-up."""
_BASE_MB = 1000
_BASE_MINUTES = 15


def split_cost(settings: dict[str, Any]) -> int:
    """What a split costs beside that of a penalised path. Only a sampler is far from it."""
    return 20 if settings.get("map", {}).get("search") == "ssvs" else 1


def batch_size(file_mb: float) -> int:
    return next((size for size in _BATCH_SIZES if size * file_mb <= _BATCH_MB), 1)


def memory(wildcards: Any, input: Any, attempt: int) -> int:
    """For a job whose inputs hold the float32 matrix."""
    return _request(_BASE_MB + 5 * input.size_mb, attempt)


def parsing_memory(wildcards: Any, input: Any, attempt: int) -> int:
    """For a job that reads the user's files, which may be compressed."""
    return _request(_BASE_MB + 12 * input.size_mb, attempt)


def runtime(wildcards: Any, input: Any, attempt: int, fits: int = 10) -> int:
    return _request(_BASE_MINUTES + 0.01 * fits * input.size_mb, attempt)


def _request(amount: float, attempt: int) -> int:
    return math.ceil(amount) * 2 ** (attempt - 1)

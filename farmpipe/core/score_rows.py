"""Tables of predictions, in which a sample with a score for each class takes a row for each."""

from collections.abc import Mapping

import numpy as np

_BY_SCORE = ("score", "predicted", "typical", "gene_score")


def as_rows(columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return (n,) and (n, K) columns as flat ones of the same length."""
    width = max(np.size(values) // len(values) for values in columns.values())
    return {
        name: np.ravel(values) if name in _BY_SCORE else np.repeat(values, width)
        for name, values in columns.items()
    }


def from_rows(columns: Mapping[str, np.ndarray], width: int) -> dict[str, np.ndarray]:
    """Undo `as_rows`, for so many scores a sample."""
    if width == 1:
        return dict(columns)
    return {
        name: values.reshape(-1, width) if name in _BY_SCORE else values[::width]
        for name, values in columns.items()
    }

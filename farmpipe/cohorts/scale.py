"""Judging from a matrix's values whether they are logs, intensities or counts."""

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.rows import evenly_spaced
from farmpipe.readers.matrix import WorkingMatrix

_LARGEST_LOG = 40.0
"""No instrument measures 2 to this power."""
_LARGEST_WHOLE_LOG = 20.0
"""Whole numbers up to this may be rounded logs or scores. Counts go higher."""
_FEWEST_FOR_COUNTS = 100
"""No more values than this can all be whole by accident, as in a hand-typed table."""
_STRAY_SHARE = 0.001
"""Up to this share of large values are typing errors or codes, and say nothing of the scale."""
_SKEW = 2
"""Unlogged values are large this many times more often than they are far below zero."""
_GLANCE_GENES = 5000
_GLANCE_SAMPLES = 100
"""So many genes and samples show the scale as well as all would, at a fixed cost."""


def looks_unlogged(matrix: WorkingMatrix, samples: Indices) -> bool:
    """Tell whether many values are too large for logs. Wild values on both sides are outliers."""
    values = _glance(matrix, samples)
    high, low = (values > _LARGEST_LOG).sum(), (values < -_LARGEST_LOG).sum()
    is_counts = values.size > _FEWEST_FOR_COUNTS and _are_counts(values)
    is_skewed = high > max(_STRAY_SHARE * values.size, _SKEW * low)
    return bool(is_skewed or (is_counts and values.max() > _LARGEST_WHOLE_LOG))


def likely_scale(matrix: WorkingMatrix, samples: Indices) -> str | None:
    """Guess a scale to offer the user, or return None for values that look logged."""
    if not looks_unlogged(matrix, samples):
        return None
    return "counts" if _are_counts(_glance(matrix, samples)) else "linear"


def _are_counts(values: Floats) -> bool:
    return bool((values >= 0).all() and (values % 1 == 0).all())


def _glance(matrix: WorkingMatrix, samples: Indices) -> Floats:
    genes = evenly_spaced(np.arange(len(matrix.genes)), _GLANCE_GENES)
    values = matrix.values[np.ix_(genes, evenly_spaced(samples, _GLANCE_SAMPLES))]
    return values[~np.isnan(values)]


def check_scale(
    matrix: WorkingMatrix, samples: Indices, scale: str | None, setting: str
) -> list[str]:
    """Refuse a scale that the values contradict, and return notes on one that they put in doubt."""
    values, is_large = _glance(matrix, samples), looks_unlogged(matrix, samples)
    span = f"{values.min(initial=np.inf):g} to {values.max(initial=-np.inf):g}"
    if scale is None and is_large:
        raise matrix.source.fault(
            f"values from {span} do not look logged. Set {setting} to counts (RNA-seq reads), "
            "linear (intensities, TPM or FPKM) or log (to use them as they are)."
        )
    if scale == "counts" and not is_large and (values % 1 != 0).any():
        raise matrix.source.fault(
            f"fractions from {span} look logged, not like counts. Set {setting} to log."
        )
    if scale == "linear" and not is_large:
        return [f"Values from {span} may be logged already, yet the scale is linear."]
    if scale == "log" and is_large:
        return [f"Values from {span} are used as they are, because the scale is log."]
    if scale == "linear" and (values < 0).any():
        return [f"Negative intensities (about {(values < 0).mean():.1%}) are taken as 0."]
    return []

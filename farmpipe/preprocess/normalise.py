"""From a file's values to log expression, without loss of precision."""

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.rows import evenly_spaced, medians

BLOCK_VALUES = 2**19
"""Values are transformed about this many at a time, so that no float64 copy of all is made."""

_PRECISION_SAMPLES = 32
"""Enough samples to tell the order of magnitude of a gene's spread."""
_FLOAT32_ROUNDING = 2.0**-24
_MOST_ROUNDING = 1e-4
"""Rounding by a smaller share of a gene's SD is far below any error of measurement."""
_SD_PER_MAD = 1.5
"""The SD of normal values over their median absolute deviation, rounded."""


def log_expression(
    values: Floats, genes: Indices, samples: Indices, size_factors: Floats | None
) -> Floats:
    """Return these rows and columns as log2(1 + value / size factor), in float32 if that will do.

    `size_factors` has one for each of `samples`, and is None for values that are logs already.
    Negative values are taken as 0 before the log. A gene given as row -1 is all NaN.
    """

    def logged(part: slice, columns: Indices) -> Floats:
        block = values[genes[part]][:, samples[columns]]
        block[genes[part] < 0] = np.nan
        if size_factors is None:
            return block
        return np.log2(1 + np.maximum(block, 0) / size_factors[columns])

    size = 1 + BLOCK_VALUES // values.shape[1]
    parts = [slice(start, start + size) for start in range(0, len(genes), size)]
    everyone = np.arange(len(samples))
    some = evenly_spaced(everyone, _PRECISION_SAMPLES)
    delicate = [_needs_float64(logged(part, some)) for part in parts]
    dtype = np.float64 if any(mask.any() for mask in delicate) else np.float32
    expression = np.empty((len(genes), len(samples)), dtype)
    for part, mask in zip(parts, delicate, strict=True):
        exact = logged(part, everyone)
        # The other genes are rounded all the same, so that they do not depend on the delicate ones.
        expression[part] = exact.astype(np.float32)
        expression[part][mask] = exact[mask]
    return expression


def _needs_float64(values: Floats) -> Mask:
    """Mark the rows that float32 would round by more than `_MOST_ROUNDING` of their SD.

    The SD is judged from the median deviation, so that no single sample decides for the others.
    """
    centre = medians(values)
    deviations = np.abs(values - centre[:, None])
    spread = _SD_PER_MAD * medians(np.where(deviations > 0, deviations, np.nan))
    return np.abs(centre) * _FLOAT32_ROUNDING > _MOST_ROUNDING * spread

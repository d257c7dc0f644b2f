"""Filter, fill, centre and scale the genes of the training samples."""

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.core.dataset import MIN_EXPRESSED_SHARE
from farmpipe.core.errors import InputError
from farmpipe.core.rows import means_and_sds, quantiles
from farmpipe.core.standardized import Standardized
from farmpipe.kernel import helper, kernel

MIN_OBSERVED_SHARE = 0.5
"""A gene that is observed in fewer samples would consist mostly of its fill value."""
_ROUNDING = 1e-12
"""A gene whose SD is a smaller share of its mean is constant."""
_IQR_OF_NORMAL = 1.349


def standardize(
    expression: Floats, floor: float | None = None, robust: bool = False
) -> Standardized:
    """Standardise (p, n) expression, without genes that are constant, mostly missing or low.

    A gene is low if it seldom reaches `floor`. Means and SDs are taken in float64, so a large mean
    costs a gene with a small spread nothing.
    """
    unlimited = np.full(len(expression), np.inf)
    lower, upper = _clipping_limits(expression) if robust else (-unlimited, unlimited)
    values = np.empty(expression.shape, dtype=np.float32)
    center, scale = np.zeros((2, len(expression)))
    floor = -np.inf if floor is None else float(floor)
    _scale_genes(expression, floor, lower, upper, center, scale, values)
    kept = np.flatnonzero(scale)
    if not len(kept):
        raise InputError(
            "No gene is left: each is constant, mostly missing or hardly expressed "
            f"in the {expression.shape[1]} training samples."
        )
    return Standardized(
        values=values[: len(kept)],
        genes=kept,
        center=center[kept],
        scale=scale[kept],
        lower=lower[kept],
        upper=upper[kept],
    )


def _clipping_limits(expression: Floats) -> tuple[Floats, Floats]:
    """Return median ± √(ln n) · IQR/1.349, with the SD as the spread where the IQR is 0."""
    first, median, third = quantiles(expression, [0.25, 0.5, 0.75])
    spread = (third - first) / _IQR_OF_NORMAL
    spread[spread == 0] = means_and_sds(expression[spread == 0])[1]
    reach = np.sqrt(np.log(expression.shape[1])) * spread
    return median - reach, median + reach


@kernel
def _scale_genes(
    expression: Floats,
    floor: float,
    lower: Floats,
    upper: Floats,
    center: Floats,
    scale: Floats,
    values: Floats,
) -> None:
    """Pack the usable genes into the top of `values`. The others keep a `scale` of 0."""
    n, kept = expression.shape[1], 0
    for gene in range(len(expression)):
        low, high = lower[gene], upper[gene]
        observed, expressed, total, squares = 0, 0, 0.0, 0.0
        for i in range(n):
            value = np.float64(expression[gene, i])
            observed += value == value
            expressed += int(value >= floor)
            total += _clipped(value, low, high, 0.0)
        if observed < MIN_OBSERVED_SHARE * n or expressed < MIN_EXPRESSED_SHARE * n:
            continue
        mean = total / observed
        for i in range(n):
            deviation = _clipped(np.float64(expression[gene, i]), low, high, mean) - mean
            squares += deviation * deviation
            values[kept, i] = deviation
        spread = np.sqrt(squares / n)
        if spread > _ROUNDING * abs(mean):
            center[gene], scale[gene] = mean, spread
            inverse = np.float32(1.0 / spread)
            for i in range(n):
                values[kept, i] *= inverse
            kept += 1


@helper
def _clipped(value: float, low: float, high: float, fill: float) -> float:
    """Return the value within its limits, or `fill` for NaN, which alone differs from itself."""
    value = low if value < low else value
    value = high if value > high else value
    return value if value == value else fill

"""Telling log expression from qPCR cycles, which run the other way.

Abundant genes are abundant on any platform, so a sample's values rise with the training means, and
fall with them if the scale is reversed. Log ratios have no such means, and there only the size of
raw cycles tells.
"""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.core.errors import UnscorableError
from farmpipe.core.fits.typical import Typical
from farmpipe.core.rows import evenly_spaced, has_values, medians

_MOST_GENES = 1000
_FEWEST_GENES = 4
LEAST_SLOPE = 0.4
"""A steeper slope of values on training means shows the direction. Log ratios give about 0."""
_PLAIN_T = 2.5
_PLAIN_T_FOR_FEW = 4.0
_MANY_SAMPLES = 10
"""A file of fewer samples needs stronger evidence, since many such files will be judged."""
RAW_CYCLES = 15.0, 40.0
"""The median of raw Ct values lies between these."""
LEAST_RISE = 5.0
"""Values this far above the training cohort's are not merely of a high batch."""
_CYCLES_SPAN = 10.0, 45.0
"""Intensities and TPM have more than a tenth of their values outside this."""
_LOG_RATIO_LEVEL = 0.3
"""The typical gene's mean log ratio is within this of 0."""
_RATIO_LEVELS = 0.7, 1.4
"""The median of unlogged ratios lies between these."""


class _Trend(NamedTuple):
    slope: float
    t: float


def check_direction(
    values: Floats, typical: Typical, scale: str, is_stated: bool, setting: str
) -> None:
    """Refuse (genes, n) log expression that was read with the wrong sign.

    `scale` is what it was read as, and `is_stated` whether `setting` said so.
    """
    is_known = has_values(values) & ~np.isnan(typical.mean)
    rows = evenly_spaced(np.flatnonzero(is_known), _MOST_GENES)
    if not len(rows):
        return
    profile, mean = medians(values[rows]), typical.mean[rows]
    trend = _trend(profile, mean, typical.sd[rows])
    plain = _PLAIN_T if values.shape[1] >= _MANY_SAMPLES else _PLAIN_T_FOR_FEW
    if trend.slope < -LEAST_SLOPE and trend.t < -plain:
        remedy = f"If the values are Ct or ΔCt, set {setting} to ct."
        if scale == "ct":
            remedy = (
                f"They were read as Ct. Set {setting} to log if they are log expression or −ΔCt, "
                "or if the model was trained on Ct values without the scale ct."
            )
        raise UnscorableError(
            "The scale is reversed: the genes that are highest on the model's platform are lowest "
            f"here, so the scores would be reversed too. {remedy}"
        )
    is_settled = is_stated or (trend.slope > LEAST_SLOPE and trend.t > _PLAIN_T)
    if not is_settled and _look_like_cycles(profile, mean, scale):
        raise UnscorableError(
            "The values look like qPCR cycles, which run the other way than expression, and would "
            f"give reversed scores. Set {setting} to ct if they are, or else to {scale}."
        )
    if not is_stated and scale == "log" and _look_like_ratios(values[rows], mean):
        raise UnscorableError(
            "The values look like ratios around 1, and the model's scale is log ratios around 0. "
            f"Take their log2, or set {setting} to log if they are logs already."
        )


def _look_like_ratios(values: Floats, mean: Floats) -> bool:
    """Tell whether log ratios were left unlogged, which would pass for a common offset of 1."""
    if len(mean) < _FEWEST_GENES or np.median(abs(mean)) > _LOG_RATIO_LEVEL:
        return False
    low, high = _RATIO_LEVELS
    return bool(np.nanmin(values) > 0 and low < np.nanmedian(values) < high)


def _trend(profile: Floats, mean: Floats, sd: Floats) -> _Trend:
    """Regress the profile on the training means, if those differ more than samples do."""
    if len(mean) < _FEWEST_GENES or mean.std() <= np.median(sd):
        return _Trend(0.0, 0.0)
    x, y = mean - mean.mean(), profile - profile.mean()
    slope = float(x @ y / (x @ x))
    error = np.sqrt(np.square(y - slope * x).sum() / (len(x) - 2) / (x @ x))
    return _Trend(slope, slope / max(float(error), np.finfo(float).eps))


def _look_like_cycles(profile: Floats, mean: Floats, scale: str) -> bool:
    """Tell whether the file's values have the size of raw cycles, and the training file's not."""
    if scale == "linear":
        low, high = np.log2(1 + np.array(_CYCLES_SPAN))
        new, trained = (np.quantile(each, [0.05, 0.95]) for each in (profile, mean))
        return bool(low < new[0] and new[1] < high) and not (low < trained[0] and trained[1] < high)
    level, trained_level = np.median(profile), np.median(mean)
    is_raw = RAW_CYCLES[0] < level < RAW_CYCLES[1]
    return scale == "log" and bool(is_raw and level > trained_level + LEAST_RISE)

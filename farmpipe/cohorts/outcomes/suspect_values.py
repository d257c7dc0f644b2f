"""Warnings on clinical numbers of which a few would decide a fit: codes, slips and long tails."""

from itertools import compress

import numpy as np

from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.text import counted, listing

_CODES = [-1, 9, 88, 99, 99.9, 99.99, 777, 888, 998, 999, 999.9, 999.99, 8888, 9999, 99999, 999999]
"""What tables write for unknown, with either sign."""
_FEWEST = 10
"""Fewer values have no shape to judge."""
_WILD_SHARE = 0.05
"""More values than this far from the rest are a tail or a second mode."""
_WILD_RATIO = 3.0
"""A wild value is this many times further from the median than every ordinary one."""
_WILD_LOG_RATIO = 1.75
"""On the log scale it is still this much further, which the tail of a log-normal is not."""
_SKEW, _SHARED_WITH_LOG = 1.5, 0.8
"""A log-normal of log SD 1 passes both limits, in skewness and in r² with its log. SD 0.5 does
not."""
_SEVERE_SKEW = 3.0
"""This skewness draws a warning by itself, as for a long tail above a high floor."""


def code_warnings(name: str, values: Floats, samples: list[str], remedy: str) -> list[str]:
    """Name the samples whose value, such as 999, lies further from the rest than those spread."""
    is_code = np.isin(np.abs(values), np.abs(_CODES)) & (values != 1)
    rest = values[~is_code & ~np.isnan(values)]
    if len(rest) < _FEWEST or not np.ptp(rest):
        return []
    is_far = (values > rest.max() + np.ptp(rest)) | (values < rest.min() - np.ptp(rest))
    if not (is_code & is_far).any():
        return []
    return [
        f"{_finding(name, values, samples, is_code & is_far)} If that stands for unknown, {remedy}."
    ]


def covariate_warnings(terms: list[str], values: Floats, samples: list[str]) -> list[str]:
    """Return the `code_warnings` of (terms, samples) covariates."""
    return [
        warning
        for term, row in zip(terms, values, strict=True)
        for warning in code_warnings(term, row, samples, "leave those cells empty")
    ]


def outcome_warnings(name: str, values: Floats, samples: list[str], is_logged: bool) -> list[str]:
    """Name the wild values of a continuous outcome, or else a skew that hides its signal."""
    if len(values) < _FEWEST or len(np.unique(values)) < _FEWEST // 2:
        return []
    logs = None
    if values.min() >= 0 and not is_logged:
        logs = np.log(values) if values.min() > 0 else np.log1p(values)
    wild = _wild(values, _WILD_RATIO)
    if logs is not None:
        wild &= _wild(logs, _WILD_LOG_RATIO) | (values < np.median(values))
    if wild.any():
        return [
            f"{_finding(name, values, samples, wild)} So large a difference decides the fit, and "
            "can hide any signal. Correct it, or list the value in outcome.missing."
        ]
    skew = float(np.mean(((values - values.mean()) / values.std()) ** 3))
    remedy = "Use a column with its ranks, or with a transform that makes it symmetric."
    is_skewed = abs(skew) > _SEVERE_SKEW
    if logs is not None and skew > _SKEW:
        is_skewed = is_skewed or np.corrcoef(values, logs)[0, 1] ** 2 < _SHARED_WITH_LOG
        remedy = f"Set outcome.transform: {'log' if values.min() > 0 else 'log1p'}."
    if not is_skewed:
        return []
    return [
        f"{name} is strongly skewed (skewness {skew:.1f}; median {np.median(values):.4g}, from "
        f"{values.min():.4g} to {values.max():.4g}). Its few extreme values decide the fit, and "
        f"can hide any signal. {remedy}"
    ]


def _wild(values: Floats, ratio: float) -> Mask:
    """Mark the few values that are `ratio` times further from the median than all the others."""
    distances = np.abs(values - np.median(values))
    furthest = np.sort(distances)[::-1]
    for count in range(max(int(_WILD_SHARE * len(values)), 2), 0, -1):
        if furthest[count - 1] > ratio * furthest[count] > 0:
            return distances > furthest[count]
    return np.zeros(len(values), dtype=bool)


def _finding(name: str, values: Floats, samples: list[str], odd: Mask) -> str:
    rest = values[~odd]
    return (
        f"{name} is {listing(f'{value:g}' for value in np.unique(values[odd]))} in "
        f"{counted(odd.sum(), 'sample')} ({listing(compress(samples, odd), 5)}), and from "
        f"{np.nanmin(rest):g} to {np.nanmax(rest):g} in the others."
    )

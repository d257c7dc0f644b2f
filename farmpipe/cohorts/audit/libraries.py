"""How well each sample was measured, as the file's own values show it. No outcome is used."""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.rows import evenly_spaced, medians

_FEWEST_GENES = 1000
"""In a shorter list, the genes that a sample lacks may be its biology."""
MOST_FAILED = 0.05
"""If more than this share of a cohort are poor, they are a batch or a class, and no accidents."""

_STRAY_ROWS = 4
"""So many rows may lie under a sample's floor, as clinical rows and controls do."""
_LEAST_DETECTED = 0.5
"""A failed sample detects under this share of the typical one's genes. Sound ones had 0.62 or
more."""
_CLEAR_PROFILE = 0.8
"""Samples of abundances correlate at least so well with their median. Ratios and z-scores don't."""
_LEAST_LIKENESS = 1 / 3
"""A failed sample has under this share of the typical correlation. Sound ones had 0.4 or more."""

_FEWEST_FOR_DEPTH = 300
"""Among fewer genes, a few markers that are off in one class would decide the undetected share."""
_FEWEST_AT_FLOOR = 2 * (_STRAY_ROWS + 1)
"""A file has a floor if a tenth of its samples have more genes than this at theirs."""
_NEVER_DETECTED = 0.1
"""This is added to the undetected share, whose log then moves about half as far as the depth's."""
_LEAST_AGREEMENT = 0.3


class Depth(NamedTuple):
    log_depth: Floats
    source: str
    """Words for what the depth was taken from."""


def sample_floors(values: Floats) -> Floats:
    """Return the value that each column of (genes, samples) has where it detects nothing."""
    place = min(_STRAY_ROWS, len(values) - 1)
    return np.partition(values, place, axis=0)[place]


def _undetected_shares(values: Floats) -> Floats:
    """Return the share of each sample's genes that are at its floor or missing, on any scale."""
    return 1 - np.mean(values > sample_floors(values), axis=0)


def depth_from_floor(values: Floats, is_unlogged: bool) -> Depth | None:
    """Return each sample's log2 depth, up to a constant, if (genes, samples) values have a floor.

    In counts per million, the step from the floor to the next value is one read, which gives the
    depth exactly. In other values the undetected share is a noisy measure of it.
    """
    shares = _undetected_shares(values)
    at_floor = round(len(values) * np.quantile(shares, 0.9))
    if len(values) < _FEWEST_FOR_DEPTH or at_floor <= _FEWEST_AT_FLOOR or not np.ptp(shares):
        return None
    by_share, floors = -np.log2(shares + _NEVER_DETECTED), sample_floors(values)
    lowest = np.where(values > floors, values, np.inf).min(axis=0)
    with_one_read = np.median(np.count_nonzero(values == lowest, axis=0))
    if with_one_read > 1 and np.isfinite(lowest).all() and 2 * len(set(lowest)) > len(lowest):
        step = lowest - floors if is_unlogged else np.exp2(lowest) - np.exp2(floors)
        by_step = -np.log2(step, dtype=np.float64)
        # Rounded values tie as well, at a step that has nothing to do with what is detected.
        if np.ptp(by_step) and np.corrcoef(by_step, by_share)[0, 1] > _LEAST_AGREEMENT:
            return Depth(by_step, "the lowest detected value")
    return Depth(by_share, "their share")


def failed_libraries(logs: Floats) -> Mask:
    """Mark the gross outliers among the columns of (genes, samples) log expression.

    They detect under half as many genes as the typical sample, or hardly resemble it.
    """
    if len(logs) < _FEWEST_GENES:
        return np.zeros(logs.shape[1], dtype=bool)
    detected = 1 - _undetected_shares(logs)
    likeness = _likeness(logs[evenly_spaced(np.arange(len(logs)), _FEWEST_GENES)])
    failed = detected < _LEAST_DETECTED * np.median(detected)
    if np.median(likeness) >= _CLEAR_PROFILE:
        failed |= likeness < _LEAST_LIKENESS * np.median(likeness)
    return failed


def _likeness(logs: Floats) -> Floats:
    """Return each sample's correlation with the median profile, which fills its gaps."""
    typical = np.nan_to_num(medians(logs))[:, None]
    profiles = np.hstack([typical, np.where(np.isnan(logs), typical, logs)])
    profiles -= profiles.mean(axis=0)
    lengths = np.linalg.norm(profiles, axis=0)
    profiles /= np.where(lengths > 0, lengths, 1)
    return profiles[:, 0] @ profiles[:, 1:]

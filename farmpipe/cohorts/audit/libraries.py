"""How well each sample was measured, as the file's own values show it. No outcome is used."""

import numpy as np

from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.rows import medians

FEWEST_GENES = 1000
"""In a shorter list, the genes that a sample lacks may be its biology."""
MOST_FAILED = 0.05
"""Of a cohort. More poor samples are a batch or a class, and no accidents."""

_STRAY_ROWS = 4
"""So many rows may lie under a sample's floor, as clinical rows and controls do."""
_LEAST_DETECTED = 0.5
"""Of the genes that the typical sample detects. Sound samples of real cohorts had 0.62 or more."""
_CLEAR_PROFILE = 0.8
"""Samples of abundances correlate at least so well with their median. Ratios and z-scores don't."""
_LEAST_LIKENESS = 1 / 3
"""Of the typical sample's correlation. Sound samples of real cohorts had 0.4 or more."""


def sample_floors(values: Floats) -> Floats:
    """Return the value that each column of (genes, samples) has where it detects nothing."""
    place = min(_STRAY_ROWS, len(values) - 1)
    return np.partition(values, place, axis=0)[place]


def undetected_shares(values: Floats) -> Floats:
    """Return the share of each sample's genes that are at its floor or missing, on any scale."""
    return 1 - np.mean(values > sample_floors(values), axis=0)


def failed_libraries(logs: Floats) -> Mask:
    """Mark the gross outliers among the columns of (genes, samples) log expression.

    They detect under half as many genes as the typical sample, or hardly resemble it.
    """
    if len(logs) < FEWEST_GENES:
        return np.zeros(logs.shape[1], dtype=bool)
    detected, likeness = 1 - undetected_shares(logs), _likeness(logs)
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

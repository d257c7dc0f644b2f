"""Finding the profiles of one cohort that are copies of another cohort's."""

import numpy as np

from farmpipe.cohorts.audit.replicates import COMPARED_GENES
from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.rows import evenly_spaced, has_values, means_and_sds, varying

_SAME_PROFILE = 0.999
"""The correlation, after centring each gene, that only a copy reaches, even a rounded one."""
FEWEST_TO_CORRELATE = 20
"""Over fewer genes, two patients can correlate that well by chance."""
_SHORTEST_LENGTH = 1e-12
"""Keeps a sample that equals the mean profile from being divided by zero."""


def same_profiles(new: Floats, old: Floats) -> list[tuple[int, int]]:
    """Return the pairs of columns that are copies, over the genes that `new` has values for."""
    genes = evenly_spaced(np.flatnonzero(has_values(new)), COMPARED_GENES)
    is_copy = _are_copies(new[genes].astype(np.float64), old[genes].astype(np.float64))
    return [(i, j) for i, j in np.argwhere(is_copy).tolist()]


def _are_copies(new: Floats, old: Floats) -> Mask:
    """Mark the (new, old) pairs that are copies. Correlation sees through rounding or a shift."""
    varies = varying(old)
    if varies.sum() < FEWEST_TO_CORRELATE:
        return np.array([np.isclose(old.T, one, equal_nan=True).all(axis=1) for one in new.T])
    means, sds = means_and_sds(old[varies])
    spread = np.maximum(sds, np.median(sds))

    def direction(values: Floats) -> Floats:
        deviations = np.nan_to_num(values[varies] - means[:, None])
        deviations = (deviations - deviations.mean(axis=0)) / spread[:, None]
        return deviations / np.maximum(np.linalg.norm(deviations, axis=0), _SHORTEST_LENGTH)

    return direction(new).T @ direction(old) > _SAME_PROFILE

"""Finding the patients that two cohorts share: by their ids, as copies, or as replicates."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.audit.replicates import COMPARED_GENES, replicates_across
from farmpipe.cohorts.audit.witnesses import Witnesses
from farmpipe.cohorts.ids import simplified
from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.cohort import Cohort
from farmpipe.core.rows import evenly_spaced, has_values, means_and_sds, varying

_SAME_PROFILE = 0.999
"""The correlation, after centring each gene, that only a copy reaches, even a rounded one."""
_FEWEST_TO_CORRELATE = 20
"""Over fewer genes, two patients can correlate that well by chance."""
_SHORTEST_LENGTH = 1e-12
"""This keeps a sample that equals the mean profile from being divided by zero."""

Pairs = set[tuple[int, int]]
"""Each has a sample's position in our cohort, and one in theirs."""


class Profiles(NamedTuple):
    """A cohort's samples, on the same genes as another's."""

    values: Floats
    ids: list[str]
    maleness: list[float]
    groups: Indices

    @classmethod
    def of(cls, cohort: Cohort, values: Floats) -> "Profiles":
        return cls(values, cohort.samples, cohort.maleness, cohort.data.group_codes())


def same_labels(ours: Iterable[Sequence[str]], theirs: Iterable[Sequence[str]]) -> Pairs:
    """Pair the samples that have one name, in any of each cohort's ways of naming them.

    Samples with one name are a group already, so the first of theirs stands for all.
    """
    partners: dict[str, int] = {}
    for labels in theirs:
        for sample, label in enumerate(labels):
            partners.setdefault(simplified(label), sample)
    partners.pop("", None)
    keys = ((sample, simplified(label)) for labels in ours for sample, label in enumerate(labels))
    return {(sample, partners[key]) for sample, key in keys if key in partners}


def copies(ours: Profiles, theirs: Profiles) -> Pairs:
    """Pair the samples with the same values, over the genes that ours have."""
    genes = evenly_spaced(np.flatnonzero(has_values(ours.values)), COMPARED_GENES)
    first, second = (side.values[genes].astype(np.float64) for side in (ours, theirs))
    pairs = {(i, j) for i, j in np.argwhere(_are_copies(first, second)).tolist()}
    if pairs and len(genes) < _FEWEST_TO_CORRELATE:
        # A few coarse genes may give unrelated samples the same values, within one cohort too.
        for values, groups in (first, ours.groups), (second, theirs.groups):
            if np.any(_are_copies(values, values) & (groups != groups[:, None])):
                return set()
    return pairs


def replicates(ours: Profiles, theirs: Profiles, not_replicates: list[str]) -> Pairs:
    """Pair the samples that look like one patient's, unless their sex or the user says no."""
    maleness = np.array(ours.maleness + theirs.maleness)
    witnesses = Witnesses(ours.ids + theirs.ids, maleness, not_replicates)
    return set(replicates_across(ours.values, theirs.values, witnesses).items())


def _are_copies(new: Floats, old: Floats) -> Mask:
    """Mark the (new, old) pairs that are copies. Correlation sees through rounding or a shift."""
    varies = varying(old)
    if varies.sum() < _FEWEST_TO_CORRELATE:
        return np.array([np.isclose(old.T, one, equal_nan=True).all(axis=1) for one in new.T])
    means, sds = means_and_sds(old[varies])
    spread = np.maximum(sds, np.median(sds))

    def direction(values: Floats) -> Floats:
        deviations = np.nan_to_num(values[varies] - means[:, None])
        deviations = (deviations - deviations.mean(axis=0)) / spread[:, None]
        return deviations / np.maximum(np.linalg.norm(deviations, axis=0), _SHORTEST_LENGTH)

    return direction(new).T @ direction(old) > _SAME_PROFILE

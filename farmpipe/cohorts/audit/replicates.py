"""Finding the profiles that measure one patient twice, from expression alone.

No cut-off on the correlation serves: unrelated samples of one subtype reach 0.9, and noisy
replicates stay at 0.6. Replicates are instead a few samples that are each other's nearest
neighbours, with a gap between their correlation and that with the next neighbour. What many
samples share, such as a subtype or a batch, is damped first.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.audit.witnesses import Witnesses
from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.rows import evenly_spaced, has_values, means_and_sds, varying, z_scores
from farmpipe.core.within import centred_within

COMPARED_GENES = 2000
"""So many genes are enough to tell a replicate, at a cost that does not grow with the platform."""
LARGEST_SET = 5
"""More samples that are alike may as well be a subtype or a batch."""
ENOUGH_GENES = 200
"""Over fewer genes, unrelated patients may be alike by chance, so only many sets count."""
PATTERN_SETS = 4
"""So many likely sets show that the cohort has replicates."""

_FEWEST_GENES = 40
"""Over fewer genes, chance gives even many sets."""
_FEWEST_SAMPLES = 16
"""Among fewer samples, the next neighbour is far away by chance."""
_FEWEST_TO_STANDARDISE = 10
"""A smaller cohort is measured against the other one's means and SDs."""
_MOST_PRODUCTS = COMPARED_GENES * 4000**2
"""Beyond 4,000 samples fewer genes are compared, since the work grows with the samples squared."""
_LARGEST_Z = 4.0
"""Clipping here keeps wild values, or genes with a single read, from deciding a correlation."""
_NEIGHBOURS = 16
"""No set larger than this is looked for."""
_SMALLEST_COHORT_IN_SETS = 4
"""A set holds at most one in this many of the samples."""
_SAMPLES_PER_COMPONENT = 8
"""One component is damped for so many samples, which leaves those of the largest sets alone."""
_COMPONENTS = 3, 50
"""The fewest and the most components that are damped."""
_LOWEST_CEILING = 2.0
"""A pair of copies has this variance, so no component is damped below it."""
_POWER_STEPS = 4
"""So many steps find the components that stand out, and the others need no damping."""
_BLOCK = 512
"""Correlations are held for this many samples at a time."""

_SURE_GAP = 0.35
"""A set with this gap counts by itself. A lone pair that correlates at 0.8 reaches it."""
_LIKELY_GAP = 0.25
"""A set with this gap is likely. Unrelated samples reach it in a pair or two of a cohort."""
_PATTERN_SHARE = 0.05
"""A cohort has a pattern of replicates if its likely sets hold this share of the samples."""
_GAP_IN_PATTERN = 0.12
"""This gap is enough in such a cohort, where a missed pair costs far more than an innocent one."""
_GAP_ACROSS = 0.2
"""Two cohorts need at least this gap, since an innocent sample is then lost, not merely grouped."""
_DESIGN_SHARE = 0.5
"""With this share of the samples in sets, replication is the design, and any gap will do."""


class Replicates(NamedTuple):
    sets: list[list[int]]
    """The samples of each set. A sample may be in two, of which one holds the other."""
    crowds: list[list[int]]
    """The sets that stand apart just as clearly, but have more than `LARGEST_SET` samples."""


class _Candidate(NamedTuple):
    members: tuple[int, ...]
    gap: float


def find_replicates(profiles: Floats) -> Replicates:
    """Return the sets of replicates among the columns of `standardised_profiles`."""
    candidates, sure = _candidates(profiles), _sure_gap(len(profiles))
    small = [each for each in candidates if len(each.members) <= LARGEST_SET]
    crowds = [each for each in candidates if len(each.members) > LARGEST_SET]
    return Replicates(
        _accepted(small, range(profiles.shape[1]), sure),
        [list(crowd.members) for crowd in crowds if crowd.gap >= sure],
    )


def standardised_profiles(values: Floats, batches: Sequence[Indices] = ()) -> Floats:
    """Return z-scores of the informative rows of (genes, samples) log expression.

    Known batches are centred, since they would pass for crowds and hide replicates between them.
    """
    values = values[_informative_genes(values)]
    for codes in batches:
        values = _without_batches(values, codes)
    means, sds = means_and_sds(values)
    return z_scores(values, means, np.where(sds > 0, sds, np.inf))


def leading_components(profiles: Floats, rank: int) -> tuple[Floats, Floats, Floats]:
    """Return the first 2 × `rank` terms of the singular value decomposition, by power steps."""
    profiles, count = profiles.astype(np.float32, copy=False), profiles.shape[1]
    basis = profiles @ np.random.default_rng(0).standard_normal((count, 2 * rank), np.float32)
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(profiles @ (profiles.T @ basis))[0]
    rotation, sizes, weights = np.linalg.svd(basis.T @ profiles, full_matrices=False)
    return basis @ rotation, sizes, weights


def replicates_across(new: Floats, old: Floats, witnesses: Witnesses) -> dict[int, int]:
    """Map each column of `new` that replicates a column of `old` to that column.

    Each cohort is standardised by itself, so that a change of platform hides no replicate.
    `witnesses` are of the new samples, and then the old ones.
    """
    shared = np.flatnonzero(has_values(new))
    genes = evenly_spaced(shared, 2 * COMPARED_GENES)
    genes = genes[_informative_genes(old[genes])]
    new, old, count = new[genes], old[genes], new.shape[1]
    old_moments = means_and_sds(old)
    means, sds = means_and_sds(new) if count >= _FEWEST_TO_STANDARDISE else old_moments
    pooled = np.hstack(
        [z_scores(new, means, np.where(sds > 0, sds, np.inf)), z_scores(old, *old_moments)]
    )
    mixed = [
        each
        for each in _candidates(pooled)
        if each.members[0] < count <= each.members[-1] and each.gap >= _GAP_ACROSS
    ]
    pairs = [
        (sample, members[-1])
        for members in _accepted(mixed, range(count), _sure_gap(len(genes)))
        for sample in members
        if sample < count
    ]
    return {sample: other - count for sample, other in witnesses.allowed(pairs)}


def _without_batches(values: Floats, codes: Indices) -> Floats:
    """Centre each batch that is too large to be one set of replicates."""
    centred = centred_within(values, None)
    large = np.bincount(codes)[codes] > LARGEST_SET
    centred[:, large] = centred_within(centred[:, large], codes[large])
    return centred


def _informative_genes(values: Floats) -> Indices:
    """Return a spaced choice of the genes that most samples have above the gene's lowest value."""
    count = values.shape[1]
    is_above = values > np.fmin.reduce(values, axis=1)[:, None]
    genes = np.flatnonzero(2 * is_above.sum(axis=1) >= count)
    if len(genes) < ENOUGH_GENES:
        genes = np.flatnonzero(varying(values))
    most = np.clip(_MOST_PRODUCTS // count**2, 2 * ENOUGH_GENES, COMPARED_GENES)
    return evenly_spaced(genes, int(most))


def _candidates(scores: Floats) -> list[_Candidate]:
    """Return, for each sample that is in one, the set of mutual neighbours with the widest gap."""
    genes, count = scores.shape
    if genes < _FEWEST_GENES or count < _FEWEST_SAMPLES:
        return []
    largest = min(_NEIGHBOURS, count // _SMALLEST_COHORT_IN_SETS)
    neighbours, correlations = _nearest(_damped(scores), largest)
    best: dict[int, _Candidate] = {}
    for size in range(2, largest + 1):
        sets = np.sort(np.column_stack([np.arange(count), neighbours[:, : size - 1]]), axis=1)
        gaps = correlations[:, size - 2] - correlations[:, size - 1]
        is_mutual = (sets[sets] == sets[:, None]).all(axis=(1, 2))
        for sample in np.flatnonzero(is_mutual).tolist():
            gap = float(gaps[sets[sample]].mean())
            if sample not in best or gap > best[sample].gap:
                best[sample] = _Candidate(tuple(sets[sample].tolist()), gap)
    return sorted(set(best.values()))


def _damped(scores: Floats) -> Floats:
    """Return unit profiles whose leading principal components are shrunk to a common ceiling."""
    profiles = np.clip(scores, -_LARGEST_Z, _LARGEST_Z).astype(np.float32)
    profiles = _unit(profiles - profiles.mean(axis=0))
    rank = int(np.clip(min(profiles.shape) // _SAMPLES_PER_COMPONENT, *_COMPONENTS))
    loadings, sizes, weights = leading_components(profiles, rank)
    excess = np.maximum(sizes - max(sizes[rank], _LOWEST_CEILING**0.5), 0)
    return _unit(profiles - (loadings * excess) @ weights)


def _unit(profiles: Floats) -> Floats:
    lengths = np.linalg.norm(profiles, axis=0)
    return profiles / np.where(lengths > 0, lengths, 1)


def _nearest(profiles: Floats, most: int) -> tuple[Indices, Floats]:
    """Return each sample's `most` nearest neighbours and its correlations with them, best first."""
    neighbours, correlations = [], []
    for start in range(0, profiles.shape[1], _BLOCK):
        block = profiles[:, start : start + _BLOCK].T @ profiles
        np.fill_diagonal(block[:, start:], -np.inf)
        nearest = np.argpartition(block, -most, axis=1)[:, -most:]
        order = np.argsort(-np.take_along_axis(block, nearest, axis=1), axis=1)
        neighbours.append(np.take_along_axis(nearest, order, axis=1))
        correlations.append(np.take_along_axis(block, neighbours[-1], axis=1))
    return np.concatenate(neighbours), np.concatenate(correlations)


def _sure_gap(genes: int) -> float:
    return _SURE_GAP if genes >= ENOUGH_GENES else np.inf


def _accepted(candidates: list[_Candidate], samples: range, sure: float) -> list[list[int]]:
    """Return the sets whose gap is wide enough, which depends on how many `samples` are in one."""

    def wider_than(gap: float) -> list[list[int]]:
        return [list(each.members) for each in candidates if each.gap >= gap]

    def share(sets: Iterable[list[int]]) -> float:
        return len(set().union(*sets).intersection(samples)) / len(samples)

    likely = wider_than(_LIKELY_GAP)
    if len(likely) < PATTERN_SETS or share(likely) < _PATTERN_SHARE:
        return wider_than(sure)
    probable = wider_than(_GAP_IN_PATTERN)
    return probable if share(probable) < _DESIGN_SHARE else wider_than(0)

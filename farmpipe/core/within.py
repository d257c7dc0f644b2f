"""Centre, permute and count samples within batches. Codes of None stand for a single batch."""

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.rows import observed_means


def rows_by_code(codes: Indices | None, count: int) -> dict[int, Indices]:
    """Return the positions of each code among `count` samples, the lowest code first."""
    if codes is None:
        return {0: np.arange(count)}
    present = np.flatnonzero(np.bincount(codes.astype(np.int64, copy=False))).tolist()
    return {code: (codes == code).nonzero()[0] for code in present}


def members(codes: Indices | None, count: int) -> list[Indices]:
    """Return `rows_by_code` without the codes."""
    return list(rows_by_code(codes, count).values())


def as_index(rows: Indices) -> Indices | slice:
    """Return ascending positions as a slice if they have no gap, as a cohort's do. It is faster."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows


def centred_within(values: Floats, codes: Indices | None) -> Floats:
    """Return (k, n) values less each row's mean in each batch. Missing values stay missing."""
    centred = values.astype(np.float64)
    for rows in members(codes, values.shape[1]):
        # From its lowest value, a row that is constant in the batch comes to exactly 0.
        part = centred[:, rows] - np.fmin.reduce(centred[:, rows], axis=1, keepdims=True)
        centred[:, rows] = part - observed_means(part)[:, None]
    return centred


def indicators(codes: Indices | None, count: int) -> Floats:
    """Return a row of 0 and 1 for each batch but the first, which an intercept stands for."""
    if codes is None:
        return np.empty((0, count))
    return (codes == np.unique(codes)[1:, None]).astype(np.float64)


def permuted_within(
    values: np.ndarray, codes: Indices | None, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return (count, n) permutations of the (n,) values, in which each stays in its batch."""
    permuted = np.tile(values, (count, 1))
    for rows in members(codes, len(values)):
        permuted[:, rows] = rng.permuted(permuted[:, rows], axis=1)
    return permuted


def one_of_each(groups: Indices, rng: np.random.Generator) -> Indices:
    """Return a random sample of each group, as only independent samples can be permuted."""
    shuffled = rng.permutation(len(groups))
    return np.sort(shuffled[np.unique(groups[shuffled], return_index=True)[1]])


def stratum_counts(groups: Indices, strata: Indices) -> Indices:
    """Return (groups, strata) counts of samples, from the codes of each sample."""
    counts = np.zeros((groups.max() + 1, strata.max() + 1), dtype=np.int64)
    np.add.at(counts, (groups, strata), 1)
    return counts

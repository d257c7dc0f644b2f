"""Which rows of X a fit uses, and what each counts for."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.rows import evenly_spaced, with_mean_one

_TELLING_VALUES = 20
"""A row with so many different values does not recur by chance, as one of genotypes may."""
_GLANCED_GENES = 64
"""Rows that differ in these are no copies, which spares reading the rest."""


class Weighted(NamedTuple):
    rows: Indices
    weights: Floats | None
    """Positive, with mean 1. None if all are equal."""

    def in_columns(self, values: Floats) -> Floats:
        """Return these rows of (n, p) values as a (p, n') matrix."""
        if np.array_equal(self.rows, np.arange(len(values))):
            return np.ascontiguousarray(values.T)
        return np.ascontiguousarray(values[self.rows].T)


def check_order(X: Any, **arguments: Any) -> None:
    """Refuse an argument whose index puts samples of X in other rows, as rows pair by position.

    One such sample is enough, since cross-validation hands on only a part of each argument. Row
    numbers may have been reset, so they must all be those of X.
    """
    for name, argument in arguments.items():
        if not isinstance(X, pd.DataFrame) or not isinstance(argument, pd.Series | pd.DataFrame):
            continue
        ours, theirs = X.index.to_flat_index(), argument.index.to_flat_index()
        if len(ours) != len(theirs) or ours.equals(theirs):
            continue
        is_moved = theirs[theirs.astype(object) != ours.astype(object)].isin(ours)
        if is_moved.any() and (is_moved.all() or ours.dtype.kind not in "iu"):
            raise ValueError(
                f"{name} has the samples of X in another order. Give {name}.loc[X.index], or "
                f"{name}.to_numpy() if its rows do belong to those of X as they stand."
            )


def checked_weights(sample_weight: ArrayLike | None, samples: int) -> Floats:
    """Return a weight for each sample, or refuse them."""
    given = 1.0 if sample_weight is None else sample_weight
    if np.isscalar(given):
        given = np.full(samples, given)
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (samples,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, for {samples} samples.")
    if (weights < 0).any():
        raise ValueError("sample_weight has negative values. A weight of 0 leaves a sample out.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every sample. Some weights must be positive.")
    return weights


def weighted_rows(values: Floats, weights: Floats, known: Sequence[np.ndarray] = ()) -> Weighted:
    """Drop the rows of weight 0, and make the copies of a row one sample with their total weight.

    Copies, as from a bootstrap or from oversampling, would otherwise be on both sides of a fold.
    They must also agree in each of `known`, which have a row a sample. Samples of unequal weight
    are put in the order of their digests, so that the folds do not depend on which copy came first.
    """
    rows = np.flatnonzero(weights)
    glanced = values[np.ix_(rows, evenly_spaced(np.arange(values.shape[1]), _GLANCED_GENES))]
    if not np.ptp(weights[rows]) and len({row.tobytes() for row in glanced}) == len(rows):
        return Weighted(rows, None)
    copies: dict[bytes, list[int]] = {}
    for row in rows.tolist():
        content = b"".join(part[row].tobytes() for part in (values, *known))
        copies.setdefault(blake2b(content).digest(), []).append(row)
    samples: list[list[int]] = []
    for _, alike in sorted(copies.items()):
        is_one = len(alike) == 1 or len(np.unique(values[alike[0]])) >= _TELLING_VALUES
        samples += [alike] if is_one else [[row] for row in alike]
    rows = np.array([alike[0] for alike in samples])
    totals = np.array([weights[alike].sum() for alike in samples])
    if not np.ptp(totals):
        return Weighted(np.sort(rows), None)
    return Weighted(rows, with_mean_one(totals))

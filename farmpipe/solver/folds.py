"""Cross-validation folds that keep groups whole and strata in proportion."""

from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Indices, Mask
from farmpipe.core.errors import InputError
from farmpipe.core.outcomes import Outcome
from farmpipe.core.within import stratum_counts

FEWEST_TO_FOLD = 2
"""Folds need so many of each required kind of sample: one to hold out, and one to learn from."""


class Folds(NamedTuple):
    """(folds, n) each: the samples that a fold is fitted to, and those that it is scored on."""

    train: Mask
    held_out: Mask


def fold_count(outcome: Outcome, groups: Indices | None, wanted: int) -> int:
    """Return `wanted`, or fewer if a fold would hold out no sample of a class, or no event."""
    rarest = outcome.rarest(groups).number
    if rarest < FEWEST_TO_FOLD:
        counts = outcome.independent_counts(groups)
        found = "; ".join(f"{name}: {count}" for name, count in counts.items())
        unit = "samples" if groups is None else "groups"
        raise InputError(
            f"Too few training {unit} to cross-validate ({found}). It takes {FEWEST_TO_FOLD}."
        )
    return min(wanted, rarest)


def draw_folds(
    outcome: Outcome, groups: Indices | None, wanted: int, rng: np.random.Generator
) -> Folds:
    """Draw random folds that hold each sample out once."""
    count, strata = fold_count(outcome, groups, wanted), outcome.strata_by_batch()
    if groups is None:
        fold: Indices = np.empty(len(strata), dtype=np.int64)
        fold[np.lexsort((rng.random(len(strata)), strata))] = np.arange(len(strata)) % count
    else:
        codes = np.unique(groups, return_inverse=True)[1]
        fold = _deal_groups(stratum_counts(codes, strata), count, rng)[codes]
    held_out = fold == np.unique(fold)[:, None]
    return Folds(~held_out, held_out)


def _deal_groups(members: Indices, count: int, rng: np.random.Generator) -> Indices:
    """Give each group to the one of `count` folds that most lacks its strata, heaviest first.

    Filling one fold after another would leave late folds without a stratum.
    """
    shares = members / np.maximum(members.sum(axis=0), 1)
    held = np.zeros((count, shares.shape[1]))
    fold = np.empty(len(shares), dtype=np.int64)
    for group in np.lexsort((rng.random(len(shares)), -shares.max(axis=1))):
        fold[group] = np.lexsort((held.sum(axis=1), held @ shares[group]))[0]
        held[fold[group]] += shares[group]
    return fold

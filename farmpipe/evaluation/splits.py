"""Draw each split's training and test samples. Split i depends on nothing but the seed and i.

This is the one file of the evaluation that the fits depend on.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from farmpipe.config.analysis import SplitSettings
from farmpipe.core.arrays import Indices, Mask
from farmpipe.core.dataset import Dataset
from farmpipe.core.errors import TooFewError
from farmpipe.core.within import stratum_counts

_FEWEST_TEST_SAMPLES = 2
"""No metric can rank fewer."""
_PASSES = 2
"""The second pass lets a group that was taken too early go back."""
_SMALLEST_QUOTA = 0.5
"""Stands for a quota of 0 as a divisor."""


class Split(NamedTuple):
    train: Indices
    test: Indices


class Splitter:
    """Draws whole groups for the test side until each stratum has its share of the samples.

    Each stratum's share is spread over the batches, so that every batch is on both sides.
    """

    def __init__(self, data: Dataset, settings: SplitSettings) -> None:
        self._outcome, self._settings = data.outcome, settings
        self._grouped = data.groups is not None
        self._groups = data.group_codes()
        strata: Indices = np.zeros(len(data), dtype=np.int64)
        if settings.stratify:
            strata = data.outcome.strata()
        batches = data.outcome.batches
        if batches is None:
            batches = np.zeros(len(data), dtype=np.int64)
        self._sizes = stratum_counts(strata, batches)
        """(strata, batches)"""
        cells = strata * self._sizes.shape[1] + batches
        self._members = np.zeros((self._groups.max() + 1, self._sizes.size), dtype=np.int64)
        np.add.at(self._members, (self._groups, cells), 1)
        self._quotas = self._share_out(_test_count(len(data), settings.test_size, len(self._sizes)))

    def split(self, index: int) -> Split:
        stream = np.random.SeedSequence(self._settings.seed, spawn_key=(0, index))
        rng = np.random.default_rng(stream)
        order = rng.permutation(len(self._members))
        chosen = np.zeros(len(order), dtype=bool)
        chosen[order] = _draw_groups(self._members[order], self._spread(rng))
        held_out = chosen[self._groups]
        for name, members in self._outcome.required_samples().items():
            self._check_training(name, members, held_out)
        return Split(np.flatnonzero(~held_out), np.flatnonzero(held_out))

    def _spread(self, rng: np.random.Generator) -> list[int]:
        """Divide each stratum's quota among the batches in proportion, rounding at random."""
        order, start = rng.permutation(self._sizes.shape[1]), rng.random()
        quotas = np.zeros_like(self._sizes)
        for stratum, sizes in enumerate(self._sizes):
            reached = self._quotas[stratum] * np.cumsum(sizes[order]) / max(sizes.sum(), 1)
            quotas[stratum, order] = np.diff(np.floor(reached + start), prepend=0)
        return quotas.ravel().tolist()

    def _share_out(self, size: int) -> list[int]:
        """Count the test samples of each stratum: in proportion, and one of each required kind."""
        totals = self._sizes.sum(axis=1)
        if np.count_nonzero(totals) == 1:
            return [size if total else 0 for total in totals]
        if len(totals) > 2:
            return _among_classes(size, totals)
        others, events = totals
        most = size - (len(self._outcome.required_samples()) - 1)
        quota = int(np.clip(round(size * events / (events + others)), 1, most))
        return [size - quota, quota]

    def _check_training(self, name: str, members: Mask, held_out: Mask) -> None:
        left = len(np.unique(self._groups[members & ~held_out]))
        if left >= self._outcome.fewest_to_train:
            return
        has, leaves = f"{members.sum()}", f"{left}"
        if self._grouped:
            has += f" in {len(np.unique(self._groups[members]))} groups"
            leaves += " of these groups"
        remedy = "" if self._settings.stratify else ", set evaluation.stratify to true"
        unsplit = ""
        if len(np.unique(self._groups[members])) >= self._outcome.fewest_to_train:
            unsplit = ", or set evaluation.splits to 0 to fit without evaluating"
        if self._outcome.kind == "multiclass":
            remedy += ", leave the class out of outcome.classes"
        raise TooFewError(
            f"Too few {name} to train on: the cohort has {has}, holding out {held_out.sum()} of "
            f"{len(members)} samples leaves {leaves}, and a fit needs "
            f"{self._outcome.fewest_to_train}. Lower evaluation.test_size{remedy} or add samples"
            f"{unsplit}."
        )


def cohort_splits(data: Dataset) -> dict[int, Split]:
    """Leave each cohort out in turn, by its code, unless it cannot be scored or predicted.

    Any other cohort's samples of its patients are on neither side.
    """
    groups, splits = data.group_codes(), {}
    for cohort, test in data.outcome.cohort_rows().items():
        train = np.flatnonzero(~np.isin(groups, groups[test]))
        if not len(train):
            continue
        _, to_learn_from = data.outcome.take(train).comparable(groups[train])
        _, to_score = data.outcome.take(test).comparable(groups[test])
        if to_score and to_learn_from >= data.outcome.fewest_to_train:
            splits[cohort] = Split(train, test)
    return splits


def _among_classes(size: int, totals: Indices) -> list[int]:
    """Give each class one test sample, and each further one to that most short of its share."""
    if size < len(totals):
        raise TooFewError(
            f"evaluation.test_size holds out {size} samples, and each of the {len(totals)} classes "
            "needs one. Raise it."
        )
    quotas, shares = np.minimum(totals, 1), size * totals / totals.sum()
    for _ in range(size - quotas.sum()):
        quotas[np.argmax(shares - quotas)] += 1
    return quotas.tolist()


def _test_count(samples: int, test_size: float, strata: int) -> int:
    """Count the test samples. A share is raised until each stratum can have one."""
    count = int(test_size)
    if test_size < 1:
        count = max(round(test_size * samples), _FEWEST_TEST_SAMPLES, strata)
    if not _FEWEST_TEST_SAMPLES <= count < samples:
        raise TooFewError(
            f"evaluation.test_size holds out {count} of the {samples} samples. "
            f"It must hold out at least {_FEWEST_TEST_SAMPLES} and leave the others to train on."
        )
    return count


def _draw_groups(members: Indices, quotas: Sequence[float]) -> Mask:
    """Go through (groups, strata) counts, and move each group that brings the quotas nearer.

    The distance is Σ (taken − quota)² / quota over the strata, so groups of one meet the quotas
    exactly. A stratum that is then still empty gets its first group with at most half of it.
    """
    moves: list[list[tuple[int, int]]] = [[] for _ in members]
    for group, stratum in np.argwhere(members).tolist():
        moves[group].append((stratum, int(members[group, stratum])))
    taken, lacking = np.zeros(len(members), dtype=bool), list(quotas)
    scales = [max(quota, _SMALLEST_QUOTA) for quota in quotas]
    for _ in range(_PASSES):
        for group, move in enumerate(moves):
            change = 0.0
            for stratum, added in move:
                change += added * (added - 2 * lacking[stratum]) / scales[stratum]
            if change < 0:
                for stratum, added in move:
                    lacking[stratum] -= added
                moves[group] = [(stratum, -added) for stratum, added in move]
                taken[group] = not taken[group]
    for counts, quota in zip(members.T, quotas, strict=True):
        if quota and not counts[taken].any():
            taken[np.flatnonzero((counts > 0) & (2 * counts <= counts.sum()))[:1]] = True
    return taken

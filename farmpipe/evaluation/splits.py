"""Training and test samples of each split. Split i depends on nothing but the seed and i."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from farmpipe.core.arrays import Indices, Mask
from farmpipe.core.dataset import Dataset
from farmpipe.core.errors import InputError

MIN_TRAINING = 3
"""Of each class, or of events: with fewer, some fold would learn from a single one."""
MIN_TRAINING_CONTINUOUS = 6


class Split(NamedTuple):
    train: Indices
    test: Indices


class Splitter:
    """Draws whole groups for the test side until each stratum has its share of the samples."""

    def __init__(self, data: Dataset, settings: Mapping[str, Any]) -> None:
        self._outcome = data.outcome
        self._seed = settings["seed"]
        self._stratify = settings["evaluation"]["stratify"]
        self._grouped = data.groups is not None
        self._size = _test_count(len(data), settings["evaluation"]["test_size"])
        self._groups = group_codes(data)
        strata = data.outcome.strata() if self._stratify else np.zeros(len(data), dtype=np.int64)
        self._members = np.zeros((self._groups.max() + 1, 2), dtype=np.int64)
        np.add.at(self._members, (self._groups, strata), 1)
        self._quotas = self._share_out(*self._members.sum(axis=0))

    def split(self, index: int) -> Split:
        stream = np.random.SeedSequence(self._seed, spawn_key=(0, index))
        order = np.random.default_rng(stream).permutation(len(self._members))
        chosen = np.zeros(len(order), dtype=bool)
        chosen[order] = _draw(self._members[order], self._quotas)
        held_out = chosen[self._groups]
        split = Split(np.flatnonzero(~held_out), np.flatnonzero(held_out))
        self._check_training(split)
        return split

    def can_score(self, split: Split) -> bool:
        """Whether the test side holds what the primary metric needs."""
        return all(members[split.test].any() for members in self._needed().values())

    def _share_out(self, others: int, events: int) -> tuple[int, int]:
        """Test samples from each stratum: in proportion, and at least one if it is needed."""
        if not events or not others:
            return (self._size, 0) if others else (0, self._size)
        most = self._size - (self._outcome.kind == "binary")
        quota = int(np.clip(round(self._size * events / (events + others)), 1, most))
        return self._size - quota, quota

    def _needed(self) -> dict[str, Mask]:
        value = self._outcome.value
        if self._outcome.kind == "binary":
            return {"positive samples": value == 1, "negative samples": value == 0}
        if self._outcome.kind == "survival":
            return {"samples with an event": value == 1}
        return {"samples": np.ones(len(value), dtype=bool)}

    def _check_training(self, split: Split) -> None:
        least = MIN_TRAINING_CONTINUOUS if self._outcome.kind == "continuous" else MIN_TRAINING
        for name, members in self._needed().items():
            left = np.count_nonzero(np.bincount(self._groups[split.train[members[split.train]]]))
            if left >= least:
                continue
            groups = len(set(self._groups[members].tolist()))
            remedy = "" if self._stratify else ", set evaluation.stratify to true"
            raise InputError(
                f"Too few {name} to train on: the cohort has {members.sum()}"
                + (f" in {groups} groups" if self._grouped else "")
                + f", holding out {len(split.test)} of {len(members)} samples leaves {left}"
                + (" of these groups" if self._grouped else "")
                + f", and a fit needs {least}. Lower evaluation.test_size{remedy} or add samples."
            )


def check_splits(data: Dataset, settings: Mapping[str, Any]) -> tuple[int, int]:
    """Refuse a cohort that cannot be split as set; give the mean training and test sizes."""
    splitter = Splitter(data, settings)
    splits = [splitter.split(index) for index in range(settings["evaluation"]["splits"])]
    n_test = round(sum(len(split.test) for split in splits) / len(splits))
    check_scored(sum(map(splitter.can_score, splits)), len(splits), n_test)
    return len(data) - n_test, n_test


def check_scored(scored: int, splits: int, n_test: int) -> None:
    """An interval needs the primary metric on two splits."""
    if scored < 2:
        raise InputError(
            f"Only {scored} of {splits} splits can be scored: the others lack a class or an "
            f"event among their {n_test} test samples. Raise evaluation.test_size or "
            "evaluation.splits, keep evaluation.stratify true, or use smaller groups."
        )


def group_codes(data: Dataset) -> Indices:
    """(n,) codes from 0 of the units that are independent: the groups, or else the samples."""
    if data.groups is None:
        return np.arange(len(data))
    return np.unique(data.groups, return_inverse=True)[1]


def _test_count(samples: int, test_size: float) -> int:
    count = int(test_size) if test_size >= 1 else max(round(test_size * samples), 2)
    if not 2 <= count < samples:
        raise InputError(
            f"evaluation.test_size holds out {count} of the {samples} samples. "
            "It must hold out at least 2 and leave the others to train on."
        )
    return count


def _draw(members: Indices, quotas: tuple[int, int]) -> Mask:
    """Go twice through (groups, 2) stratum counts, moving each group that nears the quotas.

    The distance is Σ (taken − quota)² / quota over the strata, so groups of one meet the quotas
    exactly. A stratum that is then still empty gets its first group with at most half of it.
    """
    moves, moved = members.tolist(), np.zeros(len(members), dtype=bool)
    lack_0, lack_1 = quotas
    scale_0, scale_1 = (max(quota, 0.5) for quota in quotas)
    for group in [*range(len(moves))] * 2:
        add_0, add_1 = moves[group]
        if add_0 * (add_0 - 2 * lack_0) / scale_0 + add_1 * (add_1 - 2 * lack_1) / scale_1 < 0:
            moves[group], moved[group] = (-add_0, -add_1), not moved[group]
            lack_0, lack_1 = lack_0 - add_0, lack_1 - add_1
    for counts, quota in zip(members.T, quotas, strict=True):
        if quota and not counts[moved].any():
            moved[np.flatnonzero((counts > 0) & (2 * counts <= counts.sum()))[:1]] = True
    return moved

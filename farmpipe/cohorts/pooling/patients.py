"""Joining the samples of different cohorts that come from one patient."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.audit.groups import joined_groups
from farmpipe.cohorts.audit.overlap import FEWEST_TO_CORRELATE, same_profiles
from farmpipe.cohorts.audit.replicates import COMPARED_GENES, replicates_across
from farmpipe.cohorts.audit.witnesses import Witnesses
from farmpipe.cohorts.ids import simplified
from farmpipe.cohorts.pooling.genes import RowNames, rows_in_both
from farmpipe.cohorts.pooling.values import collapsed
from farmpipe.config.inputs import PoolSettings
from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.assumptions import Assumption
from farmpipe.core.cohort import Member
from farmpipe.core.dataset import Dataset
from farmpipe.core.errors import InputError
from farmpipe.core.rows import evenly_spaced
from farmpipe.core.text import counted, joined, listing

_MOSTLY_CONFIRMED = 0.5
"""Where expression confirms this share of the ids that two cohorts share, they are no accident."""
_KEPT_APART = (
    "Each such patient stays on one side of every split, and out of training while one of the "
    "two cohorts is left out."
)
_UNRELATED = "If the files only number their patients alike, set unrelated_ids: true in {}."


class SharedPatients(NamedTuple):
    groups: Indices | None
    notes: list[str]
    warnings: list[str]


class _Side(NamedTuple):
    member: Member
    rows: Indices
    """Its samples in the pool."""
    names: RowNames


class _Overlap(NamedTuple):
    """The pairs of samples, by their place in each cohort, that are of one patient."""

    smaller: _Side
    larger: _Side
    by_id: set[tuple[int, int]]
    by_profile: set[tuple[int, int]]


def join_patients(
    members: Sequence[Member], named: list[RowNames], data: Dataset, settings: PoolSettings
) -> SharedPatients:
    """Join the groups of the pooled `data` that share an id, a patient or a profile."""
    sides = list(map(_Side, members, data.outcome.cohort_rows().values(), named))
    by_size = sorted(sides, key=lambda side: len(side.rows))
    overlaps = [_overlap(*pair, settings) for pair in combinations(by_size, 2)]
    sets = [
        [int(each.smaller.rows[i]), int(each.larger.rows[j])]
        for each in overlaps
        for i, j in sorted(each.by_id | each.by_profile)
    ]
    if not sets:
        return SharedPatients(data.groups, [], [])
    groups = joined_groups(data.group_codes(), sets)
    _refuse_nothing_left(sides, groups, overlaps)
    notes: list[str] = []
    warnings: list[str] = []
    for overlap in overlaps:
        _describe(overlap, groups, notes, warnings)
    return SharedPatients(groups, notes, warnings)


def _overlap(smaller: _Side, larger: _Side, settings: PoolSettings) -> _Overlap:
    first, second = smaller.member, larger.member
    are_unrelated = first.name in settings.unrelated_ids or second.name in settings.unrelated_ids
    by_id = set()
    if not are_unrelated or first.matrix_file == second.matrix_file:
        ours, theirs = _samples_by_label(first), _samples_by_label(second)
        for label in ours.keys() & theirs.keys():
            # Samples with one label are a group already, so one partner joins each to all.
            by_id |= {(sample, theirs[label][0]) for sample in ours[label]}
    return _Overlap(smaller, larger, by_id, _alike(smaller, larger, settings.not_replicates))


def _alike(smaller: _Side, larger: _Side, not_replicates: list[str]) -> set[tuple[int, int]]:
    """Return the copies and replicates, by the genes of these two, which no third can narrow."""
    both = rows_in_both(smaller.names, larger.names)
    some = evenly_spaced(np.arange(len(both[0])), 2 * COMPARED_GENES)
    if not len(some):
        return set()
    ours, theirs = (
        collapsed(side.member.cohort.data.expression, [rows[gene] for gene in some], summed=False)
        for side, rows in zip((smaller, larger), both, strict=True)
    )
    copies = same_profiles(ours, theirs)
    if copies and (_has_chance_copies(smaller, ours) or _has_chance_copies(larger, theirs)):
        copies = []
    first, second = smaller.member.cohort, larger.member.cohort
    witnesses = Witnesses(
        [*first.samples, *second.samples],
        np.array(first.maleness + second.maleness),
        not_replicates,
    )
    return {*copies, *replicates_across(ours, theirs, witnesses).items()}


def _has_chance_copies(side: _Side, values: Floats) -> bool:
    """Tell whether unrelated samples have the same values, as a few coarse genes allow."""
    if len(values) >= FEWEST_TO_CORRELATE:
        return False
    groups = side.member.cohort.data.group_codes()
    return any(groups[i] != groups[j] for i, j in same_profiles(values, values))


def _samples_by_label(member: Member) -> dict[str, list[int]]:
    samples: dict[str, list[int]] = {}
    for labels in member.patient_labels:
        for sample, label in enumerate(labels):
            if key := simplified(label):
                samples.setdefault(key, []).append(sample)
    return samples


def _refuse_nothing_left(sides: list[_Side], groups: Indices, overlaps: list[_Overlap]) -> None:
    """Refuse a cohort that holds every patient, as no model could be trained without it."""
    for side in sides:
        if np.isin(groups, groups[side.rows]).all():
            name, others = side.member.name, [s.member.name for s in sides if s is not side]
            example = next(each for each in overlaps if each.by_id or each.by_profile)
            remedy = "List each patient in one cohort only, with data.subset if need be."
            if any(_is_by_id_alone(each) for each in overlaps):
                remedy = f"{_UNRELATED.format('each entry')} Otherwise list each patient once."
            raise InputError(
                f"Every patient of {joined(others)} is also in {name} "
                f"({_examples(example, example.by_id | example.by_profile)}), so nothing is left "
                f"to train on when {name} is left out. {remedy}"
            )


def _is_by_id_alone(overlap: _Overlap) -> bool:
    """Tell whether two files share ids that the samples' expression does not bear out."""
    if overlap.smaller.member.matrix_file == overlap.larger.member.matrix_file:
        return False
    named, alike = ({i for i, _ in pairs} for pairs in (overlap.by_id, overlap.by_profile))
    return len(named & alike) < _MOSTLY_CONFIRMED * len(named)


def _describe(overlap: _Overlap, groups: Indices, notes: list[str], warnings: list[str]) -> None:
    """Add a sentence on what two cohorts share. It is also a warning if the user should act."""
    smaller, larger, by_id, by_profile = overlap
    if not (by_id or by_profile):
        return
    own, other = smaller.member.name, larger.member.name
    is_shared = np.isin(groups[smaller.rows], groups[larger.rows])
    start = (
        f"{is_shared.sum():,} of the {counted(len(is_shared), 'sample')} of {own} seem to be of "
        f"patients in {other} ({_examples(overlap, by_id | by_profile)}). {_KEPT_APART}"
    )
    unnamed = {i for i, _ in by_profile} - {i for i, _ in by_id}
    notes.append(
        Assumption("shared patients", start, "unrelated_ids" if by_id else "not_replicates")
    )
    if _is_by_id_alone(overlap):
        warnings.append(f"{start} Only their ids say so. {_UNRELATED.format(own)}")
    elif is_shared.all():
        warnings.append(f"{start} {own} adds no patient, and its result counts twice. Remove it.")
    elif len(unnamed) > 1:
        warnings.append(
            f"{start} Expression alone found {len(unnamed):,}, and can miss some. Name the "
            "patients in a column of both tables, and give it as group."
        )


def _examples(overlap: _Overlap, pairs: set[tuple[int, int]]) -> str:
    ours, theirs = overlap.smaller.member.cohort.samples, overlap.larger.member.cohort.samples
    return listing(
        ours[i] if ours[i] == theirs[j] else f"{ours[i]} with {theirs[j]}" for i, j in sorted(pairs)
    )

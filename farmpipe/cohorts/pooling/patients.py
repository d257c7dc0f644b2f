"""Joining the samples of different cohorts that come from one patient."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.audit.groups import joined_groups
from farmpipe.cohorts.audit.overlap import Pairs, Profiles, copies, replicates, same_labels
from farmpipe.cohorts.audit.replicates import COMPARED_GENES
from farmpipe.cohorts.pooling.genes import RowNames, rows_in_both
from farmpipe.cohorts.pooling.values import collapsed
from farmpipe.config.inputs import PoolSettings
from farmpipe.core.arrays import Indices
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
    """The places of its samples in the pool."""
    names: RowNames


class _Overlap(NamedTuple):
    """The pairs of samples, by their place in each cohort, that are of one patient."""

    smaller: _Side
    larger: _Side
    by_id: Pairs
    by_profile: Pairs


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
        by_id = same_labels(first.patient_labels, second.patient_labels)
    return _Overlap(smaller, larger, by_id, _alike(smaller, larger, settings.not_replicates))


def _alike(smaller: _Side, larger: _Side, not_replicates: list[str]) -> Pairs:
    """Return the copies and replicates, by the genes of these two, which no third can narrow."""
    both = rows_in_both(smaller.names, larger.names)
    some = evenly_spaced(np.arange(len(both[0])), 2 * COMPARED_GENES)
    if not len(some):
        return set()
    ours, theirs = (
        Profiles.of(cohort, collapsed(cohort.data.expression, [rows[gene] for gene in some], False))
        for cohort, rows in zip((smaller.member.cohort, larger.member.cohort), both, strict=True)
    )
    return copies(ours, theirs) | replicates(ours, theirs, not_replicates)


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
    name, other = smaller.member.name, larger.member.name
    is_shared = np.isin(groups[smaller.rows], groups[larger.rows])
    start = (
        f"Patients of {other} seem to have given {is_shared.sum():,} of the "
        f"{counted(len(is_shared), 'sample')} of {name} "
        f"({_examples(overlap, by_id | by_profile)}). {_KEPT_APART}"
    )
    unnamed = {i for i, _ in by_profile} - {i for i, _ in by_id}
    notes.append(
        Assumption("shared patients", start, "unrelated_ids" if by_id else "not_replicates")
    )
    if _is_by_id_alone(overlap):
        warnings.append(f"{start} Only their ids say so. {_UNRELATED.format(name)}")
    elif is_shared.all():
        warnings.append(f"{start} {name} adds no patient, and its result counts twice. Remove it.")
    elif len(unnamed) > 1:
        warnings.append(
            f"{start} Expression alone found {len(unnamed):,}, and can miss some. Name the "
            "patients in a column of both tables, and give it as group."
        )


def _examples(overlap: _Overlap, pairs: Pairs) -> str:
    ours, theirs = overlap.smaller.member.cohort.samples, overlap.larger.member.cohort.samples
    return listing(
        ours[i] if ours[i] == theirs[j] else f"{ours[i]} with {theirs[j]}" for i, j in sorted(pairs)
    )

"""Dividing a cohort into batches that are large enough to compare samples within.

Small batches are merged, since a test set would hold hardly a pair from any one of them. Where the
outcome follows them, merging would let a model pass by recognising a sample's batch. Each is then
kept on one side of every split, or left unmerged if they are too few for that.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.audit.explained import outcome_p
from farmpipe.cohorts.audit.groups import joined_groups
from farmpipe.cohorts.audit.lab_columns import BatchColumn
from farmpipe.core.arrays import Indices, Mask
from farmpipe.core.assumptions import Assumption
from farmpipe.core.outcomes import Outcome
from farmpipe.core.text import counted, joined, listing, tally
from farmpipe.core.within import indicators, members

_SMALLEST_BATCH = 10
"""Smaller batches are merged. With 40 such sites, a test set kept only 7 of its 286 pairs."""
_FEWEST_GROUPS = 10
"""Small batches are held out whole only if so many of them hold each kind of sample."""
_LEVEL = 0.05
"""Batches that fail this test on all samples cannot pass the stricter one on held-out samples."""


class Batches(NamedTuple):
    codes: Indices | None
    """A code for each sample, or None if all are in one batch."""
    names: list[str]
    column: str
    groups: Indices | None
    """The groups, joined with any small batches that must stay together. None if all are apart."""
    notes: list[str]


class _Division(NamedTuple):
    codes: Indices
    names: list[str]
    """Each sample's batch."""
    groups: Indices
    notes: list[str]


def find_batches(
    columns: list[BatchColumn], outcome: Outcome, groups: Indices, is_named: bool
) -> Batches:
    """Divide the samples by each column in turn. `is_named` says that a setting gave them."""
    count = len(outcome)
    division = _Division(np.zeros(count, dtype=np.int64), [""] * count, groups, [])
    used = []
    for column in columns:
        before, division = division, _divided(division, column, outcome)
        if division.codes.max() > before.codes.max():
            used.append(column.name)
    codes, names, units, notes = division
    together = None if units.max() + 1 == count else units
    if not is_named and (used or notes):
        taken = joined(column.name for column in columns)
        notes = [Assumption("batch", f"Taken as the batch by name: {taken}.", "batch"), *notes]
    if not used:
        return Batches(None, [], "", together, notes)
    summary = (
        f"Samples are compared within {codes.max() + 1} batches by {joined(used)}: "
        f"{tally(names, 6)}."
    )
    firsts = np.unique(codes, return_index=True)[1]
    return Batches(codes, [names[row] for row in firsts], joined(used), together, [*notes, summary])


def _divided(division: _Division, column: BatchColumn, outcome: Outcome) -> _Division:
    """Divide each batch by one more column."""
    cells = _from_zero(division.codes * len(column.levels) + column.codes)
    codes, groups, notes = _merged(cells, division.codes), division.groups, division.notes
    is_merged = np.bincount(codes)[codes] > np.bincount(cells)[cells]
    is_small = is_merged & (np.bincount(cells)[cells] < _SMALLEST_BATCH)
    if is_small.any():
        small = (
            f"Under {_SMALLEST_BATCH} samples share a batch for "
            f"{counted(len(np.unique(column.codes[is_small])), 'value')} of {column.name} "
            f"({listing(_levels(column, is_small))})."
        )
        whole = joined_groups(groups, _sets(column, is_small))
        if not _outcome_follows(outcome, cells, codes, groups, is_merged):
            treatment = "Those batches are merged."
        elif _are_enough(outcome, whole, is_small):
            groups = whole
            treatment = (
                "Those batches are merged. The outcome follows them, so each is kept on one side "
                "of every split."
            )
        else:
            codes = cells
            treatment = "The outcome follows those batches, so they are not merged."
        notes = [*notes, f"{small} {treatment}"]
    return _Division(codes, _names(division, column, codes), groups, notes)


def _merged(cells: Indices, parents: Indices) -> Indices:
    """Merge the small cells of each parent. If they are still few, the next smallest joins them."""
    merged, sizes = cells.copy(), np.bincount(cells)
    for rows in members(parents, len(parents)):
        children = np.unique(cells[rows])
        children = children[np.argsort(sizes[children], kind="stable")]
        count = np.count_nonzero(sizes[children] < _SMALLEST_BATCH)
        if 0 < sizes[children[:count]].sum() < _SMALLEST_BATCH:
            count += 1
        if count:
            merged[np.isin(cells, children[:count])] = children[:count].max()
    return _from_zero(merged)


def _names(division: _Division, column: BatchColumn, codes: Indices) -> list[str]:
    """Return each sample's batch: the name of the one that was divided, then its own levels."""
    name_of = []
    for rows in members(codes, len(codes)):
        parts = [division.names[rows[0]]]
        if len(rows) < np.count_nonzero(division.codes == division.codes[rows[0]]):
            parts.append(listing(_levels(column, rows)))
        name_of.append(" / ".join(filter(None, parts)))
    return [name_of[code] for code in codes]


def _levels(column: BatchColumn, samples: Mask | Indices) -> list[str]:
    return [column.levels[code] for code in np.unique(column.codes[samples])]


def _sets(column: BatchColumn, among: Mask) -> list[list[int]]:
    rows = np.flatnonzero(among)
    return [rows[places].tolist() for places in members(column.codes[rows], len(rows))]


def _are_enough(outcome: Outcome, groups: Indices, among: Mask) -> bool:
    rows = np.flatnonzero(among)
    return outcome.take(rows).rarest(groups[rows]).number >= _FEWEST_GROUPS


def _outcome_follows(
    outcome: Outcome, cells: Indices, merged: Indices, groups: Indices, among: Mask
) -> bool:
    """Test, by permutation, whether these samples' outcome differs between cells that merge."""
    rows = np.flatnonzero(among)
    within = replace(outcome, batches=merged).take(rows)
    return outcome_p(indicators(cells[rows], len(rows)), within, groups[rows]) <= _LEVEL


def _from_zero(values: Indices) -> Indices:
    return np.unique(values, return_inverse=True)[1]

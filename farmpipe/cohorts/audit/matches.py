"""Joining the samples that no setting or id says are of one patient, but their values do."""

from collections.abc import Sequence

import numpy as np

from farmpipe.cohorts.audit.columns import TypedColumn
from farmpipe.cohorts.audit.groups import joined_groups
from farmpipe.cohorts.audit.patients import acts_as_patient, are_patients
from farmpipe.cohorts.audit.replicates import LARGEST_SET, PATTERN_SETS, find_replicates
from farmpipe.cohorts.audit.witnesses import Witnesses, is_listed
from farmpipe.cohorts.sample_tables.samples import SampleFilter
from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.assumptions import Assumption
from farmpipe.core.outcomes import Outcome
from farmpipe.core.text import counted, listing
from farmpipe.core.within import members


def join_by_columns(
    samples: SampleFilter,
    groups: Indices,
    columns: list[TypedColumn],
    outcome: Outcome,
    profiles: Floats,
    not_replicates: list[str],
) -> Indices:
    """Return the groups, joined by each column that names patients. The finest is tried first."""
    among = ~is_listed(samples.names, not_replicates)
    for column in sorted(columns, key=lambda column: -len(column.levels)):
        rows = np.flatnonzero(column.is_known & among)
        if acts_as_patient(column, rows, outcome, profiles, groups):
            sets = [rows[places].tolist() for places in members(column.codes[rows], len(rows))]
            groups = joined_groups(groups, sets)
            text = (
                f"{column.name} names the patient, so each of its {len(sets):,} values is kept on "
                "one side of every split."
            )
            samples.notes.append(Assumption("groups", text, "not_replicates: all"))
    return groups


def join_replicates(
    samples: SampleFilter,
    groups: Indices,
    columns: list[TypedColumn],
    outcome: Outcome,
    profiles: Floats,
    batches: list[Indices],
    witnesses: Witnesses,
) -> Indices:
    """Return the groups, joined by the replicates that no other evidence contradicts."""
    sets, crowds = (
        [rows for rows in witnesses.allowed(found) if np.ptp(groups[rows])]
        for found in find_replicates(profiles)
    )
    # A few sets may be a tissue or a subtype. Many show that the column does not name patients.
    if len(sets) < PATTERN_SETS:
        patients = [each.labels for each in columns if are_patients(each.name, each.labels)]
        sets = [rows for rows in sets if not _are_named_apart(rows, patients)]
    if outcome.kind == "multiclass":
        crowds += [rows for rows in sets if _is_whole(rows, [outcome.value])]
        sets = [rows for rows in sets if rows not in crowds]
    _note(samples, sets, crowds, batches)
    return joined_groups(groups, sets)


def _are_named_apart(rows: list[int], patients: list[list[str]]) -> bool:
    return any(len({labels[row] for row in rows} - {""}) == len(rows) for labels in patients)


def _is_whole(rows: list[int], divisions: Sequence[np.ndarray]) -> bool:
    """Tell whether the samples are just those of one batch or class."""
    return any(np.flatnonzero(codes == codes[rows[0]]).tolist() == rows for codes in divisions)


def _note(
    samples: SampleFilter, sets: list[list[int]], crowds: list[list[int]], batches: list[Indices]
) -> None:
    if tiny := [rows for rows in sets if _is_whole(rows, batches)]:
        sets = [rows for rows in sets if rows not in tiny]
        samples.notes.append(
            f"Small batches that cannot be told from replicates: {len(tiny)}. Each is kept on one "
            "side of every split."
        )
    if sets:
        text = _describe_replicates(sets, samples.names)
        samples.notes.append(Assumption("replicates", text, "not_replicates"))
    # A lone set, once grouped, is no sign that the cohort hides others.
    if len(sets) > 1:
        samples.warnings.append(
            f"{text} If they come from the same patients, name the patient column in group, since "
            "expression alone can miss some."
        )
    if crowds:
        samples.warnings.append(_describe_crowds(crowds, samples.names))


def _describe_replicates(sets: list[list[int]], names: list[str]) -> str:
    examples = "; ".join(" with ".join(names[row] for row in rows) for rows in sets[:3])
    return (
        f"{counted(len(set().union(*sets)), 'sample')} look like replicates, in "
        f"{counted(len(sets), 'set')} ({examples}). Each set is kept on one side of every split."
    )


def _describe_crowds(crowds: list[list[int]], names: list[str]) -> str:
    examples = "; ".join(listing(names[row] for row in rows) for rows in crowds[:3])
    return (
        f"Found {counted(len(crowds), 'set')} of more than {LARGEST_SET} samples, or of a whole "
        f"class, that are as alike as replicates ({examples}). They may be a subtype or a batch, "
        "so they are not kept together. If a set is one patient, the results are too good: set "
        "group. If it is a batch, set batch."
    )

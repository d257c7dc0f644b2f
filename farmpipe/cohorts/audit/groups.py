"""Finding the samples that belong together, and so must stay on one side of every split."""

import hashlib
import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts import ids
from farmpipe.cohorts.audit.patients import (
    archive_patients,
    are_patients,
    stated_patients,
)
from farmpipe.cohorts.sample_tables.samples import SampleFilter
from farmpipe.config.inputs import GroupSettings
from farmpipe.core.arrays import Indices
from farmpipe.core.assumptions import Assumption
from farmpipe.core.errors import InputError
from farmpipe.core.outcomes import Outcome
from farmpipe.core.rows import evenly_spaced
from farmpipe.core.text import counted, listing
from farmpipe.readers.formats.archives import tcga
from farmpipe.readers.tables.cells import label_key

_MOSTLY_SINGLE = 0.9
"""If the groups are over this share of the samples, the column may hold the samples' own ids."""
_GLIMPSE_GENES = 200
"""Samples that differ nearly always do so within this many genes, which spares hashing them."""
_MOST_UNNAMED = 0.25
"""Where more samples lack a patient, each may be written only in the first of its rows."""


class Groups(NamedTuple):
    codes: Indices
    """A code from 0 for each sample."""
    patients: list[str]
    """The name of each sample's patient or group, or else its own."""
    labellings: list[list[str]]
    """Each way of naming the samples' patients that is in use, their own ids included."""


def check_group_repeats(samples: SampleFilter, group: GroupSettings) -> None:
    """Refuse a group that joins no two samples, unless it plainly names their patients."""
    known = [label for label in _group_labels(samples, group) if label]
    if len(set(known)) == len(known) and not are_patients(group.column, known):
        raise InputError(
            f"group: every sample has its own {group.column} ({listing(known, 4)}). If part of "
            f"the value names the patient, give group: {{column: {group.column}, pattern: "
            "REGEX}. If every patient has one sample, remove group."
        )


def _group_labels(samples: SampleFilter, group: GroupSettings) -> list[str]:
    labels = samples.labels(group.column, "group")
    if group.pattern is None:
        return labels
    return [_part_of(label, group.pattern) if label else "" for label in labels]


def _part_of(label: str, pattern: str) -> str:
    """Return the pattern's first bracketed part, or its whole match if it has no brackets."""
    if found := re.search(pattern, label):
        part = found[1] if found.re.groups else found[0]
        if part:
            return part
    raise InputError(f"group.pattern {pattern} finds nothing in {label!r}.")


def stated_groups(samples: SampleFilter, group: GroupSettings | None) -> Groups:
    """Join the samples that share a group, a patient, an id or all their values."""
    names, patients = samples.names, stated_patients(samples)
    labels = _group_labels(samples, group) if group else patients
    labellings = [patients, labels, *archive_patients(samples), names]
    unknown = [name for name, label in zip(names, labels, strict=True) if not label]
    if group and unknown:
        raise InputError(
            f"group: {group.column} is missing for {counted(len(unknown), 'sample')} "
            f"({listing(unknown)}). Fill it in, or leave them out with {samples.section}.subset."
        )
    profiles = _profiles(samples)
    if group is None:
        _refuse_repeats(samples, names, "the sample id {} occurs more than once", 1)
        known = _connected(labellings)
        _refuse_repeats(samples, profiles, "the samples {} have identical values", 3, known)
    stated = _connected([*labellings, profiles])
    shown = [next(filter(None, choices), "") for choices in zip(*labellings, strict=True)]
    if stated.max() + 1 < len(stated):
        samples.notes += _describe(stated, names, labels if group else shown, group)
    if any(patients) and len(unknown) > _MOST_UNNAMED * len(names):
        samples.warnings.append(
            f"No patient is named for {counted(len(unknown), 'sample')} ({listing(unknown)}), so "
            "each counts as a patient of its own. Write the patient in every row."
        )
    in_use = [labels for labels in labellings if any(labels)]
    return Groups(stated, shown, in_use)


def _describe(
    codes: Indices, names: list[str], labels: list[str], group: GroupSettings | None
) -> list[str]:
    count = int(codes.max()) + 1
    shared = [rows for rows in ids.positions(map(str, codes)).values() if len(rows) > 1]
    examples = [f"{labels[rows[0]]} ({listing(names[i] for i in rows)})" for rows in shared[:2]]
    notes: list[str] = [
        f"{len(names):,} samples form {counted(count, 'group')} by "
        f"{group.column if group else 'patient'}, each kept on one side of every split, "
        f"such as {' and '.join(examples)}."
    ]
    if not group:
        notes = [Assumption("groups", notes[0], "group")]
    elif count > _MOSTLY_SINGLE * len(names):
        notes.append(
            f"Almost all groups hold one sample ({listing(sorted(set(labels)), 6)}). If only part "
            "of the value names the patient, set group.pattern."
        )
    return notes


def _profiles(samples: SampleFilter) -> list[str]:
    """Return a digest of each sample's values, or "" for a sample that is plainly unique."""
    values, kept = samples.matrix.values, samples.flow.kept
    glimpse = values[np.ix_(evenly_spaced(np.arange(len(values)), _GLIMPSE_GENES), kept)]
    starts = [column.tobytes() for column in glimpse.T]
    count = Counter(starts)
    return [
        hashlib.sha256(values[:, sample].tobytes()).hexdigest() if count[start] > 1 else ""
        for sample, start in zip(kept, starts, strict=True)
    ]


def _refuse_repeats(
    samples: SampleFilter, keys: list[str], fault: str, shown: int, known: Indices | None = None
) -> None:
    for key, rows in ids.positions(keys).items():
        if key and len(rows if known is None else set(known[rows])) > 1:
            raise samples.matrix.source.fault(
                f"{fault.format(listing(samples.names[row] for row in rows[:shown]))}. Remove the "
                "copy, or set group to the patient column, which keeps copies together."
            )


def _connected(labellings: list[list[str]]) -> Indices:
    """Return codes that join samples which share a label in any of the labellings."""
    codes: Indices = np.arange(len(labellings[0]))
    for labels in labellings:
        shared = ids.positions(map(label_key, labels)).items()
        codes = joined_groups(codes, [rows for label, rows in shared if label and len(rows) > 1])
    return codes


def joined_groups(codes: Indices, sets: list[list[int]]) -> Indices:
    """Return codes from 0 in which the groups that meet in a set are one."""
    codes = codes.copy()
    for rows in sets:
        codes[np.isin(codes, codes[rows])] = codes[rows].min()
    return np.unique(codes, return_inverse=True)[1]


def check_tissues(samples: SampleFilter, outcome: Outcome) -> None:
    """Refuse TCGA tumours beside normal tissue, unless the outcome is what tells them apart.

    TCGA's outcomes belong to patients, so they would be copied to the normal tissue too.
    """
    tumour, normal = tcga.tumour_and_normal(samples.names)
    are_apart = outcome.is_class and set(outcome.value[tumour]).isdisjoint(outcome.value[normal])
    if tumour.any() and normal.any() and not are_apart:
        key = f"{samples.section}.subset"
        primary = samples.labels(tcga.SAMPLE_TYPE, key)[int(np.argmax(tumour))]
        raise InputError(
            f"{tumour.sum()} tumour and {normal.sum()} normal samples would share their patients' "
            f"outcome. Choose with {key}, as in {{{tcga.SAMPLE_TYPE}: {primary}}}."
        )

"""Finding the samples that belong together, and so must stay on one side of every split."""

import hashlib
import re
from collections import Counter
from typing import Any

import numpy as np

from farmpipe.cohorts import ids
from farmpipe.cohorts.covariates import column_of
from farmpipe.cohorts.samples import Samples
from farmpipe.core.arrays import Indices
from farmpipe.core.errors import InputError
from farmpipe.core.outcomes import Outcome
from farmpipe.core.rows import evenly_spaced
from farmpipe.core.text import counted, listing
from farmpipe.readers.cells import label_key, name_key

Group = str | dict[str, Any] | None

_PATIENT_COLUMNS = [
    word + ending
    for word in ("patient", "subject", "donor", "participant", "individual")
    for ending in ("id", "")
]


def check_group_repeats(samples: Samples, group: Group) -> None:
    """A group that joins no two samples is most likely a sample id. Call this before any subset."""
    labels = group_labels(samples, group) if group else []
    known = [label for label in labels if label]
    if group and len(set(known)) == len(known):
        raise InputError(
            f"group: every sample has its own {column_of(group)} ({listing(known, 4)}). If part of "
            f"the value names the patient, give group: {{column: {column_of(group)}, pattern: "
            "REGEX}. If every patient has one sample, remove group."
        )


def group_labels(samples: Samples, group: Group) -> list[str]:
    """Each sample's group, or else its patient where the files name one, or else ""."""
    if group is None:
        return _patients(samples)
    labels = samples.labels(column_of(group), "group")
    pattern = None if isinstance(group, str) else group["pattern"]
    if pattern is None:
        return labels
    parts = []
    for label in labels:
        found = re.search(pattern, label)
        part = found and found[min(found.re.groups, 1)]
        if label and not part:
            raise InputError(f"group.pattern {pattern} finds nothing in {label!r}.")
        parts.append(part or "")
    return parts


def _patients(samples: Samples) -> list[str]:
    """A column called `patient` may also say yes or no, so it counts only with more values."""
    for key in _PATIENT_COLUMNS:
        for name, column in samples.table.columns.items():
            if name_key(name) == key and (key.endswith("id") or len(set(column.cells)) > 3):
                return samples.labels(name, "group")
    return [ids.patient_of(name) for name in samples.names]


def find_groups(samples: Samples, group: Group) -> tuple[Indices | None, list[str]]:
    """A code for each sample (None if all are apart), and the name of its patient or group."""
    names, labels, patients = samples.names, group_labels(samples, group), _patients(samples)
    unknown = [name for name, label in zip(names, labels, strict=True) if not label]
    if group and unknown:
        raise InputError(
            f"group: {column_of(group)} is missing for {counted(len(unknown), 'sample')} "
            f"({listing(unknown)}). Fill it in, or leave them out with data.subset."
        )
    profiles = _profiles(samples)
    if group is None:
        _refuse_repeats(samples, names, "the sample id {} occurs more than once", 1)
        known = _connected([patients, names])
        _refuse_repeats(samples, profiles, "the samples {} have identical values", 3, known)
    codes = _connected([labels, patients, names, profiles])
    shown = [
        patient or label or name
        for patient, label, name in zip(patients, labels, names, strict=True)
    ]
    if codes.max() + 1 == len(codes):
        return None, shown
    samples.notes.extend(_describe(codes, names, labels, group))
    return codes, shown


def _describe(codes: Indices, names: list[str], labels: list[str], group: Group) -> list[str]:
    count = int(codes.max()) + 1
    members = [rows for rows in ids.positions(map(str, codes)).values() if len(rows) > 1]
    examples = [f"{labels[rows[0]]} ({listing(names[i] for i in rows)})" for rows in members[:2]]
    notes = [
        f"{len(names):,} samples form {counted(count, 'group')} by "
        f"{column_of(group) if group else 'patient'}, each kept on one side of every split, "
        f"such as {' and '.join(examples)}."
    ]
    if group and count > 0.9 * len(names):
        notes.append(
            f"Almost all groups hold one sample ({listing(sorted(set(labels)), 6)}). If only part "
            "of the value names the patient, set group.pattern."
        )
    return notes


def _profiles(samples: Samples) -> list[str]:
    """A digest that samples share when all their values are equal; "" for one plainly unique."""
    values, kept = samples.matrix.values, samples.flow.kept
    glimpse = values[np.ix_(evenly_spaced(np.arange(len(values)), 200), kept)]
    starts = [column.tobytes() for column in glimpse.T]
    count = Counter(starts)
    return [
        hashlib.sha256(values[:, sample].tobytes()).hexdigest() if count[start] > 1 else ""
        for sample, start in zip(kept, starts, strict=True)
    ]


def _refuse_repeats(
    samples: Samples, keys: list[str], fault: str, shown: int, known: Indices | None = None
) -> None:
    for key, rows in ids.positions(keys).items():
        if key and len(rows if known is None else set(known[rows])) > 1:
            raise samples.matrix.source.fault(
                f"{fault.format(listing(samples.names[row] for row in rows[:shown]))}. Remove the "
                "copy, or set group to the patient column, which keeps copies together."
            )


def _connected(labellings: list[list[str]]) -> Indices:
    """Codes that join samples which share a label in any of the labellings."""
    codes = np.arange(len(labellings[0]))
    for labels in labellings:
        for label, rows in ids.positions(map(label_key, labels)).items():
            if label and len(rows) > 1:
                codes[np.isin(codes, codes[rows])] = codes[rows].min()
    return np.unique(codes, return_inverse=True)[1]


def check_tissues(samples: Samples, outcome: Outcome) -> None:
    """TCGA's outcomes belong to patients, so they would be copied to normal tissue too."""
    barcodes = [ids.TCGA.match(name) for name in samples.names]
    codes = np.array([int(barcode[2] or -1) if barcode else -1 for barcode in barcodes])
    tumour, normal = (codes > 0) & (codes < 10), (codes >= 10) & (codes < 20)
    shared = set(outcome.value[tumour]) & set(outcome.value[normal])
    if tumour.any() and normal.any() and (shared or outcome.kind != "binary"):
        primary = samples.labels("sample_type", "data.subset")[int(np.argmax(tumour))]
        raise InputError(
            f"{tumour.sum()} tumour and {normal.sum()} normal samples would share their patients' "
            f"outcome. Choose with data.subset, as in {{sample_type: {primary}}}."
        )


def distinct_names(names: list[str]) -> list[str]:
    """Repeated ids get a number: S1, S1 (2)."""
    seen = Counter[str]()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct

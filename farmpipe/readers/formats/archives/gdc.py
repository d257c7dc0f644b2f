"""The clinical sheets of NCI's Genomic Data Commons, which have many rows for a patient.

There is a row for each treatment of each diagnosis, or for each visit. Newer sheets put the entity
before a column's name, as in `demographic.vital_status`, and older ones do not.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from farmpipe.core.text import counted
from farmpipe.readers.tables.cells import is_missing, label_key
from farmpipe.readers.tables.sample_table import Column, SampleTable

_CASES = ("cases.submitter_id", "case_submitter_id", "cases.case_id", "case_id", "submitter_id")
_ENTITIES = ("cases", "demographic", "diagnoses", "exposures", "follow_ups", "treatments")
_OF_A_DIAGNOSIS = ("diagnoses.", "treatments.")
_IS_PRIMARY = {
    "diagnoses.diagnosis_is_primary_disease": "true",
    "diagnoses.classification_of_tumor": "primary",
}
_LAST_SEEN = ("days_to_last_follow_up", "days_to_follow_up")
"""Each row has its own such day, counted from the patient's index date. The latest counts."""
_DAYS = re.compile(r"-?\d+(\.\d+)?")


def is_sheet(table: SampleTable) -> bool:
    """Recognise either layout. A lone `case_id` is in many other tables too."""
    names = table.columns.keys()
    is_newer = any(name.startswith(f"{entity}.") for name in names for entity in _ENTITIES)
    is_older = "case_submitter_id" in names or {"case_id", "submitter_id"} <= names
    return is_older or (is_newer and not names.isdisjoint(_CASES))


def by_patient(table: SampleTable) -> SampleTable:
    """Make a patient's rows agree on the primary diagnosis, and on the last day seen."""
    patients = next(table.columns[name].cells for name in _CASES if name in table.columns)
    columns, notes = dict(table.columns), list(table.notes)
    others = _other_diagnoses(table, patients)
    if others:
        notes.append(
            f"{table.source.path.name} has several diagnoses for "
            f"{counted(len({patients[row] for row in others}), 'patient')}. The primary is used."
        )
    for name, column in table.columns.items():
        if name.rpartition(".")[2] in _LAST_SEEN:
            columns[name] = _latest(column, patients)
            if _known(columns[name], patients) != _known(column, patients):
                notes.append(f"Where a patient has several {name}, the latest is used.")
        elif others and name.startswith(_OF_A_DIAGNOSIS):
            cells = ["" if row in others else cell for row, cell in enumerate(column.cells)]
            columns[name] = replace(column, cells=cells)
    return SampleTable(columns, tuple(notes)).with_aliases(_names_in_the_other_layout)


def _other_diagnoses(table: SampleTable, patients: list[str]) -> set[int]:
    """Return the rows of earlier cancers and of relapses, in patients with a primary diagnosis."""
    others: set[int] = set()
    decided = set[str]()
    for name, value in _IS_PRIMARY.items():
        if name in table.columns:
            marked = [label_key(cell) == value for cell in table.columns[name].cells]
            found = {patients[row] for row, mark in enumerate(marked) if mark} - decided
            others |= {
                row for row, mark in enumerate(marked) if patients[row] in found and not mark
            }
            decided |= found
    return others


def _latest(column: Column, patients: list[str]) -> Column:
    latest: dict[str, str] = {}
    for patient, cell in zip(patients, column.cells, strict=True):
        if _DAYS.fullmatch(cell) and not is_missing(patient):
            latest[patient] = max(latest.get(patient, cell), cell, key=float)
    pairs = zip(patients, column.cells, strict=True)
    cells = [
        latest.get(patient, cell) if _DAYS.fullmatch(cell) else cell for patient, cell in pairs
    ]
    return replace(column, cells=cells)


def _known(column: Column, patients: list[str]) -> set[tuple[str, str]]:
    return set(zip(patients, map(label_key, column.cells), strict=True))


def _names_in_the_other_layout(name: str) -> Iterator[str]:
    entity, _, field = name.partition(".")
    if name in _CASES[:2]:
        yield from _CASES[:2]
    elif entity in _ENTITIES:
        yield field
    elif not field:
        yield from (f"{entity}.{name}" for entity in _ENTITIES)

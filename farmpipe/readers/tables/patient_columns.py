"""The names of columns that say which patient a row belongs to."""

import re

from farmpipe.readers.tables.cells import name_key

PATIENT_COLUMNS = [
    word + ending
    for word in ("patient", "subject", "donor", "participant", "individual")
    for ending in ("id", "")
]
CASE_COLUMN = re.compile(
    r"(cases?0?)?case(submitter|uu)?id|(cases?0?)?submitterid|bcrpatient(barcode|uuid)|subjid"
)
"""GDC's names for the patient in its sheets and its API, and GTEx's."""
MOST_ANSWERS = 3
"""A column called `patient` with no more values than this says yes, no or nothing."""


def names_patients(name: str, cells: list[str]) -> bool:
    key = name_key(name)
    is_named = key in PATIENT_COLUMNS or CASE_COLUMN.fullmatch(key) is not None
    return is_named and (key.endswith(("id", "barcode")) or len(set(cells)) > MOST_ANSWERS)

"""The columns and sample ids that name a patient without any setting."""

import re

from farmpipe.cohorts.samples import SampleFilter
from farmpipe.readers.cells import name_key
from farmpipe.readers.formats import magetab, tcga

_PATIENT_COLUMNS = [
    word + ending
    for word in ("patient", "subject", "donor", "participant", "individual")
    for ending in ("id", "")
]
_CASE_COLUMN = re.compile(
    r"(cases?0?)?case(submitter|uu)?id|(cases?0?)?submitterid|bcrpatient(barcode|uuid)|subjid"
)
"""GDC's names for the patient in its sheets and its API, and GTEx's."""
_GTEX_SAMPLE = re.compile(r"GTEX[-._]([A-Z0-9]{4,5})[-._]\d{4}", re.IGNORECASE)
_MOST_ANSWERS = 3
"""A column called `patient` with no more values than this says yes, no or nothing."""


def stated_patients(samples: SampleFilter) -> list[str]:
    """Return each sample's patient where a column or a barcode names one, or else nothing."""
    for key in _PATIENT_COLUMNS:
        for name, column in samples.table.columns.items():
            if name_key(name) != key:
                continue
            if key.endswith("id") or len(set(column.cells)) > _MOST_ANSWERS:
                return samples.labels(name, "group")
    return [tcga.patient_of(name) for name in samples.names]


def archive_patients(samples: SampleFilter) -> list[list[str]]:
    """Return the samples' patients by each convention of GDC, ArrayExpress and GTEx in use."""
    columns = samples.table.columns
    names = [name for name in columns if _CASE_COLUMN.fullmatch(name_key(name))]
    if magetab.has_sources(columns):
        names.append(magetab.SOURCE_COLUMN)
    labellings = [
        samples.labels(name, "group")
        for name in names
        if len(set(columns[name].cells)) > _MOST_ANSWERS and not columns[name].has_conflict
    ]
    donors = map(_GTEX_SAMPLE.match, samples.names)
    return [*labellings, [f"GTEX-{donor[1].upper()}" if donor else "" for donor in donors]]

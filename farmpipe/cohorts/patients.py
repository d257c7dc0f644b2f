"""The columns and sample ids that name a patient without any setting."""

import re

from farmpipe.cohorts.samples import SampleFilter
from farmpipe.readers.cells import name_key
from farmpipe.readers.formats import magetab, tcga
from farmpipe.readers.patient_columns import (
    CASE_COLUMN,
    MOST_ANSWERS,
    PATIENT_COLUMNS,
    names_patients,
)

_GTEX_SAMPLE = re.compile(r"GTEX[-._]([A-Z0-9]{4,5})[-._]\d{4}", re.IGNORECASE)


def stated_patients(samples: SampleFilter) -> list[str]:
    """Return each sample's patient where a column or a barcode names one, or else nothing."""
    for key in PATIENT_COLUMNS:
        for name, column in samples.table.columns.items():
            if name_key(name) == key and names_patients(name, column.cells):
                return samples.labels(name, "group")
    return [tcga.patient_of(name) for name in samples.names]


def archive_patients(samples: SampleFilter) -> list[list[str]]:
    """Return the samples' patients by each convention of GDC, ArrayExpress and GTEx in use."""
    columns = samples.table.columns
    names = [name for name in columns if CASE_COLUMN.fullmatch(name_key(name))]
    if magetab.has_sources(columns):
        names.append(magetab.SOURCE_COLUMN)
    labellings = [
        samples.labels(name, "group")
        for name in names
        if len(set(columns[name].cells)) > MOST_ANSWERS and not columns[name].has_conflict
    ]
    donors = map(_GTEX_SAMPLE.match, samples.names)
    return [*labellings, [f"GTEX-{donor[1].upper()}" if donor else "" for donor in donors]]

"""TCGA barcodes, which name the patient and the type of the sample."""

import re
from collections.abc import Sequence

import numpy as np

from farmpipe.core.arrays import Mask

BARCODE = re.compile(r"(TCGA\W\w{2}\W\w{4})(?:\W(\d\d))?", re.IGNORECASE)
"""Its groups are the patient, and the code of the sample's type."""
SAMPLE_TYPE = "sample_type"
"""The column that is derived from that code."""

_SAMPLE_TYPES = {
    "01": "Primary Tumor",
    "02": "Recurrent Tumor",
    "03": "Primary Blood Derived Cancer - Peripheral Blood",
    "05": "Additional - New Primary",
    "06": "Metastatic",
    "07": "Additional Metastatic",
    "10": "Blood Derived Normal",
    "11": "Solid Tissue Normal",
}
_TUMOUR_CODES = range(1, 10)
_NORMAL_CODES = range(10, 20)


def patient_of(sample: str) -> str:
    """Return the patient in a barcode, or "" for any other id."""
    barcode = BARCODE.match(sample)
    return re.sub(r"\W", "-", barcode[1].upper()) if barcode else ""


def barcode_columns(samples: Sequence[str]) -> dict[str, list[str]]:
    """Return the columns of a sample table that these ids imply; none if they are no barcodes."""
    columns = {
        "patient": [patient_of(sample) for sample in samples],
        SAMPLE_TYPE: [_SAMPLE_TYPES.get(code, code) for code in map(_type_code, samples)],
    }
    return {name: cells for name, cells in columns.items() if any(cells)}


def tumour_and_normal(samples: Sequence[str]) -> tuple[Mask, Mask]:
    """Mark the samples whose barcode says tumour, and those whose barcode says normal tissue."""
    codes = [int(code) if code else 0 for code in map(_type_code, samples)]
    return np.isin(codes, _TUMOUR_CODES), np.isin(codes, _NORMAL_CODES)


def _type_code(sample: str) -> str:
    barcode = BARCODE.match(sample)
    return barcode[2] if barcode and barcode[2] else ""

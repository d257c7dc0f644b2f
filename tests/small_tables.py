"""A hand-made matrix and table of twelve samples, with awkward gene names."""

import csv
import io
import warnings
from contextlib import contextmanager

import numpy as np
import openpyxl
import pandas as pd

SAMPLES = [f"S{number}" for number in range(1, 13)]
GENES = ["NA", "HLA-A", "7A5", "1000_at", "TP53", "MYCN"]
VALUES = np.random.default_rng(0).normal(4, 3, (len(GENES), len(SAMPLES))).round(2)
CLASSES = [0, 1, 1, 0, 0, 0, 1, 0, 1, 1, 0, 1]
AGES = [30.5 + 3 * number for number in range(12)]
SMALL_CONFIG = {
    "data": {"expression": "matrix.tsv", "samples": "samples.tsv"},
    "outcome": {"column": "y"},
}


def matrix_rows(values=VALUES, genes=GENES, samples=SAMPLES):
    rows = ([gene, *row] for gene, row in zip(genes, values.tolist(), strict=True))
    return [["gene", *samples], *rows]


def table_rows(samples=SAMPLES, **columns):
    columns = {"sample": samples, "y": CLASSES[: len(samples)], **columns}
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def transposed(rows):
    return [list(row) for row in zip(*rows, strict=True)]


def as_text(rows, delimiter="\t", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def removed(flow):
    return {step.reason: step.removed for step in flow[1:]}


def assert_is_clean(cohort, samples=SAMPLES):
    assert cohort.genes == GENES
    assert cohort.samples == samples
    assert cohort.data.outcome.value.tolist() == CLASSES
    np.testing.assert_array_equal(cohort.data.expression, VALUES.astype(np.float32))


@contextmanager
def writing_h5ad():
    """The anndata of Python 3.11 reads under pandas 3, but cannot write its strings."""
    with warnings.catch_warnings(action="ignore"), pd.option_context("future.infer_string", False):
        yield

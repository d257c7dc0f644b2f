"""A small study on disk, whose files a test can rewrite."""

import csv
import io

import numpy as np

from farmpipe.cohorts.loading import load_cohort
from farmpipe.cohorts.validation import load_validation_cohort
from farmpipe.config.reading import validate_config

SAMPLES = [f"S{number}" for number in range(1, 13)]
GENES = ["NA", "HLA-A", "7A5", "1000_at", "TP53", "MYCN"]
VALUES = np.random.default_rng(0).normal(4, 3, (len(GENES), len(SAMPLES))).round(2)
CLASSES = [0, 1, 1, 0, 0, 0, 1, 0, 1, 1, 0, 1]
AGES = [30.5 + 3 * number for number in range(12)]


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


def removed(flow):
    return {step.reason: step.removed for step in flow[1:]}


class Study:
    def __init__(self, folder):
        self.folder = folder
        self.write("matrix.tsv", matrix_rows())
        self.write("samples.tsv", table_rows(age=AGES))

    def write(self, name, content):
        content = as_text(content) if isinstance(content, list) else content
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def describe(self, samples=SAMPLES, **columns):
        self.write("samples.tsv", table_rows(samples, **columns))

    def config(self, outcome=None, covariates=None, group=None, validation=None, **data):
        config = {
            "data": {"expression": "matrix.tsv", "samples": "samples.tsv", **data},
            "outcome": {"column": "y", **(outcome or {})},
            "covariates": covariates,
            "group": group,
            "validation": validation,
        }
        return validate_config(config)

    def settings(self, **keys):
        return self.config(**keys).cohort_settings()

    def load(self, **keys):
        return load_cohort(self.settings(**keys), self.folder)[0]

    def validate(self, entry, **keys):
        config = self.config(validation=[{"name": "second", **entry}], **keys)
        settings = config.validation_settings("second")
        return load_validation_cohort(settings, self.load(**keys), self.folder)


def assert_is_clean(cohort, samples=SAMPLES):
    assert cohort.genes == GENES
    assert cohort.samples == samples
    assert cohort.data.outcome.value.tolist() == CLASSES
    np.testing.assert_array_equal(cohort.data.expression, VALUES.astype(np.float32))

"""Made-up files in the layouts of GEO, GenePattern, ArrayExpress, cBioPortal, Xena and AnnData."""

import csv

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from farmpipe.core.errors import InputError
from tests.small_tables import (
    AGES,
    CLASSES,
    GENES,
    SAMPLES,
    VALUES,
    as_text,
    assert_is_clean,
    matrix_rows,
    removed,
    writing_h5ad,
)

END = "!series_matrix_table_end\n"
PATIENTS = [f"TCGA-A1-{number:04d}" for number in range(12)]


def series_matrix(rows):
    """The first sample lacks its age, so its next characteristic moves up a line."""
    fields = [[f"age: {age}", f"y: {y}"] for age, y in zip(AGES, CLASSES, strict=True)]
    fields[0] = [fields[0][1], ""]
    lines = {
        "!Sample_title": [f"tumour {sample}" for sample in SAMPLES],
        "!Sample_geo_accession": SAMPLES,
    }.items()
    lines = [*lines, *(("!Sample_characteristics_ch1", line) for line in zip(*fields, strict=True))]
    described = "".join(f"{k}\t{as_text([v], quoting=csv.QUOTE_ALL)}" for k, v in lines)
    table = as_text([["ID_REF", *SAMPLES], *rows], quoting=csv.QUOTE_NONNUMERIC)
    return f'!Series_title\t"Made up"\n\n{described}!series_matrix_table_begin\n{table}{END}'


def test_geo_characteristics_stay_in_their_columns(study):
    file = study.write("series.txt", series_matrix(matrix_rows()[1:]))
    cohort = study.load(expression=file, samples=[], covariates=["age"])
    assert_is_clean(cohort)
    np.testing.assert_array_equal(cohort.data.covariates, [[np.nan, *AGES[1:]]])


def test_a_series_matrix_cut_between_rows_is_refused(study):
    file = study.write("series.txt", series_matrix(matrix_rows()[1:]).removesuffix(END))
    with pytest.raises(InputError, match="cut short"):
        study.load(expression=file, samples=[])


def test_an_rna_seq_series_describes_the_samples_of_its_supplementary_file(study):
    file = study.write("series.txt", series_matrix([]))
    with pytest.raises(InputError, match=r"12 samples.*supplementary file"):
        study.load(expression=file, samples=[])
    titles = [f"tumour {sample}" for sample in SAMPLES]
    study.write("matrix.tsv", matrix_rows(samples=titles))
    assert_is_clean(study.load(samples=file), titles)


def gct(rows):
    described = [[row[0], "na" if i else "Description", *row[1:]] for i, row in enumerate(rows)]
    return f"#1.2\n6\t12\n{as_text(described)}".replace("\n", "\r\n")


@pytest.mark.parametrize("labels", [["ALL", "AML"], ["0", "1"]])
def test_cls_labels_follow_the_columns_of_a_gct(study, labels):
    cls = f"12 2 1\n# ALL AML\n{' '.join(labels[y] for y in CLASSES)}\n"
    cohort = study.load(
        expression=study.write("m.gct", gct(matrix_rows())),
        samples=study.write("m.cls", cls),
        outcome={"column": "class", "positive": "AML"},
    )
    assert_is_clean(cohort)


def test_a_numeric_cls_is_a_continuous_outcome(study):
    file = study.write("m.cls", f"#numeric\n#age\n{' '.join(map(str, AGES))}\n")
    cohort = study.load(samples=file, outcome={"type": "continuous", "column": "class"})
    assert cohort.data.outcome.value.tolist() == AGES


@pytest.mark.parametrize(
    ("cls", "message"),
    [("3 2 1\n# A B\nA B B", "3 labels, but"), ("12 2 1\n# A B\n" + "1 0 " * 6, "unclear which")],
)
def test_a_cls_that_could_mislabel_samples_is_refused(study, cls, message):
    with pytest.raises(InputError, match=message):
        study.load(samples=study.write("m.cls", cls), outcome={"column": "class"})


def test_a_gct_with_fewer_genes_than_it_announces_is_refused(study):
    with pytest.raises(InputError, match="announces 6 genes"):
        study.load(expression=study.write("m.gct", gct(matrix_rows()[:-1])))


def test_gct_1_3_brings_its_own_sample_table(study):
    header, *rows = ([row[0], 7, *row[1:]] for row in matrix_rows())
    text = "#1.3\n6\t12\t1\t1\n" + as_text([header, ["y", "na", *CLASSES], *rows])
    assert_is_clean(study.load(expression=study.write("m.gct", text), samples=[]))


def test_a_mage_tab_matrix_with_several_quantities_needs_one_named(study):
    rows = [
        ["Scan REF", *np.repeat(SAMPLES, 2)],
        ["Reporter REF", *["p-value", "signal"] * 12],
        *([row[0], *(x for value in row[1:] for x in (0.5, value))] for row in matrix_rows()[1:]),
    ]
    file = study.write("processed.txt", rows)
    with pytest.raises(InputError, match=r"data\.quantity to one of p-value, signal"):
        study.load(expression=file)
    assert_is_clean(study.load(expression=file, quantity="signal"))


@pytest.mark.parametrize("listed_for_first_array", [["Reference"], ["Reference", "patient"]])
def test_an_sdrf_describes_an_array_by_its_patient(study, listed_for_first_array):
    header = ["Source Name", "Characteristics [Age]", "Protocol REF", "Hybridization Name"]
    rows = [[*header, "Protocol REF", "y"]]
    for sample, age, y in zip(SAMPLES, AGES, CLASSES, strict=True):
        sources = {"Reference": ["Reference", "  "], "patient": [sample, age]}
        rows += [[*sources[s], "P-1", f"{sample} Hyb1", "P-2", y] for s in listed_for_first_array]
        rows.append([sample, age, "P-1", f"{sample} Hyb2", "P-2", y])
    arrays = [f"{sample} Hyb1" for sample in SAMPLES]
    study.write("matrix.tsv", matrix_rows(samples=arrays))
    cohort = study.load(samples=study.write("sdrf.txt", rows), covariates=["Characteristics[Age]"])
    assert_is_clean(cohort, arrays)
    assert cohort.data.covariates.tolist() == [AGES]


def test_featurecounts_columns_are_matched_without_their_file_endings(study):
    files = [f"aligned/{sample}_sorted.bam" for sample in SAMPLES]
    about = [["Chr", "Start", "End", "Strand", "Length"], *[["I;I", "1;9", 20, "+;+", 900]] * 6]
    rows = [[r[0], *a, *r[1:]] for r, a in zip(matrix_rows(samples=files), about, strict=True)]
    study.write("matrix.tsv", '# Program:featureCounts; Command:"-T" "4"\n' + as_text(rows))
    assert_is_clean(study.load(), files)


def cbioportal_table(rows):
    width = len(rows[0])
    comments = [["#Name"] + ["Name"] * (width - 1), ["#STRING"] * width, ["#1"] + [1] * (width - 1)]
    return comments + rows


@pytest.mark.parametrize("order", [1, -1])
def test_cbioportal_patients_are_reached_through_the_sample_table(study, order):
    patients = [f"P-{number // 2}" for number in range(12)]
    rows = [[row[0], i or "Entrez_Gene_Id", *row[1:]] for i, row in enumerate(matrix_rows())]
    rows[5][0] = ""
    study.write("matrix.tsv", rows)
    links = [["PATIENT_ID", "SAMPLE_ID"], *zip(patients, SAMPLES, strict=True)]
    status = ["[Not Available]", *["0:LIVING", "1:DECEASED"] * 2, "0:LIVING"]
    outcomes = [["PATIENT_ID", "OS_STATUS"], *zip(patients[::2], status, strict=True)]
    tables = [study.write(n, cbioportal_table(t)) for n, t in [("s", links), ("p", outcomes)]]
    cohort = study.load(
        samples=tables[::order], outcome={"column": "OS_STATUS", "positive": "1:DECEASED"}
    )
    assert cohort.genes == ["1", *GENES[1:4], "5", GENES[5]]
    assert cohort.data.outcome.value.tolist() == [0, 0, 1, 1, 0, 0, 1, 1, 0, 0]
    assert cohort.data.groups.tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]
    assert removed(cohort.sample_flow) == {"OS_STATUS is missing": 2}


@pytest.mark.parametrize("in_table", ["{}", "{}-01", "{}-01A", "{}-01A-11R-A12P-07"])
def test_xena_barcodes_match_at_any_length(study, in_table):
    barcodes = [f"{patient}-01A".replace("-", ".") for patient in PATIENTS]
    study.write("matrix.tsv", matrix_rows(samples=barcodes))
    study.describe([in_table.format(patient) for patient in PATIENTS])
    cohort = study.load()
    assert_is_clean(cohort, barcodes)
    assert cohort.patients == PATIENTS


def test_tumour_and_normal_never_silently_share_an_outcome(study):
    barcodes = [f"{patient}-{code}" for patient in PATIENTS[:6] for code in ("01", "11")]
    study.write("matrix.tsv", matrix_rows(samples=barcodes))
    study.describe(PATIENTS[:6])
    with pytest.raises(InputError, match=r"6 tumour and 6 normal.*sample_type: Primary Tumor"):
        study.load()
    assert study.load(subset={"sample_type": "Primary Tumor"}).samples == barcodes[::2]
    paired = study.load(outcome={"column": "sample_type", "positive": "Primary Tumor"})
    assert paired.data.outcome.value.tolist() == [1, 0] * 6
    assert paired.data.groups.tolist() == np.repeat(range(6), 2).tolist()


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_matrix])
def test_h5ad_brings_its_sample_table_and_its_layers(study, stored):
    with writing_h5ad():
        described = pd.DataFrame({"y": pd.Categorical(CLASSES), "age": [None, *AGES[1:]]}, SAMPLES)
        data = anndata.AnnData(stored(VALUES.T), described, pd.DataFrame(index=GENES))
        data.layers["halved"] = stored(VALUES.T / 2)
        data.write_h5ad(study.folder / "m.h5ad")
    cohort = study.load(expression="m.h5ad", samples=[], covariates=["age"])
    assert_is_clean(cohort)
    np.testing.assert_array_equal(cohort.data.covariates, [[np.nan, *AGES[1:]]])
    layer = study.load(expression="m.h5ad", samples=[], quantity="halved")
    np.testing.assert_array_equal(2 * layer.data.expression, cohort.data.expression)

"""Sample tables as GDC, cBioPortal, GEO and spreadsheets write them. The values are made up."""

import gzip
import io
import struct
import unicodedata
import zipfile

import numpy as np
import openpyxl
import pytest

from farmpipe.core.errors import InputError
from farmpipe.readers import table_files
from farmpipe.readers.files.source import Source
from farmpipe.readers.table_files import read_sample_table
from farmpipe.readers.tables import sample_table
from tests.small_tables import (
    AGES,
    CLASSES,
    SAMPLES,
    as_text,
    assert_is_clean,
    matrix_rows,
    table_rows,
    transposed,
)

PATIENTS = [f"TCGA-ZZ-{1000 + number}" for number in range(12)]
DAYS = [100 + 37 * number for number in range(12)]
STAGES = ["Stage I", "Stage II", "Stage II"] * 4
NEWER = [
    "cases.submitter_id",
    "demographic.vital_status",
    "demographic.days_to_death",
    "diagnoses.days_to_last_follow_up",
    "diagnoses.ajcc_pathologic_stage",
    "treatments.treatment_type",
]
OLDER = ["case_submitter_id", *(name.partition(".")[2] for name in NEWER[1:])]


def gdc_rows(treatments):
    return [
        [patient, "Dead" if dead else "Alive", days if dead else "'--", days - dead, stage, f"T{n}"]
        for patient, dead, days, stage in zip(PATIENTS, CLASSES, DAYS, STAGES, strict=True)
        for n in range(treatments)
    ]


def load_gdc(study, names=OLDER, samples="samples.tsv", time=None):
    outcome = {"type": "survival", "column": names[1], "positive": "Dead"}
    outcome["time"] = time or names[2:4]
    cohort = study.load(outcome=outcome, covariates=[names[4]], samples=samples)
    assert cohort.data.outcome.value.tolist() == CLASSES
    assert cohort.data.outcome.time.tolist() == DAYS
    assert cohort.data.covariates.tolist() == [[0, 1, 1] * 4]
    return cohort


@pytest.mark.parametrize("ending", ["", "-01A-11R"])
@pytest.mark.parametrize("header", [OLDER, NEWER])
@pytest.mark.parametrize("names", [OLDER, NEWER])
def test_gdc_sheets_of_either_layout_give_a_row_a_patient(study, ending, header, names):
    study.write("matrix.tsv", matrix_rows(samples=[patient + ending for patient in PATIENTS]))
    study.write("samples.tsv", [header, *gdc_rows(9)])
    load_gdc(study, names)


@pytest.mark.parametrize(
    ("column", "primary", "other"),
    [
        ("diagnoses.diagnosis_is_primary_disease", "true", "false"),
        ("diagnoses.classification_of_tumor", "primary", "Prior primary"),
    ],
)
def test_the_primary_diagnosis_is_used_through_gdcs_sample_sheet(study, column, primary, other):
    earlier = [[*row[:3], "'--", "Stage IV", "'--", other] for row in gdc_rows(1)[:5]]
    study.write("gdc.tsv", [[*NEWER, column], *earlier, *([*row, primary] for row in gdc_rows(6))])
    study.write("sheet.tsv", transposed([["File Name", *SAMPLES], ["Case ID", *PATIENTS]]))
    cohort = load_gdc(study, samples=["gdc.tsv", "sheet.tsv"])
    assert any("several diagnoses for 5 patients" in note for note in cohort.notes)


def test_the_latest_of_a_patients_visits_is_the_follow_up(study):
    study.write("matrix.tsv", matrix_rows(samples=PATIENTS))
    study.write("samples.tsv", [NEWER, *gdc_rows(2)])
    pairs = zip(PATIENTS, DAYS, strict=True)
    visits = [[patient, day] for patient, days in pairs for day in (9, days, "'--", 99)]
    study.write("visits.tsv", [["cases.submitter_id", "follow_ups.days_to_follow_up"], *visits])
    load_gdc(study, samples=["samples.tsv", "visits.tsv"], time=["days_to_follow_up"])


@pytest.mark.parametrize("name", ["patient", "record"])
def test_any_table_may_have_many_rows_for_a_patient(study, name):
    rows = [*table_rows()[1:], ["S13", 0]]
    study.write("samples.tsv", [[name, "y", "visit"], *([*r, v] for r in rows for v in range(8))])
    assert_is_clean(study.load())


def test_each_table_may_name_its_own_id_column(study):
    study.describe(partner=SAMPLES[::-1], code=range(101, 113))
    ages = [[101 + row, age] for row, age in enumerate(AGES) for _ in range(5)]
    study.write("ages.tsv", [["code", "age"], *ages])
    with pytest.raises(InputError, match=r"\{path: \.\.\., id: COLUMN\}"):
        study.load()
    tables = [{"path": "samples.tsv", "id": "sample"}, {"path": "ages.tsv", "id": "code"}]
    cohort = study.load(samples=tables, covariates=["age"])
    assert_is_clean(cohort)
    assert cohort.data.covariates.tolist() == [AGES]


@pytest.mark.parametrize(
    "word", ["[Completed]", "[Null]", "[NOT TESTED]|[Unknown]", "not collected"]
)
def test_the_archives_words_for_no_value_are_missing(study, word):
    study.describe(age=[word, *AGES[1:]], sex=[word, *"FM" * 5, "F"], y=[*CLASSES[:-1], word])
    cohort = study.load(covariates=["age", "sex"])
    assert cohort.samples == SAMPLES[:-1]
    assert np.isnan(cohort.data.covariates).sum(axis=0).tolist() == [2] + [0] * 10


def series(*characteristics):
    lines = [["!Series_title", "Made up"], ["!Sample_geo_accession", *SAMPLES]]
    lines += [["!Sample_characteristics_ch1", *cells] for cells in characteristics]
    return [*lines, ["!series_matrix_table_begin"], *matrix_rows(), ["!series_matrix_table_end"]]


@pytest.mark.parametrize(
    ("cell", "facts"),
    [
        ("age: 61; relapse: 0;", {"age": "61", "relapse": "0"}),
        ("Age:61,Sex:M | Grade: 2", {"Age": "61", "Sex": "M", "Grade": "2"}),
        ("event (1:yes, 0:no): 1", {"event (1:yes, 0:no)": "1", "event": "1"}),
        ("os [0: alive; 1: dead]: 1; age: 7", {"os [0: alive; 1: dead]": "1", "age": "7"}),
        ("event 1:yes 0:no: 1", {"event 1:yes 0:no": "1"}),
        ("event 1: yes, 0: no: 1", {"event 1: yes, 0: no": "1"}),
        ("clinical: grade: 2", {"clinical": "grade: 2", "clinical: grade": "2"}),
        ("os_status: 1:DECEASED", {"os_status": "1:DECEASED"}),
        ("tissue: colon, left; taken: 12:30", {"tissue": "colon, left", "taken": "12:30"}),
        ("agent: LPS, dilution 1:100", {"agent": "LPS, dilution 1:100"}),
        ("drugs: a; b", {"drugs": "a; b"}),
        ("ER=1, age = 50", {"ER": "1", "age": "50"}),
        ("tumour", {"characteristics_ch1": "tumour"}),
    ],
)
def test_geo_characteristics_give_each_of_their_facts(study, cell, facts):
    table = read_sample_table(Source(study.folder / study.write("m.txt", series([cell] * 12))))
    assert {key: table.column(key, "the test").cells[0] for key in facts} == facts


def test_characteristics_that_r_exported_are_placed_by_their_key(study):
    pairs = [[f"age: {age}", f"y: {y}"] for age, y in zip(AGES, CLASSES, strict=True)]
    rows = [
        [name, *pair[:: (-1) ** i]]
        for i, (name, pair) in enumerate(zip(SAMPLES, pairs, strict=True))
    ]
    study.write("samples.tsv", [["", "characteristics_ch1", "characteristics_ch1.1"], *rows])
    cohort = study.load(covariates=["age"])
    assert_is_clean(cohort)
    assert cohort.data.covariates.tolist() == [AGES]


@pytest.mark.parametrize("first", ["y", "age"])
def test_a_table_may_have_a_column_for_each_sample(study, first):
    rows = transposed(table_rows(age=AGES, site=["a", "b"] * 6))
    study.write("samples.tsv", [rows[0], *sorted(rows[1:], key=lambda row: row[0] != first)])
    cohort = study.load(covariates=["age"])
    assert_is_clean(cohort)
    assert cohort.data.covariates.tolist() == [AGES]


def test_texts_that_differ_in_unicode_form_are_the_same_everywhere(study):
    def apart(text):
        return unicodedata.normalize("NFD", text)

    def mixed(texts):
        return [apart(text) if row % 4 < 2 else text for row, text in enumerate(texts)]

    names = [f"É{number}" for number in range(1, 13)]
    study.write("matrix.tsv", matrix_rows(samples=list(map(apart, names))))
    columns = {
        "réponse": mixed("guéri" if y else "décédé" for y in CLASSES),
        apart("région"): mixed(["Köln", "Genève"] * 6),
        "stage": ["II", "Ⅱ", "HER2–", "her2-\u200b"] * 3,
        "who": mixed(f"José {number // 3}" for number in range(12)),
        "plate": mixed(["côté A"] * 6 + ["côté B"] * 6),
    }
    study.describe(mixed(names), **columns)
    cohort = study.load(
        outcome={"column": apart("réponse"), "positive": apart("guéri")},
        covariates=[{"column": "région", "reference": apart("Köln")}, "stage"],
        group={"column": "who", "pattern": apart(r"José \d")},
        subset={"région": {"pattern": apart("ö|è")}},
    )
    assert cohort.data.outcome.value.tolist() == CLASSES
    assert cohort.data.covariates.tolist() == [[0, 1] * 6, [1, 1, 0, 0] * 3]
    assert cohort.data.groups.tolist() == [number // 3 for number in range(12)]
    assert any("2 values of plate (côté A, côté B)" in note for note in cohort.notes)


def test_the_header_and_the_delimiter_can_be_stated(study):
    rows = table_rows(note=["a,b,c,d"] * 12)
    rows[0][2] = "a,b,c,d"
    study.write("samples.tsv", "y,y,y,y\n" + as_text(rows, " "))
    with pytest.raises(InputError):
        study.load()
    assert_is_clean(study.load(samples={"path": "samples.tsv", "header": 2, "delimiter": "space"}))
    with pytest.raises(InputError, match="line 40: this line is empty"):
        study.load(samples={"path": "samples.tsv", "header": 40})


@pytest.mark.parametrize("name", ["big.tsv", "big.tsv.gz"])
def test_a_table_past_the_limit_is_refused_before_its_rows_are_kept(study, monkeypatch, name):
    text = as_text([[f"S{row}", row % 2, row] for row in range(20_000)]).encode()
    study.write(name, gzip.compress(text) if name.endswith("gz") else text)
    monkeypatch.setattr(sample_table, "MAX_CELLS", 60_000)
    assert len(read_sample_table(Source(study.folder / name))) == 19_999
    monkeypatch.setattr(sample_table, "MAX_CELLS", 59_999)
    monkeypatch.delattr(table_files, "_rows")
    with pytest.raises(InputError, match="limit of 59,999 cells"):
        read_sample_table(Source(study.folder / name))


def sheet_of(rows):
    sheet = openpyxl.Workbook().active
    for row in rows:
        sheet.append(row)
    return sheet


def saved(study, sheet):
    sheet.parent.save(study.folder / "samples.xlsx")
    return "samples.xlsx"


def test_a_far_cell_of_a_workbook_counts_only_if_it_is_filled(study):
    sheet = sheet_of(table_rows())
    sheet["XFD1000000"].number_format = "0.0"
    assert_is_clean(study.load(samples=saved(study, sheet)))
    sheet["XFD1000000"] = "x"
    with pytest.raises(InputError, match="the cell XFD1000000"):
        study.load(samples=saved(study, sheet))


def test_a_stray_cell_far_below_a_matrix_is_named_before_the_sheet_is_loaded(study):
    sheet = sheet_of(matrix_rows())
    sheet["M1048576"] = 1
    with pytest.raises(InputError, match="the cell M1048576"):
        study.load(expression=saved(study, sheet))


def xlsb(rows):
    """A workbook of text and numbers. `rows` has the cells of each row by its number from 0."""

    def record(kind, content=b""):
        start = [kind] if kind < 128 else [kind % 128 + 128, kind // 128]
        return bytes([*start, len(content)]) + content

    def text(string):
        return struct.pack("<I", len(string)) + string.encode("utf-16-le")

    cells = b""
    for number, row in rows.items():
        cells += record(0, struct.pack("<I", number) + bytes(13))
        for column, cell in enumerate(row):
            kind, value = (6, text(cell)) if isinstance(cell, str) else (5, struct.pack("<d", cell))
            cells += record(kind, struct.pack("<II", column, 0) + value)
    link = '<Relationships><Relationship Id="r1" Target="worksheets/sheet1.bin"/></Relationships>'
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("xl/_rels/workbook.bin.rels", link)
        sheets = record(156, bytes(8) + text("r1") + text("A")) + record(144) + record(132)
        archive.writestr("xl/workbook.bin", sheets)
        sheet = record(148, bytes(16)) + record(145) + cells + record(146) + record(130)
        archive.writestr("xl/worksheets/sheet1.bin", sheet)
    return content.getvalue()


def test_a_binary_workbook_is_read_and_its_stray_cell_named(study):
    rows = dict(enumerate(matrix_rows()))
    assert_is_clean(study.load(expression=study.write("m.xlsb", xlsb(rows))))
    with pytest.raises(InputError, match="the cell A1048576"):
        study.load(expression=study.write("m.xlsb", xlsb(rows | {1048575: [1.0]})))


def test_packed_characteristics_can_be_kept_whole(study):
    study.write("m.txt", series([f"y: {y}, kind: a" for y in CLASSES]))
    assert any("unpack: false" in note for note in study.load(expression="m.txt", samples=[]).notes)
    whole = {"path": "m.txt", "unpack": False}
    assert_is_clean(study.load(expression=whole, samples=[], outcome={"positive": "1, kind: a"}))


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        (["!Sample_geo_accession", "!Sample_characteristics_ch1"], "y: {}"),
        (["!Sample_title", "y"], "{}"),
    ],
)
def test_the_top_of_a_series_may_be_pasted_sideways(study, header, cell):
    rows = [[sample, cell.format(y)] for sample, y in table_rows()[1:]]
    sheet = sheet_of([["!Series_title", "Made up", "by hand"], header, *rows])
    assert_is_clean(study.load(samples=saved(study, sheet)))


def test_of_two_tiers_of_headings_the_lower_is_the_header(study):
    rows = table_rows(site=["a", "b"] * 6, age=AGES)
    sheet = sheet_of([["sample", "y", "Clinical"], [None, None, "site", "age"], *rows[1:]])
    for merged in ("A1:A2", "B1:B2", "C1:D1"):
        sheet.merge_cells(merged)
    cohort = study.load(samples=saved(study, sheet), covariates=["age"])
    assert_is_clean(cohort)
    assert cohort.data.covariates.tolist() == [AGES]


def test_merged_cells_of_an_ods_file_count_for_each_row(study):
    def cell(text, keys=""):
        keys += ' office:value-type="string"'
        return f"<table:table-cell {keys}><text:p>{text}</text:p></table:table-cell>"

    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    rows = [cell("sample") + cell("y") + cell("patient")]
    for row, (sample, y) in enumerate(table_rows()[1:]):
        patient = cell(f"P{row}", 'table:number-rows-spanned="3"')
        rows.append(
            cell(sample) + cell(y) + ("<table:covered-table-cell/>" if row % 3 else patient)
        )
    body = f'<table:table-row table:number-rows-repeated="3">{margin}</table:table-row>'
    body += "".join(f"<table:table-row>{margin}{row}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(study.folder / "samples.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="A">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    groups = study.load(samples="samples.ods").data.groups
    assert groups.tolist() == [number // 3 for number in range(12)]


def test_the_top_of_a_series_is_a_sample_table_without_its_values(study):
    study.write("samples.tsv", series([f"y: {y}" for y in CLASSES])[:3])
    assert_is_clean(study.load())


def test_numbers_may_be_in_scientific_notation_or_of_full_width(study):
    wide = {ord(digit): ord(digit) + 0xFEE0 for digit in "0123456789."}
    study.describe(y=[f"{y:.18e}" for y in CLASSES], age=[str(age).translate(wide) for age in AGES])
    cohort = study.load(covariates=["age"])
    assert_is_clean(cohort)
    assert cohort.data.covariates.tolist() == [AGES]

"""A table gives the same cohort however it was saved, or a message that says what is wrong."""

import bz2
import csv
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from farmpipe.core.errors import InputError
from farmpipe.readers.files import streams
from farmpipe.readers.tables import sample_table, values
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
    table_rows,
    transposed,
    workbook,
)


def with_decimal_commas(rows):
    return [[str(c).replace(".", ",") if isinstance(c, float) else c for c in row] for row in rows]


def like_r(rows, delimiter):
    return as_text([rows[0][1:], *rows[1:]], delimiter, quoting=csv.QUOTE_NONNUMERIC)


def zipped(text, names=("table.txt", "__MACOSX/._table.txt")):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        for name in names:
            file.writestr(name, text)
    return archive.getvalue()


def padded(rows, *above):
    return [[*cells, *[""] * (len(rows[0]) - len(cells))] for cells in above] + rows


FORMS = {
    "comma.csv": lambda rows: as_text(rows, ","),
    "semicolon.csv": lambda rows: as_text(with_decimal_commas(rows), ";"),
    "decimal_comma.txt": lambda rows: as_text(with_decimal_commas(rows)),
    "quoted_decimal_comma.csv": lambda rows: as_text(with_decimal_commas(rows), ","),
    "windows.csv": lambda rows: "\ufeff" + as_text(rows, ",").replace("\n", "\r\n"),
    "old_mac.csv": lambda rows: as_text(rows, ",").replace("\n", "\r"),
    "all_quoted.csv": lambda rows: as_text(rows, ",", quoting=csv.QUOTE_ALL),
    "title.csv": lambda rows: "Study 12, second export\n\n" + as_text(rows, ","),
    "padded_title.csv": lambda rows: as_text(padded(rows, ["Study 12"], []), ","),
    "separator_hint.csv": lambda rows: "sep=;\n" + as_text(rows, ";"),
    "comments.tsv": lambda rows: f'# 5" slides\n#\n{as_text(rows)}# end\n',
    "commented_header.tsv": lambda rows: "#" + as_text(rows),
    "blank_rows.csv": lambda rows: as_text([*rows[:3], [], *padded(rows[3:], []), []], ","),
    "spaces.csv": lambda rows: as_text([[f" {cell} " for cell in row] for row in rows], ","),
    "trailing_tabs.tsv": lambda rows: as_text([[*row, "", ""] for row in rows]),
    "indented.tsv": lambda rows: as_text([["", *row] for row in rows]),
    "no_last_newline.tsv": lambda rows: as_text(rows).rstrip(),
    "write_table.txt": lambda rows: like_r(rows, " "),
    "write_table.tsv": lambda rows: like_r(rows, "\t"),
    "write_csv.csv": lambda rows: '"",' + like_r(rows, ","),
    "row_numbers.csv": lambda rows: as_text([[i or "", *r] for i, r in enumerate(rows)], ","),
    "ids_last.tsv": lambda rows: as_text([[*row[1:], row[0]] for row in rows]),
    "table.tsv.gz": lambda rows: gzip.compress(as_text(rows).encode()),
    "table.tsv.bz2": lambda rows: bz2.compress(as_text(rows).encode()),
    "table.zip": lambda rows: zipped(as_text(rows)),
    "table.xlsx": lambda rows: workbook(notes=[["Read me"]], data=[["Title"], [], *rows]),
    "table.parquet": lambda rows: pd.DataFrame(rows[1:], columns=rows[0]).to_parquet(),
    "indexed.parquet": lambda rows: (
        pd.DataFrame(rows[1:], columns=rows[0]).set_index(rows[0][0]).to_parquet()
    ),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("turn", [list, transposed])
def test_a_matrix_reads_the_same_in_every_form(study, form, turn):
    assert_is_clean(study.load(expression=study.write(form, FORMS[form](turn(matrix_rows())))))


@pytest.mark.parametrize("form", FORMS)
def test_a_sample_table_reads_the_same_in_every_form(study, form):
    file = study.write(form, FORMS[form](table_rows(age=AGES)))
    cohort = study.load(samples=file, covariates=["age"])
    assert_is_clean(cohort)
    assert cohort.data.covariates.tolist() == [AGES]


@pytest.mark.parametrize("seed", range(10))
def test_order_orientation_and_block_size_change_nothing(study, seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(values, "_BLOCK_CHARACTERS", int(rng.integers(1, 300)))
    order = rng.permutation(len(SAMPLES))
    rows = matrix_rows(VALUES[:, order], samples=[SAMPLES[i] for i in order])
    study.write("matrix.tsv", transposed(rows) if seed % 2 else rows)
    header, *rows = table_rows()
    study.write("samples.tsv", [header, *(rows[i] for i in rng.permutation(len(rows)))])
    assert_is_clean(study.load())


def test_cells_may_hold_delimiters_quotes_and_line_breaks(study):
    notes = ["Description", 'a "5" cap', "x, y; z", "two\nlines", "", "#3", "plain"]
    rows = [[row[0], note, *row[1:]] for row, note in zip(matrix_rows(), notes, strict=True)]
    study.write("matrix.tsv", as_text(rows, ","))
    study.describe(**{"Age\n(years)": AGES})
    cohort = study.load(covariates=["Age (years)"])
    assert_is_clean(cohort)
    assert cohort.data.covariates.tolist() == [AGES]


@pytest.mark.parametrize(
    ("encoding", "is_named"), [("cp1252", False), ("utf-16", False), ("mac_roman", True)]
)
def test_only_an_encoding_that_excel_does_not_save_needs_naming(study, encoding, is_named):
    text = as_text(table_rows(site=["Köln", "Zürich"] * 6))
    file = {"path": study.write("windows.txt", text.encode(encoding))}
    file["encoding"] = encoding if is_named else None
    assert study.load(samples=file, covariates=["site"]).coding.terms == ["site: Zürich vs Köln"]


def test_one_of_several_sheets_must_be_named(study):
    file = study.write("book.xlsx", workbook(values=matrix_rows(), clinical=table_rows()))
    with pytest.raises(InputError, match=r"values, clinical.*sheet"):
        study.load(expression=file)
    sheets = {"expression": "values", "samples": "clinical"}
    assert_is_clean(study.load(**{k: {"path": file, "sheet": v} for k, v in sheets.items()}))


@pytest.mark.parametrize("missing", ["", "NA", "null", "[Not Available]", "--", " n/a ", "NaN"])
def test_missing_values_are_kept_as_nan_and_counted(study, missing):
    rows = matrix_rows()
    rows[2][3] = rows[4][12] = missing
    cohort = study.load(expression=study.write("gaps.tsv", rows))
    assert np.argwhere(np.isnan(cohort.data.expression)).tolist() == [[1, 2], [3, 11]]
    assert any("Missing expression values: 2 " in note for note in cohort.notes)


@pytest.mark.parametrize("cell", ["high", "#DIV/0!", "<0.5", "-Inf", "1e999", "1,5", "1,234"])
@pytest.mark.parametrize("turn", [list, transposed])
def test_a_cell_that_is_no_number_is_named_by_gene_and_sample(study, cell, turn):
    rows = matrix_rows()
    rows[5][3] = cell
    with pytest.raises(InputError, match=r"(?=.*TP53)(?=.*\bS3\b)"):
        study.load(expression=study.write("bad.tsv", turn(rows)))


def test_a_sample_with_only_text_is_not_taken_for_annotation(study):
    rows = matrix_rows()
    for row in rows[1:]:
        row[4] = "failed"
    with pytest.raises(InputError, match="sample S4 holds text"):
        study.load(expression=study.write("bad.tsv", rows))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (["1,234.5", "950"], [1234.5, 950]),
        (["1.234,5", "0,5"], [1234.5, 0.5]),
        (["1,234,567", "2,000"], [1234567, 2000]),
        (["1 234,5", "−2"], [1234.5, -2]),
        (["7.597", "1.5E-03"], [7.597, 0.0015]),
    ],
)
def test_numbers_are_read_as_spreadsheets_show_them(study, typed, meant):
    study.describe(dose=typed * 6)
    assert study.load(covariates=["dose"]).data.covariates.tolist() == [meant * 6]


@pytest.mark.parametrize(("mark", "decimal"), [(",", "."), (".", ",")])
def test_a_mark_that_may_separate_thousands_needs_a_setting(study, mark, decimal):
    counts = np.random.default_rng(1).integers(100, 3000, VALUES.shape)
    typed = np.vectorize(lambda count: f"{count:,}".replace(",", mark))(counts)
    file = study.write("counts.tsv", matrix_rows(typed))
    with pytest.raises(InputError, match=r"could mean.*decimal"):
        study.load(expression=file, scale="linear")
    cohort = study.load(expression={"path": file, "decimal": decimal}, scale="linear")
    np.testing.assert_allclose(cohort.data.expression, np.log2(counts + 1), rtol=1e-6)


def test_decimal_commas_are_found_below_many_rows_of_whole_numbers(study):
    zeros = [[f"silent{i}", *[0] * 12] for i in range(100)]
    header, *rows = with_decimal_commas(matrix_rows())
    cohort = study.load(expression=study.write("late.csv", as_text([header, *zeros, *rows], ";")))
    np.testing.assert_array_equal(cohort.data.expression[100:], VALUES.astype(np.float32))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.tsv", as_text(matrix_rows())[:-30], "line 7: .* cut short"),
        ("cut.tsv.gz", gzip.compress(as_text(matrix_rows()).encode())[:-20], "cut short"),
        ("long.tsv", as_text(matrix_rows()) + "extra" + "\t1" * 13, "line 8: .* 14 cells"),
        ("quote.tsv", as_text(matrix_rows()).replace("7A5", '"7A5'), "line 4: .* never closed"),
        ("plain.gz", "gene\tS1\n", "not what its name says"),
        ("plain.xlsx", "gene\tS1\n", "not what its name says"),
        ("plain.parquet", "gene\tS1\n", "not what its name says"),
        ("plain.h5ad", "gene\tS1\n", "not what its name says"),
        ("two.zip", zipped("", ["a.txt", "b.txt"]), "a.txt, b.txt"),
        ("empty.tsv", "", "no table"),
        ("header.tsv", as_text(matrix_rows()[:1]), "no values"),
        ("no_ids.tsv", as_text([row[1:] for row in matrix_rows()]), "no column holds the ids"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 15 else "",
)
def test_a_broken_file_is_an_error_that_names_it(study, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        study.load(expression=study.write(name, content))


def test_a_header_that_may_be_shifted_is_refused(study):
    def saved_again(rows):
        return [[*rows[0][1:], ""], *rows[1:]]

    header, *rows = matrix_rows()
    for key, table in [
        ("expression", saved_again(matrix_rows())),
        ("expression", [header[:4] + header[5:], *rows]),
        ("samples", saved_again(table_rows(age=AGES))),
    ]:
        with pytest.raises(InputError, match="line 1: the header has a name too few"):
            study.load(**{key: study.write("shifted.tsv", table)})


def test_a_row_that_is_commented_out_is_not_read_but_an_id_may_be_a_hash_number(study):
    study.write("samples.tsv", as_text(table_rows()).replace("S3", "#S3"))
    assert "S3" not in study.load().samples
    ids = [sample.replace("S", "#") for sample in SAMPLES]
    study.write("matrix.tsv", matrix_rows(samples=ids))
    study.describe(ids)
    assert_is_clean(study.load(), ids)


def test_an_id_that_r_shortened_matches_its_digits(study):
    study.write("matrix.tsv", matrix_rows(samples=["1e+05", *SAMPLES[1:]]))
    study.describe(["100000", *SAMPLES[1:]])
    assert len(study.load().samples) == 12


def test_a_missing_file_is_named(study):
    with pytest.raises(InputError, match=r"absent\.tsv: no such file"):
        study.load(samples="absent.tsv")


def test_a_matrix_past_the_limit_is_refused_before_any_value_is_parsed(study, monkeypatch):
    monkeypatch.setattr(values, "MAX_VALUES", 100_000)
    monkeypatch.delattr(values, "_parse")
    rows = matrix_rows(np.tile(VALUES, (3000, 1)), GENES * 3000)
    with pytest.raises(InputError, match="limit of 100,000 values"):
        study.load(expression=study.write("large.tsv", rows))


@pytest.mark.parametrize(
    ("module", "limit"),
    [(streams, "MAX_LINE"), (sample_table, "MAX_CELLS"), (streams, "MAX_TEXT_BYTES")],
)
def test_other_limits_are_named(study, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 20)
    with pytest.raises(InputError, match="limit of 20 "):
        study.load()


def test_summary_rows_and_annotation_columns_are_neither_genes_nor_samples(study):
    summaries = [[name, *range(12)] for name in ("__no_feature", "N_unmapped")]
    rows = [[row[0], i or "Length", *row[1:]] for i, row in enumerate(matrix_rows() + summaries)]
    cohort = study.load(expression=study.write("htseq.tsv", rows))
    assert_is_clean(cohort)
    assert removed(cohort.gene_flow) == {"Summary row, not a gene": 2}
    assert cohort.sample_flow[0].left == 12


@pytest.mark.parametrize("turn", [list, transposed])
def test_clinical_columns_left_in_the_matrix_are_not_genes(study, turn):
    study.describe(age=AGES, MYCN=CLASSES)
    rows = [*matrix_rows(), ["y", *(1 - np.array(CLASSES))], ["age", *AGES]]
    assert_is_clean(study.load(expression=study.write("both.tsv", turn(rows)), scale="log"))


def test_numeric_gene_ids_as_row_names_are_not_taken_for_row_numbers(study):
    entrez = ["1", "2", "9", "7157", "4613", "100130426"]
    rows = [[name, *row] for name, row in zip(["", *entrez], matrix_rows(), strict=True)]
    assert study.load(expression=study.write("entrez.tsv", rows)).genes == entrez


def test_rs_row_names_may_stand_beside_a_column_that_numbers_the_samples(study):
    rows = [[sample, i, y] for i, (sample, y) in enumerate(zip(SAMPLES, CLASSES, strict=True), 1)]
    assert_is_clean(study.load(samples=study.write("from_r.tsv", [["sample", "y"], *rows])))

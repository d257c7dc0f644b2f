"""Files that R itself wrote, by `from_r/make.R`."""

import gzip
import struct
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from farmpipe.core.errors import InputError
from farmpipe.readers.files.source import Source
from farmpipe.readers.formats import r, r_objects
from farmpipe.readers.genes.signatures import read_signature
from farmpipe.readers.matrix_files import read_grid
from farmpipe.readers.table_files import read_sample_table
from farmpipe.readers.tables import sample_table
from farmpipe.readers.tables.quantities import Wanted
from tests.small_tables import SAMPLES

FOLDER = Path(__file__).parent / "from_r"
GENES = ["TP53", "HLA-A", "MYCN", "ESR1", "GATA3", "KRT5"]
VALUES = (6 + np.sin(np.outer(range(1, 7), range(1, 13)))).round(2)
SYMBOLS = {gene: f"SYM{number}" for number, gene in enumerate(GENES, 1)}


def load(study, expression, samples=(), **keys):
    file = {"path": str(FOLDER / expression), "sheet": keys.pop("sheet", None)}
    tables = [str(FOLDER / name) for name in samples]
    outcome = {"positive": "ill"}
    return study.load(expression=file, samples=tables, outcome=outcome, covariates=["age"], **keys)


def assert_is_as_in_r(cohort):
    assert (cohort.genes, cohort.samples) == (GENES, SAMPLES)
    assert cohort.data.outcome.value.tolist() == [0, 1] * 6
    np.testing.assert_array_equal(cohort.data.covariates, [[np.nan, *range(41, 52)]])
    np.testing.assert_allclose(cohort.data.expression, VALUES, rtol=1e-6)


@pytest.mark.parametrize(
    "name", ["matrix", "turned_version_2", "text_matrix", "sparse", "frame", "tibble", "data_table"]
)
def test_a_matrix_or_a_data_frame_is_joined_to_a_data_frame(study, name):
    assert_is_as_in_r(load(study, f"{name}.rds", ["pheno.rds"]))


@pytest.mark.parametrize(
    ("name", "quantity"),
    [("expression_set", None), ("geoquery", None), ("ranged", None), ("experiment", "logs")],
)
@pytest.mark.parametrize("is_table_too", [False, True])
def test_a_container_brings_its_sample_data_and_its_symbols(study, name, quantity, is_table_too):
    cohort = load(study, f"{name}.rds", [f"{name}.rds"] * is_table_too, quantity=quantity)
    assert_is_as_in_r(cohort)
    assert cohort.symbols == SYMBOLS


@pytest.mark.parametrize("name", ["workspace.RData", "one_table.rds"])
@pytest.mark.parametrize("is_table_too", [False, True])
def test_one_file_may_hold_the_matrix_and_the_sample_table(study, name, is_table_too):
    assert_is_as_in_r(load(study, name, [name] * is_table_too))


def test_counts_choose_their_assay_and_keep_their_na():
    expected = (100 * VALUES).round()
    np.testing.assert_array_equal(
        read_grid(Source(FOLDER / "dge_list.rds"), Wanted()).values, expected
    )
    expected[1, 2] = np.nan
    grid = read_grid(Source(FOLDER / "experiment.rds"), Wanted(scale="counts"))
    np.testing.assert_array_equal(grid.values, expected)


def test_a_data_frame_reads_as_r_shows_it():
    table = read_sample_table(Source(FOLDER / "pheno.rds"))
    assert {name: column.cells[:3] for name, column in table.columns.items()} == {
        "(row names)": ["S1", "S2", "S3"],
        "y": ["well", "ill", "well"],
        "age": ["", "41", "42"],
        "treated": ["TRUE"] * 3,
        "site": ["Köln", "Zürich", ""],
        "seen": ["2019-03-24", "2019-03-25", "2019-03-26"],
        "survival.time": ["1", "2", "3"],
        "survival.status": ["0", "1", "0"],
    }


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("two_matrices.rda", r"objects x, halved.*sheet: x"),
        ("experiment.rds", r"data\.quantity to one of counts, logs"),
        ("no_names.rds", "lacks row names"),
        ("vector.rds", "holds no matrix"),
    ],
)
def test_what_is_unclear_is_refused_with_its_setting(study, name, message):
    with pytest.raises(InputError, match=message):
        load(study, name, ["pheno.rds"])


def test_sheet_names_one_of_several_objects(study):
    assert_is_as_in_r(load(study, "two_matrices.rda", ["pheno.rds"], sheet="x"))


@pytest.mark.parametrize("name", ["matrix.rds", "text_matrix.rds", "two_matrices.rda"])
def test_a_file_that_is_cut_anywhere_is_refused(study, name):
    whole = (FOLDER / name).read_bytes()
    for length in np.linspace(0, len(whole) - 1, 25).astype(int):
        with pytest.raises(InputError, match="cut short"):
            read_grid(Source(study.folder / study.write(name, whole[:length])), Wanted())


@pytest.mark.parametrize("name", ["session.RData", "session_ascii.RData", "session_native.rds"])
def test_other_objects_are_passed_over_in_each_of_rs_forms(study, name):
    assert_is_as_in_r(load(study, name))


def test_an_assay_may_be_a_data_frame(study):
    assert_is_as_in_r(load(study, "frame_assay.rds"))


def test_a_list_of_limma_is_named_by_its_matrix_and_not_by_row_numbers(study):
    cohort = load(study, "filtered_list.rds")
    assert_is_as_in_r(cohort)
    assert cohort.symbols == SYMBOLS


def test_time_zones_labelled_codes_and_round_ids_read_as_they_were_meant():
    table = read_sample_table(Source(FOLDER / "coded.rds"))
    assert {name: column.cells for name, column in table.columns.items()} == {
        "id": ["99999", "100000", "1200000", "7"],
        "seen": ["2019-03-24T00:00:00"] * 4,
        "status": ["1", "2", "", ""],
        "status.label": ["alive", "dead", "", ""],
        "age": ["61", "", "", "45"],
    }


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("table", {"TP53": 1.5, "MYCN": -1}),
        ("weights", {"TP53": 1.5, "MYCN": -1}),
        ("listed", ["TP53", "MYCN"]),
        ("sides", ["TP53", "MYCN"]),
    ],
)
def test_a_signature_may_be_a_table_or_a_vector(name, expected):
    assert read_signature(Source(FOLDER / "signatures.rda", sheet=name)) == expected


def test_a_file_that_unpacks_past_the_limit_is_refused_without_being_held(tmp_path, monkeypatch):
    limit = 2**26
    monkeypatch.setattr(r_objects, "MAX_LOADED_BYTES", limit)
    start = b"X\n" + struct.pack(">5i", 2, 0, 0, 14, limit // 4)
    (tmp_path / "x.rds").write_bytes(gzip.compress(start) + gzip.compress(bytes(2**20)) * 128)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="limit of 67,108,864 bytes once unpacked"):
            read_grid(Source(tmp_path / "x.rds"), Wanted())
        assert tracemalloc.get_traced_memory()[1] < limit / 4
    finally:
        tracemalloc.stop()


def test_a_data_frame_past_the_limit_is_refused_before_it_becomes_text(monkeypatch):
    monkeypatch.setattr(sample_table, "MAX_CELLS", 71)
    monkeypatch.delattr(r, "_frame_labels")
    with pytest.raises(InputError, match="past the limit"):
        read_sample_table(Source(FOLDER / "pheno.rds"))

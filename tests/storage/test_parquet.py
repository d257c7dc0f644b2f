import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from farmpipe.storage import parquet

COLUMNS = {
    "gene": ["01005", "Müller", ""],
    "label": np.array(["a", "bb", "ccc"]),
    "weight": np.array([0.5, 9, np.nan, 9, -np.inf], dtype=np.float32)[::2],
    "size": [1, 2, 3],
    "code": np.array([1, 2, 255], dtype=np.uint8),
    "chosen": np.array([True, False, True]),
    "note": ["x", None, "z"],
    "count": [1, None, 3],
}


@pytest.mark.parametrize("rows", [3, 0])
def test_a_table_is_stored_as_pyarrow_would_store_it(tmp_path, rows):
    table = {name: np.asarray(values)[:rows] for name, values in COLUMNS.items()}
    parquet.write_table(tmp_path / "t.parquet", table, {"seed": 1})
    stored = pq.read_table(tmp_path / "t.parquet")
    read, facts = parquet.read_table(tmp_path / "t.parquet")
    assert facts == parquet.read_facts(tmp_path / "t.parquet") == {"seed": 1}
    for name, values in table.items():
        np.testing.assert_equal(stored[name].to_pylist(), pa.array(values).to_pylist())
        assert read[name].dtype == stored[name].to_numpy().dtype
        np.testing.assert_equal(read[name], stored[name].to_numpy())


def test_tables_of_different_lengths_share_a_file(tmp_path):
    parquet.write_tables(
        tmp_path / "t.parquet", {"a": COLUMNS, "b": {"x/y": [7.5]}, "c": {"z": []}}
    )
    tables, _ = parquet.read_tables(tmp_path / "t.parquet")
    np.testing.assert_equal(tables["a"]["count"], [1, np.nan, 3])
    assert list(tables["a"]["gene"]) == COLUMNS["gene"]
    assert list(tables["b"]["x/y"]) == [7.5]
    assert len(tables["c"]["z"]) == 0


@pytest.mark.parametrize("shape", [(0, 4), (3, 0), (5, 7), (3001, 701)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_matrix_comes_back_bit_for_bit(tmp_path, shape, dtype):
    matrix = np.random.default_rng(0).normal(size=shape[::-1]).astype(dtype).T
    matrix[::2, ::3] = np.nan
    parquet.write_matrix(tmp_path / "m.parquet", matrix)
    np.testing.assert_array_equal(
        parquet.read_matrix(tmp_path / "m.parquet")[0], matrix, strict=True
    )


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "table.tsv"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), parquet.replacing(path) as temporary:
        temporary.write_text("half")
        raise OSError("disk full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_storage_does_not_import_pandas(tmp_path):
    script = """
import sys, numpy as np
from farmpipe.storage import parquet
table = {"a": ["x"], "b": [1.5], "c": [True], "d": np.array([1])}
parquet.write_table("t", table); parquet.read_table("t"); parquet.read_facts("t")
parquet.write_tables("t", {"t": table, "e": {"a": np.array([], object)}}); parquet.read_tables("t")
parquet.write_matrix("t", np.ones((2, 2))); parquet.read_matrix("t")
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_stacked_text_with_gaps_is_stored_as_pandas_3_holds_it(tmp_path):
    parts = [pd.Series(cells, dtype="string[pyarrow]") for cells in (["a", "b"], [None, "c"])]
    parquet.write_tables(tmp_path / "t.parquet", {"calls": {"class": pd.concat(parts)}})
    tables, _ = parquet.read_tables(tmp_path / "t.parquet")
    assert tables["calls"]["class"].tolist() == ["a", "b", None, "c"]

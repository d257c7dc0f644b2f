import numpy as np
import pandas as pd
import pytest

from farmpipe.storage.tsv import write_tsv


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers(tmp_path):
    names = ["=SUM(A1)", "+1+1", "-x", "@a", " =1", "01005", "HLA-A", 'a\t"b"\n=c', "é"]
    write_tsv(tmp_path / "t.tsv", {"gene": names, "weight": np.array([-1.5] * 8 + [np.nan])})
    table = pd.read_csv(tmp_path / "t.tsv", sep="\t", dtype=str, keep_default_na=False)
    assert table.gene.tolist() == [f"'{name}" for name in names[:5]] + names[5:]
    assert table.weight.tolist() == ["-1.5"] * 8 + [""]


def test_a_failed_write_leaves_the_old_table(tmp_path):
    write_tsv(tmp_path / "t.tsv", {"a": [1]})
    with pytest.raises(ValueError, match="shorter"):
        write_tsv(tmp_path / "t.tsv", {"a": [2, 3], "b": [4]})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a\n1\n"]

"""Requests follow what a file holds, however it is packed."""

import bz2
import gzip
import lzma
import re
import struct
import zipfile

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from farmpipe.readers.tables import sizes
from farmpipe.readers.tables.sizes import extent_of
from farmpipe.runner.input_sizes import input_extent
from tests.small_tables import writing_h5ad
from tests.study import ROOT, Study
from tests.workflow.forks import dry_run

GENES, SAMPLES = 2000, 500


@pytest.fixture(autouse=True)
def in_a_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def counts():
    """Sorted, so that the first rows are long and pack badly, and the rest are zeros."""
    values = np.zeros((GENES, SAMPLES), int)
    values[:50] = np.random.default_rng(1).integers(10**5, size=(50, SAMPLES))
    return pd.DataFrame(values).rename(index="g{}".format, columns="s{}".format)


@pytest.fixture(scope="module")
def text(counts):
    return counts.to_csv(sep="\t").encode()


PACKINGS = {
    "x.tsv": bytes,
    "x.csv": lambda text: text.replace(b"\t", b","),
    "utf16.txt": lambda text: text.decode().encode("utf-16"),
    "x.tsv.gz": gzip.compress,
    "blocks.tsv.gz": lambda text: b"".join(map(gzip.compress, (text[:-99], text[-99:], b""))),
    "x.tsv.bz2": lambda text: bz2.compress(text, 1),
    "x.tsv.xz": lambda text: lzma.compress(text, preset=0),
}


@pytest.mark.parametrize("name", PACKINGS)
def test_text_is_counted_however_it_is_packed(tmp_path, text, name):
    (tmp_path / name).write_bytes(PACKINGS[name](text))
    assert extent_of(tmp_path / name).cells == pytest.approx(GENES * SAMPLES, rel=0.05)


def test_archives_and_sparse_formats_are_counted_as_dense(tmp_path, counts, text):
    with zipfile.ZipFile("x.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README", "Counts")
        archive.writestr("x.tsv", text)
    counts.to_parquet("x.parquet")
    with writing_h5ad():
        anndata.AnnData(sparse.csr_matrix(counts.to_numpy().T)).write_h5ad("x.h5ad")
    for name in ("x.zip", "x.parquet", "x.h5ad"):
        assert extent_of(tmp_path / name).cells == pytest.approx(GENES * SAMPLES, rel=0.05)


def test_a_workbook_is_counted_unpacked(tmp_path, counts):
    counts.iloc[-100:, :100].to_excel("x.xlsx")
    assert 100 * 100 < extent_of(tmp_path / "x.xlsx").cells < 2 * 100 * 100


def test_a_sparse_matrix_of_r_is_counted_by_its_shape(tmp_path):
    slot = struct.pack(">ii3siiii", 0x40009, 3, b"Dim", 13, 2, GENES, SAMPLES)
    (tmp_path / "x.rds").write_bytes(gzip.compress(b"X\n\0\0\0\3" + slot))
    assert extent_of(tmp_path / "x.rds").cells == pytest.approx(GENES * SAMPLES, rel=0.01)


@pytest.mark.parametrize("path", ["counts", "counts/*.tsv.gz"])
def test_samples_own_files_give_a_value_for_each_line(tmp_path, path):
    (tmp_path / "counts").mkdir()
    for sample in range(5):
        (tmp_path / f"counts/{sample}.tsv.gz").write_bytes(gzip.compress(b"g\tG\t1\t2\n" * 300))
    (tmp_path / "counts/a_sheet.tsv.gz").write_bytes(gzip.compress(b"id\n"))
    assert input_extent(path).cells == 6 * 300


def test_the_rest_of_a_huge_file_is_projected(tmp_path, monkeypatch):
    monkeypatch.setattr(sizes, "_MOST_COUNTED", 10**5)
    (tmp_path / "x.tsv").write_bytes((b"0\t" * 999 + b"0\n") * 1000)
    assert extent_of(tmp_path / "x.tsv").cells == pytest.approx(10**6, rel=0.05)


@pytest.mark.parametrize("name", ["x.tsv.gz", "x.parquet", "x.h5ad", "x.zip", "absent.tsv"])
def test_a_file_that_cannot_be_read_is_left_to_its_reader(tmp_path, text, name):
    if name != "absent.tsv":
        (tmp_path / name).write_bytes(gzip.compress(text[:9999])[:-99])
    assert input_extent(name).cells == 0


def test_a_file_is_counted_again_only_when_it_changes(tmp_path, monkeypatch):
    (tmp_path / "x.tsv").write_text("a\tb\n")
    assert input_extent("x.tsv").cells == 2
    with monkeypatch.context() as patch:
        patch.setattr(sizes, "_extent", None)
        assert input_extent("x.tsv").cells == 2
    (tmp_path / "x.tsv").write_text("a\tb\tc\n")
    assert input_extent("x.tsv").cells == 3


def test_a_small_gzip_of_a_large_matrix_asks_for_the_matrix(tmp_path):
    study = Study.of(tmp_path, data={"expression": "sparse {1}.tsv.gz"})
    rows = gzip.compress((b"0\t" * 9999 + b"0\n") * 100)
    study.write("sparse {1}.tsv.gz", rows * 50)
    printed = dry_run(tmp_path, ["--snakefile", ROOT / "workflow/Snakefile", "load"])
    # 50 million values at 20 bytes, and Python.
    assert int(re.search(r"mem_mb=(\d+)", printed)[1]) == pytest.approx(2000, abs=5)

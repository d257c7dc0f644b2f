"""Telling logs, unlogged values and counts apart, and gene names that became dates."""

from datetime import date, datetime

import numpy as np
import pytest

from farmpipe.cohorts.survey import survey
from farmpipe.core.errors import InputError
from farmpipe.readers.files.source import as_cell
from farmpipe.readers.tables.gene_ids import date_genes
from tests.small_tables import VALUES, matrix_rows, table_rows

SAMPLES = [f"S{number}" for number in range(40)]
_rng = np.random.default_rng(0)
LEVELS = _rng.lognormal(_rng.normal(0, 2, (600, 1)), 0.6, (600, 40))
TPM = 1e6 * LEVELS / LEVELS.sum(axis=0)
READS = _rng.poisson(50 * LEVELS * np.geomspace(1, 6, 40)).astype(float)
UNLOGGED = {
    "TPM": (TPM, "linear"),
    "TPM under 40": (39 * TPM / TPM.max(), "linear"),
    "a panel under 40": (_rng.lognormal(1, 0.6, (30, 40)), "linear"),
    "ratios": (2 ** _rng.normal(0, 0.8, (600, 40)), "linear"),
    "sparse counts": (_rng.poisson(_rng.gamma(0.5, 2, (600, 1)), (600, 40)), "counts"),
    "estimated counts": (READS * _rng.uniform(0.9, 1.1, READS.shape), "counts"),
}
LOGS = {
    "mostly zeros": np.log2(1 + np.floor(LEVELS / 2)),
    "rounded": np.log2(1 + TPM).round(),
    "ratios": _rng.normal(0, 0.8, (600, 40)),
    "proteins": _rng.normal(_rng.normal(27, 2, (600, 1)), 1, (600, 40)),
    "genotypes": _rng.binomial(2, 0.2, (600, 40)),
}


def write(study, values):
    genes = [f"g{number}" for number in range(len(values))]
    study.write("matrix.tsv", matrix_rows(values, genes, SAMPLES))
    study.write("samples.tsv", table_rows(SAMPLES, y=[0, 1] * 20))
    return survey(study.folder / "matrix.tsv", [study.folder / "samples.tsv"]).scale


@pytest.mark.parametrize(("values", "scale"), UNLOGGED.values(), ids=UNLOGGED)
def test_unlogged_values_need_their_scale_however_small_they_are(study, values, scale):
    assert write(study, values) == scale
    with pytest.raises(InputError, match="do not look logged"):
        study.load()
    cohort = study.load(scale=scale)
    assert not cohort.warnings and "logged already" not in " ".join(cohort.notes)
    np.testing.assert_allclose(study.load(scale="log").data.expression, values, rtol=1e-6)


@pytest.mark.parametrize("values", LOGS.values(), ids=LOGS)
def test_logs_of_any_shape_need_no_scale(study, values):
    assert write(study, values) is None
    np.testing.assert_allclose(study.load().data.expression, values, rtol=1e-6)


def test_counts_of_uneven_depth_draw_a_warning_under_the_linear_scale(study):
    write(study, UNLOGGED["estimated counts"][0])
    (warning,) = study.load(scale="linear").warnings
    assert "Set data.scale to counts" in warning


DATES = ["1-Mar", "01-mar", "Mar-01", "1. Mrz", "1-Mar-20", "X1.Mar", "3/1/2020", "01.03.20"]
DATES += ["March 1, 2020", "43891", as_cell(date(2020, 3, 1)), as_cell(datetime(2020, 3, 1))]


@pytest.mark.parametrize("name", DATES)
def test_two_genes_under_one_date_stay_apart(study, name):
    study.write("matrix.tsv", matrix_rows(genes=["ACTB", name, "TP53", name, "MYC", "MYC"]))
    cohort = study.load()
    assert cohort.genes == ["ACTB", f"{name} (1)", "TP53", f"{name} (2)", "MYC"]
    np.testing.assert_allclose(cohort.data.expression[:4], VALUES[:4], rtol=1e-6)


def test_symbols_and_entrez_ids_are_no_dates():
    assert not date_genes(["MARCH1", "SEPT2", "DEC1", "NKX2-1", "1000_at", "MARCKS", "1.1.1.1"])
    assert not date_genes(["43891", "7157", "43891"])

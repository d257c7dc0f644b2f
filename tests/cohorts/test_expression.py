"""Scales, repeated genes, gene lists, precision, annotation and the stored cohort."""

from dataclasses import asdict

import numpy as np
import pytest

from farmpipe.cohorts import loading
from farmpipe.core.errors import InputError
from farmpipe.stages.load import load
from farmpipe.stages.match_genes import load_annotation
from farmpipe.storage.cohorts import read_cohort
from farmpipe.storage.parquet import read_table
from tests.simulate import median_of_ratios
from tests.small_tables import AGES, GENES, SAMPLES, VALUES, matrix_rows, removed

NAMES = [f"g{number}" for number in range(40)]
COUNTS = np.random.default_rng(2).negative_binomial(0.3, 0.001, (40, 12))


def test_counts_are_scaled_by_the_median_of_ratios(study):
    study.write("matrix.tsv", [*matrix_rows(COUNTS, NAMES), ["__no_feature", *[10**6] * 12]])
    cohort = study.load(scale="counts")
    np.testing.assert_allclose(cohort.data.expression, median_of_ratios(COUNTS), rtol=1e-6)
    assert set(cohort.coding.normalisation_genes) <= set(NAMES)


def test_intensities_become_log2_of_one_more_and_negative_ones_zero(study):
    study.write("matrix.tsv", matrix_rows(100 * VALUES))
    expected = np.log2(1 + np.clip(100 * VALUES, 0, None))
    np.testing.assert_allclose(study.load(scale="linear").data.expression, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("values", "scale", "message"),
    [
        (COUNTS, None, r"data\.scale"),
        (COUNTS / 7, None, r"data\.scale"),
        (np.log2(COUNTS + 1), "counts", "look logged"),
        (COUNTS - 1, "counts", "is negative"),
    ],
)
def test_values_that_contradict_the_scale_are_refused(study, values, scale, message):
    study.write("matrix.tsv", matrix_rows(values, NAMES))
    with pytest.raises(InputError, match=message):
        study.load(scale=scale)


def test_repeated_genes_are_averaged_over_the_values_present(study):
    study.write("matrix.tsv", [*matrix_rows(), ["TP53", "NA", *(VALUES[4, 1:] + 1)]])
    cohort = study.load()
    assert cohort.genes == GENES
    np.testing.assert_allclose(cohort.data.expression[4], VALUES[4] + [0, *[0.5] * 11], rtol=1e-6)
    assert removed(cohort.gene_flow) == {"Repeated id, averaged": 1}


def test_repeated_counts_are_summed_before_they_are_normalised(study):
    halves = np.vstack([COUNTS // 2, COUNTS - COUNTS // 2])
    study.write("matrix.tsv", matrix_rows(halves, NAMES * 2))
    expression = study.load(scale="counts").data.expression
    np.testing.assert_allclose(expression, median_of_ratios(COUNTS), rtol=1e-6)


def test_genes_may_be_listed_in_the_config_or_in_a_file(study):
    file = study.write("genes.csv", '\ufeff# panel\r\n"TP53",kept\r\nNA \r\n\r\nBRCA1\r\n')
    for genes in (file, ["TP53", "NA", "BRCA1"]):
        cohort = study.load(genes=genes)
        assert cohort.genes == ["NA", "TP53"]
        np.testing.assert_allclose(cohort.data.expression, VALUES[[0, 4]], rtol=1e-6)
        assert any("BRCA1" in note for note in cohort.notes)
    with pytest.raises(InputError, match=r"BRCA1.*NA, HLA-A"):
        study.load(genes=["BRCA1"])


def test_only_a_long_list_of_genes_is_normalised_by_itself(study, monkeypatch):
    monkeypatch.setattr(loading, "FEWEST_NORMALISATION_GENES", 20)
    study.write("matrix.tsv", matrix_rows(COUNTS, NAMES))
    short, long = (study.load(scale="counts", genes=NAMES[:size]) for size in (5, 30))
    np.testing.assert_allclose(short.data.expression, median_of_ratios(COUNTS)[:5], rtol=1e-6)
    np.testing.assert_allclose(long.data.expression, median_of_ratios(COUNTS[:30]), rtol=1e-6)
    assert set(long.coding.normalisation_genes) <= set(NAMES[:30])


@pytest.mark.parametrize(("mean", "spread"), [(1e6, 1e-2), (10, 1e-4), (12, 0.02), (-3e4, 1)])
def test_rounding_costs_no_gene_more_than_a_ten_thousandth_of_its_sd(study, mean, spread):
    values = VALUES.copy()
    values[0] = np.random.default_rng(3).normal(mean, spread, 12)
    study.write("matrix.tsv", matrix_rows(values))
    stored = study.load(scale="log").data.expression
    assert (np.abs(stored - values).max(axis=1) < 1e-4 * values.std(axis=1)).all()
    assert (stored.dtype == np.float32) == (mean == 12)


@pytest.mark.parametrize("scale", ["log", "linear"])
@pytest.mark.parametrize("seed", range(4))
def test_one_sample_has_no_effect_on_what_is_stored_for_the_others(study, scale, seed):
    rng = np.random.default_rng(seed)
    values = COUNTS + rng.random(COUNTS.shape)
    values[0] = rng.normal(1e5, 0.01, 12)
    stored = []
    for last in (values[:, -1].copy(), rng.exponential(10.0 ** (2 * seed), 40)):
        values[:, -1] = last
        study.write("matrix.tsv", matrix_rows(values, NAMES))
        stored.append(study.load(scale=scale).data.expression[:, :-1])
    np.testing.assert_array_equal(*stored)


@pytest.mark.parametrize("covariates", [[], ["age", "sex"]])
def test_the_stored_cohort_is_the_loaded_one(study, monkeypatch, covariates):
    monkeypatch.chdir(study.folder)
    study.describe(age=["", *AGES[1:]], sex="FM" * 6, t=range(12), person="aabbccddeeff")
    keys = {"covariates": covariates, "group": "person", "outcome": {"time": "t", "horizon": 4}}
    load(cohort="cohort.parquet", clinical="clinical.parquet", settings=study.settings(**keys))
    stored, loaded = read_cohort("cohort.parquet"), study.load(**keys)
    np.testing.assert_equal(asdict(stored), asdict(loaded))
    assert stored.data.covariates.shape == (len(covariates), 10)
    assert read_table("clinical.parquet")[0]["sample"].tolist() == [*SAMPLES[1:3], *SAMPLES[4:]]


def test_a_platform_table_gives_symbols_to_probes(study, monkeypatch):
    monkeypatch.chdir(study.folder)
    rows = [
        ["#ID = probe set"],
        ["ID", "Gene Title", "Gene Symbol"],
        ["1000_at", "kinase", "MAPK3"],
        ["7A5", "", "---"],
        ["NA", "", "A"],
        ["NA", "", "B"],
        ["other_at", "", "C"],
    ]
    config = study.config_with(annotation=study.write("GPL1.txt", rows))
    load(cohort="cohort.parquet", clinical="clinical.parquet", settings=config.cohort_settings())
    settings = config.annotation_settings()
    load_annotation(cohort="cohort.parquet", annotation="symbols.parquet", settings=settings)
    table = read_table("symbols.parquet")[0]
    assert list(zip(*table.values(), strict=True)) == [("NA", "A /// B"), ("1000_at", "MAPK3")]
    study.write("GPL1.txt", [rows[1], rows[-1]])
    with pytest.raises(InputError, match="no column has the matrix's gene ids"):
        load_annotation(cohort="cohort.parquet", annotation="symbols.parquet", settings=settings)

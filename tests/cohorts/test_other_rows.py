"""Rows that must not count: totals, rows without an id, and the empty copies of a gene."""

from dataclasses import replace

import numpy as np
import pytest

from farmpipe.cohorts.gene_identity import with_settled_symbols
from farmpipe.cohorts.new_samples import read_new_samples
from farmpipe.core.cohort import Coding
from tests.small_tables import SAMPLES, matrix_rows, removed, transposed

TPM = np.random.default_rng(0).lognormal(3, 2, (60, 12)).round(2)
TPM[20:][np.random.default_rng(1).random((40, 12)) < 0.4] = 0
LOGS, GENES = np.log2(TPM + 0.001), [f"gene_{number}" for number in range(60)]
EXPECTED, EMPTY = np.log2(TPM + 1), [np.log2(0.001)] * 12


def read(study, rows, genes, coding, **options):
    path = study.folder / study.write("new.tsv", rows)
    return read_new_samples(path, [], genes, coding, **options).expression


@pytest.mark.parametrize("turn", [list, transposed])
@pytest.mark.parametrize("name", ["Column sum:", "", "CON__P2"])
@pytest.mark.parametrize("level", [-500, 5000])
def test_a_row_that_is_no_gene_changes_neither_scale_nor_floor(study, turn, name, level):
    rows = matrix_rows(LOGS, GENES)
    rows.insert(9, [name, *(level + np.arange(12.0))])
    study.write("matrix.tsv", turn(rows))
    cohort = study.load()
    assert cohort.genes == GENES
    np.testing.assert_allclose(cohort.data.expression, EXPECTED, atol=1e-5)
    new = read(study, turn(rows), GENES, replace(cohort.coding, pseudocount=1.0))
    np.testing.assert_allclose(new, EXPECTED, atol=1e-5)


@pytest.mark.parametrize("turn", [list, transposed])
@pytest.mark.parametrize("names", [["Summe"], ["SD"], ["Moyenne", "Écart-type", "Min", "Max"]])
def test_a_summary_under_any_name_is_told_by_its_values(study, turn, names):
    logs = np.random.default_rng(2).normal(8, 2, LOGS.shape)
    sds = logs.std(axis=0, ddof=1)
    summaries = {"Summe": logs.sum(axis=0), "Moyenne": logs.mean(axis=0), "SD": sds}
    summaries |= {"Écart-type": sds, "Min": logs.min(axis=0), "Max": logs.max(axis=0)}
    header, *rows = matrix_rows(logs.round(2), GENES)
    added = [[name, *summaries[name].round(2)] for name in names]
    for table in [header, *rows, *added], [header, *added, *rows]:
        study.write("matrix.tsv", turn(table))
        cohort = study.load()
        assert cohort.genes == GENES
        assert removed(cohort.gene_flow) == {"Summary row, not a gene": len(names)}


def test_a_last_gene_that_ties_with_the_lowest_stays(study):
    study.write("matrix.tsv", [*matrix_rows(LOGS, GENES), ["rare", *EMPTY]])
    assert study.load().genes == [*GENES, "rare"]


def test_wells_keep_their_genes_below_a_row_that_is_no_gene(study):
    rows = matrix_rows(25 + EXPECTED[:6] / 4, GENES[:6])
    rows[5][3] = "Undetermined"
    rows.insert(2, ["", *range(100, 112)])
    study.write("matrix.tsv", rows)
    assert np.argwhere(study.load().data.expression == 0).tolist() == [[4, 2]]


def test_shares_are_told_without_their_total(study):
    shares = np.random.default_rng(0).dirichlet(np.ones(1000), 12).T
    rows = matrix_rows(shares, [f"gene_{number}" for number in range(1000)])
    study.write("matrix.tsv", [*rows, ["Total", *shares.sum(axis=0)]])
    found = study.load(scale="linear").data.expression
    np.testing.assert_allclose(found, np.log2(1 + 1e6 * shares), rtol=1e-5)


def test_an_empty_copy_does_not_halve_its_gene_in_training_or_in_one_patient(study):
    rows = [*matrix_rows(LOGS, GENES), [GENES[0], *EMPTY], [GENES[1], *LOGS[30]]]
    study.write("matrix.tsv", rows)
    cohort, expected = study.load(), EXPECTED[:2].copy()
    expected[1] = EXPECTED[[1, 30]].mean(axis=0)
    np.testing.assert_allclose(cohort.data.expression[:2], expected, atol=1e-5)
    for sample in range(len(SAMPLES)):
        alone = read(study, [[row[0], row[1 + sample]] for row in rows], GENES[:2], cohort.coding)
        np.testing.assert_allclose(alone[:, 0], expected[:, sample], atol=1e-5)


def test_a_model_that_was_trained_on_the_halved_gene_keeps_its_values(study):
    rows = [*matrix_rows(LOGS, GENES), [GENES[0], *EMPTY]]
    study.write("matrix.tsv", rows)
    stored = study.load().coding.to_facts()
    del stored["averaged_genes"]
    found = read(study, rows, GENES[:1], Coding.from_facts(stored))
    np.testing.assert_allclose(found, EXPECTED[:1] / 2, atol=1e-5)


def test_an_empty_copy_under_an_unknown_ensembl_id_is_no_row_of_its_gene(study):
    by_symbol = matrix_rows(LOGS, GENES)
    by_id = [["gene_id", "gene_name", *SAMPLES]]
    named = [*by_symbol[1:], [GENES[0], *EMPTY]]
    by_id += [[f"ENSG0999{number:07}", *row] for number, row in enumerate(named)]
    for training, new in (by_symbol, by_id), (by_id, by_symbol):
        study.write("matrix.tsv", training)
        cohort = with_settled_symbols(study.load())
        found = read(study, new, cohort.genes[:2], cohort.coding, symbols=cohort.symbols)
        np.testing.assert_allclose(found, EXPECTED[:2], atol=1e-5)

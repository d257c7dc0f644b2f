import re
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from farmpipe import MAPClassifier
from farmpipe.commands.check import check
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Binary
from farmpipe.preprocess.screening import screen_genes
from farmpipe.preprocess.standardize import standardize
from tests.report.pages import Page, two_genes
from tests.simulate import censored, trained
from tests.study import QUICK, Study

IS_CASE = np.arange(128) % 5 < 2


@pytest.fixture(scope="module")
def intensities():
    """Real log intensities of 1,000 genes in 128 samples."""
    path = files("farmpipe.examples") / "leukemia/expression.tsv.gz"
    matrix = pd.read_csv(path, sep="\t", index_col=0, nrows=1000)
    return np.ascontiguousarray(matrix, dtype=np.float32)


@pytest.fixture(scope="module")
def proteins(intensities):
    """Those with a detection limit, and with ten genes that only the cases have."""
    values = censored(intensities)
    values[np.ix_(np.argsort(intensities.mean(axis=1))[600:610], ~IS_CASE)] = np.nan
    return values


@pytest.mark.parametrize("share", [0.02, 0.2, 0.6])
def test_values_lost_at_a_detection_limit_are_filled_below_the_observed_ones(intensities, share):
    values = censored(intensities, share)
    scaled = standardize(values)
    assert scaled.fills_low
    assert scaled.genes.tolist() == np.flatnonzero((~np.isnan(values)).sum(axis=1) >= 13).tolist()
    kept = values[scaled.genes]
    assert (scaled.fill < np.nanmin(kept, axis=1)).all()
    full = np.where(np.isnan(kept), scaled.fill[:, None], kept)
    expected = (full - full.mean(axis=1, keepdims=True)) / full.std(axis=1, keepdims=True)
    np.testing.assert_allclose(scaled.values, expected, atol=1e-5)
    np.testing.assert_allclose(scaled.apply(values), expected, atol=1e-9)


@pytest.mark.parametrize("p", [5, 30, 1000])
@pytest.mark.parametrize("share", [0.001, 0.05, 0.4])
def test_values_missing_at_random_keep_the_mean(intensities, p, share):
    for seed in range(20):
        gaps = np.random.default_rng(seed).random((p, 128)) < share
        assert screen_genes(np.where(gaps, np.nan, intensities[:p])).low_fill is None


def test_the_gaps_of_one_low_gene_decide_nothing(intensities):
    values = intensities.copy()
    values[values.mean(axis=1).argmin(), :50] = np.nan
    assert screen_genes(values).low_fill is None


def test_proteins_that_one_class_lacks_predict_it(proteins):
    data = Dataset(proteins, Binary(1.0 * IS_CASE), np.empty((0, 128)))
    training, test = data.split(np.arange(85), np.arange(85, 128))
    model = trained("panel", training, **QUICK).model
    score = model.score(test.expression, test.covariates)
    assert roc_auc_score(IS_CASE[85:], score) > 0.99
    assert (model.fill < np.nanmin(training.expression[model.genes], axis=1)).all()
    parts = model.breakdown(
        model.score(training.expression, training.covariates), training.covariates
    )
    assert parts["gene_score"].mean() == pytest.approx(0, abs=1e-6)


def test_an_estimator_fills_as_the_pipeline_does(proteins):
    data = Dataset(proteins[:, :85].copy(), Binary(1.0 * IS_CASE[:85]), np.empty((0, 85)))
    expected = trained("map", data).model.score(proteins[:, 85:], np.empty((0, 43)))
    fitted = MAPClassifier().fit(proteins.T[:85], IS_CASE[:85])
    np.testing.assert_allclose(fitted.decision_function(proteins.T[85:]), expected)
    lacking = np.isnan(proteins[:, ~IS_CASE]).all(axis=1)
    assert fitted.support_.any() and lacking[fitted.support_].all()


@pytest.mark.parametrize("case", ["gaps", "detection limit", "counts"])
def test_check_and_the_report_count_the_genes_that_are_tested(case, tmp_path, capsys):
    data = {"scale": "counts"} if case == "counts" else {}
    study = Study.of(tmp_path, "binary", two_genes(), data, evaluation={"splits": 4})
    matrix = pd.read_csv(tmp_path / "expression.tsv", sep="\t", index_col=0)
    if case == "counts":
        matrix = (2**matrix).round()
        matrix.iloc[10:15] = 0
    elif case == "gaps":
        matrix.iloc[10:15, :60], matrix.iloc[20:23] = np.nan, 7.0
    else:
        matrix[:] = censored(matrix.to_numpy())
    matrix.to_csv(tmp_path / "expression.tsv", sep="\t")
    check(tmp_path)
    printed, page = capsys.readouterr().out, Page(study.run_stages())
    count = len(study.table("association"))
    assert count < 80 and re.search(rf" {count}  Genes analysed", printed)
    assert f"· {count} genes ·" in page.answer and f"and {count} genes with farmpipe" in page.text
    assert page.rows("What was left out")[-1][-1] == str(count)
    for text in printed, page.section("methods"):
        assert ("not detected" in text) == (case == "detection limit")

"""Samples in which sequencing or qPCR detected next to nothing."""

import warnings
from dataclasses import replace

import numpy as np
import pytest

from farmpipe import load_model
from farmpipe.core.cohort import Coding
from farmpipe.core.errors import InputError
from farmpipe.core.fits.model import Cutoff
from farmpipe.deploy.loaded import PredictionWarning
from tests.commands.assays import frame, own_genes
from tests.simulate import Simulation, cohort
from tests.study import TWO_GENES, Study

TRAINING, NEW = cohort(p=200, **TWO_GENES), cohort(n=12, p=1200, seed=1, **TWO_GENES)
FAILED = NEW.samples[2]
FILES = {
    "log": lambda linear: np.log2(linear + 0.001),
    "linear": lambda linear: linear,
    "counts": lambda linear: linear.round(),
}


def with_failure(linear):
    values = linear.copy()
    values.loc[np.random.default_rng(0).random(len(values)) < 0.88, FAILED] = 0
    return values


@pytest.mark.parametrize("scale", FILES)
def test_a_failed_library_gets_no_result_and_the_others_keep_theirs(bench, scale):
    cutoff, new = Cutoff(0.0, "risk", 0.5, 0.5), cohort(n=12, p=200, seed=1, **TWO_GENES)
    model = bench.freeze(replace(TRAINING, coding=Coding(scale)), cutoff=cutoff)
    values = FILES[scale](with_failure(2 ** frame(new)))
    for given in values, values.loc[own_genes(model, new).index]:
        table = bench.predict(model, given)
        assert list(table) == ["score", "probability", "call", "failed", "model"]
        assert table.loc[FAILED].iloc[:3].isna().all() and "lacks" in table.failed[FAILED]
        sound = bench.predict(model, given.drop(columns=FAILED))
        assert table.score.drop(FAILED).tolist() == pytest.approx(sound.score.tolist(), abs=0.05)
        with pytest.raises(InputError, match=f"library or assay failed: {FAILED}"):
            bench.predict(model, given[[FAILED]])


def test_the_whole_matrix_shows_a_failure_that_the_models_genes_hide(bench):
    model = load_model(bench.freeze(cohort(p=1200, **TWO_GENES)))
    values = frame(NEW)
    values.loc[values.index.difference(model.genes), FAILED] = np.nan
    with pytest.warns(PredictionWarning, match="far fewer genes than the other samples"):
        table = model.predict(values.T)
    assert table.index[table.score.isna()].tolist() == [FAILED]
    assert model.predict(values.T, keep_samples=FAILED).score.notna().all()


@pytest.mark.parametrize("keep_samples", [(), "all"])
def test_a_sample_without_any_count_gets_no_result_and_the_others_keep_theirs(
    tmp_path, keep_samples
):
    counts = (2 ** (frame(cohort(p=200, **TWO_GENES)) + 3)).round()
    study = Study.of(tmp_path, "binary", Simulation(p=200, **TWO_GENES), {"scale": "counts"})
    counts.to_csv(tmp_path / "expression.tsv", sep="\t")
    study.set("evaluation.splits", 0)
    model = load_model(study.run_stages().results / "models/lasso.parquet")
    new = counts.T.head(6).copy()
    expected = model.predict(new).score
    new.iloc[2] = 0
    with pytest.warns(PredictionWarning, match="too few counts") as caught:
        scores = model.predict(new, keep_samples=keep_samples).score
    assert not any("keep" in str(warning.message) for warning in caught)
    assert expected.std() > 0.1
    np.testing.assert_allclose(scores, expected.mask(new.sum(axis=1) == 0))


def test_abundances_given_unlogged_are_not_taken_for_another_platform(bench):
    model = load_model(bench.freeze(replace(TRAINING, coding=Coding("log", pseudocount=1.0))))
    logs = frame(cohort(n=12, p=200, seed=1, **TWO_GENES)).clip(lower=0).T
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        scores = model.predict(2**logs - 1, scale="linear").score
    np.testing.assert_allclose(scores, model.predict(logs, scale="as_is").score, atol=1e-4)

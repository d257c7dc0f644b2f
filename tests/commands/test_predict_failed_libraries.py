"""Samples in which sequencing or qPCR detected next to nothing."""

from dataclasses import replace

import numpy as np
import pytest

from farmpipe import load_model
from farmpipe.core.cohort import Coding
from farmpipe.core.cutoff import Cutoff
from farmpipe.core.errors import InputError
from farmpipe.deploy.loaded import PredictionWarning
from tests.commands.assays import frame, own_genes
from tests.simulate import cohort
from tests.study import TWO_GENES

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

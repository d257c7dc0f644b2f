"""The solver against stored results of glmnet and ncvreg; see reference/README.md."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Binary, Continuous, Survival
from farmpipe.solver.cross_validation import Search, cross_validate
from farmpipe.solver.folds import Folds
from farmpipe.solver.penalties import PENALTIES
from tests.simulate import prepared


def stored(name):
    return pd.read_csv(Path(__file__).parent / "reference" / f"{name}.tsv", sep="\t")


INPUT = stored("input")
KEY = ["outcome", "factors", "penalty"]
CASES = [
    pytest.param(peer, key, path, id="-".join(map(str, [peer, *key])))
    for peer in ("glmnet", "ncvreg")
    for key, path in stored(f"{peer}_paths").groupby(KEY)
]


def outcome_of(kind):
    if kind == "binary":
        return Binary(INPUT.binary.to_numpy(float))
    if kind == "continuous":
        return Continuous(INPUT.continuous.to_numpy(float))
    time = np.ceil((-INPUT.continuous).rank().to_numpy() / 4)
    return Survival((np.arange(1, len(time) + 1) % 3 > 0).astype(float), time, horizon=10.0)


def solved(kind, factors, penalty, search):
    genes = np.ascontiguousarray(INPUT.filter(regex=r"^g\d").to_numpy().T)
    data = Dataset(genes, outcome_of(kind), np.empty((0, len(INPUT))))
    training = prepared("farmselect", data, factors={"number": factors})
    held_out = INPUT.fold.to_numpy() == np.unique(INPUT.fold)[:, None]
    folds, tight = Folds(~held_out, held_out), PENALTIES[penalty]._replace(tolerance=1e-13)
    return cross_validate(training.design, training.weights, folds, tight, search)


@pytest.mark.parametrize(("peer", "key", "path"), CASES)
def test_coefficients_and_held_out_loss_agree(peer, key, path):
    kind, factors, penalty = key
    tuned = solved(*key, Search(path["lambda"].to_numpy(), None))
    found, expected = np.zeros((2, len(path), 200))
    for row, step in zip(found, tuned.steps, strict=True):
        row[step.genes] = step.coefficients
    listed = stored(f"{peer}_coefficients").groupby(KEY).get_group(key)
    expected[listed.step - 1, listed.gene.str[1:].astype(int) - 1] = listed.coefficient
    unique = np.ones(len(path), dtype=bool)
    if penalty == "mcp" or (penalty == "scad" and factors):
        unique = path.convex.to_numpy()
    assert unique.sum() >= 20
    np.testing.assert_allclose(found[unique], expected[unique], atol=1e-3, rtol=0)
    # In this one case the folds, of which `convex` says nothing, have several local minima.
    if key != ("continuous", 0, "mcp"):
        loss = tuned.loss / (outcome_of(kind).value.mean() if kind == "survival" else 1)
        np.testing.assert_allclose(loss[unique], path.cv_loss[unique], atol=1e-3, rtol=0)


@pytest.mark.parametrize(("peer", "key", "path"), [c for c in CASES if "mcp" not in c.id])
def test_the_default_grid_starts_where_the_first_gene_enters(peer, key, path):
    tuned = solved(*key, Search(patience=1))
    assert tuned.lambdas[0] == pytest.approx(path["lambda"].iloc[0], rel=1e-4)
    assert (tuned.lambdas[1] / tuned.lambdas[0]) ** 99 == pytest.approx(
        0.05 if "scad" in key else 0.01
    )
    assert len(tuned.steps[0].genes) == 0 < len(tuned.steps[1].genes)

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import subspace_angles
from sklearn.model_selection import KFold

from farmpipe import FactorModel, FarmSelectRegressor
from farmpipe.preprocess.faulty_arrays import unexplained_lengths
from farmpipe.preprocess.standardize import standardize_training
from simulations.designs import HEAVY_TAILS, N_FAULTY, NOISY_ARRAYS, SHIFTED_ARRAYS, WILD_VALUES
from tests.report.pages import Page, two_genes
from tests.simulate import simulate, trained
from tests.study import Study

FAULTS = [WILD_VALUES, NOISY_ARRAYS, SHIFTED_ARRAYS]


def recovery(method, point, robust, runs=20):
    fits = [
        trained(method, point.draw(run), run, factors={"robust": robust}) for run in range(runs)
    ]
    return np.mean([list(fit.selected) == list(range(point.n_true)) for fit in fits])


def test_lengths_are_those_of_one_ridge_regression_a_sample():
    values = np.random.default_rng(0).normal(3, 1, (30, 12))
    is_typical = np.arange(12) % 3 > 0
    ridge = values[:, is_typical].var(axis=1).sum()
    expected = []
    for sample in range(12):
        others = values[:, is_typical & (np.arange(12) != sample)]
        mean = others.mean(axis=1)
        centred, target = others - mean[:, None], values[:, sample] - mean
        gram = centred.T @ centred + ridge * np.eye(others.shape[1])
        expected.append(
            np.linalg.norm(target - centred @ np.linalg.solve(gram, centred.T @ target))
        )
    np.testing.assert_allclose(unexplained_lengths(values, is_typical), expected)


@pytest.mark.parametrize("seed", range(5))
def test_robust_factors_withstand_outliers_that_break_plain_ones(seed):
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(200, 3))
    X = truth @ rng.normal(size=(3, 1000)) + rng.normal(size=(200, 1000))
    hit = (rng.random(X.shape) < 0.2) & (np.arange(200) < 10)[:, None]
    X[hit] = (50 * rng.choice([-1, 1], hit.shape) * X.std(axis=0))[hit]

    def worst_angle(model, samples):
        both = model.fit(X).transform(X)[samples], truth[samples]
        return np.degrees(subspace_angles(*(part - part.mean(axis=0) for part in both)).max())

    robust = FactorModel(robust=True)
    assert robust.fit(X).n_factors_ == 3 and FactorModel().fit(X).n_factors_ != 3
    assert worst_angle(robust, slice(10, None)) < 5
    assert worst_angle(robust, slice(None)) < worst_angle(FactorModel(3), slice(None)) / 2


@pytest.mark.parametrize("point", FAULTS)
def test_a_robust_fit_is_the_plain_fit_of_the_sound_arrays(point):
    data = point.draw(0)
    robust = trained("map", data, factors={"robust": True}).model
    sound = trained("map", data.take(np.arange(N_FAULTY, point.n))).model
    np.testing.assert_allclose(robust.weights, sound.weights)
    linear = robust.intercept + robust.weights @ data.expression
    np.testing.assert_allclose(robust.score(data.expression, data.covariates), linear)


@pytest.mark.parametrize("method", ["map", "farmselect"])
def test_recovery_holds_under_heavy_tails_and_gains_with_faulty_arrays(method):
    assert recovery(method, HEAVY_TAILS, True) >= 0.95
    assert recovery(method, WILD_VALUES, True) > recovery(method, WILD_VALUES, False)


def test_a_rare_class_that_stands_out_is_not_set_aside():
    data = simulate()
    data.expression[:, :6] += np.random.default_rng(0).normal(0, 9, (150, 6))
    assert standardize_training(data, True).samples.tolist() == list(range(6, 80))
    data.outcome.value[:] = np.arange(80) < 8
    assert len(standardize_training(data, True).samples) == 80


def test_given_folds_follow_the_arrays_that_stay():
    data = WILD_VALUES.draw(0)
    X, y = data.expression.T, data.outcome.value
    pairs = list(KFold(4).split(X))
    sound = [[rows[rows >= N_FAULTY] - N_FAULTY for rows in pair] for pair in pairs]
    robust = FarmSelectRegressor(robust=True, cv=pairs).fit(X, y)
    plain = FarmSelectRegressor(cv=sound).fit(X[N_FAULTY:], y[N_FAULTY:])
    np.testing.assert_allclose(robust.cv_loss_, plain.cv_loss_)


def test_a_study_names_the_faulty_arrays_and_still_tests_on_them(tmp_path):
    study = Study.of(
        tmp_path,
        "binary",
        two_genes(n=150),
        data={"subset": {"site": "A"}},
        methods=["map"],
        factors={"robust": True},
        validation=[{"name": "second", "subset": {"site": "B"}}],
    )
    matrix = pd.read_csv(tmp_path / "expression.tsv", sep="\t", index_col=0)
    matrix[["s0_3", "s0_7"]] += np.random.default_rng(0).normal(0, 4, (80, 2))
    matrix.to_csv(tmp_path / "expression.tsv", sep="\t")
    assert "leave out 2 faulty arrays: s0_3, s0_7" in Page(study.run_stages()).text
    assert {"s0_3", "s0_7"} <= set(study.predictions["sample"])

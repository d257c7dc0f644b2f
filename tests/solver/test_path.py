"""Optimality of the solver over all genes, from the definitions and in float64."""

import numpy as np
import pytest

from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Continuous
from farmpipe.methods.penalised import tune
from farmpipe.solver import null_fit, path, working_set
from farmpipe.solver.cross_validation import Search, cross_validate
from farmpipe.solver.penalties import PENALTIES
from tests.simulate import KINDS, default_folds, prepared, simulate


def residual_and_curvature(outcome, score, weights):
    y = outcome.value
    if outcome.kind == "continuous":
        return weights * (y - score), weights
    if outcome.kind == "binary":
        mean = 1 / (1 + np.exp(-score))
        return weights * (y - mean), weights * mean * (1 - mean)
    events = np.flatnonzero(y * weights)
    chance = (outcome.time >= outcome.time[events, None]) * weights * np.exp(score)
    chance /= chance.sum(axis=1, keepdims=True)
    return weights * y - weights[events] @ chance, weights[events] @ (chance * (1 - chance))


def penalty_slope(name, size, curvature, lambda_, outcome_sd):
    return {
        "lasso": lambda_ + 0 * size,
        "elastic_net": lambda_ / 2 * (1 + size / outcome_sd),
        "scad": np.clip((3.7 * lambda_ - curvature * size) / 2.7, 0, lambda_),
        "mcp": np.maximum(lambda_ - curvature * size / 3, 0),
    }[name]


def assert_optimal(training, weights, name, lambda_, step, within):
    outcome, weights = training.data.outcome, weights / weights.sum()
    genes = training.candidates.astype(float)
    score = step.intercept + step.fixed @ training.fixed + step.coefficients @ genes[step.genes]
    residual, curvature = residual_and_curvature(outcome, score, weights)
    genes -= genes @ weights[:, None]
    spread = np.sqrt(genes**2 @ weights)
    genes /= spread[:, None]
    gradient, used = genes @ residual, step.genes
    sd = np.sqrt(np.cov(outcome.value, aweights=weights, ddof=0))
    size = np.abs(step.coefficients) * spread[used]
    slope = penalty_slope(
        name, size, genes[used] ** 2 @ curvature, lambda_, sd if outcome.kind == "continuous" else 1
    )
    np.testing.assert_allclose(gradient[used], np.sign(step.coefficients) * slope, atol=within)
    assert np.abs(np.delete(gradient, used)).max() <= lambda_ * PENALTIES[name].l1_share + within
    np.testing.assert_allclose(np.append(training.fixed @ residual, residual.sum()), 0, atol=within)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", PENALTIES)
@pytest.mark.parametrize("kind", KINDS)
def test_every_gene_of_every_fit_meets_the_optimality_conditions(kind, name, seed, monkeypatch):
    rng = np.random.default_rng(seed)
    n, p = [(60, 600), (150, 40), (90, 300), (70, 200)][seed]
    data = simulate(kind, n=n, p=p, factors=seed, seed=seed, covariates=seed % 2)
    training = prepared("farmselect", data, factors={"number": seed // 2})
    weights = rng.uniform(0.5, 2, (3, n)) * (rng.random((3, n)) > [[0], [0.1], [0.3]])
    if seed == 2:
        # With no margin in the guess, many genes must be found by the proof of optimality.
        monkeypatch.setattr(working_set, "_LIKELY", 1.0)
    solver = path.Solver(training.design, weights, PENALTIES[name])
    checked = 0
    while solver.done < (100 if name in ("lasso", "elastic_net") else 40):
        lambdas = solver.lambdas[solver.done :]
        saturated = solver.advance().saturated
        for fit, row, is_saturated in zip(solver.fits, weights, saturated, strict=True):
            for lambda_, step in zip(lambdas, fit.solutions(is_saturated), strict=False):
                if not step.saturated:
                    assert_optimal(training, row, name, lambda_, step, within=5e-4)
                    checked += 1
    assert checked >= 100


@pytest.mark.parametrize("places", [0, 12])
@pytest.mark.parametrize("name", ["lasso", "elastic_net"])
def test_least_squares_has_the_same_path_when_its_gram_matrix_is_full(name, places, monkeypatch):
    training = prepared("lasso", simulate("continuous", n=60, p=100))
    folds, search = default_folds(training), Search(patience=None)
    roomy = tune(training, folds, name, search, tolerance=1e-13)
    monkeypatch.setattr(null_fit, "MOST_PLACES", places)
    cramped = tune(training, folds, name, search, tolerance=1e-13)
    assert len(cramped.steps[-1].genes) > 2 * places
    np.testing.assert_allclose(cramped.loss, roomy.loss, rtol=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_one_small_lambda_gives_the_same_fit_as_the_path_down_to_it(kind):
    training = prepared("lasso", simulate(kind))
    grid = tune(training, default_folds(training), "lasso", Search(patience=None)).lambdas[:51]
    whole = tune(training, default_folds(training), "lasso", Search(grid, None), tolerance=1e-12)
    alone = tune(
        training, default_folds(training), "lasso", Search(whole.lambdas[[50]]), tolerance=1e-12
    )
    np.testing.assert_array_equal(alone.steps[0].genes, whole.steps[50].genes)
    np.testing.assert_allclose(alone.steps[0].coefficients, whole.steps[50].coefficients, atol=1e-3)
    assert alone.loss[0] == pytest.approx(whole.loss[50], rel=3e-4)


def test_the_folds_stop_fifteen_steps_after_their_minimum_and_the_path_goes_on():
    training = prepared("lasso", simulate(effect=0))
    tuned = cross_validate(
        training.design, training.weights, default_folds(training), PENALTIES["lasso"], first=30
    )
    assert len(tuned.loss) == tuned.best + 16
    assert len(tuned.steps[tuned.best + 15].genes) < 30 < max(len(s.genes) for s in tuned.steps)


@pytest.mark.parametrize("name", ["scad", "mcp"])
def test_nonconvex_fits_converge_when_one_gene_separates_the_classes(name):
    data = simulate(p=5)
    data.expression[0] += 20 * data.outcome.value
    training = prepared(name, data)
    steps = path.solve_path(training.design, training.weights, 5, PENALTIES[name])
    assert len(steps) == 100
    assert_optimal(training, training.weights, name, 0.05 * first_lambda(training), steps[-1], 5e-4)


def first_lambda(training):
    y = training.data.outcome.value
    return np.abs(training.candidates @ (y - y.mean())).max() / len(y)


def test_linear_scad_is_not_stopped_by_a_hump_in_its_held_out_loss():
    rng = np.random.default_rng(2)
    for _ in range(5):
        genes = rng.normal(size=(200, 100)) + rng.normal(size=100)
        outcome = Continuous(rng.uniform(2, 5, 10) @ genes[:10] + rng.normal(size=100))
        training = prepared("scad", Dataset(genes, outcome, np.empty((0, 100))))
        early, whole = (
            tune(training, default_folds(training), "scad", Search(patience=steps))
            for steps in (15, None)
        )
        assert early.best == whole.best > 90


def test_a_hopeless_rise_ends_the_folds_sooner_with_the_same_choice():
    training = prepared("scad", simulate("binary", n=700, p=500))
    folds = training.folds(3, seed=1)
    early, whole = (tune(training, folds, "mcp", Search(patience=steps)) for steps in (100, None))
    assert early.best == whole.best
    rise = 700 * (early.loss - early.loss.min())
    assert rise[-1] > 200 >= rise[-2]
    assert len(early.loss) < len(whole.loss)

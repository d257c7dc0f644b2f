import weakref
from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import hadamard
from scipy.stats import pearsonr
from sklearn.linear_model import Lasso, LinearRegression, Ridge

from farmpipe.methods import blend
from farmpipe.methods.marginal import fit_marginal
from farmpipe.solver.path import Solver
from farmpipe.solver.penalties import PENALTIES
from tests.simulate import KINDS, default_folds, in_batches, method, prepared, simulate


def test_blends_components_carry_the_ridge_of_the_reliable_part_of_the_genes(monkeypatch):
    monkeypatch.setattr(blend, "_LASSO", PENALTIES["lasso"])
    training = prepared("blend", simulate("continuous", n=50))
    variances = training.data.expression.var(axis=1, dtype=float)
    emphasis = np.sqrt(variances / (variances + np.median(variances)))
    np.testing.assert_allclose(blend.reliability(training, 1), emphasis**2)
    components = blend._components(training, emphasis)
    folds = default_folds(training)
    _, part, _ = blend._ridges(training, training.design, folds, components, emphasis, curvature=1)
    fit, genes = part.fit_in(None), training.candidates.T.astype(float)
    left = training.data.outcome.value - genes @ fit.sparse
    ridge = Ridge(alpha=emphasis @ emphasis).fit(genes * emphasis, left)
    np.testing.assert_allclose(fit.weights - fit.sparse, emphasis * ridge.coef_, atol=1e-4)


def test_blends_farmselect_is_a_ridge_on_the_factors_and_genes_adjusted_for_them():
    training = prepared("blend", simulate("continuous", n=50))
    genes, emphasis = (
        training.candidates.astype(float),
        np.random.default_rng(0).uniform(0.5, 1, 150),
    )
    components = blend._components(training, emphasis)
    fit = blend._farmselect(training, default_folds(training), components, emphasis, 1)[0].fit_in(
        None
    )
    vectors, singular, _ = np.linalg.svd(genes.T * emphasis, full_matrices=False)
    scores = (vectors * singular)[:, :5]
    adjusted = genes.T - LinearRegression().fit(scores, genes.T).predict(scores)
    ridge = Ridge(alpha=emphasis @ emphasis / 0.2).fit(scores, training.response.value)
    expected = ridge.predict(scores) + adjusted @ fit.sparse
    assert fit.sparse.any()
    np.testing.assert_allclose(fit.intercept + fit.weights @ genes, expected, atol=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_farmselect_takes_the_weight_where_genes_act_beside_strong_factors(kind):
    data = simulate(kind, n=300, p=1500, factors=4, effect=(1.0, -1.0, 1.0), covariates=1)
    training = prepared("blend", in_batches(data, 2))
    blended = blend.fit_blend(training, default_folds(training))
    table = blended.tables()["blend"]
    assert table["fit"][-1] == "FarmSelect" and table["weight"][-1] > 0.5
    assert set(np.argsort(-np.abs(blended.beside_factors))[:3]) == {0, 1, 2}


def test_farmselect_has_no_weight_where_its_genes_gain_no_more_than_chance(monkeypatch):
    training = prepared("blend", simulate("binary", p=1000, effect=0.0, factor_effect=2.0))
    folds = default_folds(training)
    assert blend.fit_blend(training, folds).tables()["blend"]["weight"][-1] == 0
    monkeypatch.setattr(blend, "CHANCE_GAIN", -1)
    assert blend.fit_blend(training, folds).tables()["blend"]["weight"][-1] > 0


def test_the_blends_mcp_is_firm_thresholding_with_a_gamma_of_two_on_orthogonal_genes():
    training = prepared("blend", simulate("continuous", n=64, p=3))
    genes, effects = hadamard(64)[1:4].astype(np.float32), np.array([0.5, 1.5, 3.0])
    response = training.response._replace(value=effects @ genes)
    design = training.design._replace(response=response, genes=genes)
    solver = Solver(design, training.weights[None], blend._MCP, np.array([4.0, 1.0]))
    step = solver.extend([], most_genes=3)[-1]
    np.testing.assert_array_equal(step.genes, [1, 2])
    np.testing.assert_allclose(step.coefficients, [(1.5 - 1) / (1 - 1 / 2), 3], atol=1e-3)


def test_emphasis_divides_a_genes_lasso_penalty():
    training = prepared("blend", simulate("continuous"))
    emphasis = np.random.default_rng(0).uniform(0.2, 1, 150)
    design = training.design._replace(emphasis=emphasis)
    solver = Solver(design, training.weights[None], PENALTIES["lasso"], np.array([0.3, 0.1]))
    step = solver.extend([], most_genes=len(emphasis))[-1]
    lasso = Lasso(0.1, tol=1e-10).fit(training.candidates.T * emphasis, design.response.value)
    np.testing.assert_array_equal(step.genes, np.flatnonzero(lasso.coef_))
    np.testing.assert_allclose(step.coefficients, (emphasis * lasso.coef_)[step.genes], atol=1e-3)


def test_the_marginal_score_has_fifth_powers_of_t_and_the_slope_of_its_held_out_scores():
    training = prepared("blend", simulate("continuous", p=30, factors=0))
    genes, outcome, folds = training.candidates, training.response.value, default_folds(training)

    def standardised_score(rows):
        of_fold = genes[:, rows]  # The folds keep the scale of the whole training set.
        r = pearsonr(of_fold, outcome[None, rows], axis=1).statistic * of_fold.std(axis=1)
        score = (r / np.sqrt(1 - r**2)) ** 5 @ genes
        return (score - score[rows].mean()) / score[rows].std()

    held_out = sum(standardised_score(train) * test for train, test in zip(*folds, strict=True))
    line = LinearRegression().fit(held_out[:, None], outcome)
    expected = line.predict(standardised_score(slice(None))[:, None])
    fit = fit_marginal(training, folds, np.ones(30))
    np.testing.assert_allclose(fit.intercepts[0] + fit.weights[0] @ genes, expected, atol=0.01)
    assert fit.loss == pytest.approx(
        np.mean((line.predict(held_out[:, None]) - outcome) ** 2), 1e-3
    )


@pytest.mark.parametrize("kind", KINDS)
def test_the_marginal_score_passes_over_a_gene_that_only_repeats_a_covariate(kind):
    data = in_batches(simulate(kind, n=200, p=30, factors=0, covariates=1, age_effect=2), 2)
    expression = data.expression.copy()
    expression[9] = data.covariates[0] / 10
    training = prepared("blend", replace(data, expression=expression))
    weights = fit_marginal(training, default_folds(training), np.ones(30)).weights[0]
    assert weights[:3].sum() > 0.9 * np.abs(weights).sum() and abs(weights[9]) < 1e-6


@pytest.mark.parametrize("name", ["blend", "panel", "lasso"])
def test_a_fit_frees_its_matrices_without_the_garbage_collector(name):
    training = prepared(name, simulate("binary", n=50))
    matrix = weakref.ref(training.scaled.values)
    method(name).fit(training).fold_scores()
    del training
    assert matrix() is None


@pytest.mark.parametrize("name", ["blend", "panel", "lasso", "farmselect"])
def test_a_folds_scores_of_its_held_out_samples_are_not_overfitted(name):
    fitted, unseen = [], []
    for seed in range(8):
        population = simulate("continuous", n=560, p=300, effect=1.0, seed=seed)
        data, new = population.split(np.arange(60), np.arange(60, 560))
        result = method(name).fit(prepared(name, data))
        folds, truth = result.fold_scores(), data.outcome.value
        new_error = np.mean((result.breakdown(new)["score"] - new.outcome.value) ** 2)
        fitted.append(np.mean((result.breakdown(data)["score"] - truth) ** 2) / new_error)
        unseen.append(np.mean(((folds.scores * folds.held_out).sum(0) - truth) ** 2) / new_error)
    assert np.mean(unseen) == pytest.approx(1, abs=0.2) and np.mean(fitted) < 0.75

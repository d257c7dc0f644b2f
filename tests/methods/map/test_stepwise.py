import gc
import weakref
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm

from farmpipe.core.outcomes import Continuous, WeightedBinary
from tests.methods.map.brute_force import exact_log_posterior, penalised_fit
from tests.methods.map.fits import correlated, fit_map, training_of
from tests.simulate import KINDS, dataset, method, outcome_of, simulate


def subsets(p):
    return [genes for k in range(p + 1) for genes in combinations(range(p), k)]


def sparse(kind, n=120, p=400, seed=0):
    """Genes 0 to 2 act strongly, and all genes load on one factor."""
    return simulate(kind, n=n, p=p, factors=1, effect=(3, -3, 3), seed=seed)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(12))
def test_search_finds_the_optimum_and_tabulates_exact_odds(kind, seed):
    training = training_of(correlated(kind, seed))
    exact = exact_log_posterior(training)
    best = max(exact, key=exact.get)
    result = method("map").fit(training)
    assert tuple(result.selected) == best
    tables = result.tables()
    models, genes = tables["competing_models"], tables["competing_genes"]
    rivals = [tuple(genes["gene"][genes["rank"] == rank]) for rank in models["rank"]]
    assert rivals[0] == best and [len(rival) for rival in rivals] == list(models["size"])
    odds = [exact[rival] - exact[best] for rival in rivals]
    np.testing.assert_allclose(models["log_posterior"], odds, atol=1e-4)
    by_size = tables["posterior_by_size"]
    assert by_size["size"][by_size["chosen"]] == [len(best)]
    assert by_size["log_posterior"][by_size["chosen"]] == [0] == by_size["log_posterior"].max()
    assert by_size["probability"].sum() == pytest.approx(1)


@pytest.mark.parametrize("seed", range(4))
def test_censoring_weights_enter_the_posterior_and_the_coefficients(seed):
    data = correlated("binary", seed, n=100)
    rng, event = np.random.default_rng(seed), data.outcome.value
    time = np.where(event, rng.uniform(0, 1, 100), 2.0)
    outcome = WeightedBinary(event, time, rng.uniform(0, 1, 150), horizon=1.0)
    training = training_of(replace(data, outcome=outcome))
    assert training.weights.std() > 0.2
    exact, result = exact_log_posterior(training), method("map").fit(training)
    assert tuple(result.selected) == max(exact, key=exact.get)
    expected = penalised_fit(training, result.selected)[1][2:]
    np.testing.assert_allclose(result.coefficients, expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("prior", ["aic", "bic"])
def test_aic_and_bic_choose_as_statsmodels_does(prior, seed):
    data = correlated("continuous", seed)

    def criterion(genes):
        columns = np.vstack([np.ones(len(data)), data.covariates, data.expression[list(genes)]])
        return getattr(sm.OLS(data.outcome.value, columns.T).fit(), prior)

    result = fit_map(data, prior=prior)
    assert tuple(result.selected) == min(subsets(7), key=criterion)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("settings", "each"),
    [
        ({"prior": "ric"}, 2 * np.log(7)),
        ({"prior": "binomial", "xi": 0.2, "g": 8}, 2 * (1 + 1 / 8) * np.log(3 * 0.8 / 0.2)),
    ],
)
def test_known_variance_minimises_rss_plus_the_penalty(settings, each, seed):
    training = training_of(correlated("continuous", seed))
    best = min(subsets(7), key=lambda g: penalised_fit(training, g)[0] + 2.5 * each * len(g))
    assert tuple(fit_map(training.data, variance=2.5, **settings).selected) == best


@pytest.mark.parametrize("kind", KINDS)
def test_frozen_model_gives_the_scores_of_the_fit(kind):
    data = sparse(kind)
    training = training_of(data, factors=1)
    result = method("map").fit(training)
    genes = training.candidates[result.selected]
    beta = penalised_fit(training, result.selected)[1]
    expected = beta[1:] @ np.vstack([training.fixed, genes / genes.std(axis=1)[:, None]])
    expected += beta[0] * (kind != "survival")
    found = result.model.score(data.expression, data.covariates)
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "settings", [{}, {"g": "hyper"}, {"g": 50}, {"q": "em"}, {"prior": "binomial"}], ids=str
)
def test_every_prior_recovers_clear_genes_and_rejects_noise(kind, settings):
    data = sparse(kind)
    assert list(fit_map(data, 1, **settings).selected) == [0, 1, 2]
    noise = replace(data, outcome=data.outcome.take(np.random.default_rng(0).permutation(120)))
    assert not len(fit_map(noise, 1, **settings).selected)


def test_em_estimates_the_share_of_true_genes_with_g_equal_to_n():
    used = fit_map(sparse("continuous"), 1, prior="binomial").tables()
    values = dict(zip(*used["hyperparameters"].values(), strict=True))
    assert values == pytest.approx({"g": 120, "xi": 3 / 400}, rel=0.2)


def test_a_gene_that_only_corrects_its_near_twin_is_found():
    rng = np.random.default_rng(0)
    genes = rng.normal(size=(3000, 150))
    genes[1] = 0.995 * genes[0] + 0.1 * genes[1]
    outcome = outcome_of("continuous", 12 * genes[0] - 8 * genes[1], rng)
    assert list(fit_map(dataset(outcome, genes)).selected) == [0, 1]


def test_a_note_says_when_the_cap_binds():
    data = sparse("continuous", n=42)
    capped = fit_map(data, 1, prior="aic")
    assert len(capped.selected) == 20 and "cap of 20 genes" in capped.notes[0]
    assert not fit_map(data, 1).notes


def test_saturated_models_count_as_one():
    rng = np.random.default_rng(0)
    genes = rng.normal(size=(5, 80))
    outcome = outcome_of("continuous", (3, -2, 4, -5, 1) @ genes, rng)
    result = fit_map(dataset(outcome, genes), factors=1)
    assert len(result.selected) == 4 and not result.notes


@pytest.mark.parametrize("search", ["stepwise", "ssvs"])
def test_exact_fits_and_duplicate_genes_add_no_spurious_gene(search):
    genes = np.random.default_rng(0).normal(size=(50, 40)).astype(np.float32)
    genes[1] = genes[0]
    exact = Continuous(1e4 + 2.0 * genes[0].astype(float) - genes[2])
    result = fit_map(dataset(exact, genes), search=search, steps=100)
    assert list(result.selected) in ([0, 2], [1, 2])
    for explained in (
        dataset(exact, genes, covariates=exact.value[None]),
        dataset(Continuous(np.full(40, 0.1)), genes),
    ):
        assert not len(fit_map(explained, search=search, steps=100).selected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n", "p"), [(2, 3), (3, 1), (4, 20), (7, 2), (30, 1)])
@pytest.mark.parametrize("settings", [{}, {"search": "ssvs", "g": "hyper", "q": "em"}], ids=str)
def test_tiny_problems_give_finite_models(kind, n, p, settings):
    rng = np.random.default_rng(n)
    outcome = replace(outcome_of(kind, np.zeros(n), rng), value=np.arange(n) % 2.0)
    data = dataset(outcome, rng.normal(size=(p, n)))
    result = fit_map(data, steps=100, **settings)
    assert np.isfinite(result.model.score(data.expression, data.covariates)).all()
    assert np.isfinite(result.tables()["posterior_by_size"]["log_posterior"]).all()


def test_a_separating_covariate_leaves_the_fit_finite_and_is_noted():
    data = sparse("binary")
    data = replace(data, covariates=data.outcome.value[None])
    result = fit_map(data, 1)
    assert not len(result.selected) and "perfectly" in result.notes[0]
    assert np.abs(result.model.score(data.expression, data.covariates)).max() < 10


def test_genes_are_named_by_their_rows_in_the_unfiltered_matrix():
    data = sparse("continuous")
    padded = dataset(data.outcome, np.vstack([np.zeros((2, 120)), data.expression]))
    result = fit_map(padded, 1, search="ssvs", steps=200)
    tables = result.tables()
    for genes in (result.selected, tables["competing_genes"]["gene"], tables["inclusion"]["gene"]):
        assert sorted(genes[:3]) == [2, 3, 4]


def test_a_result_does_not_keep_the_matrix_alive():
    training = training_of(sparse("binary"), 1)
    fit_map(sparse("binary"), 1)
    matrix = weakref.ref(training.candidates)
    gc.disable()
    try:
        result = method("map", map={"search": "ssvs", "steps": 100}).fit(training)
        del training
        assert matrix() is None and result.tables()
    finally:
        gc.enable()


@pytest.mark.parametrize("value", [3.7, -1e9 / 7, 1e-9 / 3])
def test_the_rounding_errors_of_a_constant_outcome_select_no_gene(value):
    for seed in range(20):
        data = replace(simulate(seed=seed), outcome=Continuous(np.full(80, value)))
        assert not len(fit_map(data, factors=2).selected)

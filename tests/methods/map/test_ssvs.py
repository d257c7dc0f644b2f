import numpy as np
import pytest

from farmpipe.methods.base import Account
from farmpipe.methods.map import space, ssvs
from tests.methods.map.brute_force import exact_log_posterior
from tests.methods.map.fits import correlated, fit_map, training_of
from tests.simulate import (
    KINDS,
    dataset,
    method,
    outcome_of,
)


def exact_and_sampled(data, steps=5000):
    """Each gene's inclusion probability, then the probability of each size."""
    training = training_of(data)
    posterior, p = exact_log_posterior(training, g=len(data)), len(data.expression)
    odds = np.exp(np.array(list(posterior.values())) - max(posterior.values()))
    members = np.array([np.isin(np.arange(p), genes) for genes in posterior])
    exact = np.append(odds @ members, np.bincount(members.sum(axis=1), odds)) / odds.sum()
    result = fit_map(data, search="ssvs", steps=steps)
    assert not result.notes and tuple(result.selected) == max(posterior, key=posterior.get)
    inclusion, by_size = result.tables()["inclusion"], result.tables()["posterior_by_size"]
    sampled = np.zeros(2 * p + 1)
    sampled[inclusion["gene"]] = inclusion["probability"]
    sampled[p + by_size["size"]] = by_size["probability"]
    return exact, sampled


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(2))
def test_inclusion_and_size_match_the_exact_posterior(kind, seed):
    exact, sampled = exact_and_sampled(correlated(kind, seed))
    np.testing.assert_allclose(sampled, exact, atol=0.025)


@pytest.mark.parametrize("kind", KINDS)
def test_two_genes_correlated_at_099_share_their_probability(kind):
    rng = np.random.default_rng(2)
    genes = rng.normal(size=(6, 80))
    genes[1] = 0.99 * genes[0] + np.sqrt(1 - 0.99**2) * genes[1]
    exact, sampled = exact_and_sampled(dataset(outcome_of(kind, 1.2 * genes[0], rng), genes))
    assert exact[:2].min() > 0.1 and exact[:2].max() < 0.95
    np.testing.assert_allclose(sampled, exact, atol=0.025)


def test_wrong_forecasts_leave_the_posterior_exact(monkeypatch):
    forecast = space.ModelSpace.additions

    def distorted(self, support):
        gains, shortlist = forecast(self, support)
        return space.Additions(gains + np.linspace(-3, 3, len(gains)), shortlist)

    monkeypatch.setattr(space.ModelSpace, "additions", distorted)
    exact, sampled = exact_and_sampled(correlated("continuous", 0), steps=10_000)
    np.testing.assert_allclose(sampled, exact, atol=0.025)


def test_the_seed_fixes_the_chains():
    data = correlated("binary", 0)
    first, again, other = (
        fit_map(data, seed=seed, search="ssvs", steps=100).tables()["inclusion"]
        for seed in (1, 1, 2)
    )
    assert list(first["probability"]) == list(again["probability"]) != list(other["probability"])


def test_chains_that_disagree_are_noted():
    """Two genes act only through their tiny difference, so a chain without them stays so."""
    rng = np.random.default_rng(0)
    genes = rng.normal(size=(40, 60))
    outcome = outcome_of("continuous", 3 * genes[1], rng)
    genes[1] = genes[0] + 0.02 * genes[1]
    result = fit_map(dataset(outcome, genes), search="ssvs", steps=100, q=1e-4)
    assert "chains disagree" in result.notes[0]
    assert result.tables()["inclusion"]["highest"][0] == 1
    assert result.tables()["inclusion"]["lowest"][0] == 0


def test_the_sentence_gives_the_steps_that_were_really_run(monkeypatch):
    sample, rounds = ssvs.sample, []

    def counted(*arguments):
        for chains in sample(*arguments):
            rounds.append(len(chains))
            yield chains

    monkeypatch.setattr(ssvs, "sample", counted)
    data, sampler = correlated("binary", 0), method("map", map={"search": "ssvs", "steps": 100})
    tables = sampler.fit(training_of(data)).tables()
    sentence = sampler.sentence(Account(data.outcome, True, tables, cite="[{}]".format))
    assert len(rounds) > 1
    assert f"in {rounds[0]} chains of {100 * len(rounds)} steps" in sentence

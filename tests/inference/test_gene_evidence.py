from collections import Counter
from dataclasses import replace
from itertools import combinations
from math import comb

import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.special import expit

from farmpipe.core.outcomes import Binary, Continuous
from farmpipe.inference import gene_evidence as module
from farmpipe.inference.background import background_of
from farmpipe.inference.gene_evidence import credible_sets, gene_evidence
from farmpipe.inference.reported_sets import reported_sets
from farmpipe.methods.map.visits import Visits
from tests.methods.map.fits import correlated, training_of
from tests.simulate import KINDS, dataset, in_batches, outcome_of, simulate

LEVELS = {0: 0.75} | dict.fromkeys([0.25, 0.5, 1, 2, 4, 8, 16], 0.25 / 7)
"""The background's variances, with their prior probabilities."""


def weighed(data, factors=0):
    return gene_evidence(training_of(data, factors), np.random.default_rng(1))


def sets_of(data, factors=0):
    return sorted(sorted(genes) for genes, *_ in reported_sets(weighed(data, factors).tables, 0.1))


def noise(p=200, n=100, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(p, n)), rng


def assert_probabilities(data, odds, tolerance):
    """`odds` are those of every set of genes."""
    members = np.array([np.isin(np.arange(len(data.expression)), genes) for genes in odds])
    exact = np.array(list(odds.values())) @ members / sum(odds.values())
    assert 0.1 < exact.mean() < 0.9
    found = weighed(data).columns("probabilities")
    np.testing.assert_allclose(found["probability"], exact[found["gene"]], atol=tolerance)


def background_root(genes, count):
    """The (count, n) root of the kernel of probabilistic PCA, less its noise."""
    _, singular, vectors = np.linalg.svd(genes, full_matrices=False)
    shares = singular**2 / np.sum(singular**2)
    variances = shares[:count, None] - shares[count:].mean()
    return np.sqrt(genes.shape[1] * variances) * vectors[:count]


def models(p):
    """Yield every set of genes with its prior odds."""
    for size in range(p + 1):
        for chosen in combinations(range(p), size):
            yield chosen, 0.75**size / comb(p, size)


def test_a_continuous_outcome_gets_the_exact_posterior():
    data = correlated("continuous", 1)
    training = training_of(data)
    contrasts = null_space(np.vstack([np.ones(60), training.fixed]))
    y, genes = data.outcome.value @ contrasts, training.candidates @ contrasts
    root = background_root(training.candidates, 2) @ contrasts
    odds = Counter()
    for variance, chance in LEVELS.items():
        rest = np.eye(len(y)) + variance * root.T @ root
        for chosen, prior in models(7):
            x = genes[list(chosen)]
            effects = x.T @ np.linalg.inv(x @ np.linalg.solve(rest, x.T)) @ x
            for covariance in rest + 15 * effects, rest + 60 * effects:
                squares = y @ np.linalg.solve(covariance, y) / (y @ y)
                likelihood = squares ** (-len(y) / 2) / np.sqrt(np.linalg.det(covariance))
                odds[chosen] += chance * prior * likelihood
    assert_probabilities(data, odds, 0.03)


def test_a_binary_outcome_is_close_to_the_integral_over_its_prior():
    genes, rng = noise(p=4, n=80)
    genes += 0.7 * rng.normal(size=80)
    data = dataset(outcome_of("binary", 0.7 * genes[0] + 0.4 * genes[1], rng), genes)
    scaled, signs = training_of(data).candidates, 2 * data.outcome.value - 1
    effects, intercepts = rng.normal(size=(30_000, 5)), rng.uniform(-1.5, 1, (30_000, 1))
    variances = rng.choice(list(LEVELS), (30_000, 1), p=list(LEVELS.values()))
    rest = intercepts + np.sqrt(variances) * effects[:, 4:] @ background_root(scaled, 1)
    odds = {}
    for chosen, prior in models(4):
        scores = rest + effects[:, chosen] @ scaled[list(chosen)]
        odds[chosen] = prior * (2 * expit(signs * scores)).prod(axis=1).mean()
    assert_probabilities(data, odds, 0.05)


def with_structure(rng, p=600, n=150):
    """Genes that follow twelve components of falling strength, which are returned too."""
    components = rng.normal(size=(12, n))
    loadings = rng.normal(size=(p, 12)) * (rng.random((p, 12)) < 0.15) * np.linspace(2, 1, 12)
    return loadings @ components + rng.normal(size=(p, n)), components


def test_the_background_is_the_leading_part_of_the_kernel():
    genes = with_structure(np.random.default_rng(0))[0].astype(np.float32)
    genes -= genes.mean(axis=1, keepdims=True)
    scores, shares = background_of(genes)
    root = background_root(genes, 32)
    np.testing.assert_allclose(scores.T * shares @ scores, root.T @ root, atol=0.03)


@pytest.mark.parametrize("kind", KINDS)
def test_a_gene_does_not_stand_in_for_many_weak_ones(kind, monkeypatch):
    monkeypatch.setattr(module, "modules_around", lambda space, _: space.candidates[:0])
    rng = np.random.default_rng(0)
    genes = with_structure(rng)[0]
    weak = rng.normal(size=len(genes)) @ genes
    genes[0] = rng.normal(size=150)
    outcome = outcome_of(kind, 2 * weak / weak.std() + 2 * genes[0], rng)
    assert sets_of(dataset(outcome, genes)) == [[0]]


@pytest.mark.parametrize("kind", KINDS)
def test_markers_do_not_stand_in_for_a_hidden_cell_type(kind):
    rng = np.random.default_rng(0)
    genes, share = with_structure(rng)[0], rng.normal(size=150)
    genes[:8] = 1.5 * share + rng.normal(size=(8, 150))
    assert sets_of(dataset(outcome_of(kind, 2 * share, rng), genes)) == []
    assert sets_of(dataset(outcome_of(kind, 2 * genes[3], rng), genes)) == [[3]]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("p", [1, 2, 3])
def test_a_few_genes_are_weighed_too(kind, p):
    genes, rng = noise(p=p)
    assert sets_of(dataset(outcome_of(kind, 2 * genes[0], rng), genes)) == [[0]]


@pytest.mark.parametrize("kind", KINDS)
def test_twins_share_a_set_and_a_lone_gene_has_its_own(kind):
    genes, rng = noise(n=150)
    outcome = outcome_of(kind, 1.5 * (genes[0] - genes[5]), rng)
    genes[1] = -genes[0]
    evidence = weighed(dataset(outcome, genes))
    sets = reported_sets(evidence.tables, 0.02)
    assert sorted(sorted(genes) for genes, *_ in sets) == [[0, 1], [5]]
    by_gene = dict(zip(*evidence.columns("probabilities").values(), strict=True))
    assert [by_gene[0], by_gene[1], by_gene[5]] == pytest.approx([0.5, 0.5, 1], abs=0.06)


@pytest.mark.parametrize("kind", KINDS)
def test_what_factors_covariates_and_batches_explain_is_no_evidence(kind):
    data = simulate(kind, n=150, effect=(2.0,), factor_effect=1.5, covariates=1, age_effect=1.5)
    data.expression[7] = data.covariates[0] / 10 + noise(1, 150, seed=5)[0][0] / 4
    assert sets_of(in_batches(data, 3), factors=2) == [[0]]


def test_batches_that_differ_in_risk_give_no_set():
    genes, rng = noise()
    batches = np.arange(100) % 2
    genes[0] += 5 * batches
    outcome = outcome_of("survival", 3.0 * batches, rng)
    assert sets_of(dataset(outcome, genes)) == [[0]]
    assert sets_of(dataset(replace(outcome, batches=batches), genes)) == []


def test_copies_of_a_patient_count_once():
    genes, rng = noise(n=24)
    patients = np.repeat(np.arange(24), 5)
    data = dataset(outcome_of("continuous", np.zeros(24), rng).take(patients), genes[:, patients])
    data.expression[...] += 0.2 * noise(n=120, seed=1)[0]
    as_strangers, as_copies = weighed(data), weighed(replace(data, groups=patients))
    expected_genes = [
        each.columns("probabilities")["probability"].sum() for each in (as_strangers, as_copies)
    ]
    assert expected_genes[0] > 5 and expected_genes[1] < 2
    assert reported_sets(as_copies.tables, 0.5) == []


def test_one_extreme_sample_proves_nothing():
    genes, rng = noise()
    value = rng.normal(size=100)
    genes[0, 0] = value[0] = 15
    assert sets_of(dataset(Continuous(value), genes)) == []


def test_a_gene_does_not_stand_in_for_a_missing_covariate():
    genes, rng = noise(n=200)
    outcome, age = outcome_of("continuous", 3 * genes[0], rng), genes[:1].copy()
    genes[0] += 0.3 * rng.normal(size=200)
    age[0, :80] = np.nan
    evidence = weighed(dataset(outcome, genes, age))
    assert reported_sets(evidence.tables, 0.1) == []
    assert "120 of 200 samples" in evidence.facts["notes"][0]


def test_a_gene_that_follows_depth_has_no_evidence():
    genes, rng = noise(n=200)
    data = dataset(outcome_of("binary", 2 * (genes[0] + genes[1]), rng), genes)
    assert sets_of(data) == [[0], [1]]
    depth = 20 + 0.3 * genes[0] + 0.02 * rng.normal(size=200)
    assert sets_of(replace(data, log_depth=depth)) == [[1]]
    separated = weighed(replace(data, log_depth=20 + 3 * data.outcome.value))
    assert not len(separated.columns("probabilities")["gene"])
    assert "sequencing depth" in separated.facts["notes"][0]


def test_samples_with_every_covariate_may_all_be_of_one_class():
    genes, rng = noise(n=40)
    value = 1.0 * (np.arange(40) < 20)
    age = np.where(value, rng.normal(size=40), np.nan)[None]
    assert "share one outcome" in weighed(dataset(Binary(value), genes, age)).facts["notes"][0]


def test_a_set_that_one_chain_lacks_is_not_reported(monkeypatch):
    chains = [Counter({(0, 1): 10})] * 3 + [Counter({(0,): 10})]
    monkeypatch.setattr(module, "sample_models", lambda *_: chains)
    genes, rng = noise()
    evidence = weighed(dataset(outcome_of("binary", genes[0], rng), genes))
    assert list(evidence.columns("sets")["probability"]) == [1, 0.75]
    assert [list(genes) for genes, *_ in reported_sets(evidence.tables, 0.5)] == [[0]]
    assert "disagree on 1 credible set" in evidence.facts["notes"][0]


def test_a_set_is_small_pure_and_counts_a_model_once():
    genes = noise(30, 500)[0]
    genes[:12] += 3 * genes[29]
    genes[20:22] += 3 * genes[28]
    spread = Counter({(gene,): 10 for gene in range(12)})
    visits = Visits.of([spread], 30)
    (found,) = credible_sets(visits, [genes])
    assert len(found) == 10 and visits.of_any(found) == pytest.approx(10 / 12)
    assert credible_sets(Visits.of([Counter({(15,): 4, (16,): 4, (): 2})], 30), [genes]) == []
    assert credible_sets(Visits.of([Counter({(20, 21): 4, (): 6})], 30), [genes]) == []


@pytest.mark.parametrize(("fdr", "count"), [(0.005, 0), (0.05, 1), (0.1, 2), (0.2, 3)])
def test_sets_are_reported_while_their_mean_error_is_allowed(fdr, count):
    numbers = np.arange(1, 4)
    sets = {"set": numbers, "probability": np.array([0.99, 0.85, 0.6]), "agreed": [True] * 3}
    found = reported_sets({"sets": sets, "members": {"set": numbers, "gene": numbers}}, fdr)
    assert [genes.item() for genes, *_ in found] == list(numbers[:count])

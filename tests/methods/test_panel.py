from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from farmpipe.core.counts import Counts
from farmpipe.core.dataset import Dataset
from farmpipe.core.gene_lists import GeneLists
from farmpipe.methods.panel import choice
from farmpipe.methods.panel.imitation import OFFSET_SDS, Imitation
from farmpipe.methods.panel.joint import JointImitation
from farmpipe.methods.panel.method import STANDARDISED, panel
from tests.simulate import (
    KINDS,
    dataset,
    default_folds,
    in_batches,
    outcome_of,
    prepared,
    read_counts,
    simulate,
    trained,
)


@pytest.fixture(params=[False, True], ids=["free", "summing to zero"])
def problem(request):
    training, rng = prepared("panel", simulate(p=40, covariates=1)), np.random.default_rng(0)
    genes, weights, ridge = training.candidates, rng.normal(size=40), rng.uniform(10, 30, 40)
    covariate, sds = training.fixed / np.sqrt(80), training.scaled.scale
    return Imitation(genes, weights @ genes, covariate, ridge, weights / 2, sds, request.param)


def objective(problem, chosen):
    """The least objective, with the ridge and the offset written as further samples."""
    root, slots = np.sqrt(problem.ridge), np.eye(40)[chosen]
    offset = problem.sums_to_zero * OFFSET_SDS * np.sqrt(80) * np.median(problem.sds) / problem.sds
    if len(chosen) == 1:
        offset = np.zeros(40)
    genes = np.hstack([problem.genes[chosen], slots * root, offset[chosen, None]])
    design = np.vstack([genes, np.append(problem.covariates, np.zeros(41))])
    target = np.concatenate([problem.target, root * problem.prior, [0]])
    return np.linalg.lstsq(design.T, target)[1][0]


def fitted(data, size=17, sum_to_zero=True, **lists):
    training = prepared("panel", data)
    return panel(training, default_folds, size, size, sum_to_zero, GeneLists(**lists))


def auc(result, test):
    return roc_auc_score(test.outcome.value, result.model.score(test.expression, test.covariates))


def counted(counts, signal):
    """A cohort of counts, whose outcome follows `signal` of their log expression."""
    reads = Counts(counts.astype(np.float32), len(counts))
    profile = reads.profile()
    expression = reads.log_expression(profile)
    outcome = outcome_of("binary", signal(expression), np.random.default_rng(0))
    return replace(dataset(outcome, expression), floors={0: reads.expression_floor(profile)})


def test_forward_selection_adds_the_gene_that_a_full_search_would(problem):
    expected = []
    for _ in range(8):
        others = set(range(40)) - set(expected)
        expected.append(min(others, key=lambda gene: objective(problem, [*expected, gene])))
    assert (
        JointImitation([problem]).forward_selection(np.ones(40, dtype=bool), 8).tolist() == expected
    )


def test_replacements_are_ranked_as_a_full_search_would(problem):
    chosen = np.array([3, 11, 20, 7])
    others = np.setdiff1d(np.arange(40), chosen)
    for place, gains in enumerate(problem.replacement_gains(chosen)):
        rest = np.delete(chosen, place)
        expected = sorted(others, key=lambda gene: objective(problem, [*rest, gene]))
        assert others[np.argsort(-gains[others])][:5].tolist() == expected[:5]


@pytest.mark.parametrize("kind", KINDS)
def test_panels_are_nested_and_ignore_a_samples_offset(kind):
    data = in_batches(simulate(kind, effect=2, covariates=1), 2)
    result, smaller = trained("panel", data, panel={"size": 6}), set()
    assert len(result.selected) == 6
    offsets = np.random.default_rng(0).normal(0, 3, len(data))
    for limit, part in result.by_size.items():
        model = part.model
        assert smaller <= set(part.selected) and len(part.selected) <= limit
        np.testing.assert_array_equal(model.genes, part.selected)
        moved = model.score(data.expression + offsets, data.covariates)
        is_unmoved = np.allclose(moved, model.score(data.expression, data.covariates), atol=1e-9)
        assert is_unmoved == model.sums_to_zero == (limit > 1)
        smaller = set(part.selected)


def test_the_constraint_can_be_turned_off_and_a_single_gene_goes_without():
    data = simulate(effect=2, factors=0)
    free = trained("panel", data, panel={"size": 3, "sum_to_zero": False})
    assert free.selected.tolist() == [0, 1, 2] and min(free.model.weights) > 0
    assert not free.model.sums_to_zero and not free.notes
    single = trained("panel", data, panel={"size": 1})
    assert single.model.weights[0] > 0 and single.notes == (choice.ONE_GENE,)


def test_a_panel_too_small_to_balance_its_genes_says_what_that_costs():
    result = fitted(simulate(n=300, effect=2, factors=0), size=3)
    assert result.model.sums_to_zero and "Raise panel.size" in result.notes[0]


def test_further_genes_cost_nothing_where_samples_are_many():
    options = {"p": 200, "factors": 0, "effect": (1.0, -1.0, 1.0)}
    result, test = fitted(simulate(n=2000, **options)), simulate(n=4000, seed=1, **options)
    truth = np.array([1, -1, 1]) / test.expression[:3].std(axis=1) @ test.expression[:3]
    assert auc(result, test) > roc_auc_score(test.outcome.value, truth) - 0.01


def test_a_true_gene_that_varies_little_keeps_its_weight():
    options = {"n": 150, "p": 500, "effect": (2.0,), "loaded": False}
    data, test = simulate(**options), simulate(**options | {"n": 2000, "seed": 1})
    for samples in (data, test):
        samples.expression[0] /= 3
    assert auc(fitted(data), test) > roc_auc_score(test.outcome.value, test.expression[0]) - 0.05


@pytest.mark.parametrize(("p", "lists"), [(2, {}), (150, {"include": ((0,), (1,))})])
def test_two_genes_that_both_rise_keep_free_weights(p, lists):
    result = fitted(simulate(n=200, p=p, effect=(2.0, 2.0), factors=0), size=2, **lists)
    assert min(result.model.weights) > 0 and not result.model.sums_to_zero
    assert result.notes == (choice.NOTHING_TO_BALANCE,)


def test_z_scores_get_a_note():
    data = simulate(effect=2)
    scaled = replace(data, expression=prepared("panel", data).candidates)
    assert STANDARDISED in fitted(scaled).notes and STANDARDISED not in fitted(data).notes


def test_a_panel_of_counts_scores_its_own_reads_at_a_quarter_of_the_depth():
    counts = read_counts(600, 120)
    high = np.flatnonzero(counts.mean(axis=1) > 200)[:4]
    weights = np.array([3, -3, 3, -3])
    data = counted(counts, lambda genes: weights @ genes[high] - np.mean(weights @ genes[high]))
    model = fitted(data).model
    thinned = np.log2(1 + np.random.default_rng(0).binomial(counts, 0.25))
    whole, alone = (model.score(values, data.covariates) for values in (data.expression, thinned))
    assert np.corrcoef(whole, alone)[0, 1] > 0.95 and abs(np.mean(whole - alone)) < whole.std() / 10


def test_counts_keep_a_gene_that_is_on_or_off_if_no_other_stands_in():
    counts = read_counts(600, 120)
    counts[0] = np.arange(120) % 2 * 500
    result = fitted(counted(counts, lambda genes: genes[0] - 4))
    assert 0 in result.selected and result.notes == (choice.LOW_GENES,)


def test_the_lists_are_honoured_at_every_size():
    lists = {"include": ((40,), (1, 50)), "exclude": (0,), "candidates": tuple(range(30))}
    result = fitted(simulate(n=150, effect=(2.0, 2.0, -2.0), factors=0), size=5, **lists)
    assert len(result.selected) == 5 and {1, 2, 40} < set(result.selected)
    assert result.by_size[2].selected.tolist() == [1, 40]
    assert set(result.by_size[50].selected) <= {*range(1, 30), 40}
    assert set(result.tables()["substitutes"]["substitute"]) <= set(range(1, 30))


def test_candidates_that_all_rise_get_one_balancing_gene():
    options = {"effect": 1.5, "factors": 0}
    data, test = simulate(n=300, **options), simulate(n=2000, seed=1, **options)
    for samples in (data, test):
        samples.expression[77] = 8 + samples.expression[77] / 20
    result, free = (fitted(data, sum_to_zero=on, candidates=(0, 1, 2)) for on in (True, False))
    assert result.selected.tolist() == [0, 1, 2, 77]
    assert result.model.sums_to_zero and result.notes[0] == choice.FROM_OUTSIDE
    assert auc(result, test) > auc(free, test) - 0.01
    data.expression[3:] *= 50
    noisy = fitted(data, candidates=(0, 1, 2))
    assert noisy.selected.tolist() == [0, 1, 2] and noisy.notes == (choice.NOTHING_TO_BALANCE,)


def test_a_twin_is_the_best_substitute_and_costs_little():
    data = simulate(n=200, effect=(2.0, -2.0), factors=0)
    data.expression[9] = data.expression[1] + np.random.default_rng(0).normal(0, 0.03, 200)
    result = fitted(data, size=2)
    table = result.tables()["substitutes"]
    best = {gene: np.flatnonzero(table["gene"] == gene)[0] for gene in result.selected}
    twin = result.selected[1]
    assert {twin, table["substitute"][best[twin]]} == {1, 9}
    assert table["agreement"][best[twin]] > 0.99 and table["cost"][best[twin]] < 0.02
    assert table["cost"][best[0]] > 0.2 and table["cost_without"][best[twin]] > 0.2


@pytest.mark.parametrize("seed", range(3))
def test_a_survival_panel_keeps_an_on_or_off_gene_that_carries_the_signal(seed):
    rng = np.random.default_rng(seed)
    genes, is_on = rng.normal(8, 1, (200, 100)).astype(np.float32), rng.random(100) < 0.4
    genes[0] *= is_on
    outcome = outcome_of("survival", 2.5 * is_on, rng)
    result = trained("panel", Dataset(genes, outcome, genes[:0], floors={0: 1.0}))
    assert 0 in result.selected and not result.model.sums_to_zero

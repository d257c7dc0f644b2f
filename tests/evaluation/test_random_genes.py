"""Random sets of genes: how they are drawn and scored, their row, and their share."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from farmpipe.evaluation.measures.random_sets import share_as_good
from farmpipe.evaluation.splits import Splitter, cohort_splits
from farmpipe.methods.random_genes import RandomSets
from farmpipe.methods.references import RandomGenes
from tests.simulate import KINDS, cohort, in_batches, platforms, pooled_cohort, simulate, splitting
from tests.study import TWO_GENES, Study

ROW = RandomGenes(size=5, seed=1)
SMALL = {"panel": {"size": 5}, "evaluation": {"splits": 4}}
SHARED_SIGNAL = {"factors": 1, "effect": 0.0, "factor_effect": 3.0}


@pytest.fixture(autouse=True)
def all_sets(monkeypatch):
    monkeypatch.setattr(Study, "random_sets", ROW.sets)


def drawn(data):
    fitted = RandomSets(ROW, len(data.expression)).fit(data)
    return fitted.training.scaled.genes[fitted.sets]


def test_the_sets_are_drawn_once_and_pass_over_genes_that_training_cannot_use():
    sets = drawn(simulate())
    assert len({frozenset(genes) for genes in sets}) == 100
    np.testing.assert_array_equal(drawn(simulate("survival", n=30, seed=5)), sets)
    data = simulate()
    data.expression[:120] = 7
    for before, after in zip(sets, drawn(data), strict=True):
        assert len(set(after)) == 5 and after.min() >= 120
        assert set(before[before >= 120]) <= set(after)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("left_out", [False, True])
def test_all_sets_at_once_score_as_their_own_models_do(kind, left_out):
    data = in_batches(simulate(kind, covariates=2), 3)
    split = Splitter(data, splitting()).split(0)
    if left_out:
        data = pooled_cohort(platforms(kind, covariates=2)).data
        split = cohort_splits(data)[0]
    data.covariates[0, ::7] = np.nan
    training, test = data.split(*split)
    fitted = RandomSets(ROW, len(data.expression)).fit(training)
    for position in 0, 99:
        apart = fitted.scores(test)[position] - fitted.result(position).breakdown(test)["score"]
        if left_out or kind == "survival":
            apart = test.outcome.centred(apart)
        np.testing.assert_allclose(apart, 0, atol=1e-5)


def test_the_share_counts_the_sets_whose_mean_over_the_splits_is_as_high(tmp_path):
    made = cohort(**SHARED_SIGNAL)
    study = Study.of(tmp_path, **SMALL).run_stages(made)
    sets, aucs = RandomSets(ROW, 150), []
    for index in range(4):
        training, test = made.data.split(*Splitter(made.data, splitting()).split(index))
        scores = sets.fit(training).scores(test)
        pairs = scores[:, test.outcome.value == 1, None] > scores[:, None, test.outcome.value == 0]
        aucs.append(pairs.mean(axis=(1, 2)))
    summary, found = study.table("summary", index_col="method"), study.verdict.random_genes
    assert found.held_out == np.mean(np.mean(aucs, axis=0) >= summary.auc["lasso"] - 1e-8) > 0.05
    assert f"{found.held_out:.0%} on held-out samples" in found.statement
    in_turn = np.mean([aucs[index][5 * index : 5 * index + 5] for index in range(4)])
    assert summary.loc["random_genes", ["size", "auc"]].tolist() == pytest.approx([5, in_turn])
    assert study.verdict.finding
    assert "random_genes" not in set(study.evaluation.frame("verdicts").method)


def test_validation_draws_among_the_genes_that_its_cohort_has(tmp_path):
    made, other = (cohort(seed=seed, **TWO_GENES) for seed in (0, 1))
    study = Study.of(tmp_path, methods=["map"], **SMALL).run_stages(made)
    study.run_validation("all", cohort=other)
    other.data.expression[30:] = np.nan
    few = study.run_validation("few", cohort=replace(other, absent_genes=other.genes[30:]))
    other.data.expression[6:] = np.nan
    assay = study.run_validation("assay", cohort=replace(other, absent_genes=other.genes[6:]))
    assert "only 6 of the training genes" in assay.frame("summary").reason.iloc[-1]
    assert study.verdict.random_genes.validation["assay"] is None
    assert study.verdict.random_genes.held_out <= 0.05
    assert study.verdict.random_genes.validation["all"] <= 0.05
    made.data.expression[30:] = 0
    scores = RandomSets(ROW, 150).fit(made.data).scores(simulate(seed=1, **TWO_GENES))
    auc = np.mean([roc_auc_score(other.data.outcome.value, score) for score in scores])
    row = few.frame("summary").set_index("method").loc["random_genes"]
    assert row.auc_low < row.auc == pytest.approx(auc) and row.auc_high > auc


def test_with_several_cohorts_the_share_is_of_the_left_out_ones(tmp_path):
    study = Study.of(tmp_path, "continuous", **SMALL)
    made = pooled_cohort(platforms("continuous"))
    table = study.run_stages(made).table("by_cohort").set_index(["method", "cohort"])
    training, test = made.data.split(*cohort_splits(made.data)[1])
    each = np.corrcoef(test.outcome.value, RandomSets(ROW, 40).fit(training).scores(test))[0, 1:]
    assert table.correlation["random_genes", "B"] == pytest.approx(each.mean())
    assert study.verdict.random_genes.held_out <= 0.05
    new = replace(cohort("continuous", p=40), data=platforms("continuous", sizes=[70])[0])
    study.run_validation("new", cohort=replace(new, samples=new.samples[:70]))
    assert study.verdict.random_genes.validation["new"] <= 0.05


def test_a_tie_counts_and_a_lower_error_is_better():
    values = np.array([0.5, 0.7, 0.8, 1.0])
    assert [share_as_good(name, values, 0.7) for name in ("auc", "rmse")] == [0.75, 0.5]
    assert share_as_good("auc", values, np.nan) is None

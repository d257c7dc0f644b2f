"""Splits, metrics and censoring weights where samples come in batches or cohorts."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from farmpipe.cohorts.pooling.datasets import pooled
from farmpipe.core.counts import Counts
from farmpipe.evaluation.measures.metrics import auc, c_index
from farmpipe.evaluation.splits import Splitter
from farmpipe.storage.cohorts import read_cohort, write_cohort
from tests.simulate import (
    in_batches,
    median_of_ratios,
    pooled_cohort,
    read_counts,
    simulate,
    splitting,
)


@pytest.mark.parametrize("seed", range(3))
def test_auc_and_c_index_count_only_the_pairs_within_a_batch(seed):
    rng = np.random.default_rng(seed)
    outcome = in_batches(simulate("survival", n=40, p=2, seed=seed), 4).outcome
    score, weights = rng.integers(6, size=40).astype(float), rng.integers(3, size=(1, 40)) * 1.0
    event, time, batch = outcome.value, outcome.time, outcome.batches

    def share(is_pair):
        pairs = [(i, j) for i, j in permutations(range(40), 2) if batch[i] == batch[j]]
        i, j = np.transpose([pair for pair in pairs if is_pair(*pair)])
        agreement = (1 + np.sign(score[i] - score[j])) / 2
        return np.average(agreement, weights=weights[0, i] * weights[0, j])

    expected = share(lambda i, j: event[i] > event[j])
    assert auc(event, score, weights, batch) == pytest.approx(expected)
    expected = share(lambda i, j: event[i] and (time[j], -event[j]) > (time[i], -1))
    assert c_index(outcome, score, weights) == pytest.approx(expected)


def test_every_split_takes_each_class_of_each_batch_in_proportion():
    data = in_batches(simulate(n=200, p=2), 7)
    cells, splitter = data.outcome.strata_by_batch(), Splitter(data, splitting(test_size=40))
    taken = np.array([np.bincount(cells[splitter.split(i).test], minlength=14) for i in range(200)])
    assert (taken.sum(axis=1) == 40).all()
    assert abs(taken - 0.2 * np.bincount(cells)).max() < 1.1
    np.testing.assert_allclose(taken.mean(axis=0), 0.2 * np.bincount(cells), atol=0.15)


def test_each_cohort_is_weighted_for_its_own_censoring():
    parts = [simulate("survival", p=2, seed=seed) for seed in (1, 2)]
    parts[1] = replace(parts[1], outcome=replace(parts[1].outcome, time=parts[1].outcome.time / 2))
    outcome = pooled(parts).outcome
    own = [part.outcome.truth(part.outcome).weight for part in parts]
    np.testing.assert_array_equal(outcome.truth(outcome).weight, np.concatenate(own))


def with_counts():
    """A cohort of logs, then one of counts with 50 rows that only normalise."""
    reads = read_counts(450, 30)
    counts = Counts(reads.astype(np.float32), 400)
    expression = counts.log_expression(counts.profile())
    counted = replace(simulate(n=30, p=400), expression=expression, counts={0: counts})
    return pooled_cohort([simulate(n=20, p=400), counted]), reads


def test_a_split_normalises_a_pooled_cohorts_counts_by_its_training_samples():
    cohort, reads = with_counts()
    training, test = cohort.data.split(np.r_[:15, 20:42], np.r_[15:20, 42:50])
    expected = median_of_ratios(reads, reads[:, :22])[:400]
    np.testing.assert_allclose(training.expression[:, 15:], expected[:, :22], atol=1e-4)
    np.testing.assert_allclose(test.expression[:, 5:], expected[:, 22:], atol=1e-4)
    np.testing.assert_array_equal(test.expression[:, :5], cohort.data.expression[:, 15:20])
    assert list(training.floors) == [1]


def test_pooled_counts_are_stored_whole(tmp_path):
    cohort, reads = with_counts()
    write_cohort(tmp_path / "cohort.parquet", cohort)
    stored = read_cohort(tmp_path / "cohort.parquet").data
    np.testing.assert_array_equal(stored.expression, cohort.data.expression)
    np.testing.assert_array_equal(stored.counts[1].values, reads)
    np.testing.assert_array_equal(stored.outcome.cohorts, cohort.data.outcome.cohorts)

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from farmpipe.core.outcomes import Binary, Continuous
from farmpipe.evaluation.claims import supported, winners
from farmpipe.evaluation.comparison import Comparison, best_selector
from farmpipe.evaluation.metrics import auc
from farmpipe.evaluation.resampling import Bootstrap, RandomSplits
from farmpipe.methods.base import Role
from farmpipe.methods.registry import Penalised
from tests.simulate import (
    dataset,
    method,
    splitting,
)

NOISE = stats.zscore(np.random.default_rng(0).normal(size=100), ddof=1)
ERROR = np.sqrt(1 / 100 + 46 / 200)


def splits_of_200_to_46(count):
    return RandomSplits(dataset(Continuous(np.arange(246.0))), splitting(test_size=46), count)


def compare(outcome=Binary, **values):
    every = {name: dict.fromkeys(outcome.metrics, value) for name, value in values.items()}
    scheme = splits_of_200_to_46(len(values["baseline"]))
    return Comparison(outcome.metrics, [method(name) for name in values], every, scheme)


def test_the_corrected_interval_is_nadeau_and_bengios_and_skips_undefined_splits():
    expected = (0.7, *stats.t.interval(0.95, 99, 0.7, 0.1 * ERROR))
    found = splits_of_200_to_46(101).interval(np.append(0.7 + 0.1 * NOISE, np.nan))
    assert found == pytest.approx(expected)


def test_differences_are_paired_so_what_the_splits_share_cancels():
    comparison = compare(lasso=0.62 + 0.1 * NOISE, baseline=0.6 + 0.1 * NOISE)
    table = comparison.differences().query("metric == 'auc'").set_index("method")
    assert table.loc["lasso", ["low", "high"]].tolist() == pytest.approx([0.02, 0.02])
    assert table.loc["baseline", "difference"] == pytest.approx(-0.02)


def test_a_gain_that_clears_alone_is_no_finding_among_several_methods():
    chance, modest = np.full(100, 0.5), 0.5 + 0.1 * (NOISE + 2.2 * ERROR)
    assert winners(compare(lasso=modest, baseline=chance).verdicts()) == ["lasso"]
    table = compare(scad=chance, mcp=chance, lasso=modest, baseline=chance).verdicts()
    assert (winners(table), best_selector(table)) == ([], "lasso")
    assert table["low"].iloc[0] == pytest.approx(0.1 * ERROR * (2.2 - stats.t.isf(0.025 / 3, 99)))


def test_a_lower_error_is_the_gain_for_a_continuous_outcome():
    values = {"scad": 3 + 0.1 * NOISE, "lasso": 1 + 0.1 * NOISE, "baseline": np.full(100, 2.0)}
    table = compare(Continuous, **values).verdicts()
    assert (best_selector(table), table["clears"].tolist()) == ("lasso", [True, False])


def test_a_reference_row_alone_makes_no_finding():
    chance = np.full(100, 0.5)
    table = compare(lasso=chance, factors_only=0.9 + 0.01 * NOISE, baseline=chance).verdicts()
    assert table["clears"].tolist() == [True, False]
    assert not winners(table)


def test_clearing_covariates_that_are_worse_than_chance_adds_nothing():
    chance = np.full(100, 0.5)
    table = compare(lasso=chance, clinical=0.3 + 0.01 * NOISE, baseline=chance).verdicts()
    assert table["clears"][table["reference"] == "clinical"].all()
    assert not supported(table)


@pytest.mark.parametrize(("splits", "finding"), [(2, False), (100, True)])
def test_a_few_splits_that_agree_exactly_are_no_certainty(splits, finding):
    comparison = compare(lasso=np.ones(splits), baseline=np.full(splits, 0.5))
    assert bool(winners(comparison.verdicts())) == finding


def test_an_interval_stays_within_what_the_metric_can_be():
    comparison = compare(baseline=np.minimum(0.99 + 0.1 * NOISE, 1))
    assert comparison.summarise(comparison.values["baseline"])["auc_high"] == 1


def test_the_bootstrap_matches_delongs_interval_and_copies_in_a_group_add_nothing():
    rng = np.random.default_rng(1)
    observed = np.repeat([1.0, 0.0], [80, 120])
    score = observed + rng.normal(size=200)
    wins = score[:80, None] > score[80:]
    error = np.sqrt(wins.mean(axis=1).var(ddof=1) / 80 + wins.mean(axis=0).var(ddof=1) / 120)
    plain = Bootstrap(dataset(Binary(observed)), seed=1)
    once = plain.interval(auc(observed, score, plain.counts))
    assert once == pytest.approx(wins.mean() + np.array([0, -1.96, 1.96]) * error, abs=0.007)
    grouped = Bootstrap(
        dataset(Binary(np.tile(observed, 3)), groups=np.tile(np.arange(200), 3)), seed=1
    )
    thrice = grouped.interval(auc(np.tile(observed, 3), np.tile(score, 3), grouped.counts))
    assert thrice == pytest.approx(once)


def test_a_comparator_never_counts_as_a_winner():
    class Comparator(Penalised):
        role = Role.COMPARATOR

    rival = Comparator(**method("scad").model_dump())
    chance, clear = np.full(100, 0.5), 0.9 + 0.01 * NOISE
    for own, expected in (chance, []), (clear - 0.1, ["lasso"]):
        comparison = compare(scad=clear, lasso=own, clinical=chance, baseline=chance)
        table = replace(comparison, methods=[rival, *comparison.methods[1:]]).verdicts()
        assert table.query("method == 'scad'")["clears"].tolist() == [True, True]
        assert winners(table) == supported(table) == expected
        assert best_selector(table) == "lasso"

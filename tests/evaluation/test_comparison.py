import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from farmpipe.core.outcomes import Binary, Continuous
from farmpipe.evaluation.claims.verdict import clear_selectors
from farmpipe.evaluation.measures.comparison import Comparison
from farmpipe.evaluation.measures.metrics import SampleSize, auc
from farmpipe.evaluation.measures.resampling import Bootstrap, RandomSplits
from farmpipe.methods.base import Role
from farmpipe.methods.registry import Penalised
from tests.simulate import dataset, method, splitting

NOISE = stats.zscore(np.random.default_rng(0).normal(size=100), ddof=1)
ERROR = np.sqrt(1.5 * (1 / 100 + 46 / 200))
CHANCE = np.full(100, 0.5)
SIZE = SampleSize(total=246, events=123, rarest=123)


def splits_of_200_to_46(count):
    return RandomSplits(dataset(Continuous(np.arange(246.0))), splitting(test_size=46), count)


def compare(outcome=Binary, size=SIZE, **values):
    every = {name: dict.fromkeys(outcome.metrics, value) for name, value in values.items()}
    return Comparison(outcome.metrics, every, splits_of_200_to_46(len(values["baseline"])), size)


def gains(comparison, primary="lasso", reference="baseline"):
    rivals = [method(name) for name in comparison.values if name != reference]
    return comparison.gains(rivals, reference, primary)


def test_the_interval_is_nadeau_and_bengios_widened_and_skips_undefined_splits():
    expected = (0.7, *stats.t.interval(0.95, 99, 0.7, 0.1 * ERROR))
    found = splits_of_200_to_46(101).interval(np.append(0.7 + 0.1 * NOISE, np.nan), 123)
    assert found == pytest.approx(expected)


def test_many_splits_of_few_events_have_the_events_degrees_of_freedom():
    found = splits_of_200_to_46(100).interval(0.7 + 0.1 * NOISE, independent=4)
    assert found[1:] == pytest.approx(stats.t.interval(0.95, 3, 0.7, 0.1 * ERROR))


def test_differences_are_paired_so_what_the_splits_share_cancels():
    shared = 0.6 + 0.1 * NOISE
    comparison = compare(lasso=shared + 0.02 + 0.001 * NOISE[::-1], scad=shared, baseline=CHANCE)
    table = comparison.differences().query("metric == 'auc'").set_index(["method", "reference"])
    expected = stats.t.interval(0.95, 99, 0.02, 0.001 * ERROR)
    assert table.loc[("lasso", "scad"), ["low", "high"]].tolist() == pytest.approx(expected)
    assert table.loc[("scad", "lasso"), "difference"] == pytest.approx(-0.02)


def test_the_primary_method_is_tested_alone_and_the_others_share_one_test():
    modest = 0.5 + 0.1 * (NOISE + 2.2 * ERROR)
    comparison = compare(scad=CHANCE, mcp=CHANCE, map=CHANCE, lasso=modest, baseline=CHANCE)
    assert clear_selectors(gains(comparison, primary="lasso")) == ["lasso"]
    table = gains(comparison, primary="scad")
    assert not clear_selectors(table)
    assert table["low"].iloc[0] == pytest.approx(0.1 * ERROR * (2.2 - stats.t.isf(0.025 / 3, 99)))


def test_a_lower_error_is_the_gain_for_a_continuous_outcome():
    values = {"scad": 3 + 0.1 * NOISE, "lasso": 1 + 0.1 * NOISE, "baseline": np.full(100, 2.0)}
    table = gains(compare(Continuous, **values))
    assert table[["method", "clears"]].to_numpy().tolist() == [["lasso", True], ["scad", False]]


def test_a_reference_row_alone_makes_no_finding():
    table = gains(compare(lasso=CHANCE, factors_only=0.9 + 0.01 * NOISE, baseline=CHANCE))
    assert table["clears"].tolist() == [True, False]
    assert not clear_selectors(table)


def test_clearing_covariates_that_are_worse_than_chance_adds_nothing():
    comparison = compare(lasso=CHANCE, clinical=0.3 + 0.01 * NOISE, baseline=CHANCE)
    tables = [gains(comparison, reference=name) for name in ("baseline", "clinical")]
    assert clear_selectors(tables[1]) == ["lasso"]
    assert not clear_selectors(pd.concat(tables))


def test_splits_that_agree_exactly_are_no_certainty():
    comparison = compare(lasso=np.ones(3), baseline=np.full(3, 0.5), size=SampleSize(20, 10, 10))
    row = comparison.summarise("lasso", comparison.values["lasso"])
    # Wilson's interval for 20 of 20, from statsmodels.
    assert row["accuracy"].low == pytest.approx(
        proportion_confint(20, 20, method="wilson")[0], 1e-3
    )
    assert row["auc"].low < 0.85 and row["auc"].high == 1


def test_an_interval_stays_within_what_the_metric_can_be():
    comparison = compare(lasso=np.minimum(0.99 + 0.1 * NOISE, 1), baseline=CHANCE)
    assert comparison.summarise("lasso", comparison.values["lasso"])["auc"].high == 1
    assert gains(comparison)["high"].item() == 0.5


def test_a_gain_on_the_covariates_implies_no_auc_above_one():
    clinical = 0.8 + 0.1 * NOISE
    comparison = compare(lasso=np.full(100, 0.98), clinical=clinical, baseline=CHANCE)
    row = gains(comparison, reference="clinical").query("method == 'lasso'")
    assert row["high"].item() == pytest.approx(1 - clinical.mean())


def test_the_bootstrap_matches_delongs_interval_and_copies_in_a_group_add_nothing():
    rng = np.random.default_rng(1)
    observed = np.repeat([1.0, 0.0], [80, 120])
    score = observed + rng.normal(size=200)
    wins = score[:80, None] > score[80:]
    error = np.sqrt(wins.mean(axis=1).var(ddof=1) / 80 + wins.mean(axis=0).var(ddof=1) / 120)
    plain = Bootstrap(np.arange(200), seed=1)
    once = plain.interval(auc(observed, score, plain.counts), independent=80)
    assert once == pytest.approx(wins.mean() + np.array([0, -1.96, 1.96]) * error, abs=0.007)
    grouped = Bootstrap(np.tile(np.arange(200), 3), seed=1)
    thrice = grouped.interval(auc(np.tile(observed, 3), np.tile(score, 3), grouped.counts), 80)
    assert thrice == pytest.approx(once)


def test_a_comparator_never_counts_as_a_winner():
    class Comparator(Penalised):
        role = Role.COMPARATOR

    rival = Comparator(**method("scad").model_dump())
    clear = 0.9 + 0.01 * NOISE
    for own, expected in (CHANCE, []), (clear - 0.1, ["lasso"]):
        comparison = compare(scad=clear, lasso=own, baseline=CHANCE)
        table = comparison.gains([rival, method("lasso")], "baseline", primary="lasso")
        assert table.query("method == 'scad'")["clears"].item()
        assert clear_selectors(table) == expected

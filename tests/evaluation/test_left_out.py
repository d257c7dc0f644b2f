"""Leaving each cohort out in turn, and outcomes that follow the cohort or the batch."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from statsmodels.stats.meta_analysis import combine_effects

from farmpipe.core.counts import Counts
from farmpipe.core.outcomes import WeightedBinary
from farmpipe.evaluation.measures.intervals import Interval
from farmpipe.evaluation.origins.by_cohort import between_cohort_sd
from farmpipe.evaluation.splits import cohort_splits
from farmpipe.methods.run import train
from farmpipe.storage.tables import HELD_OUT
from tests.simulate import (
    KINDS,
    SELECTORS,
    Simulation,
    in_batches,
    method,
    platforms,
    pooled_cohort,
    read_counts,
    simulate,
    with_classes,
)
from tests.study import QUICK, Study


def analysed(folder, cohort, **keys):
    keys = {"evaluation": {"splits": 6}} | keys
    return Study.of(folder, cohort.data.outcome.kind, **keys).run_stages(cohort)


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    return analysed(tmp_path_factory.mktemp("three"), pooled_cohort(platforms()))


def test_a_left_out_cohort_is_ranked_by_raw_weights(three):
    data, table = three.cohort.data, three.table("by_cohort").set_index(["method", "cohort"])
    for code, name in enumerate("ABC"):
        own = data.outcome.cohorts == code
        model = train(method("lasso", **QUICK), data.take(np.flatnonzero(~own)), code).model
        score = model.weights @ data.expression[model.genes][:, own]
        row = table.loc["lasso", name]
        assert row["auc"] == pytest.approx(roc_auc_score(data.outcome.value[own], score), abs=1e-5)
        assert (row["samples"], row["events"]) == (own.sum(), data.outcome.value[own].sum())
        assert row["auc_low"] < row["auc"] < row["auc_high"]
    assert (table.loc["baseline", "auc"] == 0.5).all()
    assert "log_loss" not in table


def test_the_pooled_estimate_decides_and_has_twice_the_variance_of_independent_cohorts(three):
    each = three.table("by_cohort").query("method == 'lasso'")
    pooled = three.table("across_cohorts", index_col="method").loc["lasso"]
    weights = each["events"] * (1 - each["events"] / each["samples"])
    weights /= weights.sum()
    assert pooled["auc"] == pytest.approx(weights @ each["auc"], abs=1e-3)
    independent = np.linalg.norm(weights * (each["auc_high"] - each["auc_low"]))
    assert (pooled["auc_high"] - pooled["auc_low"]) / independent == pytest.approx(1.41, abs=0.1)
    verdict = three.verdict
    assert verdict.finding and verdict.basis == "left-out cohorts"
    assert verdict.estimate == pytest.approx(pooled["auc"], abs=1e-5)


@pytest.mark.parametrize(
    ("kind", "metric"), [("survival", "c_index"), ("continuous", "correlation")]
)
def test_other_outcomes_are_found_whatever_each_cohorts_level(tmp_path, kind, metric):
    parts = platforms(kind, covariates=1)
    field = "time" if kind == "survival" else "value"
    stretched = {field: 3 * getattr(parts[0].outcome, field)}
    parts[0] = replace(parts[0], outcome=replace(parts[0].outcome, **stretched))
    verdict = analysed(tmp_path, pooled_cohort(parts)).verdict
    assert verdict.finding and verdict.metric == metric
    assert list(verdict.gains) == ["baseline", "clinical"]


def test_the_correlation_is_that_of_the_left_out_scores(tmp_path):
    study = analysed(tmp_path, pooled_cohort(platforms("continuous", sizes=(40, 30))))
    scores = HELD_OUT.read(study.intermediate("left_out/lasso")).frame("predictions")
    own = scores.query("method == 0 and split == 1")
    observed = study.cohort.data.outcome.value[own["sample"]]
    row = study.table("by_cohort").query("method == 'lasso' and cohort == 'B'").iloc[0]
    assert row["correlation"] == pytest.approx(np.corrcoef(observed, own["score"])[0, 1], abs=1e-5)
    assert row["rmse"] == pytest.approx(np.std(observed - own["score"]), rel=1e-5)


def test_a_signal_that_each_cohort_has_in_its_own_genes_is_no_finding(tmp_path):
    parts = platforms(sizes=(100, 90), effect=(3.0, -3.0))
    parts[1] = replace(parts[1], expression=parts[1].expression[::-1].copy())
    study = analysed(tmp_path, pooled_cohort(parts))
    assert study.table("summary", index_col="method").loc["lasso", "auc"] > 0.7
    assert not study.verdict.finding


def test_a_cohort_with_reversed_classes_is_named(tmp_path):
    parts = platforms(sizes=(90, 80, 30), effect=(3.0, -3.0))
    parts[2] = with_classes(parts[2], 1 - parts[2].outcome.value)
    assert (
        "ranks C clearly the wrong way"
        in analysed(tmp_path, pooled_cohort(parts)).verdict.warnings[0]
    )


def test_a_cohort_of_one_class_trains_but_has_no_result(tmp_path):
    parts = platforms()
    parts[2] = with_classes(parts[2], np.zeros(40))
    study = analysed(tmp_path, pooled_cohort(parts))
    assert study.table("by_cohort").query("method == 'lasso'")["auc"].isna().tolist() == [0, 0, 1]
    assert study.verdict.finding and "no left-out result for C" in study.verdict.warnings[0]


def test_cases_from_one_cohort_and_controls_from_another_are_no_finding(tmp_path):
    parts = [
        with_classes(data, [i] * len(data)) for i, data in enumerate(platforms(sizes=(30, 31)))
    ]
    verdict = analysed(tmp_path, pooled_cohort(parts), methods=SELECTORS).verdict
    assert not verdict.finding and not verdict.exploratory
    assert "The outcome cannot be told from the cohort" in verdict.statement


@pytest.mark.parametrize("exceptions", [0, 2])
def test_an_outcome_that_follows_the_batch_is_no_finding(tmp_path, exceptions):
    cohort = Simulation(n=60, p=40).cohort("binary")
    data = in_batches(cohort.data, 2)
    value = data.outcome.batches.copy()
    value[:exceptions] ^= 1
    named = {"batch_names": ["1", "2"], "batch_column": "plate"}
    verdict = analysed(tmp_path, replace(cohort, data=with_classes(data, value), **named)).verdict
    assert not verdict.finding
    assert "cannot be told from the batch" in verdict.statement and "plate" in verdict.statement


def test_a_patient_of_the_left_out_cohort_trains_nothing():
    data = pooled_cohort(platforms()).data
    groups = np.arange(150)
    groups[[0, 70]] = 149
    splits = cohort_splits(replace(data, groups=groups))
    assert np.setdiff1d(np.arange(110), splits[2].train).tolist() == [0, 70]
    assert splits[2].test.tolist() == list(range(110, 150))


def _as_counts(data, seed):
    counts = Counts(read_counts(len(data.expression), len(data), seed).astype(np.float32), 150)
    profile = counts.profile()
    floors = {0: counts.expression_floor(profile)}
    return replace(
        data, expression=counts.log_expression(profile), counts={0: counts}, floors=floors
    )


def _weighted(data):
    event, time = data.outcome.value, data.outcome.time % 3
    outcome = WeightedBinary(event, np.where(event, time, 3.0), time[:9], horizon=3.0)
    return replace(data, outcome=outcome)


@pytest.mark.parametrize("kind", [*KINDS, "weighted"])
def test_a_left_out_cohorts_values_and_outcomes_change_no_model_that_scores_it(kind):
    def drawn(seed, **options):
        data = simulate(kind.replace("weighted", "survival"), seed=seed, covariates=2, **options)
        return _weighted(data) if kind == "weighted" else data

    kept = [drawn(1, n=50), _as_counts(drawn(2, n=40), 2)]
    gaps = in_batches(drawn(4, n=45, groups=20), 2)
    gaps.expression[:5, 3:] = np.nan
    models = []
    for left_out in _as_counts(drawn(3, n=30), 3), gaps:
        data = pooled_cohort([left_out, *kept]).data
        training, _ = data.split(*cohort_splits(data)[0])
        results = [train(method(name, **QUICK), training, 0) for name in SELECTORS]
        models.append([vars(result.model) for result in results])
    np.testing.assert_equal(*models)


def test_the_spread_is_that_of_dersimonian_and_laird():
    estimates, errors = np.array([0.6, 0.85, 0.72, 0.9]), np.array([0.05, 0.04, 0.08, 0.03])
    results = [
        Interval(x, x - 1.959964 * e, x + 1.959964 * e)
        for x, e in zip(estimates, errors, strict=True)
    ]
    expected = combine_effects(estimates, errors**2, method_re="dl").tau2
    assert between_cohort_sd(results) ** 2 == pytest.approx(expected, rel=1e-5)

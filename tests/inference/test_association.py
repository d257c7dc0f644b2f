from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import linalg, stats

from farmpipe.core.outcomes import Binary, Continuous, Survival
from farmpipe.inference.association import association_table, describe_test
from farmpipe.inference.rank_test import normal_scores
from farmpipe.storage.tables import ASSOCIATION
from tests.methods.map.fits import correlated, training_of
from tests.simulate import KINDS, cohort, dataset, in_batches, outcome_of, simulate
from tests.study import Study


def by_gene(data, factors=0):
    table = association_table(training_of(data, factors))
    return {name: column[np.argsort(table["gene"])] for name, column in table.items()}


def scores_of(values):
    return stats.norm.ppf((stats.rankdata(values, axis=-1) - 0.5) / values.shape[-1])


def p_of_adjusted_ranks(gene, outcome, fixed):
    """Test the correlation of the normal scores with what `fixed` leaves of the outcome."""
    fixed = sm.add_constant(fixed.T)
    scores = scores_of(sm.OLS(gene.astype(float), fixed).fit().resid)
    r = stats.pearsonr(scores, sm.OLS(outcome, fixed).fit().resid).statistic
    df = len(gene) - fixed.shape[1] - 1
    return 2 * stats.t.sf(abs(r) * np.sqrt(df / (1 - r**2)), df)


def test_normal_scores_share_the_mean_rank_among_ties():
    values = np.random.default_rng(0).poisson(2, (20, 15)).astype(float)
    np.testing.assert_allclose(normal_scores(values), scores_of(values), atol=1e-12)


@pytest.mark.parametrize("kind", ["binary", "continuous"])
def test_effects_equal_least_squares_and_tests_use_the_adjusted_ranks(kind):
    data = correlated(kind, 0, p=20)
    table, fixed = by_gene(data, 2), training_of(data, 2).fixed
    design = sm.add_constant(np.vstack([data.outcome.value, fixed]).T)
    for gene, values in enumerate(data.expression.astype(float)):
        adjusted, plain = sm.OLS(values, design).fit(), sm.OLS(values, design[:, :2]).fit()
        found = [table[name][gene] for name in ("effect", "p", "unadjusted_effect")]
        p = p_of_adjusted_ranks(values, data.outcome.value, fixed)
        assert found == pytest.approx([adjusted.params[1], p, plain.params[1]], rel=1e-4, abs=1e-7)
    np.testing.assert_allclose(np.abs(table["z"]), stats.norm.isf(table["p"] / 2))
    np.testing.assert_allclose(table["q"], stats.false_discovery_control(table["p"]))


def test_pairs_give_the_paired_t_test_of_the_normal_scores():
    rng = np.random.default_rng(0)
    genes = np.tile(3 * rng.normal(size=(10, 12)), 2) + rng.normal(size=(10, 24))
    outcome = Binary(np.repeat([0.0, 1.0], 12))
    table = by_gene(dataset(outcome, genes, groups=np.tile(np.arange(12), 2)))
    scores = scores_of(genes)
    expected = stats.ttest_rel(scores[:, 12:], scores[:, :12], axis=1).pvalue
    np.testing.assert_allclose(table["p"], expected, rtol=1e-4)


def test_uneven_groups_give_the_cr2_test_as_written_with_full_matrices():
    groups = np.random.default_rng(0).integers(20, size=60)
    data = replace(correlated("binary", 0), groups=groups)
    x = np.column_stack([data.outcome.value, np.ones(60)])
    contrast, residual_maker = np.linalg.pinv(x)[0], np.eye(60) - x @ np.linalg.pinv(x)
    parts = np.array(
        [
            residual_maker[:, members]
            @ linalg.fractional_matrix_power(residual_maker[np.ix_(members, members)], -0.5)
            @ contrast[members]
            for members in groups == np.unique(groups)[:, None]
        ]
    )
    spectrum, scores = np.linalg.eigvalsh(parts @ parts.T), scores_of(data.expression)
    t = scores @ contrast / np.linalg.norm(scores @ parts.T, axis=1)
    expected = stats.norm.ppf(stats.t.cdf(t, spectrum.sum() ** 2 / (spectrum @ spectrum)))
    np.testing.assert_allclose(by_gene(data)["unadjusted_z"], expected, rtol=1e-4)


def test_survival_effects_and_martingale_residuals_equal_those_of_statsmodels():
    data = correlated("survival", 0)
    time, event, table = data.outcome.time, data.outcome.value, by_gene(data)
    null = np.append(sm.PHReg(time, data.covariates.T, event).fit().params, 0)
    at_risk = (time >= time[event == 1, None]) * np.exp(null[0] * data.covariates[0])
    martingale = event - (at_risk / at_risk.sum(axis=1, keepdims=True)).sum(axis=0)
    for gene, values in enumerate(data.expression):
        model = sm.PHReg(time, np.vstack([data.covariates, values / values.std()]).T, event)
        step = np.linalg.solve(-model.hessian(null), model.score(null))[1]
        assert table["effect"][gene] == pytest.approx(step, rel=1e-3)
        expected = p_of_adjusted_ranks(values, martingale, data.covariates)
        assert table["p"][gene] == pytest.approx(expected, rel=1e-3)


def test_copies_of_every_patient_add_no_evidence():
    data = replace(correlated("survival", 0), groups=np.arange(60))
    twice, six_times = (by_gene(data.take(np.tile(np.arange(60), k)))["z"] for k in (2, 6))
    np.testing.assert_allclose(six_times, twice, atol=0.15)
    assert np.all(abs(six_times) < abs(by_gene(data)["z"]) + 0.15)


def test_one_repeated_patient_costs_no_power():
    data = replace(correlated("binary", 0), groups=np.arange(60))
    repeated = data.take(np.append(np.arange(60), 7))
    plain = by_gene(replace(data, groups=None))
    np.testing.assert_allclose(by_gene(repeated)["z"], plain["z"], atol=1e-4)
    assert "the first sample of each" in describe_test(repeated)["notes"][0]


@pytest.mark.parametrize("genes", ["skewed", "mostly zeros"])
@pytest.mark.parametrize("design", ["few positives", "few early events", "skewed outcome"])
def test_extreme_values_make_no_discoveries(genes, design):
    rng = np.random.default_rng(0)
    values = rng.lognormal(size=(500, 80))
    if genes == "mostly zeros":
        values *= rng.random(values.shape) < 0.1
    events = 1.0 * (np.arange(80) < 6)
    outcome = {
        "few positives": Binary(events),
        "few early events": Survival(events, np.arange(80.0), horizon=10.0),
        "skewed outcome": Continuous(rng.lognormal(sigma=2, size=80)),
    }[design]
    training = training_of(dataset(outcome, values), 1)
    shuffled = (dataset(outcome.take(rng.permutation(80)), values) for _ in range(60))
    tables = [association_table(replace(training, data=data)) for data in shuffled]
    assert np.mean([table["q"].min() < 0.05 for table in tables]) <= 0.08
    assert np.mean([np.abs(table["unadjusted_z"]).max() > 3.9 for table in tables]) <= 0.08


@pytest.mark.parametrize("kind", KINDS)
def test_genes_do_not_stand_in_for_a_missing_covariate(kind):
    rng = np.random.default_rng(0)
    age, genes = rng.normal(size=(1, 400)), rng.normal(size=(100, 400))
    genes[:10] += 2 * age
    outcome = outcome_of(kind, 2 * age[0], rng)
    age[0, :140] = np.nan
    data = dataset(outcome, genes, age)
    table = by_gene(data)
    assert table["q"][:10].min() > 0.05 and table["unadjusted_z"][:10].min() > 5
    assert "260 of 400 samples" in describe_test(data)["notes"][0]


def test_a_covariate_that_hardly_anyone_has_leaves_no_evidence():
    data = correlated("survival", 0)
    data.covariates[0, 2:] = np.nan
    assert (by_gene(data)["p"] == 1).all()


def thinned(share):
    """Simulated counts, imperfectly normalised. Only the first gene differs between the classes."""
    rng = np.random.default_rng(0)
    classes = np.tile([0.0, 1.0], 500)
    depth = rng.lognormal(sigma=0.4, size=1000) * np.where(classes, share, 1)
    means = rng.lognormal(0, 1, (100, 1)) * rng.lognormal(sigma=0.3, size=(100, 1000))
    means[0] *= 100 * (1 + classes)
    data = dataset(Binary(classes), np.log2(1 + rng.poisson(means * depth) / depth**0.8))
    return replace(data, log_depth=np.log2(depth))


def test_low_counts_that_follow_depth_are_not_discovered():
    data = thinned(0.5)
    assert np.flatnonzero(by_gene(data)["q"] < 0.05).tolist() == [0]
    assert np.count_nonzero(by_gene(replace(data, log_depth=None))["q"] < 0.05) > 5


def test_a_class_at_a_tenth_of_the_depth_leaves_no_evidence_and_says_so():
    data = thinned(0.1)
    table = by_gene(data)
    assert (table["p"] == 1).all() and not table["unadjusted_z"].any()
    assert "No gene could be tested" in describe_test(data)["notes"][0]


@pytest.mark.parametrize("kind", KINDS)
def test_p_values_are_calibrated_over_150_shuffles(kind):
    rng = np.random.default_rng(0)
    data = simulate(kind, n=100, p=300, effect=(1.0,), factor_effect=1.0)
    genes, outcome, training = data.expression, data.outcome, training_of(data, "ratio")
    shuffled = (dataset(outcome.take(rng.permutation(100)), genes) for _ in range(150))
    tables = [association_table(replace(training, data=data)) for data in shuffled]
    assert 0.04 < np.mean([table["p"] < 0.05 for table in tables]) < 0.06
    assert np.mean([table["kept_by_map"].any() for table in tables]) < 0.05


def test_p_values_are_calibrated_where_a_factor_nearly_separates_the_classes():
    cohorts = (simulate(p=2000, effect=0, factor_effect=30, seed=seed) for seed in range(10))
    tables = [by_gene(data, "ratio") for data in cohorts]
    assert 0.04 < np.mean([table["p"] < 0.05 for table in tables]) < 0.06
    assert np.mean([np.abs(table["unadjusted_z"]) > 1.96 for table in tables]) > 0.5


@pytest.mark.parametrize("kind", KINDS)
def test_p_values_are_calibrated_with_replicates_of_a_patient(kind):
    rng, grouped, ungrouped = np.random.default_rng(0), [], []
    for seed in range(10):
        patients = np.repeat(np.arange(80), rng.integers(1, 5, 80))
        data = simulate(kind, p=1000, effect=0, factor_effect=1, ties=False, seed=seed)
        data = data.take(patients)
        noise = 0.15 * rng.normal(size=data.expression.shape)
        data = dataset(data.outcome, data.expression + noise, groups=patients)
        grouped.append(by_gene(data, 2)["p"] < 0.05)
        ungrouped.append(by_gene(replace(data, groups=None), 2)["p"] < 0.05)
    assert 0.04 < np.mean(grouped) < 0.06 and np.mean(ungrouped) > 0.2


def test_a_design_that_cannot_test_the_outcome_discovers_nothing():
    data = correlated("binary", 0)
    classes = data.outcome.value
    one_patient_is_a_class = np.where(classes, -1, np.arange(60))
    for change in ({"covariates": classes[None]}, {"groups": one_patient_is_a_class}):
        table = by_gene(replace(data, **({"covariates": np.empty((0, 60))} | change)))
        assert (table["p"] == 1).all() and not table["kept_by_map"].any()


@pytest.mark.parametrize("kind", KINDS)
def test_stage_writes_the_strongest_gene_first_under_its_name(kind, tmp_path):
    names = tuple(f"=gene{row}" for row in range(200))
    source = cohort(kind, n=100, p=200, effect=(*[0] * 7, 3), names=names)
    source.data.expression[0] = 1
    study = Study.of(tmp_path, kind, factors={"number": 2}).run_stages(source)
    twin = ASSOCIATION.read(study.intermediate("association")).columns("association")
    assert list(twin["gene"][twin["kept_by_map"]]) == ["=gene7"]
    assert twin["kept_by_map"][0] and (np.diff(twin["p"]) >= 0).all()
    genes = study.table("association").gene
    assert len(genes) == 199 and genes[0] == "'=gene7"


@pytest.mark.parametrize("kind", ["binary", "continuous"])
def test_with_batches_each_has_its_intercept_and_its_own_normal_scores(kind):
    data = in_batches(simulate(kind, n=60, p=20), 3)
    table, batches = by_gene(data), data.outcome.batches
    intercepts, df = np.eye(3)[batches], len(data) - 4
    alone = sm.OLS(data.outcome.value, intercepts).fit().resid
    for gene, values in enumerate(data.expression.astype(float)):
        scores = np.empty(len(data))
        for batch in range(3):
            scores[batches == batch] = scores_of(values[batches == batch])
        r = stats.pearsonr(scores, alone).statistic
        p = 2 * stats.t.sf(abs(r) * np.sqrt(df / (1 - r**2)), df)
        effect = sm.OLS(values, np.column_stack([data.outcome.value, intercepts])).fit().params[0]
        found = [table[name][gene] for name in ("p", "effect", "unadjusted_effect")]
        assert found == pytest.approx([p, effect, effect], rel=1e-4, abs=1e-7)


@pytest.mark.parametrize("kind", KINDS)
def test_batches_that_differ_in_risk_and_in_spread_give_no_genes(kind):
    rng, batches = np.random.default_rng(0), 1 * (np.arange(120) < 30)
    outcome = replace(outcome_of(kind, 3.0 * batches - 2.5, rng), batches=batches)
    genes = rng.normal(size=(1000, 120)) * (1 + 3 * batches) + rng.normal(size=(1000, 1)) * batches
    table = by_gene(dataset(outcome, genes))
    assert np.mean(table["p"] < 0.05) == pytest.approx(0.05, abs=0.02)
    assert table["q"].min() > 0.05 and table["unadjusted_z"] == pytest.approx(table["z"])


def test_an_outcome_that_is_the_batch_leaves_nothing_to_test():
    data = in_batches(correlated("binary", 0, p=20), 2)
    data = replace(data, outcome=replace(data.outcome, value=1.0 * data.outcome.batches))
    assert (by_gene(data)["p"] == 1).all()
    assert "within any batch" in describe_test(data)["notes"][0]


def test_depth_that_differs_only_between_batches_stops_no_test():
    data = in_batches(correlated("binary", 0, p=20), 2)
    batches = data.outcome.batches
    outcome = replace(data.outcome, value=1.0 * (batches ^ (np.arange(len(data)) < 10)))
    data = replace(data, outcome=outcome, log_depth=20 + 3.0 * batches)
    assert by_gene(data)["z"].all()
    assert not by_gene(replace(data, outcome=replace(outcome, batches=None)))["z"].any()

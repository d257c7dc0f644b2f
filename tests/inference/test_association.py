from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import linalg, stats

from farmpipe.core.outcomes import Binary, Survival
from farmpipe.inference.association import association_table
from farmpipe.storage.tables import ASSOCIATION
from tests.methods.map.fits import correlated, training_of
from tests.simulate import (
    KINDS,
    cohort,
    dataset,
    simulate,
)
from tests.study import Study


def by_gene(data, factors=0):
    table = association_table(training_of(data, factors))
    return {name: column[np.argsort(table["gene"])] for name, column in table.items()}


@pytest.mark.parametrize("kind", ["binary", "continuous"])
def test_t_tests_equal_least_squares(kind):
    data = correlated(kind, 0, p=20)
    table, fixed = by_gene(data, 2), training_of(data, 2).fixed
    design = sm.add_constant(np.vstack([data.outcome.value, fixed]).T)
    for gene, values in enumerate(data.expression.astype(float)):
        adjusted, plain = sm.OLS(values, design).fit(), sm.OLS(values, design[:, :2]).fit()
        found = [table[name][gene] for name in ("effect", "p", "unadjusted_effect")]
        expected = [adjusted.params[1], adjusted.pvalues[1], plain.params[1]]
        assert found == pytest.approx(expected, rel=1e-4, abs=1e-7)
    np.testing.assert_allclose(
        table["z"], np.sign(table["effect"]) * stats.norm.isf(table["p"] / 2)
    )
    np.testing.assert_allclose(table["q"], stats.false_discovery_control(table["p"]))


def test_pairs_give_the_paired_t_test():
    rng = np.random.default_rng(0)
    genes = np.tile(3 * rng.normal(size=(10, 12)), 2) + rng.normal(size=(10, 24))
    outcome = Binary(np.repeat([0.0, 1.0], 12))
    table = by_gene(dataset(outcome, genes, groups=np.tile(np.arange(12), 2)))
    expected = stats.ttest_rel(genes[:, 12:], genes[:, :12], axis=1).pvalue
    np.testing.assert_allclose(table["p"], expected, rtol=1e-4)


def test_uneven_groups_give_the_cr2_test_as_written_with_full_matrices():
    groups = np.random.default_rng(0).integers(20, size=60)
    data = replace(correlated("binary", 0), groups=groups)
    x = np.column_stack([data.outcome.value, np.ones(60), data.covariates[0]])
    contrast, residual_maker = np.linalg.pinv(x)[0], np.eye(60) - x @ np.linalg.pinv(x)
    parts = np.array(
        [
            residual_maker[:, own]
            @ linalg.fractional_matrix_power(residual_maker[np.ix_(own, own)], -0.5)
            @ contrast[own]
            for own in groups == np.unique(groups)[:, None]
        ]
    )
    spectrum = np.linalg.eigvalsh(parts @ parts.T)
    t = data.expression @ contrast / np.linalg.norm(data.expression @ parts.T, axis=1)
    expected = 2 * stats.t.sf(np.abs(t), spectrum.sum() ** 2 / (spectrum @ spectrum))
    np.testing.assert_allclose(by_gene(data)["p"], expected, rtol=1e-4)


def test_cox_score_test_equals_that_of_statsmodels():
    data = correlated("survival", 0)
    time, event, table = data.outcome.time, data.outcome.value, by_gene(data)
    null = np.append(sm.PHReg(time, data.covariates.T, event).fit().params, 0)
    for gene, values in enumerate(data.expression):
        model = sm.PHReg(time, np.vstack([data.covariates, values / values.std()]).T, event)
        step = np.linalg.solve(-model.hessian(null), model.score(null))[1]
        assert table["effect"][gene] == pytest.approx(step, rel=1e-3)
        assert table["z"][gene] ** 2 == pytest.approx(step * model.score(null)[1], rel=1e-3)


def test_grouped_cox_test_equals_that_from_the_score_residuals_of_r():
    """With survival 3.5.3, for coxph(~ covariate + gene, ties = "breslow") held at the null fit:

    s = residuals(fit, "score", collapse = group) %*% c(-I[1, 2] / I[1, 1], 1), I = solve(fit$var),
    and p = 2 * pt(-abs(sum(s)) / sqrt(sum(s^2) * 30 / 28), 28).
    """
    stored = pd.read_csv(Path(__file__).parent / "data/simulated_survival.tsv", sep="\t")
    outcome = Survival(stored.event.to_numpy(float), stored.time.to_numpy(), horizon=1.0)
    genes, covariates = stored[["g0", "g1", "g2"]].T, stored[["covariate"]].T.to_numpy()
    table = by_gene(dataset(outcome, genes, covariates, stored.group.to_numpy()))
    assert table["p"] == pytest.approx([0.0021725756, 0.0054182027, 0.00065581579], rel=1e-4)


def test_grouped_cox_test_is_unmoved_by_copying_every_patient():
    data = replace(correlated("survival", 0), groups=np.arange(60))
    copied = data.take(np.tile(np.arange(60), 3))
    np.testing.assert_allclose(by_gene(copied)["z"], by_gene(data)["z"], atol=1e-3)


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

from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from farmpipe.deploy.model_file import read_model
from farmpipe.evaluation.claims.verdict import clear_selectors
from tests.simulate import (
    cohort,
    trained,
)
from tests.study import QUICK, TWO_GENES, Study

NEW = cohort(p=300, n=150, seed=1, **TWO_GENES)


@pytest.fixture
def validated(tmp_path):
    def run(study, new, expression=None, how="training"):
        if expression is not None:
            new = replace(new, data=replace(new.data, expression=expression))
        study = study.copy(tmp_path / f"copy {next(copies)}")
        results = study.run_validation("second", how, new)
        tables = {name: results.frame(name) for name in results.tables}
        return tables | {"predictions": study.table("validation/second/predictions")}, results.facts

    copies = count()
    return run


def test_the_frozen_models_are_applied_as_they_are(binary_study, validated):
    tables, facts = validated(binary_study, NEW)
    summary = tables["summary"].set_index("method")
    for name, own in tables["predictions"].groupby("method"):
        model = trained(name, binary_study.cohort.data, **QUICK).model
        score = model.score(NEW.data.expression, NEW.data.covariates)
        assert own.score.tolist() == pytest.approx(score, abs=1e-7)
        assert summary.auc[name] == pytest.approx(roc_auc_score(NEW.data.outcome.value, score))
    assert 0.5 < summary.auc_low["lasso"] < summary.auc["lasso"] < summary.auc_high["lasso"]
    assert clear_selectors(tables["verdicts"]) and not facts["relative"] and facts["samples"] == 150
    assert {"roc", "calibration", "calibration_line", "decision"} <= set(tables)


def test_shifts_are_in_training_sds(binary_study, validated):
    old = binary_study.cohort.data.expression.astype(np.float64)
    mean, sd = old.mean(axis=1, keepdims=True), old.std(axis=1, keepdims=True)
    moved = mean + 0.3 * sd + 1.2 * (old - mean)
    tables, facts = validated(binary_study, binary_study.cohort, moved)
    assert facts["median_shift"] == pytest.approx(0.3)
    assert tables["gene_shift"]["shift"].to_numpy() == pytest.approx(0.3)
    assert tables["gene_shift"].spread_ratio.to_numpy() == pytest.approx(1.2)
    axes, lengths, _ = np.linalg.svd((old - mean) / sd, full_matrices=False)
    moved = old + 0.5 * sd * axes[:, :1] * lengths[0] / np.sqrt(120)
    (factor,) = validated(binary_study, binary_study.cohort, moved)[0]["factor_shift"].itertuples()
    assert (abs(factor.shift), factor.spread_ratio) == pytest.approx((0.5, 1), abs=1e-4)


def test_a_study_without_factors_has_no_factor_shift(binary_study, validated, tmp_path):
    study = Study.of(tmp_path / "study", factors={"number": 0}).run_stages(binary_study.cohort)
    assert "factor_shift" not in validated(study, NEW)[0]


def test_another_scale_needs_cohort_standardisation_and_is_then_relative(binary_study, validated):
    tables, facts = validated(binary_study, NEW, NEW.data.expression / 3)
    assert facts["methods"] == ["baseline"] and "standardize: cohort" in facts["obstacle"]
    tables, facts = validated(binary_study, NEW, NEW.data.expression / 3, "cohort")
    assert facts["relative"] and set(tables["predictions"].calibration) == {"relative"}
    as_measured = validated(binary_study, NEW)[0]["summary"].auc.tolist()
    assert tables["summary"].auc.tolist() == pytest.approx(as_measured, abs=0.03)


def test_survival_gives_probabilities_risk_groups_and_hazard_ratios(survival_study, validated):
    tables, _ = validated(
        survival_study,
        cohort("survival", n=200, p=60, seed=1, covariates=2, age_effect=1.0, **TWO_GENES),
    )
    own = tables["predictions"].query("method == 'lasso'")
    (groups,) = tables["risk_groups"].query("method == 'lasso'").itertuples()
    assert groups.n_high == (own.risk_group == "high").sum() and groups.low > 2
    assert own.survival_probability.between(0, 1).all()
    age = tables["effects"].query("method == 'lasso' and term == 'age'").iloc[0]
    assert age.low < np.exp(0.1) < age.high
    assert clear_selectors(tables["verdicts"])


def test_a_cohort_measured_on_the_panel_alone_validates_the_panel(
    binary_study, validated, tmp_path
):
    study = Study.of(tmp_path / "study", methods=["panel"]).run_stages(binary_study.cohort)
    measured = np.isin(NEW.genes, read_model(study.model("panel")).genes)
    assay = np.where(measured[:, None], NEW.data.expression, np.nan)
    tables, facts = validated(study, NEW, assay)
    assert facts["methods"] == ["panel", "baseline"]
    assert "There is no result for Factors only" in facts["warnings"][0]
    assert tables["summary"].auc[0] == validated(study, NEW)[0]["summary"].auc[0]
    summary = validated(binary_study, NEW, assay)[0]["summary"].set_index("method")
    assert np.isnan(summary.auc["farmselect"]) and "data.genes" in summary.reason["farmselect"]

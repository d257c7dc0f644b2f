"""Cut-offs: where they lie, what they attain on new samples, and how that is reported."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import precision_score, recall_score
from statsmodels.stats.proportion import proportion_confint

from farmpipe.commands.check import check
from farmpipe.commands.predict import predict
from farmpipe.config.decision import DecisionSettings
from farmpipe.config.reading import validate_config
from farmpipe.core.errors import InputError
from farmpipe.core.outcomes import Binary, Survival
from farmpipe.deploy.model_file import read_model
from farmpipe.deploy.transfer.new_platform import NewPlatform
from farmpipe.evaluation.cutoffs import cutoff_score, frozen_cutoff
from farmpipe.evaluation.splits import Splitter
from farmpipe.evaluation.transfer import by_outcomes
from farmpipe.methods.held_out import train_and_score
from farmpipe.methods.run import train
from farmpipe.methods.unseen_scores import unseen_scores
from tests.report.pages import Page, number, two_genes
from tests.simulate import Simulation, cohort, in_batches, method, simulate, splitting
from tests.study import QUICK, TWO_GENES, Study

SENSITIVE = {"sensitivity": 0.9}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return Page.of(
        tmp_path_factory.mktemp("calls"),
        "binary",
        two_genes(n=200, p=40),
        data={"subset": {"site": "A"}},
        methods=["panel", "lasso"],
        evaluation={"splits": 5},
        validation=[{"name": "second", "subset": {"site": "B"}}],
        decision=SENSITIVE,
    )


@pytest.mark.parametrize(("count", "wanted"), [(5, 0.9), (12, 0.9), (12, 0.8), (60, 0.95)])
def test_a_cut_off_from_few_scores_attains_its_target_on_average(count, wanted):
    positives, attained = Binary(np.ones(count)), []
    for scores in np.random.default_rng(0).normal(size=(600, count)):
        cutoff = cutoff_score("sensitivity", wanted, scores, positives, np.arange(count))
        attained.append(stats.norm.sf(cutoff))
    assert np.mean(attained) == pytest.approx(wanted, abs=0.015)


def test_repeated_samples_of_a_patient_count_once():
    scores, groups = np.repeat(np.arange(1.0, 10), 3), np.repeat(np.arange(9), 3)
    cutoff = cutoff_score("specificity", 0.9, scores, Binary(np.zeros(27)), groups)
    assert 9 < cutoff < 9.001


def test_censoring_weights_make_up_for_the_late_events_that_were_lost():
    rng = np.random.default_rng(0)
    score = rng.normal(size=20_000)
    event, censoring = rng.exponential(np.exp(-1.5 * score)), rng.exponential(0.5, 20_000)
    outcome = Survival(1.0 * (event < censoring), np.minimum(event, censoring), horizon=1.0)
    cutoff = cutoff_score("sensitivity", 0.7, score, outcome, np.arange(20_000))
    assert np.mean(score[event <= 1] >= cutoff) == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize(
    ("kind", "target", "batches"),
    [("binary", "sensitivity", 1), ("survival", "specificity", 1), ("binary", "sensitivity", 3)],
)
def test_a_frozen_cut_off_holds_for_new_samples_where_training_scores_miss(kind, target, batches):
    lasso, decision = method("lasso", **QUICK), DecisionSettings(**{target: 0.8})
    attained, naive = [], []
    for seed in range(60):
        population = simulate(kind, n=680, p=200, factors=0, effect=1.5, seed=seed)
        if batches > 1:
            population = in_batches(population, batches, shift=0.5)
        data, new = population.split(np.arange(80), np.arange(80, 680))
        result = train(lasso, data)
        model, truth = result.model, new.outcome.truth(new.outcome)
        fitted = model.score(data.expression, data.covariates)
        weights = truth.weight * (truth.observed == (target == "sensitivity"))
        for scores, found in (unseen_scores(lasso, result, data, seed), attained), (fitted, naive):
            cutoff = frozen_cutoff(decision, model.link, data, scores)
            called = cutoff.calls(model.score(new.expression, new.covariates))
            found.append(np.average(called == truth.observed, weights=weights))
    assert np.mean(attained) == pytest.approx(0.8, abs=0.05)
    assert np.mean(naive) < 0.75


def test_nothing_of_a_test_sample_reaches_the_scores_that_set_a_splits_cut_off():
    source = cohort("survival", n=60, p=30, covariates=2, groups=50, **TWO_GENES)
    data = in_batches(source.data, 2)
    split = Splitter(data, splitting()).split(0)
    changed = data.take(np.arange(60))
    changed.expression[:, split.test] *= -3
    changed.covariates[:, split.test] += 5
    changed.outcome.value[split.test] = 1 - changed.outcome.value[split.test]
    changed.outcome.time[split.test] += 1
    methods = [method(name, **QUICK) for name in ("panel", "farmselect", "map", "clinical")]
    before, after = (
        train_and_score(replace(source, data=each), methods, {0: split}, 1).frame("call_scores")
        for each in (data, changed)
    )
    trained = before["sample"].isin(split.train)
    assert trained.sum() == 4 * len(split.train)
    pd.testing.assert_frame_equal(before[trained], after[trained], check_exact=True)
    assert (before.score[~trained] != after.score[~trained]).any()


def test_calls_get_no_credit_for_the_share_of_cases_in_a_batch(tmp_path):
    source = cohort(n=200, p=30, effect=0)
    data = in_batches(source.data, 2)
    value = np.random.default_rng(1).random(200) < np.where(data.outcome.batches, 0.85, 0.15)
    data = replace(data, outcome=replace(data.outcome, value=1.0 * value))
    study = Study.of(tmp_path, decision={"sensitivity": 0.8}).run_stages(replace(source, data=data))
    summary = study.table("summary", index_col="method")
    assert summary.loc["baseline", ["sensitivity", "specificity"]].tolist() == [1, 0]
    assert summary.sensitivity["lasso"] + summary.specificity["lasso"] < 1.2


def test_a_risk_is_judged_by_the_stored_predictions_with_their_weights(tmp_path):
    source = cohort("survival", n=100, p=30, **TWO_GENES)
    study = Study.of(tmp_path, "survival", decision={"risk": 0.4}).run_stages(source)
    own = study.predictions.query("method == 'lasso'")
    event, called = (own.observed == 1) & (own.time <= 3), own.predicted >= 0.4
    expected = [
        score(event, called, pos_label=label, sample_weight=own.weight)
        for score in (recall_score, precision_score)
        for label in (True, False)
    ]
    row = study.table("summary", index_col="method").loc["lasso"]
    assert row[["sensitivity", "specificity", "ppv", "npv"]].tolist() == pytest.approx(expected)
    assert row.prevalence == pytest.approx(np.average(event, weights=own.weight))
    model = read_model(study.model("lasso")).model
    assert model.predict(np.array([model.cutoff.score])) == pytest.approx(0.4)


def test_predict_the_panel_table_and_validation_make_the_same_calls(page, tmp_path, capsys):
    study = page.study
    predict(study.model("panel"), study.folder / "expression.tsv", output=tmp_path / "new.tsv")
    assert "chosen for a sensitivity of 90%" in capsys.readouterr().err
    new = pd.read_csv(tmp_path / "new.tsv", sep="\t", index_col="sample")
    cutoff = study.table("panel", index_col="term").weight["(decision cut-off)"]
    assert new.call.tolist() == np.where(new.score >= cutoff, "ill", "well").tolist()
    own = study.table("validation/second/predictions", index_col="sample").query("method=='panel'")
    assert own.call.equals(new.call[own.index])
    row = study.table("validation/second/summary", index_col="method").loc["panel"]
    called = own.call == "ill"
    assert row.ppv == pytest.approx(precision_score(own.observed, called))
    found, cases = called[own.observed == 1].sum(), own.observed.sum()
    assert row.sensitivity == pytest.approx(found / cases)
    low, high = proportion_confint(found, cases, method="wilson")
    assert low - 0.05 < row.sensitivity_low <= low + 1e-3 and row.sensitivity_high >= high - 1e-3


def test_the_report_and_the_verdict_give_the_summarys_figures(page):
    row = page.study.table("summary", index_col="method").loc["panel"]
    cells = page.table("Calls at the cut-off for a sensitivity of 90%")["Panel"]
    assert number(cells["NPV"]) == pytest.approx(row.npv, abs=0.005)
    assert f"prevalence of {row.prevalence:.0%}" in page.section("performance")
    assert f"had sensitivity {row.sensitivity:.0%}" in page.answer
    assert "Calls at the cut-off" in page.section("validation")
    assert "cross-validated scores" in page.section("methods")
    assert page.study.verdict.calls["ppv"].low == pytest.approx(row.ppv_low)
    assert not page.study.verdict.warnings


def test_a_validation_cohort_that_plainly_misses_the_target_gets_a_warning(page, tmp_path):
    study = page.study.copy(tmp_path / "study")
    other = replace(study.cohort, data=study.cohort.data.take(np.arange(len(study.cohort.data))))
    other.data.outcome.value[:] = 1 - other.data.outcome.value
    warnings = study.run_validation("second", cohort=other).facts["warnings"]
    assert any("where 90% was asked for. Do not rely" in text for text in warnings)


def test_a_pooled_model_keeps_its_cut_off_and_gives_no_call(tmp_path, capsys):
    simulation = Simulation(n=120, p=30, **TWO_GENES)
    source = replace(simulation.cohort("binary"), cohort_names=["a", "b"], batch_names=["a", "b"])
    data = in_batches(source.data, 2, shift=3)
    data = replace(data, outcome=replace(data.outcome, cohorts=data.outcome.batches))
    study = Study.of(tmp_path, "binary", simulation, decision={"sensitivity": 0.8})
    study.set("evaluation.splits", 2)
    study.run_stages(replace(source, data=data))
    predict(study.model("lasso"), tmp_path / "expression.tsv", standardize="cohort")
    printed = capsys.readouterr()
    assert "call" not in printed.out and "no absolute risk, call" in printed.err
    # Calibrated on one cohort, the model has the wanted sensitivity there.
    frozen, own = read_model(study.model("lasso")), data.take(np.arange(0, 120, 2))
    values = own.expression[[int(gene[1:]) for gene in frozen.genes_to_read]]
    platform = NewPlatform(frozen, values, own.covariates, frozen.coding)
    model = by_outcomes(platform, own.outcome, prevalence=0.1).frozen.model
    called = model.cutoff.calls(model.score(values, own.covariates))
    assert called[own.outcome.value == 1].mean() == pytest.approx(0.8, abs=0.15)


def test_check_and_the_verdict_warn_of_too_few_cases(tmp_path, capsys):
    simulation = Simulation(n=24, p=30, **TWO_GENES)
    study = Study.of(tmp_path, "binary", simulation, decision={"sensitivity": 0.95})
    study.set("evaluation.splits", 3)
    check(tmp_path)
    (warning,) = (text for text in study.run_stages().verdict.warnings if "promised" in text)
    assert "takes 40 patients with the outcome" in warning and warning in capsys.readouterr().out


@pytest.mark.parametrize(
    ("decision", "outcome", "message"),
    [
        ({"sensitivity": 90}, "binary", "such as 0.9 for 90%"),
        ({"risk": "nan"}, "binary", "above 0 and below 1"),
        ({}, "binary", "exactly one"),
        ({"sensitivity": 0.9, "specificity": 0.9}, "binary", "exactly one"),
        (SENSITIVE, "continuous", "continuous outcome has no classes"),
    ],
)
def test_a_decision_that_cannot_be_made_is_refused(decision, outcome, message):
    config = {"data": {"expression": "x.tsv"}, "outcome": {"column": "y", "type": outcome}}
    with pytest.raises(InputError, match=message):
        validate_config(config | {"decision": decision})

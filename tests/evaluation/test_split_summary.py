from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score
from statsmodels.duration.survfunc import SurvfuncRight

from farmpipe.core.cohort import Coding
from farmpipe.core.errors import InputError
from farmpipe.core.outcomes import Binary, Survival, WeightedBinary
from farmpipe.deploy.model_file import read_model
from farmpipe.evaluation.claims.verdict import clear_selectors
from farmpipe.evaluation.splits import Splitter
from farmpipe.methods import held_out
from farmpipe.methods.run import train_each
from farmpipe.stages import hold_out
from farmpipe.storage.cohorts import write_cohort
from tests.simulate import HORIZON, METHODS, cohort, method, splitting, trained
from tests.study import QUICK, TWO_GENES, Study


def sheet(study, name):
    return study.table(name, index_col="method")


def table(study, name):
    return study.evaluation.frame(name).set_index("method")


def two_genes(kind="binary", **options):
    return cohort(kind, **{"p": 60} | TWO_GENES | options)


def run_study(folder, source, methods, splits=10, **evaluation):
    keys = {"methods": methods, "evaluation": {"splits": splits, **evaluation}}
    return Study.of(folder, source.data.outcome.kind, **keys).run_stages(source)


def with_data(source, **changes):
    return replace(source, data=replace(source.data, **changes))


def test_the_summary_follows_from_the_stored_predictions(binary_study):
    predictions = binary_study.predictions
    assert list(predictions)[:5] == ["split", "method", "sample", "observed", "predicted"]
    summary = sheet(binary_study, "summary")
    references = ["baseline", "factors_only", "random_genes"]
    assert list(summary.index) == ["farmselect", "lasso", "panel", *references]
    for row, own in predictions.groupby("method"):
        for name, metric in {"auc": roc_auc_score, "log_loss": log_loss}.items():
            values = [metric(rows.observed, rows.predicted) for _, rows in own.groupby("split")]
            assert len(values) == 10
            assert summary.loc[row, name] == pytest.approx(np.mean(values))
    verdicts = binary_study.evaluation.columns("verdicts")
    assert clear_selectors(verdicts)


def test_sizes_frequencies_and_the_first_genes_are_those_of_direct_fits(binary_study):
    data = binary_study.cohort.data
    counts, accuracy = np.zeros(300), []
    for index in range(10):
        training, test = map(data.take, Splitter(data, splitting()).split(index))
        result = trained("farmselect", training, index, **QUICK)
        counts[result.selected] += 1
        score = result.by_size[17].model.score(test.expression, test.covariates)
        accuracy.append(np.mean((score > 0) == test.outcome.value))
    summary = sheet(binary_study, "summary")
    assert summary.loc["farmselect", "size"] == pytest.approx(counts.sum() / 10)
    assert summary.loc["farmselect", "accuracy_first"] == pytest.approx(np.mean(accuracy))
    assert summary.genes_to_measure[["farmselect", "baseline"]].tolist() == [300, 0]
    assert summary.loc["lasso", "genes_to_measure"] == summary.loc["lasso", "size"]
    assert np.isnan(summary.loc["baseline", "accuracy_first"])
    signature = sheet(binary_study, "signature").loc["farmselect"].set_index("gene")
    assert signature.coefficient["g0"] > 0 > signature.coefficient["g1"]
    expected = [counts[int(gene[1:])] / 10 for gene in signature.index]
    assert signature.selection_frequency.tolist() == pytest.approx(expected)
    ladder = sheet(binary_study, "by_size").loc["panel"]
    assert len(ladder) > 3 and (ladder["size"] <= ladder["limit"]).all()


def test_the_batches_leave_no_trace_in_the_tables(binary_study, tmp_path):
    again = Study.of(tmp_path, methods=binary_study.config["methods"])
    again.run_stages(binary_study.cohort, batches=3)
    tables = ("tables/summary.tsv", "tables/signature.tsv", "tables/predictions.parquet")
    for name in (*tables, "intermediate/evaluation.parquet"):
        assert (again.results / name).read_bytes() == (binary_study.results / name).read_bytes()


def test_the_panel_table_gives_the_score_by_hand(survival_study):
    source, terms = survival_study.cohort, sheet(survival_study, "panel").set_index("term").weight
    values = pd.DataFrame(
        np.vstack([source.data.expression, source.data.covariates]),
        index=source.genes + source.coding.terms,
    )
    measured = terms[terms.index.isin(values.index)]
    score = terms["(intercept)"] + measured @ values.loc[measured.index]
    model = trained("panel", source.data, **QUICK).model
    expected = model.score(source.data.expression, source.data.covariates)
    assert score.tolist() == pytest.approx(expected, abs=1e-6)
    by_hand = terms["(baseline survival)"] ** np.exp(score)
    assert by_hand.tolist() == pytest.approx(1 - model.predict(expected), abs=1e-6)


def test_r_squared_is_that_of_all_predictions_and_not_the_mean_of_small_test_sets(tmp_path):
    source = two_genes("continuous", n=50)
    study = run_study(tmp_path, source, ["lasso"], 20)
    r2, mean = sheet(study, "summary").r2, source.data.outcome.value.mean()
    for name, own in study.predictions.groupby("method"):
        errors, spreads = (own.observed - own.predicted) ** 2, (own.observed - mean) ** 2
        assert r2[name] == pytest.approx(1 - errors.sum() / spreads.sum())
    assert -0.06 < r2["baseline"] < 0


def test_symbols_stand_beside_probes_and_counts_need_their_normalisation_genes(tmp_path):
    source = two_genes("continuous")
    source = replace(source, coding=Coding("counts", [*source.genes[1:], "filtered out"]))
    study = Study.of(tmp_path, "continuous", evaluation={"splits": 3})
    study.set("data.annotation", study.write("probes.tsv", [["probe", "symbol"], ["g0", "ABL1"]]))
    study.run_stages(source)
    assert sheet(study, "signature").set_index("gene").symbol.dropna().to_dict() == {"g0": "ABL1"}
    for sizes in (sheet(study, "summary"), table(study, "frozen")):
        assert sizes.genes_to_measure[["lasso", "baseline"]].tolist() == [61, 0]
    assert sheet(study, "summary").r2["lasso"] > 0.5


@pytest.mark.parametrize("kind", ["binary", "multiclass", "continuous", "survival"])
def test_no_value_or_label_of_a_test_sample_reaches_any_fit(kind, tmp_path, monkeypatch):
    source = two_genes(kind, n=60, p=40, covariates=2, age_effect=1.0)
    data = source.data
    methods = [method(name, factors={"robust": kind == "continuous"}, **QUICK) for name in METHODS]
    if kind == "binary":
        time = np.where(data.outcome.value == 1, np.linspace(0, HORIZON, 60), 2 * HORIZON)
        weighted = WeightedBinary(data.outcome.value, time, np.arange(1, 20) / 7, horizon=HORIZON)
        data = replace(data, outcome=weighted)
    splitter = Splitter(data, splitting())
    test = splitter.split(0).test
    changed = data.take(np.arange(60))
    changed.expression[:, test] = changed.expression[::-1, test] * 3
    changed.expression[:5, test] = np.nan
    changed.covariates[:, test] += 5
    changed.outcome.value[test] = abs(1 - changed.outcome.value[test])
    if kind in ("binary", "survival"):
        changed.outcome.time[test] = np.where(changed.outcome.value[test] == 1, 0.5, 9.0)
    fitted = []

    def recording(*arguments):
        for each, result in train_each(*arguments):
            fitted.append([vars(part.model) for part in (result, *result.by_size.values())])
            yield each, result

    # Stratified splits follow the labels, so the rows are held fixed.
    monkeypatch.setattr(hold_out, "Splitter", lambda *_: splitter)
    monkeypatch.setattr(held_out, "train_each", recording)
    paths = {"cohort": tmp_path / "cohort.parquet", "batch": tmp_path / "batch.parquet"}
    batches = []
    for version in (data, changed):
        write_cohort(paths["cohort"], replace(source, data=version))
        hold_out.evaluate_splits(**paths, methods=methods, start=0, stop=1, settings=splitting())
        batches.append(paths["batch"].read_bytes())
    np.testing.assert_equal(fitted[: len(METHODS)], fitted[len(METHODS) :])
    assert batches[0] != batches[1]


def test_shuffled_labels_give_chance_and_seldom_a_finding(tmp_path):
    source, rng = two_genes(n=100, p=40), np.random.default_rng(0)
    aucs, findings = [], 0
    for _ in range(20):
        outcome = Binary(rng.permutation(source.data.outcome.value))
        study = run_study(tmp_path, with_data(source, outcome=outcome), ["farmselect", "lasso"], 12)
        aucs.append(table(study, "summary").auc)
        findings += study.verdict.finding
    assert np.mean(aucs, axis=0) == pytest.approx([0.5] * 5, abs=0.05)
    assert findings <= 3


@pytest.mark.parametrize("genes", [0.0, 1.5])
def test_genes_add_to_the_covariates_only_if_they_carry_signal(genes, tmp_path):
    study = run_study(
        tmp_path,
        two_genes(n=200, p=30, effect=(genes, -genes), covariates=2, age_effect=2.0),
        ["lasso"],
        20,
    )
    assert study.verdict.gains["baseline"].clears
    assert study.verdict.finding == (genes > 0)
    effects = sheet(study, "effects").loc["lasso"].set_index("term")
    assert (effects.low["gene score (per SD)"] > 1) == (genes > 0)
    assert effects.low["age"] < np.exp(0.2) < effects.high["age"]


def test_survival_gives_risk_groups_of_patients_and_not_of_predictions(survival_study):
    predictions = survival_study.predictions
    groups = table(survival_study, "risk_groups")
    assert groups.n_low["lasso"] + groups.n_high["lasso"] == predictions["sample"].nunique()
    assert groups.low["lasso"] > 2 and "baseline" not in groups.index
    c_index = table(survival_study, "summary").c_index
    assert c_index["lasso"] > c_index["clinical"] > c_index["baseline"] == 0.5


def test_with_censoring_weights_mean_predicted_risk_is_kaplan_meiers(tmp_path):
    source = two_genes("survival", n=400, p=20, effect=(0.6, -0.6))
    full, horizon = source.data.outcome, 6.0
    curve = SurvfuncRight(full.time, full.value)
    risk = 1 - curve.surv_prob[curve.surv_times <= horizon][-1]
    event = (full.value == 1) & (full.time <= horizon)
    known = event | (full.time >= horizon)
    assert event[known].mean() > risk + 0.04
    outcome = WeightedBinary(
        1.0 * event[known], full.time[known], full.time[~known], horizon=horizon
    )
    data = replace(source.data.take(np.flatnonzero(known)), outcome=outcome)
    source = replace(source, data=data, samples=source.samples[: len(data)])
    study = run_study(tmp_path, source, ["lasso"], 20)
    for _, own in study.predictions.groupby("method"):
        assert np.average(own.predicted, weights=own.weight) == pytest.approx(risk, abs=0.015)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("events", [4, 8, 40])
def test_times_of_zero_ties_and_few_events_give_a_whole_summary(events, tmp_path):
    source = two_genes("survival", n=40, p=30, covariates=2)
    time = np.floor(source.data.outcome.time)
    assert (time == 0).sum() > 5
    outcome = Survival(1.0 * (np.arange(40) < events), time, horizon=HORIZON)
    study = run_study(tmp_path, with_data(source, outcome=outcome), ["farmselect", "map"], 6)
    summary = table(study, "summary")
    assert summary[["c_index", "c_index_low", "brier", "log_loss"]].notna().all(axis=None)


def test_splits_without_both_classes_are_left_out_of_the_auc_and_counted(tmp_path):
    source = with_data(two_genes(n=60, p=20), outcome=Binary(1.0 * (np.arange(60) < 12)))
    study = run_study(tmp_path, source, ["lasso"], test_size=4, stratify=False)
    events = study.predictions.groupby("split")["observed"].sum()
    assert (
        f"AUC is undefined on {(events == 0).sum()} of the 10" in study.evaluation.facts["notes"][0]
    )
    assert table(study, "summary").auc["baseline"] == 0.5


def test_a_study_in_which_no_split_can_be_scored_is_refused(tmp_path):
    source = with_data(two_genes(n=900, p=5), outcome=Binary(1.0 * (np.arange(900) < 4)))
    with pytest.raises(InputError, match="Only 0 of 2 splits can be scored"):
        run_study(tmp_path, source, ["lasso"], 2, test_size=2, stratify=False)


def test_a_signature_without_genes_still_has_its_header(tmp_path):
    study = run_study(tmp_path, two_genes(effect=0.0), ["map"], 3)
    assert not len(read_model(study.model("map")).selected)
    assert (study.results / "tables/signature.tsv").read_text().split() == [
        *("method", "gene", "coefficient", "selection_frequency")
    ]

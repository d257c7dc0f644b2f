"""The rows of `compare` in a whole study."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.metrics import roc_auc_score

from farmpipe.commands.check import check
from farmpipe.core.outcomes import Binary
from farmpipe.inference.score_test import score_test
from farmpipe.stages.report import report
from tests.simulate import Simulation, dataset, platforms, pooled_cohort
from tests.study import TWO_GENES, Study

ROWS = [
    {"name": "half", "genes": {"g0": 1, "g7": 0.01, "XIST": 3}},
    {"name": "wrong", "genes": {"g0": -1, "g1": 1}},
    {"name": "listed", "genes": ["g0", "g1", "g7"]},
    {"name": "bayes", "estimator": "sklearn.naive_bayes.GaussianNB", "genes": ["g0", "g1"]},
]
KEYS = {
    "methods": ["map", "lasso"],
    "evaluation": {"splits": 6, "test_size": 0.4},
    "validation": [{"name": "other", "expression": "other.tsv", "samples": "others.tsv"}],
}


def run(folder, **keys):
    study = Study.of(folder, simulation=Simulation(n=160, p=30, **TWO_GENES), **KEYS | keys)
    Simulation(n=150, p=30, seed=1, **TWO_GENES).write(folder / "other.tsv", folder / "others.tsv")
    study.rewrite("other", study.frame("other").drop("g7"))
    return study.run_stages()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return run(tmp_path_factory.mktemp("compare"), compare=ROWS)


def test_they_change_nothing_of_the_other_rows_and_are_no_finding(study, tmp_path):
    alone = run(tmp_path)
    for name in "summary", "verdicts":
        table = study.evaluation.frame(name)
        others = table[~table.method.isin([row["name"] for row in ROWS])].reset_index(drop=True)
        pd.testing.assert_frame_equal(others, alone.evaluation.frame(name))
    assert study.verdict.exploratory == alone.verdict.exploratory == ["lasso"]
    assert not (study.results / "models/listed.parquet").exists()


def test_a_published_score_ranks_all_samples_and_meets_a_method_on_its_splits(study):
    genes, summary = study.frame("expression"), study.table("summary", index_col="method")
    score, ill = genes.loc["g1"] - genes.loc["g0"], study.frame("samples").status == "ill"
    assert (
        summary.auc["wrong"] == pytest.approx(roc_auc_score(ill, score))
        and summary.auc["wrong"] < 0.3
    )
    assert [text[:7] for text in study.verdict.warnings if "direction" in text] == ["wrong: "]
    splits = study.predictions.query("method == 'lasso'").groupby("split")
    aucs = [roc_auc_score(rows.observed, score[rows["sample"]]) for _, rows in splits]
    gain = study.verdict.compare.held_out["wrong"].gain
    assert gain == pytest.approx(summary.auc["map"] - np.mean(aucs), abs=1e-3)


def test_no_method_is_called_better_than_a_score_that_points_the_wrong_way(study):
    compare = study.verdict.compare
    for rows in compare.held_out, compare.validation["other"]:
        assert [name for name, row in rows.items() if row.reversed] == ["wrong"]
    assert all("not ranked against wrong" in statement for statement in compare.statements)


def test_a_score_with_given_weights_has_the_plain_variance_over_cohorts(tmp_path):
    study = Study.pooling(tmp_path, n=80, **TWO_GENES | {"effect": (0.7, -0.7)})
    study.set("compare", [{"name": "given", "genes": {"g0": 1}}, {"name": "fit", "genes": ["g0"]}])
    study.set("evaluation.splits", 2)
    pooled = study.run_stages().table("across_cohorts", index_col="method")
    assert pooled.auc["given"] == pytest.approx(pooled.auc["fit"])
    widths = pooled.auc_high - pooled.auc_low
    each = study.table("by_cohort").query("method == 'given'")
    assert widths["given"] == pytest.approx((each.auc_high - each.auc_low).mean() / 3**0.5, 0.1)
    assert widths["fit"] == pytest.approx(2**0.5 * widths["given"], 0.05)


def test_the_effect_of_a_score_with_given_weights_is_that_of_the_score_itself(tmp_path):
    simulation = Simulation(n=100, p=5, effect=0)
    keys = {"compare": [{"name": "given", "genes": {"g3": 1}}], "covariates": ["age"]}
    study = Study.of(
        tmp_path, simulation=simulation, evaluation={"splits": 40}, **keys
    ).run_stages()
    found = study.table("effects").query("method == 'given'").iloc[0]
    table, score = study.frame("samples"), study.frame("expression").loc["g3"]
    terms = sm.add_constant(pd.DataFrame({"score": score / score.std(), "age": table.age}))
    expected = sm.Logit(table.status == "ill", terms).fit(disp=False)
    assert np.log(found.estimate) == pytest.approx(expected.params["score"], abs=0.03)
    assert found.p == pytest.approx(expected.pvalues["score"], abs=0.1)


def test_a_hurdle_is_measured_within_the_cohort_that_has_it(tmp_path):
    study = Study.pooling(tmp_path, n=60, **TWO_GENES)
    table = study.frame("b_samples").drop(columns="scanner")
    table["RIN"] = 7 + (table.status == "ill") + np.random.default_rng(0).normal(0, 0.6, 60)
    study.rewrite("b_samples", table)
    study.set("technical", "RIN")
    study.set("evaluation.splits", 2)
    each = study.run_stages().table("by_cohort").query("method == 'technical'").set_index("cohort")
    assert each.auc["b"] == pytest.approx(roc_auc_score(table.status == "ill", table.RIN), abs=0.03)
    assert each.auc[["a", "c"]].isna().all() and study.verdict.finding
    assert study.table("across_cohorts", index_col="method").auc["technical"] == each.auc["b"]


def test_our_score_adds_to_one_that_lacks_a_true_gene(study):
    found = study.verdict.compare
    for rows in found.held_out, found.validation["other"]:
        assert rows["half"].adds and not rows["listed"].adds
    table = study.table("validation/other/predictions")
    scores = table.pivot(index="sample", columns="method", values="score")[["half", "map"]]
    observed = table.groupby("sample")["observed"].first()
    peer = sm.Logit(observed, sm.add_constant(scores / scores.std(ddof=0))).fit(disp=0)
    row = study.table("validation/other/compare", index_col="method").loc["half"]
    assert np.log(row.effect) == pytest.approx(peer.params["map"], rel=1e-3)
    null = sm.GLM(observed, sm.add_constant(scores["half"]), sm.families.Binomial()).fit()
    assert row.p == pytest.approx(null.score_test(exog_extra=scores[["map"]])[1][0], rel=1e-2)


def test_a_score_that_separates_the_classes_adds_and_repeated_samples_are_no_more_evidence():
    value, noise = np.arange(40) % 2 * 1.0, np.random.default_rng(0).normal(size=(2, 40))
    assert score_test(10 * value + noise[0], dataset(Binary(value), covariates=noise[1:])) > 6
    weak, repeated = value + noise[0], np.repeat(np.arange(40), 4)
    once = score_test(weak, dataset(Binary(value)))
    again = score_test(weak[repeated], dataset(Binary(value[repeated]), groups=repeated))
    assert again == pytest.approx(once)


def test_missing_genes_are_counted_in_each_cohort(study, capsys):
    assert study.table("compare").missing.fillna("").tolist() == ["XIST", "", "", ""]
    assert study.table("validation/other/compare").genes_missing.tolist() == [2, 0, 1, 0]
    summary = study.table("validation/other/summary", index_col="method")
    ill = study.frame("others").status == "ill"
    assert summary.auc["half"] == pytest.approx(roc_auc_score(ill, study.frame("other").loc["g0"]))
    check(study.folder)
    printed = capsys.readouterr().out
    assert "half: weights as given, on 2 of its 3 genes (1 missing: XIST)." in printed
    assert "listed is judged here on 2 of its 3 genes (1 missing: g7)." in printed
    report(**study.report_arguments())
    page = (study.results / "report.html").read_text()
    assert "half (without 1 of its 3 genes)" in page and "sklearn.naive_bayes.GaussianNB()" in page


@pytest.mark.parametrize("kind", ["continuous", "survival"])
def test_with_several_cohorts_they_are_judged_in_the_left_out_ones(tmp_path, kind):
    study = Study.of(tmp_path, kind, compare=ROWS[:3], evaluation={"splits": 3})
    study.run_stages(pooled_cohort(platforms(kind)))
    assert {"half", "wrong", "listed"} <= set(study.table("by_cohort").dropna().method)
    pooled, found = study.table("across_cohorts", index_col="method").iloc[:, 0], study.verdict
    assert found.compare.held_out["half"].gain == pytest.approx(pooled["lasso"] - pooled["half"])
    assert found.compare.held_out["half"].adds and not found.compare.held_out["listed"].adds
    assert found.compare.statements[0].startswith("In the left-out cohorts, Lasso is")

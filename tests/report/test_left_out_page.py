"""The page of a study with several cohorts, or with an outcome that follows them."""

import pytest

from farmpipe.commands.check import check
from tests.report.pages import Page, number, two_genes
from tests.study import Study

SIZES = {"A": 60, "B": 50, "C": 40}


def study_of(folder, kind, **subsets):
    """Cohorts of their own files, or with `subsets` only those, each cut to its subset."""
    study, entries = Study.of(folder, kind, evaluation={"splits": 2}), []
    for name in subsets or SIZES:
        files = {"expression": f"{name}.tsv", "samples": f"{name}_samples.tsv"}
        simulation = two_genes(n=SIZES[name], seed=SIZES[name])
        simulation.write(*(folder / file for file in files.values()))
        entries.append({"name": name, "subset": subsets.get(name, {})} | files)
    study.write_config(study.config | {"data": entries})
    return study


@pytest.mark.parametrize(("kind", "label"), [("binary", "AUC"), ("continuous", "Correlation")])
def test_the_left_out_cohorts_answer_and_the_splits_stand_beside_them(tmp_path, kind, label):
    page = Page(study_of(tmp_path, kind).run_stages(), drawn=True, sections=["Performance"])
    each = page.study.table("by_cohort").query("method == 'lasso'").set_index("cohort")
    pooled, values = page.study.verdict.estimate, each[label.lower()]
    said = [f"{value:.3f}" for value in (pooled, values.min(), values.max())]
    assert page.verdict["basis"] == "left-out cohorts"
    assert all(text in page.answers["How well?"] for text in (*said, label))
    assert "On random splits of all cohorts" in page.section("performance")
    row = page.table(f"{label} in each left-out cohort")["Lasso"]
    assert [number(row[name]) for name in "ABC"] == pytest.approx(list(values), abs=6e-4)
    assert {"A (n = 60)", "C (n = 40)", "Pooled"} <= set(page.labels("cohorts"))


def test_the_first_screen_says_why_cases_and_controls_apart_show_nothing(tmp_path, capsys):
    study = study_of(tmp_path, "binary", A={"status": "ill"}, B={"status": "well"})
    check(tmp_path)
    assert "There can be no finding" in capsys.readouterr().out
    page = Page(study.run_stages())
    assert not page.verdict["finding"] and "told from the cohort" in page.verdict["statement"]
    assert "nan" not in page.text.split()


def test_a_pooled_panel_comes_with_no_recipe_for_an_absolute_risk(tmp_path):
    study = Study.pooling(tmp_path, "survival", "ab")
    study.write_config(study.config | {"methods": ["panel"], "evaluation": {"splits": 2}})
    signatures = Page(study.run_stages(), sections=["Signature"]).section("signature")
    assert "give no absolute risk" in signatures and "exp(score)" not in signatures
    assert [term for term in study.table("panel").term if term.startswith("(")] == ["(intercept)"]


def test_other_methods_are_judged_in_the_left_out_cohorts_too(cohorts):
    pooled = cohorts.study.table("across_cohorts", index_col="method")["auc"]
    other = cohorts.study.verdict.alternatives.methods["map"]
    assert other.gain == pytest.approx(pooled["map"] - pooled["lasso"], abs=1e-8)


def test_the_heat_map_says_that_it_compares_samples_within_cohorts(cohorts):
    assert "centred within each cohort" in cohorts.section("signature")

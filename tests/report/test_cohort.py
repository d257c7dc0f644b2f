"""What the page says of the patients."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from farmpipe.report.numbers import median_follow_up
from tests.report.pages import Page, two_genes
from tests.study import Study


def test_each_cohort_is_shown_with_its_samples_events_scale_and_genes(tmp_path):
    study = Study.pooling(tmp_path, names="ab")
    study.set("evaluation.splits", 2)
    study.rewrite("b", (2 ** study.frame("b").head(35)).round(2))
    study.set_entry("b", scale="linear", subset={"site": "A"})
    page = Page(study.run_stages(), sections=["Cohort", "Methods"])
    ill = {name: study.frame(f"{name}_samples").status == "ill" for name in "ab"}
    assert page.rows("The training cohorts")[1:] == [
        ["a", "log", "30", str(ill["a"].sum()), "40", "0"],
        ["b", "linear", "20", str(ill["b"][:20].sum()), "35", "5"],
    ]
    assert "Left out of b site is not A 10 50" in page.text
    assert "In b, expression values x were transformed to log2(x + 1)." in page.text


def test_the_cohort_table_agrees_with_pandas(binary):
    ill = pd.read_csv(binary.study.folder / "samples.tsv", sep="\t").query("status == 'ill'")
    headings, *rows = binary.rows("Characteristics")
    column = headings.index(f"ill (n = {len(ill)})")
    cells = {tuple(row[:2]): row[column] for row in rows}
    low, median, high = ill.age.quantile([0.25, 0.5, 0.75])
    assert cells["age", "median"] == f"{median:.3g} ({low:.3g} to {high:.3g})"
    assert cells["", "II"] == f"{(ill.stage == 'II').sum()} ({(ill.stage == 'II').mean():.0%})"


def test_the_flow_gives_each_exclusion_with_its_reason(survival):
    _, start, subset, end, *_ = survival.rows('What was left out"')
    assert (start[2], subset[1], end[2]) == ("180", "60", "120") and "site" in subset[0]


def test_median_follow_up_is_that_of_r():
    cases = pd.read_csv(
        Path(__file__).with_name("data") / "follow_up.tsv", sep="\t", comment="#", dtype=str
    )
    found = [
        median_follow_up(np.array(time.split(), dtype=float), np.array(list(event)) == "1")
        for time, event in zip(cases["time"], cases["event"], strict=True)
    ]
    np.testing.assert_array_equal(found, cases["median"].astype(float))


def test_each_cohort_has_its_own_column_with_its_events_and_its_follow_up(survival):
    table = survival.exported("characteristics_by_cohort").set_index(["Column", "Value"])
    samples = survival.study.frame("samples")
    for site, heading in ("A", "Training (n = 120)"), ("B", "second, validation (n = 60)"):
        patients, column = samples[samples.site == site], table[heading]
        follow_up = median_follow_up(patients.years.to_numpy(), patients.event.to_numpy() == 1)
        assert column["Follow-up", "median"] == pytest.approx(follow_up)
        assert follow_up > 1.5 * patients.years.median()
        assert column["event", "Event"] == patients.event.sum()
        assert column["age", "median"] == patients.age.median()
        assert column["stage", "II"] == (patients.stage == "II").sum()
    said = f"Kaplan-Meier, was {table.iloc[:, 0]['Follow-up', 'median']:.3g}."
    assert said in survival.section("cohort") and said in survival.section("methods")


def test_pooled_cohorts_each_have_a_column_and_no_row_for_their_names(cohorts):
    table = cohorts.exported("characteristics_by_cohort").set_index(["Column", "Value"])
    assert table["c (n = 30)"]["sex", "F"] == (cohorts.study.frame("c_samples").sex == "F").sum()
    assert "cohort" not in table.index.get_level_values("Column")


def test_a_validation_column_may_be_absent_spelt_otherwise_or_of_another_type(tmp_path):
    cohort = {"name": "new", "expression": "new.tsv", "samples": "new_samples.tsv"}
    keys = {"validation": [cohort], "evaluation": {"splits": 0}}
    study = Study.of(tmp_path, "multiclass", two_genes(p=20, subtypes=True), **keys)
    two_genes(n=40, p=20, subtypes=True, seed=1).write(
        tmp_path / "new.tsv", tmp_path / "new_samples.tsv"
    )
    new = study.frame("new_samples").drop(columns="age").rename(columns={"sex": "Sex"})
    study.rewrite("new_samples", new.assign(stage=3))
    page = Page(study.run_stages(), sections=["Cohort"])
    table = page.exported("characteristics_by_cohort").set_index(["Column", "Value"])
    column = table["new, validation (n = 40)"]
    assert column["age", "missing"] == column["stage", "3"] == 40
    assert column["sex", "F"] == (new.Sex == "F").sum()
    assert column["subtype", "her2"] == (new.subtype == "her2").sum()

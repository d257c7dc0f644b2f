"""A scanner that moves the genes and follows the outcome: unknown to the config, then its batch."""

import pandas as pd
import pytest

from tests.report.pages import Page, two_genes
from tests.study import Study

SCANNED = two_genes(n=120, effect=0, factor_effect=2.0)
KEYS = {"evaluation": {"splits": 4}}


def test_the_first_screen_names_the_column_that_explains_the_genes(tmp_path):
    page = Page.of(tmp_path, "binary", SCANNED, sections=(), **KEYS)
    verdict = page.verdict
    assert verdict["gains"]["baseline"]["clears"] and not verdict["finding"]
    assert verdict["hurdles"] == {"technical": "scanner"} and not verdict["shared_signal"]["holds"]
    assert "scanner" in verdict["headline"]
    assert "Technical" in set(page.exported("answer")["Model"])
    assumed = pd.read_csv(page.folder / "tables/assumptions.tsv", sep="\t").set_index("setting")
    assert "scanner" in assumed.assumed["technical"] and set(assumed.cohort) == {"training"}


def test_a_column_that_may_be_biology_is_a_caution_and_leaves_the_finding(tmp_path):
    page = Page.of(tmp_path, "binary", SCANNED, sections=(), technical="none", **KEYS)
    assert page.verdict["finding"] and "scanner follows the outcome" in page.answer


@pytest.fixture(scope="module")
def batched(tmp_path_factory):
    return Page.of(tmp_path_factory.mktemp("batched"), "survival", SCANNED, batch="scanner", **KEYS)


def test_the_outcome_is_tabulated_by_batch(batched):
    samples = pd.read_csv(batched.study.folder / "samples.tsv", sep="\t")
    events = samples.groupby("scanner").event.sum()
    expected = [[str(name), "40", f"{count} ({count / 40:.0%})"] for name, count in events.items()]
    assert [row[:3] for row in batched.rows("The outcome in each batch")[1:]] == expected


def test_the_methods_text_has_the_batches_and_the_column_is_no_longer_doubted(batched):
    assert "3 batches by scanner" in batched.section("methods")
    assert "separate baseline hazard for each batch" in batched.section("methods")
    assert "scanner follows" not in batched.answer


def test_an_outcome_that_is_the_batch_supports_no_claim_of_any_kind(tmp_path):
    opposite = [{"name": name, "genes": {"g0": sign}} for name, sign in [("up", 1), ("down", -1)]]
    keys = {"methods": ["panel"], "evaluation": {"splits": 2}, "compare": opposite}
    keys |= {"panel": {"include": ["g0"]}, "validation": [{"name": "b", "subset": {"site": "B"}}]}
    study = Study.of(tmp_path, "binary", two_genes(p=40), {"subset": {"site": "A"}}, **keys)
    samples = study.frame("samples")
    study.rewrite("samples", samples.assign(plate=samples.status.map({"ill": 1, "well": 2})))
    page = Page(study.run_stages())
    verdict = page.verdict
    assert not verdict["finding"] and not verdict["credible_sets"]
    assert not verdict["random_genes"]["statement"] and not verdict["compare"]["statements"]
    assert "Panel selects no gene" in page.answer and "Panel has no AUC" in page.answer
    assert "published direction" not in page.answer and "it has one gene" not in page.answer

"""A study with `evaluation.splits: 0` has its models, and claims nothing from training."""

import re
import shutil

import numpy as np
import pytest

from farmpipe.commands.check import check
from farmpipe.commands.summary import print_summary
from farmpipe.config.reading import read_config
from farmpipe.core.errors import InputError
from tests.report.pages import Page, two_genes
from tests.study import Study

NO_SPLITS = {"evaluation": {"splits": 0}}
KNOWN = [{"name": "known", "genes": ["g0", "g5"]}]


def test_strong_signal_gives_models_and_no_figure_of_performance(tmp_path, capsys):
    keys = {"methods": ["panel"], "decision": {"sensitivity": 0.8}, "compare": KNOWN}
    page = Page.of(tmp_path, "binary", two_genes(), **keys, **NO_SPLITS)
    verdict, study = page.verdict, page.study
    assert (verdict["finding"], verdict["basis"], verdict["estimate"]) == (False, "none", None)
    assert verdict["gains"] == verdict["calls"] == verdict["compare"]["held_out"] == {}
    assert any("are not compared" in text for text in verdict["warnings"])
    assert not re.search(
        r"AUC|accuracy|Stability|Selection frequency|Random genes|\bnan", page.text
    )
    assert "unknown" in verdict["headline"]

    signature = study.table("signature")
    assert set(signature["gene"][:2]) == {"g0", "g1"}
    assert signature["selection_frequency"].isna().all()
    assert "(decision cut-off)" in set(study.table("panel")["term"])

    shutil.copy(study.intermediate("evaluation"), study.intermediate("published_evaluation"))
    print_summary(study.results)
    printed = capsys.readouterr().out
    assert verdict["statement"] in printed and "AUC" not in printed


@pytest.mark.parametrize("kind", ["continuous", "survival"])
def test_a_validation_cohort_can_confirm(tmp_path, kind):
    keys = {
        "data": {"subset": {"site": "A"}},
        "validation": [{"name": "second", "subset": {"site": "B"}}],
        "compare": KNOWN,
    }
    page = Page.of(tmp_path, kind, two_genes(n=140, p=40), **keys, **NO_SPLITS)
    verdict = page.verdict
    assert (verdict["finding"], verdict["validation"]) == (False, {"second": "confirmed"})
    assert "in validation" in verdict["headline"] and 'doubtful"' not in page.html
    assert "known" in verdict["compare"]["validation"]["second"]
    assert {"Lasso", "Random genes"} <= set(page.table("Performance in second"))


def test_no_cohort_is_left_out(tmp_path):
    study = Study.pooling(tmp_path)
    study.set("evaluation.splits", 0)
    page = Page(study.run_stages())
    assert page.verdict["basis"] == "none"
    assert not re.search("(?<!What was )left.out", page.text)


def small_study(folder, positives):
    study = Study.of(folder, "binary", two_genes(n=12, p=30), **NO_SPLITS)
    samples = study.frame("samples")
    samples[study.config["outcome"]["column"]] = np.where(np.arange(12) < positives, "ill", "well")
    study.rewrite("samples", samples)
    return study


def test_a_cohort_too_small_to_split_is_fitted(tmp_path, capsys):
    study = small_study(tmp_path, positives=3)
    check(study.folder)
    assert "lasso on all 12 samples, with no evaluation." in capsys.readouterr().out
    assert study.run_stages().model("lasso").exists()
    study.set("evaluation.splits", 10)
    with pytest.raises(InputError, match=r"or set evaluation.splits to 0"):
        check(study.folder)


def test_a_cohort_too_small_to_fit_is_refused_by_check_and_run(tmp_path):
    study = small_study(tmp_path, positives=2)
    for attempt in (lambda: check(study.folder), study.run_stages):
        with pytest.raises(InputError, match="the cohort has 2, and a fit needs 3"):
            attempt()


def test_one_split_is_refused(tmp_path):
    study = Study.of(tmp_path, evaluation={"splits": 1})
    with pytest.raises(InputError, match="or 0 to fit without evaluating"):
        read_config(study.folder)

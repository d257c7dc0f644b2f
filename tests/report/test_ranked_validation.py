"""Validation cohorts from another platform, and what `check` foresees of them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from farmpipe.commands.check import check
from farmpipe.deploy.model_file import read_model
from tests.commands.assays import qpcr
from tests.report.pages import Page, two_genes
from tests.simulate import KINDS, platforms, pooled_cohort
from tests.study import Study

TRAINING = two_genes(p=40)
SECOND = {"name": "second", "expression": "new.tsv", "samples": "new_samples.tsv"}
SMALL = {"methods": ["panel"], "panel": {"size": 4}, "evaluation": {"splits": 2}}


@pytest.fixture
def run(tmp_path, capsys):
    """Check and run a study whose validation matrix went through `change`."""

    def changed(change, kind="binary", training_scale=None, keys=None, **entry):
        keys = {"methods": ["panel", "lasso"], "evaluation": {"splits": 2}} | (keys or {})
        if kind == "binary":
            keys["decision"] = {"risk": 0.3}
        data = {"scale": training_scale}
        study = Study.of(tmp_path, kind, TRAINING, data, validation=[SECOND | entry], **keys)
        files = [tmp_path / SECOND[key] for key in ("expression", "samples")]
        replace(TRAINING, seed=1).write(*files)
        if training_scale == "counts":
            for path in files[0], tmp_path / "expression.tsv":
                (2 ** pd.read_csv(path, sep="\t", index_col=0)).round().to_csv(path, sep="\t")
        change(pd.read_csv(files[0], sep="\t", index_col=0)).to_csv(files[0], sep="\t")
        check(tmp_path)
        printed, page = capsys.readouterr().out, Page(study.run_stages(), sections=["Validation"])
        summary = study.table("validation/second/summary", index_col="method")
        return printed, page, page.verdict["validation"]["second"], summary

    return changed


@pytest.mark.parametrize("kind", ["binary", "continuous"])
def test_gene_offsets_leave_a_verdict_and_no_absolute_risk(run, kind):
    printed, page, status, summary = run(qpcr, kind, scale="ct")
    assert status == "confirmed" and summary.reason.isna().all()
    for text in printed, page.answer:
        assert "Scores still rank the samples" in text
    assert not {"brier", "log_loss", "accuracy", "sensitivity"} & set(summary)
    predictions = page.study.table("validation/second/predictions").query("method == 'panel'")
    assert predictions.filter(regex="probability|call$|risk_group").isna().all(axis=None)
    figures = {name.removeprefix("validation_second_") for name in page.figures if "second" in name}
    assert figures == (set() if kind == "continuous" else {"roc"})
    if kind == "continuous":
        errors = predictions.observed - predictions.score
        assert summary.rmse["panel"] == pytest.approx(errors.std(ddof=0))


def test_a_run_heeds_gene_offsets_that_check_sees_outside_the_panel(run, tmp_path):
    panel = read_model(Study.of(tmp_path, "binary", TRAINING, **SMALL).run_stages().model("panel"))

    def moved(values):
        offsets = np.random.default_rng(0).normal(0, 2, len(values))
        return values.add(np.where(values.index.isin(panel.genes), 0, offsets), axis=0)

    printed, page, _, summary = run(moved, keys=SMALL)
    for text in printed, page.answer:
        assert "Scores still rank the samples" in text
    assert "brier" not in summary


def test_sample_offsets_cost_the_panel_nothing(run):
    printed, page, status, summary = run(lambda values: qpcr(values, gene_sd=0), scale="ct")
    assert status == "confirmed" and "Warning" not in printed
    assert summary.brier["panel"] < summary.brier["baseline"]
    assert np.isnan(summary.brier["lasso"]) and summary.auc["lasso"] > 0.5
    assert "validation_second_calibration" in page.figures


def test_a_reversed_cohort_cannot_tell_even_if_standardised(run):
    printed, page, status, summary = run(qpcr, standardize="cohort")
    assert status == "cannot tell" and np.isnan(summary.auc["panel"])
    for text in printed, page.answer:
        assert "validation.scale to ct" in text


def test_counts_without_the_profiles_genes_validate_the_panel_alone(run, tmp_path):
    def targeted(counts):
        return counts.loc[read_model(Study(tmp_path).model("panel")).genes]

    whole = run(lambda counts: counts, training_scale="counts")[3]
    printed, _, status, summary = run(targeted, training_scale="counts")
    assert status == "confirmed" and "Only weights that sum to zero" in printed
    assert summary.brier["panel"] == pytest.approx(whole.brier["panel"], abs=0.003)
    assert "needs only its own genes" in summary.reason["lasso"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_pooled_model_is_validated_by_its_ranking(tmp_path, kind):
    *parts, other = platforms(kind, sizes=(60, 50, 70))
    study = Study.of(tmp_path, kind, evaluation={"splits": 2}).run_stages(pooled_cohort(parts))
    samples = [f"new{sample}" for sample in range(70)]
    new = replace(study.cohort, data=other, samples=samples, cohort_names=[], batch_names=[])
    results = study.run_validation("second", cohort=new)
    assert results.facts["metrics"] == list(other.outcome.ranking_metrics)
    assert study.verdict.validation == {"second": "confirmed"}
    assert results.frame("calibration").empty and results.frame("roc").empty == (
        kind == "continuous"
    )
    if kind == "binary":
        lasso = results.frame("predictions").query("method == 'lasso'")
        expected = roc_auc_score(lasso.observed, lasso.score)
        assert results.frame("summary").auc[0] == pytest.approx(expected)

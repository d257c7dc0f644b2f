"""No flaw of a validation cohort costs the report, and `check` foresees each."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from farmpipe.commands.check import check
from tests.report.pages import Page, two_genes
from tests.study import Study

TRAINING = two_genes(p=40, covariates=2, age_effect=0.8)
SECOND = {"name": "second", "expression": "new.tsv", "samples": "new_samples.tsv"}


@pytest.fixture
def run(tmp_path, capsys):
    """Check and run a study whose validation files `spoil` changed, or gave other genes."""

    def spoilt(spoil, kind="binary", scale=None):
        keys = {"covariates": ["age"], "validation": [SECOND], "evaluation": {"splits": 2}}
        study = Study.of(tmp_path, kind, TRAINING, {"scale": scale}, **keys)
        files = [tmp_path / SECOND[key] for key in ("expression", "samples")]
        replace(TRAINING, seed=1).write(*files)
        if scale == "counts":
            for path in files[0], tmp_path / "expression.tsv":
                (2 ** pd.read_csv(path, sep="\t", index_col=0)).round().to_csv(path, sep="\t")
        frames = [pd.read_csv(path, sep="\t", index_col=0) for path in files]
        if (genes := spoil(*frames)) is not None:
            frames[0] = genes
        for frame, path in zip(frames, files, strict=True):
            frame.to_csv(path, sep="\t")
        check(tmp_path)
        printed, page = capsys.readouterr().out, Page(study.run_stages())
        assert "Ready" not in printed and "to read above" in printed.splitlines()[-1]
        return (
            printed,
            page,
            page.verdict,
            study.table("validation/second/summary", index_col="method"),
        )

    return spoilt


def outlying_expression(genes, samples):
    genes["s1_7"] += 8


def outlying_age(genes, samples):
    samples.loc["s1_7", "age"] = 999


def absent_gene(genes, samples):
    return genes.drop("g0")


def another_scale(genes, samples):
    genes /= 3


def age_in_days(genes, samples):
    samples["age"] *= 365


def few_ages(genes, samples):
    samples.loc[samples.index[10:], "age"] = np.nan


def few_genes(genes, samples):
    return genes.head(10)


@pytest.mark.parametrize("spoil", [outlying_expression, outlying_age])
def test_an_outlying_sample_is_set_aside_for_all_methods(run, spoil):
    printed, page, verdict, summary = run(spoil)
    for text in printed, page.answer:
        assert "1 sample set aside for all methods (s1_7)" in text
    assert "far outside the training range" in page.section("validation")
    predictions = page.study.table("validation/second/predictions")
    assert set(predictions.groupby("method").size()) == {89}
    assert "s1_7" not in set(predictions["sample"])
    assert summary.reason.isna().all() and verdict["validation"] == {"second": "confirmed"}


@pytest.mark.parametrize(
    ("spoil", "kind", "scale", "cause", "left"),
    [
        (
            absent_gene,
            "binary",
            None,
            "g0",
            {"baseline", "clinical", "factors_only", "random_genes"},
        ),
        (another_scale, "continuous", None, "another scale", {"baseline", "clinical"}),
        (age_in_days, "survival", None, "covariate age is far outside", {"baseline"}),
        (age_in_days, "continuous", None, "covariate age is far outside", {"baseline"}),
        (few_ages, "binary", None, "age is missing in 80 of 90", {"baseline"}),
        (few_genes, "binary", "counts", "are normalised", {"baseline", "clinical"}),
    ],
)
def test_a_method_that_cannot_be_applied_keeps_its_row(run, spoil, kind, scale, cause, left):
    printed, page, verdict, summary = run(spoil, kind, scale)
    assert cause in printed and cause in summary.reason["lasso"]
    assert set(summary.index[summary.reason.isna()]) == left
    assert summary.loc["lasso"].drop(["size", "genes_to_measure", "reason"]).isna().all()
    assert verdict["validation"] == {"second": "cannot tell"}
    assert "Lasso + covariates gave no score" in page.answer and cause in page.answer
    assert "nan" not in page.section("validation").split()


@pytest.mark.parametrize("kind", ["binary", "survival"])
def test_a_cohort_whose_only_event_is_set_aside_cannot_tell(run, kind):
    def spoil(genes, samples):
        outlying_expression(genes, samples)
        samples["event"] = (samples.index == "s1_7").astype(int)
        samples["status"] = np.where(samples["event"], "ill", "well")

    printed, _, verdict, _ = run(spoil, kind)
    assert "cannot tell" in printed and verdict["validation"] == {"second": "cannot tell"}

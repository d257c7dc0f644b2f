"""The first screen says what the tables say, and no more."""

import json
import re
import shutil

import numpy as np
import pytest

from farmpipe.commands.summary import print_summary
from farmpipe.storage.parquet import read_tables, write_tables
from tests.report.pages import Page, two_genes


def summary(page):
    return page.study.table("summary", index_col="method")


def with_verdicts(page, folder, clearing):
    """The same study, had only these methods been clearly better than the baseline."""
    tables, facts = read_tables(page.inputs["evaluation"])
    tables["verdicts"]["clears"] = [method in clearing for method in tables["verdicts"]["method"]]
    write_tables(folder / "evaluation", tables, facts)
    return Page(page.study, evaluation=folder / "evaluation", published=folder)


def test_a_finding_names_the_primary_method_its_gain_and_its_genes(binary):
    auc = summary(binary)["auc"]["panel"]
    assert "Panel beat the baseline." in binary.answer
    assert f"Panel reached AUC {auc:.3f}, against 0.500" in binary.answer
    assert f"a gain of {auc - 0.5:.3f}" in binary.answer
    assert "ABL1" in binary.answer and "TP53" in binary.answer
    assert "The genes predict the outcome." in binary.answer
    assert "No other method is clearly better than Panel" in binary.answer
    assert not re.search("FarmSelect|MAP|exploratory", binary.answer)


def test_the_verdict_is_published_for_programs_to_read(survival):
    verdict = json.loads((survival.study.results / "verdict.json").read_bytes())
    assert verdict["finding"] is True and verdict["primary"] == "lasso"
    assert verdict["validation"] == {"second": "confirmed"}
    assert verdict["statement"] in survival.answer
    assert verdict["estimate"] == pytest.approx(summary(survival)["c_index"]["lasso"])


def test_a_factor_adjusted_model_is_said_to_need_every_gene(binary):
    ranking = binary.table("The methods")
    assert ranking["MAP"]["Genes to measure"] == "80"
    genes = binary.study.table("signature").query("method == 'lasso'")
    assert ranking["Lasso"]["Genes to measure"] == str(len(genes))


def test_the_methods_are_not_ranked_and_the_primary_comes_first(binary):
    assert list(binary.table("The methods"))[:4] == ["Panel", "FarmSelect", "MAP", "Lasso"]


def test_the_first_table_has_the_primary_and_the_references_in_every_cohort(survival):
    table = survival.exported("answer").set_index(["Samples", "Model"])["C-index"]
    validated = survival.study.table("validation/second/summary", index_col="method")
    assert set(table["second"].index) == {"Lasso", "Clinical", "Random genes"}
    assert table["second", "Clinical"] == validated["c_index"]["clinical"]
    assert table["Held out", "Lasso"] == summary(survival)["c_index"]["lasso"]


def test_noise_gives_no_finding_and_no_genes(noise):
    assert "MAP did not clearly beat the baseline." in noise.answer
    assert "MAP selects no gene." in noise.answer
    assert "signature of" not in noise.answer.lower()


def test_a_high_score_without_a_clear_gain_is_not_claimed(binary, tmp_path):
    answer = with_verdicts(binary, tmp_path, clearing=[]).answer
    assert "Panel did not clearly beat the baseline." in answer
    assert "could be chance" in answer and "This study does not support" in answer


def test_a_gain_of_another_method_than_the_primary_is_no_finding(binary, tmp_path):
    answer = with_verdicts(binary, tmp_path, clearing=["lasso"]).answer
    assert "Panel did not clearly beat the baseline." in answer
    assert "Lasso had a clear gain. That is exploratory" in answer


def test_genes_that_add_to_the_covariates_are_said_to(survival):
    clinical = summary(survival)["c_index"]["clinical"]
    assert "and the genes add to the covariates. Validation confirms it." in survival.answer
    assert f"A model of age and stage alone reached {clinical:.3f}." in survival.answer
    assert "In the validation cohort second (60 samples)" in survival.answer
    assert "site is not B" in survival.section("validation")


@pytest.mark.parametrize("beaten", ["baseline", "clinical"])
def test_validation_confirms_only_what_beats_both_references(survival, tmp_path, beaten):
    tables, facts = read_tables(survival.inputs["validations"][0])
    tables["verdicts"]["clears"] = tables["verdicts"]["reference"] == beaten
    tables["verdicts"]["high"] = np.zeros(len(tables["verdicts"]["high"]))
    write_tables(tmp_path / "second", tables, facts)
    answer = Page(survival.study, validations=[tmp_path / "second"], published=tmp_path).answer
    assert "Validation does not confirm it." in answer
    assert "predict the outcome in this study, but not clearly in validation." in answer
    assert "not clearly better than both the baseline and the covariates alone" in answer


def test_a_gain_that_comes_from_a_covariate_is_not_credited_to_the_genes(tmp_path):
    simulation = two_genes(n=150, effect=0, covariates=1, age_effect=2.5)
    answer = Page.of(tmp_path, "binary", simulation, covariates=["age"]).answer
    assert "not shown to predict the outcome beyond the covariates." in answer
    assert "covariates alone do not" not in answer
    assert "Lasso beat the baseline, but the genes add nothing clear to the covariates." in answer


def test_a_gain_that_the_factors_give_alone_is_pointed_out(binary, tmp_path):
    outcome = {"column": "scanner", "positive": "3", "negative": ["1", "2"]}
    answer = Page.of(tmp_path, "binary", two_genes(), outcome=outcome).answer
    assert "Other genes that follow the same factors" in answer
    assert "Other genes that follow the same factors" not in binary.answer


def with_alternative(page, folder, method, genes, **gain):
    """The verdict and the first screen, had a method this gain on the primary and this size."""
    tables, facts = read_tables(page.inputs["evaluation"])
    changes = {"alternatives": gain} | {
        name: {"genes_to_measure": genes} for name in ("frozen", "summary")
    }
    for name, columns in changes.items():
        for column, value in columns.items():
            own = tables[name]["method"] == method
            tables[name][column] = np.where(own, value, tables[name][column])
    write_tables(folder / "evaluation", tables, facts)
    answer = Page(page.study, evaluation=folder / "evaluation", published=folder).answer
    return json.loads((folder / "verdict.json").read_text())["alternatives"]["methods"][
        method
    ], answer


@pytest.mark.parametrize(
    ("genes", "low", "high", "adjusted_low", "claims", "words"),
    [
        (40, 0.02, 0.08, 0.01, (True, False), "with 40 genes) is clearly better than Panel."),
        (40, 0.01, 0.09, -0.01, (False, False), "No other method is clearly better than Panel"),
        (3, -0.04, 0.14, -0.06, (False, True), "Lasso needs only 3 genes and is not clearly worse"),
        (3, -0.09, -0.01, -0.1, (False, False), "or does as well with far fewer genes."),
    ],
)
def test_another_method_is_named_only_if_clearly_better_or_far_smaller_and_not_worse(
    binary, tmp_path, genes, low, high, adjusted_low, claims, words
):
    ends = {"gain": (low + high) / 2, "low": low, "high": high, "adjusted_low": adjusted_low}
    verdict, answer = with_alternative(binary, tmp_path, "lasso", genes, **ends)
    assert (verdict["better"], verdict["smaller"]) == claims and words in answer


def test_covariates_that_predict_nothing_are_said_to(failed):
    assert failed.study.verdict.covariates_predict.holds is False
    assert "The covariates alone do not clearly predict the outcome" in failed.answer


def test_a_cohort_that_is_ranked_well_at_the_wrong_risk_is_named_here_and_in_the_terminal(
    failed, capsys
):
    study = failed.study
    verdict = json.loads((study.results / "verdict.json").read_text())
    assert verdict["validation"] == {"shuffled": "not confirmed", "rare": "confirmed"}
    (found,) = verdict["misstated"]
    rows = study.table("validation/rare/predictions").query("method == 'panel'")
    assert (found["cohort"], found["fault"]) == ("rare", "too high")
    assert found["predicted"] == pytest.approx(rows["probability"].mean())
    assert found["observed"] == pytest.approx(15 / len(rows))
    shutil.copy(study.intermediate("evaluation"), study.intermediate("published_evaluation"))
    print_summary(study.results)
    printed = capsys.readouterr().out
    for text in verdict["headline"], found["statement"], verdict["covariates_predict"]["statement"]:
        assert text in failed.answer and text in printed

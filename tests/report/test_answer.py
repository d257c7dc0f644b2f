"""The first screen says what the tables say, and no more."""

import re
import shutil

import numpy as np
import pytest

from farmpipe.commands.summary import print_summary
from tests.report.pages import Page, number, two_genes


def summary(page):
    return page.study.table("summary", index_col="method")


def figures_in(text):
    return [number(figure) for figure in re.findall(r"−?\d+\.\d+", text)]


def with_verdicts(page, folder, clearing):
    """The same study, had only these methods been clearly better than the baseline."""

    def change(tables):
        tables["verdicts"]["clears"] = np.isin(tables["verdicts"]["method"], clearing)

    return page.first_screen_if(folder, change)


def test_a_finding_names_the_primary_method_its_gain_and_its_genes(binary):
    auc, verdict = summary(binary)["auc"]["panel"], binary.verdict
    assert verdict["finding"] and list(verdict["gains"]) == ["baseline"]
    assert figures_in(binary.answers["How well?"])[:3] == [round(auc, 3), 0.5, round(auc - 0.5, 3)]
    assert {"ABL1", "TP53"} <= set(binary.answers["Which genes?"].split())
    assert not re.search("FarmSelect|MAP|exploratory", binary.answer)


@pytest.mark.parametrize(
    "study", ["binary", "continuous", "survival", "noise", "failed", "classes", "many", "cohorts"]
)
def test_the_first_screen_has_every_claim_of_the_verdict(study, request):
    page = request.getfixturevalue(study)
    verdict = page.verdict
    claims = [part for part in (*verdict.values(), *verdict["misstated"]) if isinstance(part, dict)]
    statements = [claim.get("statement", "") for claim in claims]
    for text in verdict["headline"], verdict["statement"], *verdict["warnings"], *statements:
        assert text in page.answer
    is_doubtful = not verdict["finding"] or "not confirmed" in verdict["validation"].values()
    assert ('class="verdict doubtful"' in page.html) == is_doubtful


def test_the_verdict_is_published_for_programs_to_read(survival):
    verdict = survival.verdict
    assert verdict["finding"] is True and verdict["primary"] == "lasso"
    assert verdict["validation"] == {"second": "confirmed"}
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
    assert set(table["second"].index) == {
        "Lasso + covariates",
        "Covariates alone",
        "Random genes + covariates",
    }
    assert table["second", "Covariates alone"] == validated["c_index"]["clinical"]
    assert table["Held out", "Lasso + covariates"] == summary(survival)["c_index"]["lasso"]


def test_noise_gives_no_finding_and_no_genes(noise):
    assert not noise.verdict["finding"] and not noise.verdict["genes"]
    assert "no gene" in noise.answers["Which genes?"] and "<bdi" not in noise.html


def test_a_high_score_without_a_clear_gain_is_not_claimed(binary, tmp_path):
    page = with_verdicts(binary, tmp_path, clearing=[])
    assert not page.verdict["finding"] and "not shown" in page.verdict["headline"]
    for question, doubt in ("How well?", "chance"), ("Which genes?", "not support"):
        assert doubt in page.answers[question] and doubt not in binary.answers[question]


def test_a_gain_of_another_method_than_the_primary_is_no_finding(binary, tmp_path):
    page = with_verdicts(binary, tmp_path, clearing=["lasso"])
    assert not page.verdict["finding"] and page.verdict["exploratory"] == ["lasso"]
    assert re.search("Lasso .* exploratory", page.answers["Other methods?"])


def test_the_covariates_and_the_validation_cohort_have_their_own_figures(survival):
    validated = survival.study.table("validation/second/summary", index_col="method").loc["lasso"]
    clinical = summary(survival)["c_index"]["clinical"]
    assert survival.verdict["gains"]["clinical"]["clears"]
    assert round(clinical, 3) in figures_in(survival.answers["How well?"])
    expected = validated[["c_index", "c_index_low", "c_index_high"]]
    assert figures_in(survival.answers["In new cohorts?"])[:3] == [round(x, 3) for x in expected]


@pytest.mark.parametrize("beaten", ["baseline", "clinical"])
def test_validation_confirms_only_what_beats_both_references(survival, tmp_path, beaten):
    def change(tables):
        tables["verdicts"]["clears"] = tables["verdicts"]["reference"] == beaten
        tables["verdicts"]["high"] = np.zeros(len(tables["verdicts"]["high"]))

    page = survival.first_screen_if(tmp_path, change, validation=True)
    assert page.verdict["validation"] == {"second": "not confirmed"}
    for text in page.verdict["headline"], page.answers["In new cohorts?"]:
        assert "not clearly" in text


def test_a_gain_that_comes_from_a_covariate_is_not_credited_to_the_genes(tmp_path):
    simulation = two_genes(n=150, effect=0, covariates=1, age_effect=2.5)
    verdict = Page.of(tmp_path, "binary", simulation, sections=(), covariates=["age"]).verdict
    clears = {reference: gain["clears"] for reference, gain in verdict["gains"].items()}
    assert clears == {"baseline": True, "clinical": False} and not verdict["finding"]
    assert verdict["covariates_predict"]["holds"] and "the covariates" in verdict["headline"]


def test_a_gain_that_the_factors_give_alone_is_pointed_out(binary, tmp_path):
    outcome = {"column": "scanner", "positive": "3", "negative": ["1", "2"]}
    page = Page.of(tmp_path, "binary", two_genes(), sections=(), outcome=outcome)
    claim = page.verdict["factors_suffice"]
    assert claim["holds"] and not binary.verdict["factors_suffice"]["holds"]
    assert claim["statement"] and claim["statement"] in page.answer


@pytest.mark.parametrize(
    ("genes", "low", "high", "adjusted_low", "better", "smaller"),
    [
        (40, 0.02, 0.08, 0.01, True, False),
        (40, 0.01, 0.09, -0.01, False, False),
        (3, -0.04, 0.14, -0.06, False, True),
        (3, -0.09, -0.01, -0.1, False, False),
    ],
)
def test_another_method_is_named_only_if_clearly_better_or_far_smaller_and_not_worse(
    binary, tmp_path, genes, low, high, adjusted_low, better, smaller
):
    gain = {"gain": (low + high) / 2, "low": low, "high": high, "adjusted_low": adjusted_low}
    size = {"genes_to_measure": genes}

    def change(tables):
        for name, columns in {"alternatives": gain, "frozen": size, "summary": size}.items():
            for column, value in columns.items():
                is_lasso = tables[name]["method"] == "lasso"
                tables[name][column] = np.where(is_lasso, value, tables[name][column])

    page = binary.first_screen_if(tmp_path, change)
    claims = page.verdict["alternatives"]["methods"]["lasso"]
    assert (claims["better"], claims["smaller"]) == (better, smaller)
    assert ("Lasso" in page.answers["Other methods?"]) == (better or smaller)


def test_covariates_that_predict_nothing_are_said_to(failed):
    claim = failed.verdict["covariates_predict"]
    assert claim["holds"] is False and "covariates" in claim["statement"]


def test_a_cohort_that_is_ranked_well_at_the_wrong_risk_is_named_here_and_in_the_terminal(
    failed, capsys
):
    study, verdict = failed.study, failed.verdict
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

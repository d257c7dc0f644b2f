"""What leaves the page is what the study computed, in a form that a spreadsheet reads."""

import csv
import io
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from farmpipe.commands.export import export
from farmpipe.commands.predict import predict
from farmpipe.report.blocks import Cell, Table
from farmpipe.report.cells import estimate_cell, share_cell
from farmpipe.report.export import as_tsv, file_stems
from tests.report.pages import LONG_CLASSES


def by_hand(page, column):
    """The scores from the exported weights, as a spreadsheet would get them, and the constants."""
    weights = page.exported("weights", index_col="Term id")[column].rename(lambda t: t.lstrip("'"))
    samples = page.study.frame("samples")
    values = page.study.frame("expression").T.assign(
        **{"(intercept)": 1, "age": samples.age, "stage: II vs I": 1 * (samples.stage == "II")}
    )
    terms = weights.index.intersection(values.columns)
    return values[terms] @ weights[terms], weights.drop(terms)


def predicted(page, capsys):
    folder, model = page.study.folder, page.study.results / "models/panel.parquet"
    capsys.readouterr()
    predict(model, folder / "expression.tsv", samples=[folder / "samples.tsv"])
    return pd.read_csv(io.StringIO(capsys.readouterr().out), sep="\t", index_col="sample")


def test_exported_weights_with_covariates_give_the_score_and_the_risk_of_predict(failed, capsys):
    (score, constants), expected = by_hand(failed, "Weight"), predicted(failed, capsys)
    np.testing.assert_allclose(score, expected["score"], atol=1e-4)
    low = expected["probability"].between(0.02, 0.08)
    assert low.any() and constants.empty
    np.testing.assert_allclose(expit(score[low]), expected["probability"][low], rtol=1e-4)


def test_exported_weights_give_each_classes_score_and_probability(classes, capsys):
    scores = pd.DataFrame({name: by_hand(classes, name)[0] for name in LONG_CLASSES})
    expected = predicted(classes, capsys)
    np.testing.assert_allclose(scores, expected[[f"score_{n}" for n in LONG_CLASSES]], atol=1e-4)
    shares = expit(scores).div(expit(scores).sum(axis=1), axis=0)
    np.testing.assert_allclose(shares, expected.filter(like="probability_"), atol=1e-5)


def test_over_100_exported_weights_give_the_survival_of_predict(many, capsys):
    (score, constants), expected = by_hand(many, "Weight"), predicted(many, capsys)
    assert len(many.exported("weights")) == 113
    survival = constants["(baseline survival)"] ** np.exp(score)
    np.testing.assert_allclose(survival, expected["survival_probability"], atol=1e-4)


@pytest.mark.parametrize("study", ["failed", "classes", "many"])
def test_copied_weights_have_the_explanation_of_an_exported_model(study, request, tmp_path):
    page = request.getfixturevalue(study)
    export(page.study.results / "models/panel.parquet", tmp_path / "model.tsv")
    lines = (tmp_path / "model.tsv").read_text(encoding="utf-8").splitlines()
    comments = " ".join(line[2:] for line in lines if line.startswith("# "))
    assert " ".join(page.exported("weights")["About this table"].dropna()) == comments
    assert "score = (intercept) + the sum of weight × value" in comments
    assert comments.replace("`", "") in page.text
    assert "not the model's weights" in page.exported("signature_panel")["About this table"][0]


def test_weights_that_are_selected_on_the_page_are_plain_numbers_too(failed):
    shown = [float(row[1]) for row in failed.rows("Weights of the panel")[1:]]
    assert shown == list(failed.study.table("panel")["weight"]) and min(shown) < 0


@pytest.mark.parametrize(
    "study", ["binary", "continuous", "survival", "failed", "classes", "cohorts"]
)
def test_every_table_has_a_file_with_its_rows_and_no_typeset_number(study, request):
    page = request.getfixturevalue(study)
    tables = re.findall(
        r'class="table[^"]*" data-name="(.*?)".*?<tbody>(.*?)</tbody>', page.html, re.S
    )
    assert len(tables) == page.html.count("<table")
    assert sorted(name for name, _ in tables) == sorted(
        f.stem for f in (page.folder / "tables/report").iterdir()
    )
    for name, body in tables:
        with (page.folder / f"tables/report/{name}.tsv").open(encoding="utf-8") as file:
            headings, *rows = csv.reader(file, delimiter="\t")
        assert len(rows) == body.count("<tr>") and all(headings), name
        typeset = r"[−+<>]?[\d.]+%.*|[−+<].?[\d.]+|\d+,\d{3}|–|nan|.*\d \(.* to .*\)|[=@].*"
        assert not [cell for row in rows for cell in row if re.fullmatch(typeset, cell)], name


def test_an_exported_table_has_the_digits_and_intervals_of_the_released_one(binary):
    exported, summary = binary.exported("performance"), binary.study.table("summary")
    columns = {"AUC": "auc", "AUC low": "auc_low", "Brier score high": "brier_high"}
    np.testing.assert_array_equal(exported[list(columns)], summary[list(columns.values())])


def test_shares_are_fractions_and_text_stays_text():
    rows = [
        [
            Cell("=SUM(A1)", detail="a\tb"),
            share_cell(0.05),
            estimate_cell(-1234.56789, -2e3, np.nan),
        ]
    ]
    assert as_tsv(Table("t", "", ["Risk", "Risk", "@x"], rows)).splitlines() == [
        "Risk\tRisk detail\tRisk_2\t'@x\t'@x low\t'@x high",
        '\'=SUM(A1)\t"a\tb"\t0.05\t-1234.56789\t-2000\t',
    ]


def test_users_names_make_safe_and_distinct_file_names():
    tables = [Table(f"class_{name}_fits", "", [], []) for name in ("../A", "基因", "因", "a")]
    assert file_stems(tables) == ["class__a_fits", "class___fits", "class___fits_2", "class_a_fits"]

"""Each outcome gets its figures, and each table holds the right numbers."""

import hashlib
import re

import pandas as pd
import pytest
import yaml

import farmpipe
from farmpipe.storage.parquet import read_tables
from farmpipe.storage.tables import FIT
from tests.report.pages import Page, number, plain, two_genes
from tests.simulate import OUTCOMES
from tests.study import Study

ALWAYS = {"scree", "eigen_ratios", "spread", "differences", "calibration", "association"}
ADJUSTED = {"correlations", "association_adjusted"}
CURVES = {"roc", "decision_curve"}
SURVIVAL = {"kaplan_meier", "kaplan_meier_clinical"}
RISK = CURVES | {"roc_methods"}


@pytest.mark.parametrize(
    ("study", "figures"),
    [
        (
            "binary",
            ADJUSTED
            | RISK
            | {"heat_map", "size_panel", "posterior_map"}
            | {f"{kind}_{method}" for kind in ("cv", "path") for method in ("farmselect", "lasso")},
        ),
        (
            "survival",
            ADJUSTED
            | RISK
            | {"heat_map", "posterior_map", "cv_lasso", "path_lasso", "ratios", "ratios_adjusted"}
            | SURVIVAL
            | {f"validation_second_{name}" for name in CURVES | SURVIVAL | {"calibration"}},
        ),
        ("continuous", ADJUSTED | {"heat_map", "predicted", "posterior_map"}),
        ("noise", RISK | {"posterior_map"}),
    ],
)
def test_a_study_has_the_figures_that_apply_to_it(study, figures, request):
    page = request.getfixturevalue(study)
    assert set(page.figures) == ALWAYS | figures
    assert all(path.read_text(encoding="utf-8") in page.html for path in page.figures.values())
    assert not re.search(r"\b(nan|inf|None)\b", page.text + " ".join(page.labels("spread")))


def test_both_comparison_tables_agree_with_the_summary_file(binary):
    lasso = binary.study.table("summary").set_index("method").loc["lasso"]
    whole = binary.table("Model size and held-out")["Lasso"]
    first = binary.table("Held-out performance with the first 17 genes")
    assert whole["Genes selected"] == f"{lasso['size']:.1f}"
    assert whole["AUC"] == f"{lasso.auc:.3f} ({lasso.auc_low:.3f} to {lasso.auc_high:.3f})"
    assert number(first["Lasso"]["Accuracy"]) == pytest.approx(lasso.accuracy_first, abs=5e-4)
    assert "MAP" not in first


def test_a_signature_shows_symbols_coefficients_and_frequencies(binary):
    gene = binary.study.table("signature").set_index(["method", "gene"]).loc["lasso", "g1"]
    headings, *rows = binary.rows("The other methods")
    (cells,) = [row for row in rows if row[:2] == ["Lasso", "TP53 g1"]]
    row = dict(zip(headings, cells, strict=True))
    assert number(row["Coefficient"]) == pytest.approx(gene.coefficient, abs=0.006)
    assert number(row["Selection frequency"]) == round(100 * gene.selection_frequency)


def test_a_batch_effect_heads_the_table_of_factors_against_clinical_columns(binary):
    _, top, *others = binary.rows("Share of each factor")
    assert top[0] == "scanner" and number(top[1]) > 70
    assert all(number(row[1]) < 15 for row in others)


def test_no_factor_is_said_in_words(noise):
    assert "No component stands out from noise here (K̂ = 0)" in noise.section("factors")


def test_survival_has_numbers_at_risk_and_hazard_ratios(survival):
    tables, _ = read_tables(survival.inputs["evaluation"])
    at_risk, effects = (pd.DataFrame(tables[name]) for name in ("at_risk", "effects"))
    for group, rows in at_risk[at_risk.method == "lasso"].groupby("group"):
        counts = " ".join(map(str, rows["count"]))
        assert f"{group.capitalize()} risk {counts}" in " ".join(survival.labels("kaplan_meier"))
    age = effects.set_index(["method", "term"]).loc["lasso", "age"]
    row = survival.table("Lasso: hazard ratios")["age"]
    assert number(row["Hazard ratio"]) == pytest.approx(age.estimate, abs=0.006)
    assert number(row["Proportional hazards, p"]) == pytest.approx(age.proportional_p, abs=6e-4)


def test_only_a_sampler_is_said_to_give_probabilities(binary, continuous):
    assert binary.rows("MAP: the best competing")[0][-1] == "Share"
    assert continuous.rows("MAP: the best competing")[0][-1] == "Probability"
    assert number(continuous.table("MAP: the probability")["g0"]["Probability"].strip(">")) >= 99


def test_the_methods_text_follows_the_settings(binary, continuous, survival):
    default, changed = binary.section("methods"), continuous.section("methods")
    assert "10 times into 73 training and 17 test samples, stratified" in default
    assert "geometric prior" in default and "with q = 0.5, empirical g," in default
    assert "binomial prior" in changed and "with ξ = 0.02, g = n and" in changed
    assert "was set to 2" in changed
    sampling = FIT.read(continuous.inputs["fits"][0]).columns("sampling")
    assert f"4 chains of {sampling['steps'][0]} steps" in changed
    assert not re.search("Ahn|Held L|Vickers|FarmSelect|stratified", changed)
    assert "Cox regressions" in survival.text and "with age and stage unpenalised" in survival.text
    assert "baseline survival at years = 3" in survival.text and "Kaplan-Meier" not in default


@pytest.mark.parametrize("study", ["binary", "continuous", "survival", "noise"])
def test_every_reference_is_cited_in_order(study, request):
    page = request.getfixturevalue(study)
    passages = re.findall('<div class="passage".*?</div>', page.html, re.S)
    assert len(passages) == 2
    for passage in passages:
        cited = dict.fromkeys(re.findall(r"\[(\d+)\]", plain(passage).split("References")[0]))
        listed = re.findall(r'"reference">\[(\d+)\] ', passage)
        assert list(cited) == listed == [str(k + 1) for k in range(len(listed))]
    assert len(plain(passages[0]).split("References")[0].split()) <= 330


def test_provenance_holds_the_config_the_version_and_the_digests(binary):
    shown = re.search("<pre>(.*)</pre>", binary.html, re.S)[1].replace("&#39;", "'")
    assert yaml.safe_load(shown) == binary.inputs["provenance"].config.model_dump(mode="json")
    assert f"farmpipe {farmpipe.__version__}" in binary.section("provenance")
    digest = hashlib.sha256((binary.study.folder / "expression.tsv").read_bytes()).hexdigest()
    assert binary.table("Input files")["expression.tsv"]["SHA-256"] == digest


def test_a_validation_cohort_with_another_time_unit_shows_its_own_horizon(tmp_path):
    outcome = OUTCOMES["survival"] | {"time": "months", "horizon": 36}
    cohort = {"name": "other", "subset": {"site": "B"}, "outcome": outcome}
    keys = {"data": {"subset": {"site": "A"}}, "validation": [cohort], "evaluation": {"splits": 2}}
    study = Study.of(tmp_path, "survival", two_genes(), **keys)
    clinical = pd.read_csv(tmp_path / "samples.tsv", sep="\t")
    study.write("samples.tsv", clinical.eval("months = 12 * years").to_csv(sep="\t", index=False))
    page = Page(study.run_stages(), drawn=True, sections=["Performance", "Validation"])
    assert "by years = 3" in page.section("performance")
    assert "by time 36" in page.section("validation") and "years" not in page.section("validation")
    assert "Follow-up (months)" in page.labels("validation_other_kaplan_meier")


def test_a_validation_cohort_weighted_for_censoring_says_so(tmp_path):
    page = Page.of(
        tmp_path,
        "binary",
        two_genes(n=150, p=30),
        sections=["Validation"],
        evaluation={"splits": 2},
        data={"subset": {"site": "A"}},
        outcome=OUTCOMES["survival"] | {"type": "binary"},
        validation=[{"name": "other", "subset": {"site": "B"}}],
    )
    assert "are weighted for censoring" in page.section("validation")


def test_the_sections_are_in_the_readers_order(survival):
    anchors = re.findall('<section id="(.*?)"', survival.html)
    assert anchors == ["signature", "performance", "validation", "cohort", "methods", "appendix"]


def test_a_plain_study_shows_at_most_ten_tables_and_ten_figures(binary):
    assert 0 < len(re.findall(r"<b>Table \d", binary.html)) <= 10
    assert 0 < len(re.findall(r"<b>Figure \d", binary.html)) <= 10


def test_each_method_is_explained_in_one_sentence(binary):
    terms = dict(re.findall("<dt>(.*?)</dt><dd>(.*?)</dd>", binary.html.split('"terms"')[1]))
    assert terms.keys() == binary.table("The methods").keys()
    assert all(text.count(".") == 1 for text in terms.values())


def test_the_methods_text_names_the_outcome_its_events_and_the_exclusions(survival, binary):
    samples, text = survival.study.frame("samples"), survival.section("methods")
    events = samples.groupby("site").event.sum()
    assert f"in the column years; {events['A']} had one, and {120 - events['A']} were" in text
    assert "Of the 180 samples in the files, 60 were excluded (site is not A: 60)." in text
    assert f"second (60 samples, {events['B']} events)" in text
    ill = (binary.study.frame("samples").status == "ill").sum()
    assert f"The outcome was status: ill ({ill} samples) against well ({90 - ill})." in binary.text

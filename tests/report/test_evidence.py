import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd

from farmpipe import MAPRegressor
from farmpipe.commands.summary import print_summary
from farmpipe.evaluation.claims.genes import gene_table
from farmpipe.storage.tables import ASSOCIATION, EVIDENCE
from tests.report.pages import AWKWARD, Page
from tests.simulate import Simulation, platforms, pooled_cohort
from tests.study import Study


def test_the_table_of_genes_agrees_with_the_other_results(binary):
    study = binary.study
    genes, signature = study.table("genes", index_col="gene"), study.table("signature")
    backed = genes[genes["credible_set"].notna()]
    assert sorted(backed.index) == ["g0", "g1"]
    np.testing.assert_allclose(backed["probability"], backed["set_probability"])
    assert list(genes.loc[["g0", "g1"], "symbol"]) == ["ABL1", "TP53"]
    assert list(genes.loc[["g0", "g1"], "direction"]) == ["up", "down"]
    tested = study.table("association", index_col="gene").loc[genes.index]
    assert list(tested.loc[["g0", "g1"], "symbol"]) == ["ABL1", "TP53"]
    np.testing.assert_allclose(genes[["q", "effect"]], tested[["q", "effect"]])
    for row in signature.itertuples():
        assert row.method in genes.loc[row.gene, "selected_by"].split(", ")
        assert genes.loc[row.gene, f"frequency_{row.method}"] == row.selection_frequency
    sets = binary.verdict["credible_sets"]
    assert [found["genes"] for found in sets] == [[gene] for gene in backed.index]


def test_signatures_mark_the_genes_with_evidence(binary):
    assert sorted(re.findall('<bdi class="evidence">(.*?)<', binary.html)) == ["ABL1", "TP53"]
    assert "prediction only" in binary.answers["Which genes?"]
    marks = {name: row["Evidence"] for name, row in binary.table("The signature of Panel").items()}
    assert sorted([marks.pop("ABL1 g0"), marks.pop("TP53 g1")]) == ["Set 1", "Set 2"]
    assert set(marks.values()) == {"Prediction only"}
    assert len(binary.table("Credible sets")) == 2
    assert "Wang G, Sarkar A" in binary.section("methods")


def test_a_study_without_a_set_says_why_that_is_common(noise):
    text = noise.section("signature")
    assert "has no set" in text and "only through a factor" in text and "prognosis cohorts" in text
    assert noise.study.table("genes")["credible_set"].isna().all()
    assert "shared among" not in noise.text


def test_a_shared_signal_is_said_once_and_as_the_terminal_says_it(tmp_path, capsys):
    made = Simulation(n=120, p=300, effect=(), factors=1, factor_effect=3.0)
    # The simulated scanner is that factor, so as a hurdle it would explain the signal away.
    keys = {"evaluation": {"splits": 0}, "methods": ["panel"], "technical": "none"}
    page = Page.of(tmp_path, "binary", made, sections=["Signature"], **keys)
    study = page.study
    verdict = page.verdict
    assert verdict["credible_sets"] == [] and verdict["shared_signal"]["holds"]
    shutil.copy(study.intermediate("evaluation"), study.intermediate("published_evaluation"))
    print_summary(study.results)
    for text in page.answer, capsys.readouterr().out:
        assert verdict["shared_signal"]["statement"] in text
    assert page.text.count(verdict["shared_signal"]["statement"]) == 1
    assert "No gene here" not in page.text


def test_the_estimator_gives_the_evidence_of_the_pipeline(tmp_path):
    made = Simulation(n=80, p=100, effect=(1.0, 0.4), factors=2)
    study = Page.of(tmp_path, "continuous", made, sections=(), evaluation={"splits": 0}).study
    data, genes = study.cohort.data, study.table("genes", index_col="gene")
    fitted = MAPRegressor(search="ssvs").fit(data.expression.T, data.outcome.value)
    probabilities = pd.Series(fitted.probabilities_, study.cohort.genes)[genes.index]
    assert fitted.credible_sets_
    np.testing.assert_allclose(probabilities, genes["probability"], atol=1e-4)


def test_directions_are_given_for_training_and_validation(survival):
    genes = survival.study.table("genes", index_col="gene").loc[list(AWKWARD)]
    assert list(genes["direction"]) == list(genes["direction_second"]) == ["up", "down"]


def test_each_pooled_cohort_has_its_own_direction(tmp_path):
    parts = platforms(sizes=(90, 80, 40))
    parts[2].expression[0] *= -1
    study = Study.of(tmp_path, evaluation={"splits": 2})
    pooled = pooled_cohort(parts)
    study.run_stages(replace(pooled, genes=[*pooled.genes[:1], "ESR1", *pooled.genes[2:]]))
    stored = study.report_arguments()
    results = (EVIDENCE.read(stored["evidence"]), ASSOCIATION.read(stored["association"]))
    genes = pd.DataFrame(gene_table(study.verdict, *results, study.evaluation, [], {}))
    directions = genes.set_index("gene").filter(like="direction").loc[["g0", "ESR1"]]
    assert genes["symbol"].dropna().tolist() == ["ESR1"]
    assert directions.to_dict("list") == {
        "direction_A": ["up", "down"],
        "direction_B": ["up", "down"],
        "direction_C": ["down", "down"],
    }

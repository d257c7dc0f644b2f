import numpy as np
import pytest

from farmpipe.commands.check import check
from farmpipe.config.analysis import AnalysisSettings
from tests.report.pages import Page, two_genes
from tests.study import Study


def study_with_sets(folder, simulation, **keys):
    """One set has the genes that rise most with the first component, and one is arbitrary."""
    study = Study.of(folder, "binary", simulation, evaluation={"splits": 2}, **keys)
    correlations = np.corrcoef(simulation.dataset("binary").expression)
    loadings = np.linalg.eigh(correlations)[1][:, -1]
    rising = np.argsort(-loadings * np.sign(loadings[np.abs(loadings).argmax()]))[:15]
    sets = {"<b>CYCLE": rising, "ANY": range(30, 45), "TINY": range(3)}
    lines = ["\t".join([name, "na", *(f"g{row}" for row in rows)]) for name, rows in sets.items()]
    study.set("gene_sets", study.write("sets.gmt", "\n".join(lines)))
    return study


def test_check_counts_the_sets_and_the_report_names_the_factor(tmp_path, capsys):
    study = study_with_sets(tmp_path, two_genes())
    check(study.folder)
    assert "Gene sets: 2 of 3 sets can be tested" in capsys.readouterr().out
    page = Page(study.run_stages(), sections=["Signature", "Methods"])
    assert "Factor 1 rises with <b>CYCLE." in page.text
    assert page.rows("Gene sets that")[1][:3] == ["Factor 1", "<b>CYCLE", "15"]
    assert "Wu D, Smyth GK" in page.text
    assert study.table("gene_sets")["target"].tolist() == ["factor_1"] * 2 + ["lasso_score"] * 2


def test_a_study_without_factors_or_selected_genes_says_so(tmp_path):
    study = study_with_sets(tmp_path, two_genes(effect=0, factors=0), methods=["map"])
    assert (
        "does not vary, so no set was tested"
        in Page(study.run_stages(), sections=["Signature"]).text
    )
    assert study.table("gene_sets").empty


@pytest.mark.parametrize(
    ("methods", "dense"),
    [(["map", "panel", "blend"], "blend"), (["map", "panel"], "panel"), (["mcp", "map"], "map")],
)
def test_the_score_is_the_nearest_to_the_blend_that_was_fitted(methods, dense):
    assert AnalysisSettings(methods=methods, primary="map").dense_method == dense

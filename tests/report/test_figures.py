"""Figures have what a paper needs."""

import re

import numpy as np
import pytest

from farmpipe.report.labels import even_ticks, log_ticks
from farmpipe.report.plot import limits
from tests.report.pages import AWKWARD, LONG_CLASSES


def test_kaplan_meier_has_the_hazard_ratio_the_unit_and_censoring_ticks(survival):
    evaluation, labels = survival.study.evaluation, survival.labels("kaplan_meier")
    groups = evaluation.frame("risk_groups").set_index("method").loc["lasso"]
    assert any(text.startswith(f"HR {groups.hazard_ratio:.2f} (") for text in labels)
    assert "Follow-up (years)" in labels
    tested = survival.study.frame("samples").loc[survival.study.predictions["sample"].unique()]
    times = evaluation.frame("censored").query("method == 'lasso'")["time"]
    assert set(times) == set(tested.query("event == 0").years)
    svg = survival.figures["kaplan_meier"].read_text("utf-8")
    assert len(set(times)) / 2 < svg.count("stroke-width: 0.7") <= len(times)


def test_the_roc_key_has_each_auc_of_its_own_cohort(failed):
    for figure, table in ("roc", "summary"), ("validation_rare_roc", "validation/rare/summary"):
        row = failed.study.table(table, index_col="method").loc["panel"]
        expected = f"Panel: AUC {row.auc:.2f} ({row.auc_low:.2f} to {row.auc_high:.2f})"
        assert expected in failed.labels(figure)


def test_the_volcano_plot_names_the_strongest_genes_and_no_method(binary, survival):
    assert {"ABL1", "TP53"} <= set(binary.labels("association"))
    assert AWKWARD[1] in survival.labels("association")
    assert "MAP" not in " ".join(binary.labels("association"))


@pytest.mark.parametrize("figure", ["roc", "calibration", "heat_map"])
def test_long_class_names_are_whole_in_a_key(classes, figure):
    assert {text.split(":")[0] for text in classes.labels(figure)} >= set(LONG_CLASSES)


def test_the_calibration_bins_of_a_class_expect_as_many_of_it_each(classes):
    predictions = classes.study.predictions.query("method == 'panel'")
    bins = classes.study.evaluation.frame("calibration").query("method == 'panel'")
    for name, own in bins.groupby("class"):
        chances = np.sort(predictions[f"probability_{name}"])
        top = chances[chances.cumsum() > 2 / 3 * chances.sum()]
        assert own["predicted"].max() == pytest.approx(top.mean(), abs=0.05)


def test_every_axis_has_at_least_two_ticks():
    rng = np.random.default_rng(0)
    for centre, width in zip(rng.normal(0, 3, 200), 10 ** rng.uniform(-4, 1, 200), strict=True):
        low, high = limits([centre, centre + width * rng.integers(2)])
        for ticks in (
            np.log10(log_ticks(low, high)),
            even_ticks(low, high),
            even_ticks(low, high, True),
        ):
            assert len(ticks) >= 2 and low - 1e-9 <= min(ticks) < max(ticks) <= high + 1e-9


def test_validation_tables_and_figures_name_their_cohort(failed):
    titled = r'data-name="validation_([a-z]+)_.*?<p class="title">(.*?)</span>'
    found = re.findall(titled, failed.html, re.S)
    assert len(found) > 12 and all(title.endswith(f" in {name}") for name, title in found)
    section = re.search('<section id="validation".*?</section>', failed.html, re.S)[0]
    assert section.count("data-name=") == section.count('data-name="validation_')

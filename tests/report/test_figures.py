"""Figures have what a paper needs."""

import base64
import io
import re
from itertools import combinations

import numpy as np
import pytest
from matplotlib.image import imread

from farmpipe.report import charts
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
    assert len(set(times)) <= len(re.findall("<use [^>]*stroke-width: 0.7", svg)) <= len(times)


def test_the_roc_key_has_each_auc_of_its_own_cohort(failed):
    for figure, table in ("roc", "summary"), ("validation_rare_roc", "validation/rare/summary"):
        row = failed.study.table(table, index_col="method").loc["panel"]
        expected = f"AUC {row.auc:.2f} ({row.auc_low:.2f} to {row.auc_high:.2f})"
        assert f"Panel + covariates: {expected}" in failed.labels(figure)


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
    for name, of_class in bins.groupby("class"):
        chances = np.sort(predictions[f"probability_{name}"])
        top = chances[chances.cumsum() > 2 / 3 * chances.sum()]
        assert of_class["predicted"].max() == pytest.approx(top.mean(), abs=0.05)


def test_the_volcano_plot_gives_the_class_of_each_named_gene(classes):
    strongest = classes.study.table("association").iloc[0]
    expected = f"{strongest['gene']} ({strongest['class'][:10]}"
    assert any(text.startswith(expected) for text in classes.labels("association"))


def test_names_of_crowded_points_cover_neither_each_other_nor_a_dot():
    spots = np.random.default_rng(0).normal(0, 0.1, (20, 2))
    with charts.drawing():
        axes = charts.chart("x", "y")
        axes.set(xlim=(-1, 1), ylim=(-1, 1))
        charts.cloud(axes, *spots.T, charts.BLUE)
        charts.name_points(axes, [("A long name", x, y) for x, y in spots])
        charts.as_svg(axes, "crowded", "")
        boxes = [text.get_window_extent() for text in axes.texts if text.get_text()]
    assert 4 < len(boxes) < len(spots)
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert not any(box.count_contains(axes.transData.transform(spots)) for box in boxes)


def heat_map_pixels(page):
    encoded = re.search(r'base64,([^"]*)"', page.figures["heat_map"].read_text("utf-8"))[1]
    return imread(io.BytesIO(base64.b64decode(encoded)))[..., :3]


def test_the_heat_map_shows_a_raising_gene_high_in_the_positive_class(binary):
    image = heat_map_pixels(binary)
    positive, warmth = image[0, :, 0] < 0.5, image[:, :, 0] - image[:, :, 2]
    rows = [text for text in binary.labels("heat_map") if text in ("ABL1", "TP53")]
    assert rows == ["ABL1", "TP53"] and positive.sum() == binary.study.cohort.data.outcome.events()
    assert warmth[1, positive].mean() > 0 > warmth[1, ~positive].mean()
    assert warmth[-1, positive].mean() < 0 < warmth[-1, ~positive].mean()


def test_no_class_in_the_heat_map_has_a_colour_of_expression(classes):
    strip = np.unique(heat_map_pixels(classes)[0], axis=0)
    assert len(strip) == len(LONG_CLASSES) and np.ptp(strip, axis=1).max() < 0.06


@pytest.mark.parametrize("ends", [(0.61, 0.63), (0.3, 40), (1e-7, 10), (3, 3)])
def test_a_logarithmic_axis_has_at_least_two_ticks_in_plain_text(ends):
    with charts.drawing():
        axes = charts.chart("")
        axes.plot(ends, [0, 1])
        charts.log_x(axes)
        low, high = axes.get_xlim()
        ticks = [tick for tick in axes.get_xticklabels() if low <= tick.get_position()[0] <= high]
    labels = {tick.get_text() for tick in ticks}
    assert len(labels) == len(ticks) >= 2 and "$" not in "".join(labels)


def test_a_label_holds_nothing_that_xml_forbids():
    assert charts.shortened("a\x0bb\x00c") == "a b c"
    assert charts.shortened("基因" * 20, 5) == "基因基因…"


def test_validation_tables_and_figures_name_their_cohort(failed):
    titled = r'data-name="validation_([a-z]+)_.*?<p class="title">(.*?)</span>'
    found = re.findall(titled, failed.html, re.S)
    assert len(found) > 12 and all(title.endswith(f" in {name}") for name, title in found)
    section = re.search('<section id="validation".*?</section>', failed.html, re.S)[0]
    assert section.count("data-name=") == section.count('data-name="validation_')

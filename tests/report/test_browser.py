"""The report in a real browser, from a local file."""

import io
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from tests.report.browser import CHROMIUM, Browser
from tests.report.firefox import FIREFOX, Firefox
from tests.report.pages import number

PROBE = Path(__file__).with_name("probe.js").read_text()
WEIGHTS = "[data-name=weights]"

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("browser"))
    yield started
    started.close()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if FIREFOX is None:
        pytest.skip("Firefox is not installed")
    started = Firefox(tmp_path_factory.mktemp("firefox"))
    yield started
    started.close()


@pytest.fixture(params=["browser", "firefox"])
def each_browser(request):
    return request.getfixturevalue(request.param)


def shown(browser, selector):
    nodes = f"[...document.querySelectorAll({selector!r})]"
    return browser.run(f"{nodes}.filter((n) => n.checkVisibility()).map((n) => n.innerText.trim())")


@pytest.mark.parametrize(
    ("study", "headline"),
    [
        ("noise", "The genes are not shown to predict the outcome."),
        ("failed", "but not clearly in every validation cohort."),
        ("survival", "The genes predict the outcome."),
        ("cohorts", "predict the outcome."),
        ("classes", "predict the outcome"),
        ("many", "Whether the genes predict the outcome is unknown."),
    ],
)
def test_nothing_is_hidden_at_any_width(browser, study, headline, request):
    page = request.getfixturevalue(study)
    browser.resize(1280)
    browser.open(page.path)
    assert headline in shown(browser, ".verdict b")[0]
    assert browser.run("document.querySelector('header dl dd:last-child').offsetTop") < 720
    # A journal's forest plots, and the covariates' curves beside the score's, come on top.
    further = [name for name in page.figures if re.search("^ratios|kaplan_meier_clinical", name)]
    assert len(shown(browser, "table")) <= 14 and len(shown(browser, "figure")) <= 11 + len(further)
    for width in 1280, 768, 390:
        browser.resize(width)
        assert {name: found for name, found in browser.run(PROBE).items() if found} == {}, width
    assert shown(browser, "figure .tools button") == ["SVG", "PNG"] * len(page.figures)
    tables = len(list((page.folder / "tables/report").iterdir()))
    assert shown(browser, ".table .tools button") == ["Copy", "Download"] * tables
    requests = [sent["request"]["url"] for sent in browser.seen("Network.requestWillBeSent")]
    assert [url for url in requests if not url.startswith("data:")] == [page.path.as_uri()]
    assert not browser.seen("Runtime.exceptionThrown") and not browser.run("'hit' in window")


def test_nothing_is_hidden_in_firefox(firefox, failed):
    firefox.open(failed.path)
    for width in 1280, 768, 500:  # Its window gets no narrower.
        firefox.resize(width)
        assert {name: found for name, found in firefox.run(PROBE).items() if found} == {}, width
    assert shown(firefox, "figure .tools button") == ["SVG", "PNG"] * len(failed.figures)


def test_a_long_table_is_shortened_but_sorts_and_prints_whole(each_browser, many):
    each_browser.resize(1280)
    each_browser.open(many.path)
    table = "[data-name=signature_panel]"
    coefficients = sorted(many.exported("signature_panel")["Coefficient"])
    for expected in coefficients[:20], coefficients[:-21:-1]:
        each_browser.press(table, "Coefficient")
        cells = shown(each_browser, f"{table} td.number")
        assert list(map(number, cells)) == pytest.approx(expected, abs=0.006)
    each_browser.press(table, "Show all 110 rows")
    assert len(shown(each_browser, f"{table} tbody tr")) == 110
    assert (
        each_browser.run(
            "dispatchEvent(new Event('beforeprint')), document.querySelector('details:not([open])')"
        )
        is None
    )


def test_a_table_that_has_become_cards_can_still_be_sorted(browser, failed):
    browser.resize(390)
    browser.open(failed.path)
    assert "AUC" in shown(browser, "[data-name=validation_rare_performance] .cards th button")


def test_copy_and_download_give_the_tables_file(each_browser, failed):
    each_browser.open(failed.path)
    file = (failed.folder / "tables/report/weights.tsv").read_bytes()
    assert each_browser.copied(WEIGHTS) == file.decode()
    assert each_browser.downloaded(WEIGHTS, "Download", "weights.tsv") == file


def test_copy_works_where_the_page_has_no_clipboard_interface(browser, failed):
    browser.open(failed.path)
    browser.run("navigator.clipboard.writeText = undefined")
    assert (
        browser.copied("#answer .table") == (failed.folder / "tables/report/answer.tsv").read_text()
    )


def test_the_methods_text_keeps_its_reference_numbers_however_it_is_copied(each_browser, failed):
    each_browser.open(failed.path)
    selected = each_browser.run(
        "getSelection().selectAllChildren(document.querySelector('.passage')), `${getSelection()}`"
    )
    for text in selected, each_browser.copied(".passage"):
        body, references = text.split("References")
        assert re.search(r"^\[1\] Paul D", references, re.M)
        assert set(re.findall(r"\[\d+\]", body)) == set(re.findall(r"^\[\d+\]", references, re.M))


def test_a_figure_downloads_as_svg_and_as_png(each_browser, survival):
    each_browser.open(survival.path)
    svg = ElementTree.fromstring(each_browser.downloaded("#figure-heat_map", "SVG", "heat_map.svg"))
    assert [text.text for text in svg.findall(".//{*}text")] == survival.labels("heat_map")
    png = Image.open(io.BytesIO(each_browser.downloaded("#figure-heat_map", "PNG", "heat_map.png")))
    assert png.info["dpi"] == pytest.approx((600, 600), abs=0.01)
    pixels = np.asarray(png) / 255
    assert pixels.shape[1] == round(float(svg.get("width").removesuffix("pt")) / 72 * 600)
    assert np.all(pixels[1, 1] == 1), "the background is white, and not transparent"
    warmth = pixels[..., 0] - pixels[..., 2]
    assert min(np.mean(warmth > 0.1), np.mean(warmth < -0.1)) > 0.05

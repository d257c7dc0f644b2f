from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import linprog

from simulations import normal_means, planted, planted_designs, planted_tables, publish, recovery
from simulations.dantzig import DantzigSelector
from simulations.designs import HEAVY_TAILS, LOGISTIC, POINTS, TABULATED, Point
from tests.simulate import trained


def test_designs_have_their_stated_distributions():
    data = Point("equicorrelated", 20_000, 12, 0.6).draw(0)
    np.testing.assert_allclose(np.cov(data.expression), 0.6 + 0.4 * np.eye(12), atol=0.04)
    effects, squares = np.linalg.lstsq(data.expression.T, data.outcome.value)[:2]
    assert np.abs(effects[:10] - 3.5).max() < 1.55 and np.abs(effects[10:]).max() < 0.05
    assert squares[0] / 20_000 == pytest.approx(1, abs=0.04)
    spectrum = np.linalg.eigvalsh(np.cov(Point("factors", 20_000, 30).draw(0).expression))
    assert np.allclose(spectrum[:-3], 1, atol=0.1) and spectrum[-3] > 10
    assert stats.kurtosis(HEAVY_TAILS.draw(0).expression, axis=None) > 3


@pytest.mark.parametrize(
    ("point", "least"),
    [
        (Point("equicorrelated", 100, 200, 0.8), 0.85),
        (Point("factors", 60, 500), 0.85),
        (LOGISTIC, 0.9),
    ],
)
def test_map_recovers_exactly_the_true_genes(point, least):
    chosen = [trained("map", point.draw(run), run).selected for run in range(200)]
    assert np.mean([list(genes) == list(range(point.n_true)) for genes in chosen]) >= least


@pytest.mark.parametrize(("genes", "size"), [([0, 0, 1, 0, 1, 9], 2), ([9] + [0] * 5, 0)])
def test_size_before_the_first_false_gene(genes, size):
    path = {"lambda": np.array([3.0, 2, 2, 1, 1, 1]), "gene": np.array(genes)}
    assert recovery.size_before_false(SimpleNamespace(tables=lambda: {"path": path}), 3) == size


def test_the_dantzig_selector_solves_the_programme_of_all_genes():
    data = Point("equicorrelated", 40, 80, 0.5).draw(0)
    features, value = stats.zscore(data.expression.T.astype(float)), data.outcome.value
    gram, overlap = features.T @ features, features.T @ value
    signed, bound = np.hstack([gram, -gram]), np.sqrt(2 * 40 * np.log(80))
    whole = linprog(
        np.ones(160), np.vstack([signed, -signed]), bound + np.append(overlap, -overlap)
    )
    found = DantzigSelector().fit(features, value).coef_
    np.testing.assert_allclose(found, whole.x[:80] - whole.x[80:], atol=1e-6)


def test_publishing_fills_the_page_and_draws_its_figures(tmp_path):
    names = [point.name for point in TABULATED.values()]
    assert set(names) <= set(POINTS)
    for name in names:
        recovery.main(name, "2", tmp_path / name)
    normal_means.main("1", tmp_path / "means")
    publish.main(tmp_path / "docs", tmp_path / "means", *(tmp_path / name for name in names))
    page = (tmp_path / "docs/README.md").read_text()
    assert "2 runs a design" in page and "| Logistic | 1.000 |" in page
    figures = list((tmp_path / "docs/images").iterdir())
    assert len(figures) == 3 and all(f"(images/{figure.name})" in page for figure in figures)


def test_planted_genes_are_counted_beside_a_peer():
    genes = np.random.default_rng(0).normal(size=(400, 120)).astype(np.float32)
    matrix = planted_designs.Matrix("noise", genes)

    def every_gene(genes, outcome):
        return [np.array([gene]) for gene in range(len(genes))], 2.0

    designs = planted_designs.DESIGNS
    runs = pd.DataFrame(
        row for name in designs for row in planted.records(matrix, name, 0, every_gene)
    )
    text = planted_tables.text(runs)
    assert "| Binary | susieR | 1 | 98.5% (394 of 400) | 100.0% (6 of 6) | 1.0 | 2.00 |" in text
    ours = runs[runs["method"] == planted.OURS].set_index("design")
    assert ours.loc["Continuous", "found"] >= 5
    assert ours.loc[list(planted_designs.NULL), "sets"].sum() == 0

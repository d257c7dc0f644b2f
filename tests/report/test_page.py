"""What holds for the page as a file."""

import os
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest

from farmpipe.report import cells, numbers
from farmpipe.storage.tables import ASSOCIATION
from tests.report.pages import AWKWARD, Page, two_genes
from tests.study import Study

FRESH = """
import pickle, sys
from farmpipe.stages.report import report
report(**pickle.load(sys.stdin.buffer))
print(*sys.modules)
"""


def test_another_process_writes_the_same_bytes_without_heavy_imports(survival, tmp_path):
    (tmp_path / "matplotlibrc").write_text("font.size: 30\naxes.grid: True\ntext.usetex: True\n")
    inputs = survival.inputs | {"published": tmp_path}
    done = subprocess.run(
        [sys.executable, "-c", FRESH],
        input=pickle.dumps(inputs),
        env=os.environ | {"PYTHONHASHSEED": "7", "MATPLOTLIBRC": str(tmp_path)},
        capture_output=True,
        check=True,
    )
    assert (tmp_path / "report.html").read_bytes() == survival.path.read_bytes()
    heavy = {"scipy", "statsmodels", "sklearn", "numba", "matplotlib.pyplot"}
    assert not heavy & set(done.stdout.decode().split())
    assert not done.stderr


def test_the_page_refers_to_nothing_outside_itself(survival):
    targets = re.findall(r'(?:href|src)="([^"]*)"', survival.html)
    targets += re.findall(r"url\(([^)]*)\)", survival.html)
    ids = re.findall(r' id="([^"]*)"', survival.html)
    assert len(ids) == len(set(ids))
    assert {t for t in targets if not t.startswith("data:")} <= {f"#{name}" for name in ids}


def test_awkward_gene_names_stay_text_in_the_page_and_in_figures(survival):
    for name in AWKWARD:
        assert name in survival.answer and name in survival.labels("heat_map")
    assert survival.html.count("<script>") == 1


def test_simulated_data_is_labelled_on_the_page_and_in_every_figure(survival, binary):
    assert "Simulated data" in survival.answer and "simulated samples" in survival.text
    assert all("Simulated data" in survival.labels(figure) for figure in survival.figures)
    assert "Simulated" not in binary.html


def test_thousands_of_samples_and_half_a_million_genes_make_a_small_page(tmp_path):
    evaluation = {"splits": 2, "test_size": 0.7}
    study = Study.of(tmp_path, "survival", two_genes(n=3000, p=12), evaluation=evaluation)
    path = study.run_stages().intermediate("association")
    stored = ASSOCIATION.read(path)
    genes = stored.columns("association")
    rng, size = np.random.default_rng(0), 500_000
    genes = {name: np.resize(values, size) for name, values in genes.items()}
    genes |= {name: rng.normal(size=size) for name in ("z", "unadjusted_z", "effect")}
    genes["p"] = rng.uniform(size=size)
    ASSOCIATION.results({"association": genes}, stored.facts).write(path)
    assert Page(study, drawn=True).path.stat().st_size < 2_000_000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (numbers.fixed(-0.0004), "0.000"),
        (numbers.fixed(-1234.5, 1), "−1,234.5"),
        (numbers.fixed(np.nan), "–"),
        (numbers.significant(0.09996), "0.100"),
        (numbers.significant(-6.3e-14, 2), "−6.3 × 10⁻¹⁴"),
        (numbers.brief(1200.0), "1,200"),
        (numbers.percent(0.001), "<1%"),
        (numbers.percent(0.999), ">99%"),
        (cells.effect_cell(1.0021, 1.0004, 1.0038).detail, "(1.0004 to 1.0038)"),
    ],
)
def test_rounding_never_misleads(text, expected):
    assert text == expected

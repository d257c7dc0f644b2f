"""What the estimators and `load_model` cost, on small and large data frames."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import farmpipe
from benchmarks.timing import print_table, seconds
from farmpipe.config.analysis import AnalysisSettings
from farmpipe.core.cohort import Coding, Cohort
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Binary
from farmpipe.deploy.model_file import write_model
from farmpipe.examples.simulated import simulate
from farmpipe.methods.registry import selector
from farmpipe.methods.run import train

SHAPES = [(100, 1_000), (246, 10_707), (1_000, 20_000)]
"""Samples and genes."""
REPEATS = 3


def from_python() -> None:
    columns = [dict(_times(*shape)) for shape in SHAPES]
    header = ["Seconds, on simulated data", *(f"{n:,} x {p:,}" for n, p in SHAPES)]
    rows = ([label, *(f"{column[label]:.3f}" for column in columns)] for label in columns[0])
    print_table("From Python", header, rows)
    imports = (
        [name, f"{seconds(partial(_import, name), REPEATS):.2f}"]
        for name in ("load_model", "PanelClassifier")
    )
    print_table("Starting Python and importing", ["Name", "Seconds"], imports)


def _import(name: str) -> None:
    subprocess.run([sys.executable, "-c", f"from farmpipe import {name}"], check=True)


def _times(n: int, p: int) -> Iterator[tuple[str, float]]:
    expression, y, true_genes = simulate(n, p)
    X, rng = (
        pd.DataFrame(expression.T).add_prefix("g").rename("s{}".format),
        np.random.default_rng(0),
    )
    years = rng.exponential(np.where(y, 2, 8))
    targets = {
        "Classifier": y,
        "Regressor": y + rng.normal(0, 0.3, n),
        "Survival": np.rec.fromarrays([years < 5, np.minimum(years, 5)]),
    }
    data = Dataset(expression, Binary(y.astype(float)), np.empty((0, n)))
    timed, settings = partial(seconds, repeats=REPEATS), AnalysisSettings()
    yield (
        "The pipeline's own fit of the panel",
        timed(partial(train, selector("panel", settings), data)),
    )
    for method in "Panel", "Blend", "FarmSelect", "MAP":
        for kind, target in targets.items():
            estimator = getattr(farmpipe, method + kind)()
            yield f"`{method}{kind}.fit`", timed(partial(estimator.fit, X, target))
    panel = farmpipe.PanelClassifier()
    classes = 2 * y + (expression[true_genes[0]] > np.median(expression[true_genes[0]]))
    yield "`PanelClassifier.fit`, four classes", timed(partial(panel.fit, X, classes))
    weighted = partial(panel.fit, X, y, sample_weight=rng.uniform(0.5, 2, n))
    yield "`PanelClassifier.fit`, with weights", timed(weighted)
    yield "`PanelClassifier.predict`", timed(partial(panel.predict, X))
    cohort = Cohort(data, list(X.columns), list(X.index), Coding(), classes=["no", "yes"])
    with tempfile.TemporaryDirectory() as folder:
        for name in "panel", "blend":
            path = Path(folder, f"{name}.parquet")
            write_model(path, name, train(selector(name, settings), data), cohort)
            yield f"`load_model`, {name}", timed(partial(farmpipe.load_model, path))
            model = farmpipe.load_model(path)
            yield f"Its `predict`, {name}", timed(partial(model.predict, X))
            yield f"Its `predict`, {name}, one sample", timed(partial(model.predict, X[:1]))

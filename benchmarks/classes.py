"""Several classes: our fits against the rest, beside `cv.glmnet`'s multinomial lasso."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cohort_folder import CohortFolder
from benchmarks.solver import METHODS
from benchmarks.timing import print_table, verdict
from farmpipe.core.arrays import Floats
from farmpipe.core.cohort import Cohort
from farmpipe.core.dataset import Dataset
from farmpipe.core.errors import InputError
from farmpipe.core.within import members
from farmpipe.deploy.frozen import freeze
from farmpipe.deploy.scoring import score_new_samples
from farmpipe.evaluation.measures.metrics import measure
from farmpipe.methods.run import prepare, train
from farmpipe.solver.folds import draw_folds

REPEATS, FOLDS = 2, 5
OURS = {"Lasso": "lasso", "Panel of 17": "panel", "Blend": "blend"}
PEER = "glmnet"
_INNER_FOLDS = 10
_SHIFTED_FILES = 20


def several_classes(cohorts: CohortFolder) -> None:
    """Print each method's means on each of the suite's cohorts of several classes."""
    if not cohorts.suite.classes:
        return
    records = [
        {"cohort": name} | record
        for name in cohorts.suite.classes
        for record in _cross_validated(cohorts.single(name))
    ]
    each = pd.DataFrame(records).groupby(["cohort", "method"], sort=False).mean()
    mean = each.groupby("method", sort=False).mean()
    tables = {name: each.loc[name] for name in cohorts.suite.classes} | {"**Mean**": mean}
    rows = [
        [
            name,
            *(f"{row.accuracy:.3f} / {row.log_loss:.3f}" for row in table.itertuples()),
            f"{table.seconds[PEER]:.2f}",
            f"{table.seconds[PEER] / table.seconds['Lasso']:.1f}",
        ]
        for name, table in tables.items()
    ]
    rows.append(["Genes", *(f"{genes:.0f}" for genes in mean.genes), "", ""])
    header = ["Cohort", *mean.index, "glmnet, s", "Lasso, times faster"]
    print_table("Several classes; accuracy / log loss", header, rows)
    behind = mean.loc[PEER] - mean
    print(
        verdict(
            "\nThe lasso within 0.01",
            max(behind.accuracy["Lasso"], -behind.log_loss["Lasso"]) <= 0.01,
        ),
        verdict("15 times faster", mean.seconds[PEER] >= 15 * mean.seconds["Lasso"]),
        verdict("the panel within 0.02", behind.accuracy["Panel of 17"] <= 0.02),
        sep="; ",
    )
    counts = pd.DataFrame(_refusals(cohorts.cohort(name)) for name in cohorts.suite.classes)
    rows = [
        [kind, f"{sum(refused.sum())} of {len(refused.sum())}"] for kind, refused in counts.items()
    ]
    print_table("Files of held-out samples that a panel refuses", ["File", "Refused"], rows)


def _refusals(cohort: Cohort) -> dict[str, list[bool]]:
    """Train on two thirds, and say of each file of the others whether it is refused."""
    data, rng = cohort.data, np.random.default_rng(0)
    kept, held_out = (masks[0] for masks in draw_folds(data.outcome, data.groups, 3, rng))
    training, test = data.split(np.flatnonzero(kept), np.flatnonzero(held_out))
    frozen = freeze("panel", train(METHODS["panel"], training), replace(cohort, data=training))
    values = test.expression[[cohort.genes.index(gene) for gene in frozen.genes_to_read]]

    def is_refused(file: Floats) -> bool:
        n = file.shape[1]
        try:
            score_new_samples(frozen, file, np.empty((0, n)), [""] * n, "training", [])
        except InputError:
            return True
        return False

    classes = members(test.outcome.value.astype(int), len(test))
    offsets = rng.normal(size=(_SHIFTED_FILES, len(values), 1))
    return {
        "One sample": [is_refused(sample[:, None]) for sample in values.T],
        "One class": [is_refused(values[:, members]) for members in classes],
        "Ten samples, with gene offsets of SD 1": [
            is_refused(values[:, :10] + offset) for offset in offsets
        ],
    }


def _cross_validated(data: Dataset) -> Iterator[dict[str, float | str]]:
    train(METHODS["lasso"], data)  # Loads the kernels.
    for repeat in range(REPEATS):
        folds = draw_folds(data.outcome, data.groups, FOLDS, np.random.default_rng(repeat))
        for index, masks in enumerate(zip(*folds, strict=True), FOLDS * repeat):
            training, test = data.split(*map(np.flatnonzero, masks))
            yield _record(PEER, test, *_glmnet(training, test, index))
            for label, name in OURS.items():
                start = time.perf_counter()
                result = train(METHODS[name], training, index)
                seconds, predicted = (
                    time.perf_counter() - start,
                    result.breakdown(test)["predicted"],
                )
                yield _record(label, test, predicted, seconds, len(result.selected))


def _record(
    method: str, test: Dataset, predicted: Floats, seconds: float, genes: float
) -> dict[str, float | str]:
    values = measure(test.outcome, test.outcome.truth(test.outcome), predicted, predicted)
    metrics = {name: values[name].item() for name in ("accuracy", "log_loss")}
    return {"method": method, "seconds": seconds, "genes": genes, **metrics}


def _glmnet(training: Dataset, test: Dataset, index: int) -> tuple[Floats, float, float]:
    """Return its probabilities, seconds and genes, on the genes that our fits may use."""
    scaled, codes = prepare(METHODS["lasso"], training).scaled, training.outcome.value
    fold = np.empty(len(codes))
    order = np.lexsort((np.random.default_rng(index).random(len(codes)), codes))
    fold[order] = 1 + np.arange(len(codes)) % _INNER_FOLDS
    given = {"x": scaled.values, "y": codes, "new": scaled.apply(test.expression), "fold": fold}
    with tempfile.TemporaryDirectory() as folder:
        for name, values in given.items():
            values.astype(np.float64).tofile(Path(folder, name))
        subprocess.run(["Rscript", Path(__file__).with_name("multinomial.R"), folder], check=True)
        seconds, genes = np.fromfile(Path(folder, "cost"))
        return np.fromfile(Path(folder, "predicted")).reshape(-1, len(test)).T, seconds, genes

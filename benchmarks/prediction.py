"""How well the methods predict on real cohorts, and what stopping the folds early costs."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.solver import METHODS, SETTINGS, tune_whole_grid
from benchmarks.timing import print_table
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.result import Result
from farmpipe.evaluation.measures.metrics import measure
from farmpipe.evaluation.splits import Splitter
from farmpipe.methods.penalised import frozen
from farmpipe.methods.run import prepare, train

SPLITS = 100
WHOLE_GRID = {"farmselect": "scad", "lasso": "lasso"}
IN_ACCURACY = ("blend", "panel")
"""The accuracy benchmark has these, on many more cohorts."""


def held_out(studies: dict[str, Dataset]) -> None:
    columns = {name: _means(data) for name, data in studies.items()}
    header = [f"{name}: {' / '.join(_shown(data))}" for name, data in studies.items()]
    rows = (
        [label, *(column[label] for column in columns.values())]
        for label in next(iter(columns.values()))
    )
    print_table(f"Held-out means over {SPLITS} splits", ["Method", *header], rows)


def _shown(data: Dataset) -> list[str]:
    metrics = data.outcome.metrics
    return [metrics[0], "log_loss"] if "log_loss" in metrics else [metrics[0]]


def _means(data: Dataset) -> dict[str, str]:
    found, splitter = defaultdict(list), Splitter(data, SETTINGS.splitting)
    for index in range(SPLITS):
        training, test = data.split(*splitter.split(index))
        truth = test.outcome.truth(training.outcome)
        for label, result in _results(training, index):
            score = result.model.score(test.expression, test.covariates)
            values = measure(test.outcome, truth, score, result.model.predict(score))
            found[label].append([values[metric][0] for metric in _shown(data)])
    return {
        label: " / ".join(f"{mean:.3f}" for mean in np.nanmean(values, axis=0))
        for label, values in found.items()
    }


def _results(data: Dataset, index: int) -> Iterator[tuple[str, Result]]:
    selectors = [method for method in SETTINGS.methods if method not in IN_ACCURACY]
    for method in ("baseline", "factors_only", *selectors):
        label, result = METHODS[method].label, train(METHODS[method], data, index)
        yield label, result
        if method in WHOLE_GRID:
            training = prepare(METHODS[method], data, index)
            tuned = tune_whole_grid(training, WHOLE_GRID[method])
            yield f"{label}, whole grid", frozen(training, tuned.solution(tuned.best))

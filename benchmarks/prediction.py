"""How well the methods predict on real cohorts, and what stopping the folds early costs."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.solver import SETTINGS
from benchmarks.timing import print_table
from farmpipe.core.dataset import Dataset
from farmpipe.core.result import Result
from farmpipe.evaluation.metrics import METRICS, measure, truth_of
from farmpipe.evaluation.splits import Splitter
from farmpipe.methods.penalised import frozen, tune
from farmpipe.methods.registry import CHOICES, METHODS
from farmpipe.methods.run import prepare, train
from farmpipe.solver.cross_validation import Search

SPLITS = 100
WHOLE_GRID = {"farmselect": "scad", "lasso": "lasso"}


def held_out(studies: dict[str, Dataset]) -> None:
    columns = {name: _means(data) for name, data in studies.items()}
    header = [f"{name}: {' / '.join(_shown(data))}" for name, data in studies.items()]
    rows = (
        [label, *(column[label] for column in columns.values())]
        for label in next(iter(columns.values()))
    )
    print_table(f"Held-out means over {SPLITS} splits", ["Method", *header], rows)


def _shown(data: Dataset) -> list[str]:
    metrics = METRICS[data.outcome.kind]
    return [metrics[0], "log_loss" if "log_loss" in metrics else metrics[1]]


def _means(data: Dataset) -> dict[str, str]:
    found, splitter = defaultdict(list), Splitter(data, SETTINGS)
    for index in range(SPLITS):
        training, test = map(data.take, splitter.split(index))
        truth = truth_of(test.outcome, training.outcome)
        for label, result in _results(training, index):
            score = result.model.score(test.expression, test.covariates)
            values = measure(truth, score, result.model.predict(score), np.ones((1, len(test))))
            found[label].append([values[metric][0] for metric in _shown(data)])
    return {
        label: " / ".join(f"{mean:.3f}" for mean in np.nanmean(values, axis=0))
        for label, values in found.items()
    }


def _results(data: Dataset, index: int) -> Iterator[tuple[str, Result]]:
    for method in ("baseline", "factors_only", *CHOICES):
        label, result = METHODS[method].label, train(method, data, SETTINGS, index)
        yield label, result
        if method == "panel":
            yield f"{label} of 12", result.by_size[12]
        if method in WHOLE_GRID:
            training = prepare(method, data, SETTINGS, index)
            tuned = tune(training, WHOLE_GRID[method], Search(patience=None))
            yield f"{label}, whole grid", frozen(training, tuned.steps[tuned.best])

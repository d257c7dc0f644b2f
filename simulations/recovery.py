"""Fit every method to the runs of one point: python -m simulations.recovery POINT RUNS OUTPUT."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.linalg import subspace_angles

from farmpipe.config.analysis import AnalysisSettings, MethodName
from farmpipe.config.compare import CompareEntry
from farmpipe.core.arrays import Floats
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.result import Result
from farmpipe.methods.base import Method
from farmpipe.methods.compared.rows import comparator
from farmpipe.methods.registry import selector
from farmpipe.methods.run import prepare
from farmpipe.methods.training_set import TrainingSet
from farmpipe.preprocess.dependence import irrepresentable
from farmpipe.preprocess.factors import principal_components
from farmpipe.storage.parquet import write_table
from simulations.designs import LOGISTIC, POINTS, ROBUSTNESS, TABULATED, Point

CONTENDERS: dict[str, tuple[MethodName, dict[str, Any]]] = {
    "MAP": ("map", {}),
    "FarmSelect": ("farmselect", {}),
    "FarmSelect, lasso": ("farmselect", {"farmselect": {"penalty": "lasso"}}),
    "SCAD": ("scad", {}),
    "Lasso": ("lasso", {}),
    "Elastic net": ("elastic_net", {}),
}
"""Each one's method, and the settings that differ from the defaults."""
ROBUST: dict[str, tuple[MethodName, dict[str, Any]]] = {
    "MAP, robust": ("map", {"factors": {"robust": True}}),
    "FarmSelect, robust": ("farmselect", {"factors": {"robust": True}}),
}


DANTZIG = "Dantzig"


def contenders(point: Point) -> dict[str, Method]:
    """The methods of a point, by label. The slow Dantzig selector is only in the tables."""
    named = CONTENDERS | ROBUST if point in ROBUSTNESS.values() else CONTENDERS
    methods = {
        label: selector(name, AnalysisSettings(**changes))
        for label, (name, changes) in named.items()
    }
    if point in TABULATED.values() and point != LOGISTIC:
        entry = CompareEntry(name=DANTZIG, estimator="simulations.dantzig.DantzigSelector")
        methods[DANTZIG] = comparator(entry, AnalysisSettings())
    return methods


def records(point: Point, runs: int) -> Iterator[dict[str, Any]]:
    """A record for each run and contender."""
    methods, truth = contenders(point), np.arange(point.n_true)
    for run in range(runs):
        data = point.draw(run)
        for label, method in methods.items():
            training = prepare(method, data, run)
            result = method.fit(training)
            yield {
                "point": point.name,
                "run": run,
                "method": label,
                "n_factors": len(training.factors.scores),
                "angle": angle_to_truth(training, data, point.true_factors(run)),
                "set_aside": len(data) - len(training.data),
                "irrepresentable_before": irrepresentable(training.scaled.values, truth),
                "irrepresentable_after": irrepresentable(training.candidates, truth),
                "exact": np.array_equal(result.selected, truth),
                "size": len(result.selected),
                "missed": len(np.setdiff1d(truth, result.selected)),
                "size_before_false": size_before_false(result, point.n_true),
            }


def angle_to_truth(training: TrainingSet, data: Dataset, truth: Floats) -> float:
    """The largest angle, in degrees, between the K true factors and the first K estimated ones.

    Every sample is scored as a new one would be, so the faulty arrays count too.
    """
    leading = principal_components(training.scaled.values, len(truth))
    scores = leading.projection() @ training.scaled.apply(data.expression)
    centred = [(rows - rows.mean(axis=1, keepdims=True)).T for rows in (scores, truth)]
    return float(np.degrees(subspace_angles(*centred).max()))


def size_before_false(result: Result, n_true: int) -> float:
    """The genes at the last step of the path before a false one enters; NaN without a path."""
    if not (path := result.tables().get("path")):
        return np.nan
    first_false = path["lambda"][path["gene"] >= n_true].max(initial=0.0)
    before = path["lambda"][path["lambda"] > first_false]
    return float(np.count_nonzero(before == before.min(initial=np.inf)))


def main(name: str, runs: str, output: str) -> None:
    rows = list(records(POINTS[name], int(runs)))
    write_table(output, {column: np.array([row[column] for row in rows]) for column in rows[0]})


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Fit every method to the runs of one point: python -m simulations.recovery POINT RUNS OUTPUT."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from farmpipe.config.analysis import AnalysisSettings, MethodName
from farmpipe.core.result import Result
from farmpipe.methods.registry import selector
from farmpipe.methods.run import prepare, train
from farmpipe.preprocess.dependence import irrepresentable
from farmpipe.storage.parquet import write_table
from simulations.designs import HEAVY_TAILS, POINTS, Point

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


def records(point: Point, runs: int) -> Iterator[dict[str, Any]]:
    """A record for each run and contender."""
    contenders = CONTENDERS | ROBUST if point == HEAVY_TAILS else CONTENDERS
    truth = np.arange(point.n_true)
    for run in range(runs):
        data = point.draw(run)
        adjusted = prepare(selector("map", AnalysisSettings()), data, run)
        about_run = {
            "point": point.name,
            "run": run,
            "n_factors": len(adjusted.factors.scores),
            "irrepresentable_before": irrepresentable(adjusted.scaled.values, truth),
            "irrepresentable_after": irrepresentable(adjusted.candidates, truth),
        }
        for label, (name, changes) in contenders.items():
            result = train(selector(name, AnalysisSettings(**changes)), data, run)
            yield about_run | {
                "method": label,
                "exact": np.array_equal(result.selected, truth),
                "size": len(result.selected),
                "missed": len(np.setdiff1d(truth, result.selected)),
                "size_before_false": size_before_false(result, point.n_true),
            }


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

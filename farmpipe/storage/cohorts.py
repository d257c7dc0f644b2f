"""A cohort on disk: its matrix as a Parquet column, and the rest as the file's metadata.

Of counts, only the counts are stored. They are normalised again when they are read.
"""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from farmpipe.core.cohort import Coding, Cohort, Exclusion, TimeScale
from farmpipe.core.counts import Counts
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Binary, Continuous, Survival, WeightedBinary
from farmpipe.storage.parquet import read_matrix, read_table, write_matrix

_OUTCOMES = {kind.__name__: kind for kind in (Binary, WeightedBinary, Continuous, Survival)}


def write_cohort(path: str | Path, cohort: Cohort) -> None:
    data = cohort.data
    facts = {item.name: getattr(cohort, item.name) for item in fields(cohort)}
    facts["coding"] = cohort.coding.to_facts()
    facts["data"] = {
        "outcome_class": type(data.outcome).__name__,
        "outcome": {name: _plain(value) for name, value in asdict(data.outcome).items()},
        "covariates": _plain(data.covariates),
        "groups": _plain(data.groups),
        "expression_floor": data.expression_floor,
        "log_depth": _plain(data.log_depth),
        "analysed_counts": None if data.counts is None else data.counts.analysed,
    }
    write_matrix(path, data.expression if data.counts is None else data.counts.values, facts)


def read_cohort(path: str | Path) -> Cohort:
    expression, facts = read_matrix(path)
    stored = facts["data"]
    counts = None
    if stored["analysed_counts"]:
        counts = Counts(expression, stored["analysed_counts"])
        expression = counts.log_expression(counts.profile())
    outcome = {name: _array(value) for name, value in stored["outcome"].items()}
    facts["data"] = Dataset(
        expression,
        _OUTCOMES[stored["outcome_class"]](**outcome),
        np.array(stored["covariates"], dtype=np.float64).reshape(-1, expression.shape[1]),
        _array(stored["groups"]),
        stored["expression_floor"],
        _array(stored["log_depth"]),
        counts,
    )
    facts["coding"] = Coding.from_facts(facts["coding"])
    facts["time_scale"] = TimeScale(*facts["time_scale"])
    for flow in ("sample_flow", "gene_flow"):
        facts[flow] = [Exclusion(*step) for step in facts[flow]]
    return Cohort(**facts)


def read_annotation(path: str | Path | None) -> dict[str, str]:
    """Read each gene's symbol from the annotation stage's file, if the study has one."""
    if not path:
        return {}
    table, _ = read_table(path)
    return dict(zip(table["gene"], table["symbol"], strict=True))


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value


def _array(value: Any) -> Any:
    return np.array(value) if isinstance(value, list) else value

"""Train on each split of a range, and score the samples that it held out."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from farmpipe.core.arrays import Columns
from farmpipe.core.cohort import read_cohort
from farmpipe.evaluation.held_out import HeldOut, normalisation_mask
from farmpipe.evaluation.splits import Splitter
from farmpipe.evaluation.tables import concatenate
from farmpipe.methods.run import train
from farmpipe.storage.parquet import write_tables


def evaluate_splits(
    *,
    cohort: str | Path,
    batch: str | Path,
    methods: list[str],
    start: int,
    stop: int,
    settings: dict[str, Any],
) -> None:
    """Write each method's `HeldOut.tables` for splits start to stop − 1, named METHOD:TABLE."""
    loaded = read_cohort(cohort)
    data, splitter = loaded.data, Splitter(loaded.data, settings)
    normalises = normalisation_mask(loaded)
    parts: dict[str, list[Columns]] = defaultdict(list)
    for index in range(start, stop):
        split = splitter.split(index)
        training = data.take(split.train)
        held_out = HeldOut(data, split, index, normalises)
        for method in methods:
            for name, table in held_out.tables(train(method, training, settings, index)).items():
                parts[f"{method}:{name}"].append(table)
    write_tables(batch, {name: concatenate(tables) for name, tables in parts.items()})

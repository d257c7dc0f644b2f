"""Gather the batches of splits into the result tables and the evaluation file."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from farmpipe.core.arrays import Columns
from farmpipe.core.cohort import read_annotation, read_cohort
from farmpipe.deploy.model_file import read_model
from farmpipe.evaluation.split_summary import SplitSummary
from farmpipe.evaluation.tables import concatenate, take
from farmpipe.storage.parquet import read_tables, write_table, write_tables
from farmpipe.storage.tsv import write_tsv


def aggregate(
    *,
    cohort: str | Path,
    batches: list[str] | list[Path],
    models: list[str] | list[Path],
    annotation: str | Path | None,
    summary: str | Path,
    signature: str | Path,
    predictions: str | Path,
    differences: str | Path,
    by_size: str | Path,
    evaluation: str | Path,
    panel: str | Path | None = None,
    effects: str | Path | None = None,
    settings: dict[str, Any],
) -> None:
    frozen = {model.method: model for model in map(read_model, models)}
    study = SplitSummary(read_cohort(cohort), frozen, _read_batches(batches))
    tables, facts = study.evaluate(settings["evaluation"]["first"], read_annotation(annotation))
    spreadsheets = {
        "summary": summary,
        "signature": signature,
        "differences": differences,
        "by_size": by_size,
        "panel": panel,
        "effects": effects,
    }
    for name, path in spreadsheets.items():
        if path:
            write_tsv(path, tables.get(name, {"method": []}))
    write_table(predictions, study.prediction_table())
    write_tables(evaluation, tables, facts)


def _read_batches(paths: list[str] | list[Path]) -> dict[str, dict[str, Columns]]:
    """By table and then by method, in the order of the splits whatever that of the files."""
    parts: dict[str, list[Columns]] = defaultdict(list)
    for path in paths:
        for key, table in read_tables(path)[0].items():
            parts[key].append(table)
    gathered: dict[str, dict[str, Columns]] = defaultdict(dict)
    for key, tables in parts.items():
        method, name = key.split(":")
        table = concatenate(tables)
        gathered[name][method] = take(table, np.argsort(table["split"], kind="stable"))
    return gathered

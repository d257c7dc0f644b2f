"""The table that closes a run."""

import csv
import math
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from farmpipe.models.registry import METHODS

_METRICS = {
    "c_index": "C-index",
    "auc": "AUC",
    "rmse": "RMSE",
    "r2": "R²",
    "accuracy": "Accuracy",
    "log_loss": "Log loss",
}


def print_summary(results: Path) -> None:
    """From the TSV, since reading Parquet would slow a run that has nothing else to do."""
    with (results / "tables/summary.tsv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    main, *others = (metric for metric in _METRICS if metric in rows[0])
    table = Table("Method", box=box.SIMPLE_HEAD, title="Means over the test splits", pad_edge=False)
    for heading in ("Genes", "To measure", f"{_METRICS[main]} (95% CI)"):
        table.add_column(heading, justify="right")
    for metric in others:
        table.add_column(_METRICS[metric], justify="right")
    for row in rows:
        value, low, high = (_number(row[main + end]) for end in ("", "_low", "_high"))
        table.add_row(
            METHODS[row["method"]].label,
            _number(row["size"], 1),
            _number(row["genes_to_measure"], 0),
            f"{value} ({low}, {high})",
            *(_number(row[metric]) for metric in others),
        )
    Console().print(table)
    print(f"Report: {(results / 'report.html').resolve()}")


def _number(cell: str, decimals: int = 3) -> str:
    value = float(cell) if cell not in ("", "NA") else math.nan
    return "-" if math.isnan(value) else f"{value:,.{decimals}f}"

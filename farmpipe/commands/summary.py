"""The table that closes a run."""

import math
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from farmpipe.evaluation.metrics import LABELS, METRICS
from farmpipe.methods.registry import METHODS
from farmpipe.storage.parquet import read_facts, read_tables


def print_summary(results: Path) -> None:
    tables, facts = read_tables(results / "intermediate/evaluation.parquet")
    summary, verdicts = tables["summary"], tables["verdicts"]
    main, *others = METRICS[facts["kind"]][:3]
    simulated = ", simulated data" * read_facts(results / "models/baseline.parquet")["simulated"]
    title = f"Means over {facts['splits']} test splits{simulated}"
    table = Table("Method", box=box.SIMPLE_HEAD, title=title, pad_edge=False)
    for heading in ("Genes", "To measure", f"{LABELS[main]} (95% CI)", *map(LABELS.get, others)):
        table.add_column(str(heading), justify="right")
    for row, method in enumerate(summary["method"]):
        value, low, high = (_number(summary[main + end][row]) for end in ("", "_low", "_high"))
        table.add_row(
            METHODS[method].label,
            _number(summary["size"][row], 1),
            _number(summary["genes_to_measure"][row], 0),
            f"{value} ({low}, {high})",
            *(_number(summary[metric][row]) for metric in others),
        )
    Console().print(table)
    clear = verdicts["method"][verdicts["clears"] & (verdicts["reference"] == "baseline")]
    names = ", ".join(METHODS[method].label for method in clear)
    print(f"Clearly better than the baseline: {names or 'none'}.")
    print(f"Report: {(results / 'report.html').resolve()}")


def _number(value: float, decimals: int = 3) -> str:
    return "-" if math.isnan(value) else f"{value:,.{decimals}f}"

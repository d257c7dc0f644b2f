"""The table that closes a run."""

import json
import math
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from farmpipe.core.text import joined
from farmpipe.evaluation.metrics import METRICS
from farmpipe.storage.tables import EVALUATION

_MOST_METRICS = 3
"""As many as fit in 80 columns."""


def print_summary(results: Path) -> None:
    """Print the held-out means, the verdict, and the report's path, of the published analysis."""
    evaluation = EVALUATION.read(results / "intermediate/published_evaluation.parquet")
    summary, facts = evaluation.columns("summary"), evaluation.facts
    labels = dict(zip(facts["methods"], facts["labels"], strict=True))
    main, *others = facts["metrics"][:_MOST_METRICS]
    title = f"Means over {facts['splits']} test splits"
    if facts["simulated"]:
        title += ", simulated data"
    table = Table("Method", box=box.SIMPLE_HEAD, title=title, pad_edge=False)
    headings = [f"{METRICS[main].label} (95% CI)", *(METRICS[name].label for name in others)]
    for heading in ("Genes", "To measure", *headings):
        table.add_column(heading, justify="right")
    for row, method in enumerate(summary["method"]):
        value, low, high = (_number(summary[main + end][row]) for end in ("", "_low", "_high"))
        table.add_row(
            labels[method],
            _number(summary["size"][row], 1),
            _number(summary["genes_to_measure"][row], 0),
            f"{value} ({low}, {high})",
            *(_number(summary[metric][row]) for metric in others),
        )
    Console().print(table)
    verdict = json.loads((results / "verdict.json").read_bytes())
    print(verdict["statement"])
    for name, status in verdict["validation"].items():
        reason = verdict["validation_reasons"].get(name, "")
        print(f"Validation cohort {name}: {status}. {reason}".strip())
    if verdict["exploratory"]:
        names = joined(labels[method] for method in verdict["exploratory"])
        print(f"Exploratory, and no part of the finding: a clear gain for {names}.")
    for warning in verdict["warnings"]:
        print(f"Warning: {warning}")
    print(f"Report: {(results / 'report.html').resolve()}")


def _number(value: float, decimals: int = 3) -> str:
    return "-" if math.isnan(value) else f"{value:,.{decimals}f}"

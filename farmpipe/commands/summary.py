"""The answer that closes a run, with the one table that it rests on."""

import json
import math
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from farmpipe.core.arrays import Columns
from farmpipe.core.text import counted, joined
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.methods.references import CLINICAL
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import EVALUATION, EvaluationFacts

_WHOLE_FROM = 1000
"""A decimal adds nothing to a mean of so many genes."""
_WIDEST_HEADING = 11
_MOST_SIGNATURES = 10
_MOST_METRICS = 3
"""As many as fit in 80 columns."""


def print_summary(results: Path) -> None:
    """Print the verdict of the published analysis, its table and the report's path."""
    verdict = json.loads((results / "verdict.json").read_bytes())
    print(verdict["headline"], verdict["statement"])
    if "outcomes" not in verdict:
        evaluation = EVALUATION.read(results / "intermediate/published_evaluation.parquet")
        _print_details(evaluation, verdict)
    print(f"Report: {(results / 'report.html').resolve()}")


def _print_details(evaluation: Results[EvaluationFacts], verdict: dict[str, Any]) -> None:
    facts = evaluation.facts
    labels = dict(zip(facts["methods"], facts["labels"], strict=True))
    for line in filter(None, _claims(verdict, labels)):
        print(line)
    weaker = set(evaluation.columns("ranking")["method"][_MOST_SIGNATURES:]) - {facts["primary"]}
    shown = {name: label for name, label in labels.items() if name not in weaker}
    if facts["basis"] == "all samples":
        table = _signatures(evaluation, weaker)
    elif facts["left_out_metrics"]:
        table = _left_out(evaluation, shown)
    else:
        table = (_means if facts["splits"] else _models)(evaluation, shown)
    if CLINICAL.name in labels and facts["basis"] in ("random splits", "left-out cohorts"):
        table.caption = "Every row but the baseline includes the covariates."
    print()
    Console().print(table)
    for warning in verdict["warnings"]:
        print(f"Warning: {warning}")


def _claims(verdict: dict[str, Any], labels: dict[str, str]) -> Iterator[str]:
    yield verdict["calls_statement"]
    for name, status in verdict["validation"].items():
        reason = verdict["validation_reasons"].get(name, "")
        yield f"Validation cohort {name}: {status}. {reason}".strip()
    if "cannot tell" in verdict["validation"].values():
        yield verdict["validation_advice"]
    yield from (found["statement"] for found in verdict["misstated"])
    for name in "subgroups", "covariates_predict", "fewer_genes", "alternatives", "factors_suffice":
        yield verdict[name]["statement"]
    if verdict["exploratory"] and not verdict["finding"]:
        names = joined(labels[method] for method in verdict["exploratory"])
        yield f"Exploratory, and no part of the finding: a clear gain for {names}."
    yield verdict["signatures"]["statement"]
    yield from verdict["compare"]["statements"]
    yield verdict["random_genes"]["statement"]
    if sets := verdict["credible_sets"]:
        yield f"Genes with evidence: {counted(len(sets), 'credible set')}, in tables/genes.tsv."
    yield verdict["shared_signal"]["statement"]


def _means(evaluation: Results[EvaluationFacts], labels: dict[str, str]) -> Table:
    summary, facts = evaluation.columns("summary"), evaluation.facts
    main, *others = facts["metrics"][:_MOST_METRICS]
    headings = [f"{METRICS[main].label} (95% CI)"]
    headings += [textwrap.fill(METRICS[name].label, _WIDEST_HEADING) for name in others]
    table = _of_methods(f"Means over {facts['splits']} test splits", facts, headings)
    for row, method in _shown(summary, labels):
        table.add_row(
            Text(labels[method]),
            _number(summary["size"][row], 1 if summary["size"][row] < _WHOLE_FROM else 0),
            _number(summary["genes_to_measure"][row], 0),
            _with_interval(summary, main, row),
            *(_number(summary[metric][row]) for metric in others),
        )
    return table


def _models(evaluation: Results[EvaluationFacts], labels: dict[str, str]) -> Table:
    frozen, table = evaluation.columns("frozen"), _of_methods("Fitted models", evaluation.facts, [])
    for row, method in _shown(frozen, labels):
        sizes = (_number(frozen[name][row], 0) for name in ("size", "genes_to_measure"))
        table.add_row(Text(labels[method]), *sizes)
    return table


def _signatures(evaluation: Results[EvaluationFacts], omitted: set[str]) -> Table:
    ranking, facts = evaluation.columns("ranking"), evaluation.facts
    title = "Signatures, the strongest first" + (", simulated data" if facts["simulated"] else "")
    table = Table(box=box.SIMPLE_HEAD, title=title, pad_edge=False, collapse_padding=True)
    table.add_column("Signature", overflow="fold")
    for heading in "Genes", "Metric", "Estimate (95% CI)", "q":
        table.add_column(heading, justify="right", no_wrap=True)
    for row, name in enumerate(ranking["method"]):
        if name not in omitted:
            value, low, high = (_number(ranking[key][row]) for key in ("estimate", "low", "high"))
            genes = ranking["genes_listed"][row] - ranking["genes_missing"][row]
            metric, q = METRICS[ranking["metric"][row]].label, ranking["q"][row]
            cells = f"{value} ({low}, {high})", "-" if math.isnan(q) else f"{q:.2g}"
            table.add_row(Text(name), f"{genes:,}" if genes else "-", metric, *cells)
    return table


def _shown(table: Columns, labels: dict[str, str]) -> list[tuple[int, str]]:
    return [(row, method) for row, method in enumerate(table["method"]) if method in labels]


def _of_methods(title: str, facts: EvaluationFacts, headings: list[str]) -> Table:
    """Start a table with each method's name and sizes, and then these columns."""
    if facts["simulated"]:
        title += ", simulated data"
    table = Table(box=box.SIMPLE_HEAD, title=title, pad_edge=False, collapse_padding=True)
    table.add_column("Method", overflow="fold")
    for heading in ("Genes", "To measure", *headings):
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def _left_out(evaluation: Results[EvaluationFacts], labels: dict[str, str]) -> Table:
    pooled, each = evaluation.columns("across_cohorts"), evaluation.columns("by_cohort")
    metric = evaluation.facts["left_out_metrics"][0]
    title = "Each cohort left out in turn"
    table = Table("Method", box=box.SIMPLE_HEAD, title=title, pad_edge=False)
    for heading in f"{METRICS[metric].label} (95% CI)", "Worst cohort", "Best cohort":
        table.add_column(heading, justify="right")
    for row, method in _shown(pooled, labels):
        values = each[metric][each["method"] == method]
        ends = (_number(end.reduce(values)) for end in (np.fmin, np.fmax))
        table.add_row(Text(labels[method]), _with_interval(pooled, metric, row), *ends)
    return table


def _with_interval(table: Columns, metric: str, row: int) -> str:
    value, low, high = (_number(table[metric + end][row]) for end in ("", "_low", "_high"))
    return f"{value} ({low}, {high})"


def _number(value: float, decimals: int = 3) -> str:
    return "-" if math.isnan(value) else f"{value:,.{decimals}f}"

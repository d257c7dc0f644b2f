"""The page that ranks a study's outcomes, and leads to the report of each."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from farmpipe.core.text import counted, joined, listing
from farmpipe.evaluation.measures.metrics import METRICS
from farmpipe.evaluation.tables.outcomes import Analysed, Overall
from farmpipe.methods.references import BASELINE
from farmpipe.report.blocks import Block, Cell, Row, Table, present
from farmpipe.report.cells import count_cell, effect_cell, estimate_cell, p_cell, span_cell
from farmpipe.report.charts import BLUE, GREY
from farmpipe.report.numbers import Estimate, limits
from farmpipe.report.page import STAMP, render

_MOST_GENES = 100


def build_overview(
    verdict: Overall, outcomes: pd.DataFrame, genes: pd.DataFrame, results: dict[str, Analysed]
) -> str:
    """`results` go by the outcomes' folders."""
    rows: list[Any] = outcomes.to_dict("records")
    analysed = [(row, results[row["folder"].split("/")[1]]) for row in rows if row["folder"]]
    notes = [(row["outcome"], row["note"]) for row in rows if row["note"]]
    sections: dict[str, list[Block]] = {
        "Outcomes": [
            _ranking(analysed),
            Table("notes", "What could not be analysed", ["Outcome", "Why"], notes, style="prose"),
        ],
        "Genes": [_recurring(genes)],
    }
    heading = f"Gene signatures for {counted(len(outcomes), 'outcome')}"
    sections = {title: list(present(blocks)) for title, blocks in sections.items()}
    stamp = STAMP if verdict.simulated else ""
    return render("overview.html", sections, verdict=verdict, heading=heading, stamp=stamp)[0]


def _ranking(analysed: list[tuple[dict[str, Any], Analysed]]) -> Table:
    gains = [_gain(result) for _, result in analysed]
    ends = limits(0.0, *gains)
    rows: list[Row] = []
    for (row, result), gain in zip(analysed, gains, strict=True):
        verdict, metric = result.verdict, METRICS[row["metric"]]
        cell = effect_cell if metric.lower_is_better else estimate_cell
        statuses = Counter(verdict.validation.values())
        validation = [
            f"{n} {status}" if len(statuses) > 1 else status for status, n in statuses.items()
        ]
        rows.append(
            [
                Cell(row["outcome"], strong=verdict.finding, link=f"{row['folder']}/report.html"),
                count_cell(result.samples),
                metric.label,
                cell(row["estimate"], row["low"], row["high"]),
                span_cell(gain, 0.0, ends, BLUE if verdict.finding else GREY),
                p_cell(row["p"]),
                p_cell(row["q"]),
                "yes" if verdict.finding else "no",
                joined(validation) if validation else None,
            ]
        )
    return Table(
        "outcomes",
        "The outcomes, from the strongest evidence down",
        [
            *("Outcome", "Samples", "Metric", "Estimate (95% CI)", "Gain on chance"),
            *("p", "q", "Finding", "Validation"),
        ],
        rows,
        note="Each name opens that outcome's report. The gain in an error is drawn as the share "
        "of the error that the genes remove.",
        explanation=[
            "p is that of the hardest test which an outcome must pass: against chance, the "
            "covariates and any technical cause. q corrects it for the number of outcomes, by "
            "Benjamini and Hochberg's method, and a finding needs q < 0.05. The intervals are not "
            "corrected, and the best of many estimates are likely to be too good."
        ],
    )


def _gain(result: Analysed) -> Estimate:
    """Return the gain on the baseline, free of the outcome's unit."""
    verdict = result.verdict
    if BASELINE.name not in verdict.gains:
        return np.nan, np.nan, np.nan
    found = verdict.gains[BASELINE.name]
    gain, low, high, error = np.array([found.gain, found.low, found.high, verdict.estimate], float)
    unit = error + gain if METRICS[verdict.metric].lower_is_better else 1.0
    return gain / unit, low / unit, high / unit


def _recurring(genes: pd.DataFrame) -> Table:
    rows: list[Row] = [
        [
            row["symbol"],
            count_cell(row["findings"]),
            count_cell(row["signatures"]),
            listing(row["outcomes"].split(", "), 6),
        ]
        for row in genes.head(_MOST_GENES).to_dict("records")
    ]
    return Table(
        "recurring_genes",
        "Genes in the signatures of several outcomes",
        ["Gene", "Signatures with a finding", "All signatures", "Outcomes"],
        rows,
        style="sortable prose",
        explanation=[
            "A gene may recur because the outcomes are correlated or, without a finding, by "
            "chance. These counts are no test."
        ],
    )

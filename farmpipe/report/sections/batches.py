"""The batches: how the outcome falls across them, and what was done about them."""

from collections.abc import Iterable, Iterator

import numpy as np

from farmpipe.core.outcomes import Outcome
from farmpipe.evaluation.testability import batch_word
from farmpipe.report.blocks import Cell, Row, Table
from farmpipe.report.cells import median_cell, tally_cell
from farmpipe.report.data import ReportData

_MOST_ROWS = 30


def blocks(study: ReportData) -> Iterator[Table]:
    """Yield the table of the outcome by batch, if a column gave any."""
    outcome = study.outcome
    if not study.cohort.batch_column:
        return
    largest = sorted(outcome.batch_rows().items(), key=lambda batch: -len(batch[1]))
    rows: list[Row] = [
        [
            study.cohort.batch_names[code],
            Cell(f"{len(own):,}", len(own)),
            *_cells(outcome.take(own), study.words.kinds),
        ]
        for code, own in sorted(largest[:_MOST_ROWS], key=lambda batch: batch[0])
    ]
    headings = [f"Median {study.cohort.outcome_name} (quartiles)"]
    if outcome.predicts_risk:
        headings = list(study.words.kinds.values())
    note = (
        "Samples are compared only within their batch, so a difference between these rows is "
        "never credited to the genes."
    )
    if len(largest) > len(rows):
        note += f" The {len(rows)} largest of {len(largest):,}."
    columns = ["Batch", "Samples", *headings]
    yield Table("batches", "The outcome in each batch", columns, rows, note, style="sortable")


def _cells(outcome: Outcome, codes: Iterable[int]) -> list[Cell]:
    if not outcome.predicts_risk:
        return [median_cell(outcome.value)]
    counts = [int(np.sum(outcome.value == value)) for value in codes]
    return [tally_cell(count, len(outcome)) for count in counts]


def sentences(study: ReportData) -> Iterator[str]:
    """Yield the methods text on batches, if there are any."""
    cohort, word = study.cohort, batch_word(study.cohort)
    if study.outcome.batches is None:
        return
    if word == "batch":
        sources = ["cohort"] if cohort.cohort_names else []
        by = " and ".join(filter(None, [*sources, cohort.batch_column]))
        yield f"The samples formed {len(cohort.batch_names):,} batches by {by}."
    own = study.words.baseline
    yield (
        f"Each gene was centred on the training samples of each {word}, and every model had a "
        f"separate {own} for each {word}. Measures of ranking, tests and effects compared only "
        f"samples of the same {word}."
    )

"""Who and what was analysed, and what was left out."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.cohort import Exclusion
from farmpipe.report.blocks import Block, Cell, Items, Row, Table, Text
from farmpipe.report.cells import MISSING, brief, count, percent
from farmpipe.report.data import ReportData

_MOST_COLUMNS = 10
_MOST_LEVELS = 8
_MOST_CODES = 5


def blocks(study: ReportData) -> Iterator[Block]:
    cohort = study.cohort
    yield Text(_summary(study))
    yield flow_table("samples", cohort.sample_flow)
    yield flow_table("genes", cohort.gene_flow + _filtered(study))
    if cohort.notes:
        yield Items(cohort.notes)
    yield from _characteristics(study)


def _summary(study: ReportData) -> str:
    cohort, outcome = study.cohort, study.cohort.data.outcome
    text = f"The analysis covers {count(len(outcome), 'sample')}"
    if cohort.data.groups is not None:
        text += f" in {count(len(np.unique(cohort.data.groups)), 'group')}"
    text += f" and {count(len(cohort.genes), 'gene')}. "
    events, share = int(outcome.value.sum()), percent(outcome.value.mean())
    if study.kind == "continuous":
        return text + f"The outcome's median and quartiles are {_quartiles(outcome.value)}."
    if study.kind == "binary":
        return text + f"The positive class is {study.classes[1]}, with {events:,} ({share})."
    return text + (
        f"An event was seen in {events:,} ({share}), and the others were censored. "
        f"Risk is stated at the horizon, {study.horizon}."
    )


def _filtered(study: ReportData) -> list[Exclusion]:
    """The genes that a fit on all samples sets aside. Each split decides that for itself."""
    left = study.factors.facts["genes"]
    reason = "Constant, mostly missing or hardly expressed"
    removed = len(study.cohort.genes) - left
    return [Exclusion(reason, removed, left, "each split decides anew")] if removed else []


def flow_table(things: str, steps: list[Exclusion]) -> Table:
    rows = [
        [
            Cell(step.reason, detail=step.examples),
            Cell(f"{step.removed:,}" if step.removed else "", step.removed),
            Cell(f"{step.left:,}", step.left),
        ]
        for step in steps
    ]
    rows.append([Cell("Analysed", strong=True), Cell(), Cell(f"{steps[-1].left:,}", strong=True)])
    title = f"From the {things} in the files to the {things} analysed"
    return Table(title, ["Step", "Removed", "Left"], rows, style="half prose stacked")


def _characteristics(study: ReportData) -> Iterator[Table]:
    outcome = study.cohort.data.outcome
    groups = [("All", np.ones(len(outcome), dtype=bool))]
    if study.kind != "continuous":
        groups += [(study.classes[value], outcome.value == value) for value in (1, 0)]
    columns, most = _described(study), max(_MOST_COLUMNS, len(study.covariates) + 1)
    rows = [
        row
        for name in columns[:most]
        for row in _rows(
            name, study.clinical[name], [mask for _, mask in groups], _is_coded(study, name)
        )
    ]
    if rows:
        left_out = len(columns[most:])
        yield Table(
            "Characteristics of the analysed samples",
            ["Column", "", *(f"{name} (n = {mask.sum():,})" for name, mask in groups)],
            rows,
            "Counts with their share of the known values, or the median with the quartiles."
            + (f" The sample table has {left_out} more such columns." if left_out else ""),
            style="prose",
        )


def _described(study: ReportData) -> list[str]:
    """Covariates and follow-up first. Free text, and the classes themselves, are left out."""
    cohort = study.cohort
    first = [name for name in (*study.covariates, cohort.time_name) if name in study.clinical]
    others = [
        name
        for name, values in study.clinical.items()
        if name != "sample"
        and (name != cohort.outcome_name or study.kind == "continuous")
        and (values.dtype.kind == "f" or len(set(values) - {""}) <= _MOST_LEVELS)
    ]
    return list(dict.fromkeys(first + others))


def _is_coded(study: ReportData, name: str) -> bool:
    return any(c.column == name and c.levels for c in study.cohort.coding.covariates)


def _rows(name: str, values: np.ndarray, groups: list[Mask], coded: bool) -> Iterator[Row]:
    known = is_known(values)
    heading = Cell(name, strong=True)
    if values.dtype.kind == "f" and not coded and len(np.unique(values[known])) > _MOST_CODES:
        yield [heading, "median", *(Cell(_quartiles(values[g & known]), 0) for g in groups)]
    else:
        tallies = [Counter(values[group & known].tolist()) for group in groups]
        for level in sorted(tallies[0]):
            text = level if isinstance(level, str) else f"{level:.10g}"
            yield [heading, text, *(_tally(tally[level], tally.total()) for tally in tallies)]
            heading = Cell()
    if not known.all():
        yield ["", "missing", *(Cell(f"{(group & ~known).sum():,}", 0) for group in groups)]


def is_known(values: np.ndarray) -> Mask:
    """Where a clinical column, of numbers or of text, is not missing."""
    return ~np.isnan(values) if values.dtype.kind == "f" else values != ""


def _tally(number: int, total: int) -> Cell:
    return Cell(f"{number:,} ({percent(number / total)})" if total else MISSING, number)


def _quartiles(values: Floats) -> str:
    if not len(values):
        return MISSING
    low, median, high = map(brief, np.quantile(values, [0.25, 0.5, 0.75]))
    return f"{median} ({low} to {high})"

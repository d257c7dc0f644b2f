"""Who and what was analysed, and what was left out."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from farmpipe.cohorts.audit.explained import is_known
from farmpipe.core.arrays import Mask
from farmpipe.core.cohort import Exclusion, Part
from farmpipe.core.text import counted
from farmpipe.report.blocks import Block, Cell, Folded, Items, Row, Table, Text, renamed
from farmpipe.report.cells import median_cell, number_cell, tally_cell
from farmpipe.report.data import (
    ReportData,
)
from farmpipe.report.sections import batches

_MOST_COLUMNS = 10
_MOST_LEVELS = 8
"""Text with more distinct values is taken for ids or free text, and is not described."""
_MOST_CODES = 5
"""Numbers with no more distinct values, such as a stage, are counted like categories."""


def blocks(study: ReportData) -> Iterator[Block]:
    cohort = study.cohort
    yield Text(_summary(study))
    if cohort.parts:
        yield _cohorts_table(study)
    yield flow_table("samples", cohort.sample_flow)
    yield flow_table("genes", cohort.gene_flow)
    if cohort.notes:
        yield Items(cohort.notes)
    yield from map(_how_read, cohort.parts)
    yield from batches.blocks(study)
    yield from _characteristics(study)


def _summary(study: ReportData) -> str:
    cohort, outcome = study.cohort, study.outcome
    text = f"The analysis covers {counted(len(outcome), 'sample')}"
    if cohort.data.groups is not None:
        text += f" in {counted(len(np.unique(cohort.data.groups)), 'group')}"
    return f"{text} and {counted(len(study.screening.kept), 'gene')}. {study.words.distribution}"


def _cohorts_table(study: ReportData) -> Table:
    outcome, rows = study.outcome, []
    kinds = study.words.kinds if study.classes else {1: study.words.ends[1]}
    if not outcome.predicts_risk:
        kinds = {}
    for part, members in zip(study.cohort.parts, outcome.cohort_rows().values(), strict=True):
        of_kinds = [np.count_nonzero(outcome.value[members] == code) for code in kinds]
        counts = [len(members), *map(int, of_kinds), part.genes, part.cost]
        numbers = [Cell(f"{count:,}", count) for count in counts]
        rows.append([Cell(part.name, strong=True), Cell(part.scale), *numbers])
    headings = ["Cohort", "Scale", "Samples", *kinds.values(), "Genes", "Cost in genes"]
    note = (
        f"Training uses the {counted(len(study.cohort.genes), 'gene')} that every cohort has. "
        "A cohort's cost is how many more would be shared without it."
    )
    return Table("training_cohorts", "The training cohorts", headings, rows, note)


def _how_read(part: Part) -> Folded:
    flows = [flow_table("samples", part.sample_flow), flow_table("genes", part.gene_flow, "shared")]
    named = (renamed(flow, f"cohort_{part.name}_", f" in {part.name}") for flow in flows)
    return Folded(f"How {part.name} was read", [*named, *map(Text, part.notes)])


def flow_table(things: str, steps: list[Exclusion], end: str = "analysed") -> Table:
    """Tabulate the exclusions of `things`, which are samples or genes."""
    rows = [
        [
            Cell(step.reason, detail=step.examples),
            Cell(f"{step.removed:,}" if step.removed else "", step.removed),
            Cell(f"{step.left:,}", step.left),
        ]
        for step in steps
    ]
    left = Cell(f"{steps[-1].left:,}", steps[-1].left, strong=True)
    rows.append([Cell(end.capitalize(), strong=True), Cell(), left])
    title = f"From the {things} in the files to the {things} {end}"
    return Table(
        f"{things}_flow", title, ["Step", "Removed", "Left"], rows, style="half prose stacked"
    )


def _characteristics(study: ReportData) -> Iterator[Table]:
    outcome = study.outcome
    groups = [("All", np.ones(len(outcome), dtype=bool))]
    if outcome.predicts_risk:
        groups += [(name, outcome.value == code) for code, name in study.words.kinds.items()]
    columns, most = _described(study), max(_MOST_COLUMNS, len(study.covariates) + 1)
    rows = [
        row
        for name in columns[:most]
        for row in _rows(
            name, study.clinical[name], [mask for _, mask in groups], _is_coded(study, name)
        )
    ]
    if not rows:
        return
    note = "Counts with their share of the known values, or the median with the quartiles."
    if len(columns) > most:
        note += f" The sample table has {len(columns) - most} more such columns."
    headings = ["Column", "Value", *(f"{name} (n = {mask.sum():,})" for name, mask in groups)]
    yield Table(
        "characteristics",
        "Characteristics of the analysed samples",
        headings,
        rows,
        note,
        style="prose",
    )


def _described(study: ReportData) -> list[str]:
    """List the columns to describe: covariates and follow-up first, and no free text or classes."""
    cohort = study.cohort
    first = [name for name in (*study.covariates, cohort.time_scale.name) if name in study.clinical]
    others = [
        name
        for name, values in study.clinical.items()
        if name != "sample"
        and (name != cohort.outcome_name or not study.outcome.predicts_risk)
        and (values.dtype.kind == "f" or len(set(values) - {""}) <= _MOST_LEVELS)
    ]
    return list(dict.fromkeys(first + others))


def _is_coded(study: ReportData, name: str) -> bool:
    return any(c.column == name and c.levels for c in study.cohort.coding.covariates)


def _rows(name: str, values: np.ndarray, groups: list[Mask], coded: bool) -> Iterator[Row]:
    known = is_known(values)
    heading, repeated = Cell(name, strong=True), Cell(values={"": name})
    if values.dtype.kind == "f" and not coded and len(np.unique(values[known])) > _MOST_CODES:
        yield [heading, "median", *(median_cell(values[group & known]) for group in groups)]
    else:
        tallies = [Counter(values[group & known].tolist()) for group in groups]
        for level in sorted(tallies[0]):
            text = level if isinstance(level, str) else f"{level:.10g}"
            yield [heading, text, *(tally_cell(tally[level], tally.total()) for tally in tallies)]
            heading = repeated
    if not known.all():
        yield [repeated, "missing", *(number_cell((group & ~known).sum(), 0) for group in groups)]

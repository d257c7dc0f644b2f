"""Who and what was analysed, and what was left out."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from farmpipe.cohorts.audit.explained import is_known
from farmpipe.core.arrays import Mask
from farmpipe.core.cohort import Exclusion, Part
from farmpipe.core.text import counted
from farmpipe.report.blocks import Block, Cell, Folded, Items, Row, Table, Text, renamed
from farmpipe.report.cells import count_cell, median_cell, tally_cell
from farmpipe.report.data import ReportData

_MOST_COLUMNS, _MOST_BATCHES = 10, 30
_MOST_LEVELS = 8
"""Text with more distinct values is taken for ids or free text, and is not described."""
_MOST_CODES = 5
"""Numbers with no more distinct values, such as a stage, are counted like categories."""


def blocks(study: ReportData) -> Iterator[Block]:
    cohort = study.cohort
    yield Text(_summary(study))
    yield _cohorts_table(study)
    yield flow_table("samples", cohort.sample_flow)
    yield flow_table("genes", cohort.gene_flow)
    yield Items(cohort.notes)
    yield from map(_how_read, cohort.parts)
    if cohort.batch_column:
        yield _batches(study)
    yield _characteristics(study)


def _summary(study: ReportData) -> str:
    cohort, outcome = study.cohort, study.outcome
    text = f"The analysis covers {counted(len(outcome), 'sample')}"
    if cohort.data.groups is not None:
        text += f" in {counted(len(np.unique(cohort.data.groups)), 'group')}"
    return f"{text} and {counted(len(study.screening.kept), 'gene')}. {study.words.distribution}"


def _cohorts_table(study: ReportData) -> Table:
    # The count of a negative class or of censored samples follows from the others.
    kinds = {code: name for code, name in study.words.kinds.items() if code or study.classes}
    outcome, rows = study.outcome, []
    for part, members in zip(study.cohort.parts, outcome.cohort_rows().values(), strict=False):
        of_kinds = [np.count_nonzero(outcome.value[members] == code) for code in kinds]
        counts = [len(members), *map(int, of_kinds), part.genes, part.cost]
        rows.append([Cell(part.name, strong=True), Cell(part.scale), *map(count_cell, counts)])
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
            count_cell(step.left),
        ]
        for step in steps
    ]
    rows.append([Cell(end.capitalize(), strong=True), Cell(), count_cell(steps[-1].left, True)])
    title = f"From the {things} in the files to the {things} {end}"
    return Table(
        f"{things}_flow", title, ["Step", "Removed", "Left"], rows, style="half prose stacked"
    )


def _batches(study: ReportData) -> Table:
    kinds, rows = study.words.kinds, list[Row]()
    largest = sorted(study.outcome.batch_rows().items(), key=lambda batch: -len(batch[1]))
    for batch, members in sorted(largest[:_MOST_BATCHES], key=lambda batch: batch[0]):
        values = study.outcome.value[members]
        tallies = [tally_cell(int(np.sum(values == code)), len(values)) for code in kinds]
        name = study.cohort.batch_names[batch]
        rows.append([name, count_cell(len(values)), *(tallies or [median_cell(values)])])
    headings = kinds.values() or [f"Median {study.cohort.outcome_name} (quartiles)"]
    note = (
        "Samples are compared only within their batch, so a difference between these rows is "
        "never credited to the genes."
    )
    if len(largest) > len(rows):
        note += f" The {len(rows)} largest of {len(largest):,}."
    return Table(
        "batches", "The outcome in each batch", ["Batch", "Samples", *headings], rows, note
    )


def _characteristics(study: ReportData) -> Table:
    outcome = study.outcome
    groups = [("All", np.ones(len(outcome), dtype=bool))]
    groups += [(name, outcome.value == code) for code, name in study.words.kinds.items()]
    columns, most = _described(study), max(_MOST_COLUMNS, len(study.covariates) + 1)
    rows = [
        row
        for name in columns[:most]
        for row in _rows(
            name, study.clinical[name], [mask for _, mask in groups], _is_coded(study, name)
        )
    ]
    note = "Counts with their share of the known values, or the median with the quartiles."
    if len(columns) > most:
        note += f" The sample table has {len(columns) - most} more such columns."
    headings = ["Column", "Value", *(f"{name} (n = {mask.sum():,})" for name, mask in groups)]
    title = "Characteristics of the analysed samples"
    return Table("characteristics", title, headings, rows, note, "prose")


def _described(study: ReportData) -> list[str]:
    """List the columns to describe: covariates and follow-up first, and no free text or classes."""
    cohort = study.cohort
    first = [name for name in (*study.covariates, cohort.time_scale.name) if name in study.clinical]
    others = [
        name
        for name, values in study.clinical.items()
        if name != "sample"
        and (name != cohort.outcome_name or not study.words.kinds)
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
        yield [repeated, "missing", *(count_cell((group & ~known).sum()) for group in groups)]

"""Who and what was analysed, and what was left out."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from farmpipe.cohorts.audit.explained import is_known
from farmpipe.core.arrays import Columns, Floats
from farmpipe.core.cohort import Exclusion, Part
from farmpipe.core.text import counted, joined
from farmpipe.methods.references import BASELINE
from farmpipe.readers.tables.cells import name_key
from farmpipe.report.blocks import Block, Cell, Folded, Items, Row, Table, Text, renamed
from farmpipe.report.cells import count_cell, median_cell, tally_cell
from farmpipe.report.data import ReportData, ValidationResults, frame
from farmpipe.report.numbers import brief, median_follow_up

_MOST_COLUMNS, _MOST_BATCHES = 10, 30
_MOST_LEVELS = 8
"""Text with more distinct values is taken for ids or free text, and is not described."""
_MOST_CODES = 5
"""Numbers with no more distinct values, such as a stage, are counted like categories."""
_NOTE = "Counts with their share of the known values, or the median with the quartiles."


class _Patients(NamedTuple):
    """The analysed samples of one cohort."""

    name: str
    clinical: pd.DataFrame
    outcome: Floats
    time: Floats | None
    time_unit: str


def blocks(study: ReportData) -> Iterator[Block]:
    cohort = study.cohort
    yield Text(_summary(study))
    yield _cohorts_table(study)
    yield flow_table(cohort.sample_flow, cohort.gene_flow)
    yield Items(cohort.notes)
    yield Folded("How each cohort was read", [*_how_read(cohort.parts)])
    if cohort.batch_column:
        yield _batches(study)
    if cohort.parts or study.validations:
        yield _by_cohort(study)
        yield Folded("All training samples together", [_characteristics(study)])
    else:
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


def _how_read(parts: Sequence[Part]) -> Iterator[Block]:
    cohorts_by_note: dict[str, list[str]] = {}
    for part in parts:
        flow = flow_table(part.sample_flow, part.gene_flow, "shared")
        yield renamed(flow, f"cohort_{part.name}_", f" in {part.name}")
        for note in part.notes:
            cohorts_by_note.setdefault(note, []).append(part.name)
    yield Items([f"{joined(names)}: {note}" for note, names in cohorts_by_note.items()])


def flow_table(
    samples: Sequence[Exclusion], genes: Sequence[Exclusion] = (), end: str = "analysed"
) -> Table:
    """Tabulate the exclusions of samples, and then those of genes. `end` is what the genes are."""
    rows: list[Row] = []
    for steps, total in (samples, "Samples analysed"), (genes, f"Genes {end}"):
        rows += [
            [
                Cell(step.reason, detail=step.examples),
                Cell(f"{step.removed:,}" if step.removed else "", step.removed),
                count_cell(step.left),
            ]
            for step in steps
        ]
        rows += [
            [Cell(total, strong=True), Cell(), count_cell(last.left, True)] for last in steps[-1:]
        ]
    return Table(
        "flow", "What was left out", ["Step", "Removed", "Left"], rows, "", "half prose stacked"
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
    value = study.outcome.value
    groups = [("All", np.ones(len(value), dtype=bool))]
    groups += [(name, value == code) for code, name in study.words.kinds.items()]
    columns, most = _described(study), max(_MOST_COLUMNS, len(study.covariates) + 1)
    rows: list[Row] = []
    for name in columns[:most]:
        rows += _rows(study, name, [study.clinical[name][members] for _, members in groups])
    note = _NOTE
    if study.cohort.time_scale.name in columns:
        note += " The times run to the event or to censoring, so their median is not the follow-up."
    if len(columns) > most:
        note += f" The sample table has {len(columns) - most} more such columns."
    headings = ["Column", "Value", *(f"{name} (n = {mask.sum():,})" for name, mask in groups)]
    title = "Characteristics of the analysed samples"
    return Table("characteristics", title, headings, rows, note, "prose")


def _by_cohort(study: ReportData) -> Table:
    pairs = zip(study.validations, study.validation_tables, strict=True)
    cohorts = [*_training_patients(study), *(_validated(study, *pair) for pair in pairs)]
    rows = list(_outcome_rows(study, cohorts))
    shown = {study.cohort.outcome_name, study.cohort.time_scale.name}
    for name in [name for name in _described(study) if name not in shown][:_MOST_COLUMNS]:
        values = _column_of_each(cohorts, name)
        # Pooling adds a column of the cohorts' names, which the headings already give.
        if set(values[0]) != {cohorts[0].name}:
            rows += _rows(study, name, values)
    note = _NOTE
    if study.words.has_follow_up:
        note += " The median follow-up is by reverse Kaplan-Meier."
    headings = [
        "Column",
        "Value",
        *(f"{each.name} (n = {len(each.outcome):,})" for each in cohorts),
    ]
    title = "Characteristics of each cohort"
    return Table("characteristics_by_cohort", title, headings, rows, note, "prose")


def _training_patients(study: ReportData) -> Iterator[_Patients]:
    clinical, outcome = pd.DataFrame(study.clinical), study.outcome
    time, unit = outcome.columns().get("time"), study.time_unit(study.evaluation)
    names = study.cohort.cohort_names or ["Training"]
    for name, rows in zip(names, outcome.cohort_rows().values(), strict=True):
        followed = None if time is None else time[rows]
        yield _Patients(name, clinical.iloc[rows], outcome.value[rows], followed, unit)


def _validated(study: ReportData, cohort: ValidationResults, clinical: Columns) -> _Patients:
    """Return the samples that were scored, which leaves out any that were set aside."""
    scored = frame(cohort, "predictions", method=BASELINE.name)
    outcome = scored["observed"].map(study.classes.index) if study.classes else scored["observed"]
    return _Patients(
        f"{cohort.facts['name']}, validation",
        pd.DataFrame(clinical).set_index("sample").loc[scored["sample"]],
        outcome.to_numpy(float),
        scored["time"].to_numpy() if "time" in scored else None,
        study.time_unit(cohort),
    )


def _outcome_rows(study: ReportData, cohorts: list[_Patients]) -> Iterator[Row]:
    heading = Cell(study.cohort.outcome_name, strong=True)
    if not study.words.kinds:
        yield [heading, "median", *(median_cell(each.outcome) for each in cohorts)]
    for code, kind in study.words.kinds.items():
        counts = (
            tally_cell(int(np.sum(each.outcome == code)), len(each.outcome)) for each in cohorts
        )
        yield [heading, kind, *counts]
        heading = Cell(values={"": study.cohort.outcome_name})
    if study.words.has_follow_up:
        yield [Cell("Follow-up", strong=True), "median", *map(_follow_up_cell, cohorts)]


def _follow_up_cell(cohort: _Patients) -> Cell:
    assert cohort.time is not None
    median = median_follow_up(cohort.time, cohort.outcome == 1)
    if math.isnan(median):
        return Cell("not reached")
    values = {"": median, "unit": cohort.time_unit}
    return Cell(f"{brief(median)} ({cohort.time_unit})", median, values=values)


def _column_of_each(cohorts: list[_Patients], name: str) -> list[np.ndarray]:
    """Return each cohort's values, all as numbers or all as text. A lacking column is all gaps."""
    found = []
    for cohort in cohorts:
        alike = [column for column in cohort.clinical if name_key(str(column)) == name_key(name)]
        column = cohort.clinical.get(name if name in alike or not alike else alike[0])
        found.append(np.full(len(cohort.outcome), np.nan) if column is None else np.asarray(column))
    if all(values.dtype.kind == "f" for values in found):
        return found
    return [np.array([_label(value) for value in values], dtype=object) for values in found]


def _label(value: str | float) -> str:
    if isinstance(value, str):
        return value
    return "" if math.isnan(value) else f"{value:.10g}"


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


def _rows(study: ReportData, name: str, groups: list[np.ndarray]) -> Iterator[Row]:
    """Describe one column in each group of samples."""
    known = [values[is_known(values)] for values in groups]
    levels = sorted({value for values in known for value in values.tolist()})
    is_coded = any(c.column == name and c.levels for c in study.cohort.coding.covariates)
    heading, repeated = Cell(name, strong=True), Cell(values={"": name})
    if groups[0].dtype.kind == "f" and not is_coded and len(levels) > _MOST_CODES:
        yield [heading, "median", *map(median_cell, known)]
    else:
        tallies = [Counter(values.tolist()) for values in known]
        for level in levels:
            yield [heading, _label(level), *(tally_cell(n[level], n.total()) for n in tallies)]
            heading = repeated
    missing = [len(values) - len(kept) for values, kept in zip(groups, known, strict=True)]
    if any(missing):
        yield [repeated, "missing", *map(count_cell, missing)]

"""Finding the rows of a matrix that are clinical values, as an outcome would predict itself.

A copy is told by an exact relation that chance cannot give, and never by how well it predicts.
"""

import math
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.audit.columns import TypedColumn
from farmpipe.cohorts.building import Selection
from farmpipe.cohorts.sample_tables.samples import SampleFilter
from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.errors import InputError
from farmpipe.core.rows import evenly_spaced, varying
from farmpipe.readers.matrix import WorkingMatrix
from farmpipe.readers.tables.sample_table import Column

_COPY_TOLERANCE = 1e-3
"""A copy of a clinical column may have been rounded to four digits."""
_GLANCE_SAMPLES = 32
"""Nearly every gene shows within so many samples that it is no copy."""
_BLOCK_ROWS = 1024
_FEWEST_LEVELS = 8
"""A real gene can put fewer levels of an outcome, such as doses, in perfect order."""
_MOST_BY_CHANCE = 0.01
"""The number of real genes that a test may be expected to take for copies."""


class _Ranges(NamedTuple):
    """The (rows, levels) extremes of each row among the samples at each level of a reference."""

    low: Floats
    high: Floats


def blank_clinical_rows(selection: Selection, genes: Collection[str] = ()) -> dict[str, set[int]]:
    """Find the rows that are not genes, and return them by reason. The known `genes` are spared.

    Their values become missing in place, so that they have no say in the matrix's scale.
    """
    matrix, kept, named = selection.matrix, selection.kept, selection.outcome
    copies: set[int] = set()
    for labels in named.labellings:
        copies.update(_related(matrix, kept, labels, _has_one_value_a_level))
    for numbers in named.measurements:
        copies.update(_related(matrix, kept, numbers, _keeps_the_order))
    found = {
        "Copy of a column of the sample table": _named_copies(
            matrix, kept, selection.table.columns.values()
        ),
        "The outcome or follow-up under another name": copies,
    }
    spared = set(genes)
    for rows in found.values():
        rows -= {row for row in rows if matrix.genes[row] in spared}
        matrix.values[list(rows)] = np.nan
    return found


def copies_of_columns(samples: SampleFilter, names: Collection[str]) -> set[int]:
    """Return the rows that repeat any of these columns, under its name or another."""
    matrix, kept = samples.matrix, samples.flow.kept
    columns = [samples.column(name, "outcomes") for name in names]
    copies = _named_copies(matrix, kept, columns)
    for typed in (TypedColumn.of(column, samples.names) for column in columns):
        values, relation = typed.numbers, _keeps_the_order
        if values is None:
            values, relation = 1.0 * typed.codes, _has_one_value_a_level
        known = typed.is_known & ~np.isnan(values)
        if len(typed.levels) > 1:
            copies.update(_related(matrix, kept[known], values[known], relation))
    return copies


def _named_copies(matrix: WorkingMatrix, kept: Indices, columns: Iterable[Column]) -> set[int]:
    """Return the rows with a column's name and values. A gene MYCN beside its status stays."""
    clinical = {column.name.casefold(): column for column in columns}

    def is_copy(row: int) -> bool:
        column = clinical.get(matrix.genes[row].casefold())
        if column is None:
            return False
        if len(np.unique(matrix.values[row, kept])) == 2:
            return True
        try:
            values = column.numbers([matrix.samples[sample] for sample in kept])
        except InputError:
            return False
        return np.allclose(values, matrix.values[row, kept], rtol=_COPY_TOLERANCE, equal_nan=True)

    return set(filter(is_copy, range(len(matrix.genes))))


def _related(
    matrix: WorkingMatrix, kept: Indices, reference: Floats, relation: Callable[[_Ranges], Mask]
) -> list[int]:
    """Return the rows that have this relation to the reference, where chance cannot explain it."""
    values, order = matrix.values, np.argsort(reference, kind="stable")
    samples, reference = kept[order], reference[order]
    some = evenly_spaced(np.arange(len(samples)), _GLANCE_SAMPLES)
    glance = values[:, samples[some]]
    rows: Indices = np.flatnonzero(relation(_ranges(glance, reference[some])))
    # Only a row with many ties, such as a sparse count, can match few levels by chance.
    ties = np.count_nonzero(np.diff(np.sort(glance, axis=1)) == 0, axis=1)
    is_coarse = 2 * ties >= len(some)
    coarse_rivals = max(int((is_coarse & varying(glance)).sum()), len(rows), 1)
    levels = len(np.unique(reference))
    related = []
    for part in np.array_split(rows, 1 + len(rows) // _BLOCK_ROWS):
        block = values[np.ix_(part, samples)]
        holds = relation(_ranges(block, reference)) & varying(block)
        for row, measured in zip(part[holds].tolist(), block[holds], strict=True):
            known = ~np.isnan(measured)
            if levels < min(_FEWEST_LEVELS, len(np.unique(measured[known]))):
                continue
            rivals = coarse_rivals if is_coarse[row] else len(values)
            if rivals * _chance(measured[known], reference[known]) < _MOST_BY_CHANCE:
                related.append(row)
    return related


def _ranges(values: Floats, reference: Floats) -> _Ranges:
    """Find each row's extremes at each level of `reference`, which is in ascending order."""
    starts = np.unique(reference, return_index=True)[1]
    return _Ranges(
        np.fmin.reduceat(values, starts, axis=1), np.fmax.reduceat(values, starts, axis=1)
    )


def _has_one_value_a_level(ranges: _Ranges) -> Mask:
    return ~np.any(ranges.high > ranges.low, axis=1)


def _keeps_the_order(ranges: _Ranges) -> Mask:
    """Mark the rows that never fall, or never rise: another unit, a log or a rounded copy."""
    falls = np.fmax.accumulate(ranges.high, axis=1)[:, :-1] > ranges.low[:, 1:]
    rises = np.fmin.accumulate(ranges.low, axis=1)[:, :-1] < ranges.high[:, 1:]
    return np.logical_not(np.any(falls, axis=1) & np.any(rises, axis=1))


def _chance(row: Floats, reference: Floats) -> float:
    """Return the chance that the row's values, shuffled, meet the reference's just as they do."""

    def log_orders(*columns: Floats) -> float:
        counts = np.unique(np.column_stack(columns), axis=0, return_counts=True)[1]
        return sum(math.lgamma(count + 1) for count in counts)

    alike = log_orders(row) + log_orders(reference) - log_orders(row, reference)
    return math.exp(alike - math.lgamma(len(row) + 1))

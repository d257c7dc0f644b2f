"""An expression file turned so that genes are rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress
from typing import Literal

import numpy as np

from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.choices import Axis
from farmpipe.core.rows import ratio
from farmpipe.core.text import counted, listing
from farmpipe.readers.files.source import Source
from farmpipe.readers.tables.gene_ids import date_genes
from farmpipe.readers.tables.grid import Grid
from farmpipe.readers.tables.id_columns import Likeness, id_column
from farmpipe.readers.tables.other_rows import why_no_genes
from farmpipe.readers.tables.sample_table import SampleTable
from farmpipe.readers.tables.symbol_columns import symbols_beside
from farmpipe.readers.tables.wells import Undetermined, wells_in_rows

_LARGEST_VALUE = 1e30
"""No measurement is larger, and float32 ends soon after."""
_MOVED_ROWS = 256
"""Rows move up in blocks of this many, which spares a copy of the matrix."""
_MOST_LONG_COLUMNS = 5
"""A table with a row for each gene and sample has only a few columns of numbers."""
_CROSSING_SLACK = 1.5
"""In such a table both labels repeat, and most of their pairs occur, each within this factor."""


@dataclass
class WorkingMatrix:
    """A file's values while they are worked on. They change in place, as a copy may not fit."""

    source: Source
    genes_in: Axis
    """Whether the file has its genes in rows or in columns."""
    genes: list[str]
    samples: list[str]
    values: Floats
    """(genes, samples) float64, as in the file until a gene's rows are merged."""
    described: SampleTable
    """What the file itself says about each sample."""
    annotations: list[str]
    """The names of the columns that hold neither values nor the ids."""
    notes: list[str]
    symbols: dict[str, str]
    """Each id's gene symbol, from a column such as `gene_name` or from an annotation."""
    undetermined: Undetermined
    """The wells without a signal, each as its gene's row and its sample's column."""
    not_genes: Sequence[str] = ()
    """The clinical columns of a table that holds them beside the genes."""
    has_fixed_sides: bool = False
    """Whether the file's format says where the genes are."""
    quantity: str = ""
    """The name of the kind of value, such as TPM or Cq, if the file gives one."""
    other_rows: Sequence[tuple[str, str]] = ()
    """The id of each row that `drop_other_rows` took out, and the reason."""

    @property
    def summary(self) -> str:
        rows = len(self.genes) + len(self.other_rows)
        return (
            f"{self.source.path.name} has {counted(rows, 'gene')} in {self.genes_in} "
            f"and {counted(len(self.samples), 'sample')}."
        )

    def keep_rows(self, is_kept: Mask) -> None:
        """Leave only the marked rows."""
        if is_kept.all():
            return
        kept = np.flatnonzero(is_kept)
        for start in range(0, len(kept), _MOVED_ROWS):
            block = kept[start : start + _MOVED_ROWS]
            self.values[start : start + len(block)] = self.values[block]
        self.genes, self.values = list(compress(self.genes, is_kept)), self.values[: len(kept)]
        self.undetermined = wells_in_rows(self.undetermined, is_kept)

    def drop_other_rows(self) -> None:
        """Take out totals and the like, so that nothing judges the file or a sample by them."""
        reasons = why_no_genes(self.genes, self.values)
        if all(reasons):
            rows = listing(name or "(no id)" for name in self.genes)
            raise self.source.fault(f"no gene is left. Its rows, {rows}, are no genes.")
        self.other_rows = list(compress(zip(self.genes, reasons, strict=True), reasons))
        self.keep_rows(np.array([not reason for reason in reasons]))


def merged_rows(values: Floats, summed: bool) -> Floats:
    """Return each column's sum or mean over the values that it has; NaN if it has none."""
    present = np.count_nonzero(~np.isnan(values), axis=0)
    divisor = np.minimum(present, 1) if summed else present
    return ratio(np.nansum(values, axis=0), divisor)


def orient(grid: Grid, genes_in: Axis) -> WorkingMatrix:
    """Turn the grid so that genes are rows, and note how it was understood."""
    _check_not_long(grid)
    rows, others = grid.row_ids, grid.other_labels
    annotations = [name or "(unnamed)" for name, _ in others]
    if genes_in == "rows":
        genes, samples, values = rows, grid.columns, grid.values
        described = grid.samples or SampleTable({})
        if grid.headings:
            described = described.beside(SampleTable.of(grid.source, grid.headings))
        symbols, undetermined = symbols_beside(genes, others), grid.undetermined
    else:
        genes, samples, values = grid.columns, rows, grid.values.T
        described = SampleTable.of(grid.source, others)
        symbols = symbols_beside(genes, grid.headings)
        undetermined = {
            word: [(gene, sample) for sample, gene in cells]
            for word, cells in grid.undetermined.items()
        }
    notes = []
    if annotations:
        notes.append(f"Read as annotation, not as values: {listing(annotations, 8)}.")
        if not grid.source.id:
            name = grid.labels[grid.id_column][0] or "the unnamed column"
            subject = "gene ids" if genes_in == "rows" else "sample ids"
            text = f"The {subject} of {grid.source.path.name} are in {listing([name])}."
            notes.append(grid.source.assumed(subject, text, "id"))
    notes += grid.notes
    if dates := date_genes(genes):
        notes.append(f"A spreadsheet seems to have turned gene names into dates: {listing(dates)}.")
    matrix = WorkingMatrix(
        grid.source,
        genes_in,
        genes,
        samples,
        values,
        described,
        annotations,
        notes,
        symbols,
        undetermined,
        has_fixed_sides=grid.samples is not None,
        quantity=grid.quantity,
    )
    _check_finite(matrix)
    return matrix


def with_sample_ids(grid: Grid, likeness: Likeness) -> Grid:
    """Where neither side has the samples' ids, look for them in the other columns of text."""
    if grid.samples is not None or likeness(grid.columns) or likeness(grid.row_ids):
        return grid
    position = id_column(grid.source, grid.labels, likeness)
    return replace(grid, fixed_ids=position) if likeness(grid.labels[position][1]) else grid


def find_genes(grid: Grid, likeness: Likeness, to: Literal["genes", "samples"]) -> Axis:
    """Tell whether genes are in `rows` or `columns`, from how much each axis looks like `to`.

    A model without genes matches neither, and takes the longer.
    """
    if grid.samples is not None:
        return "rows"
    rows = grid.row_ids
    in_rows, in_columns = likeness(rows), likeness(grid.columns)
    if in_rows == in_columns == 0:
        return "columns" if to == "genes" and len(rows) < len(grid.columns) else "rows"
    if in_rows == in_columns:
        raise grid.source.fault(
            f"the names of its rows and of its columns both match the {to}. "
            f"Set {grid.source.key('genes_in')} to rows or columns."
        )
    return "rows" if (in_rows > in_columns) == (to == "genes") else "columns"


def _check_not_long(grid: Grid) -> None:
    """Refuse a row for each gene and sample: averaging repeated genes would mix the samples."""
    if len(grid.columns) > _MOST_LONG_COLUMNS:
        return
    rows = len(grid.values)
    has_ids = _CROSSING_SLACK * len(set(grid.row_ids)) >= rows
    for (first, a), (second, b) in combinations(grid.labels, 2):
        levels = len(set(a)), len(set(b))
        if min(levels) < 2 or _CROSSING_SLACK * max(levels) >= rows:
            continue
        pairs = len(set(zip(a, b, strict=True)))
        # With replicates the pairs repeat, as those of a chromosome and a strand do beside ids.
        is_named = _names_samples_and_genes(first, second)
        is_crossed = levels[0] * levels[1] < _CROSSING_SLACK * pairs
        if is_crossed and (pairs == rows or is_named or not has_ids):
            raise grid.source.fault(
                f"it has a row for each pair of {first or a[0]} and {second or b[0]}. To read it "
                f"so, {grid.source.setting('long', '{sample: NAME, gene: NAME, value: NAME}')}."
            )


def _names_samples_and_genes(*names: str) -> bool:
    text = " ".join(names).lower()
    return "sample" in text and any(word in text for word in ("gene", "target", "probe", "assay"))


def _check_finite(matrix: WorkingMatrix) -> None:
    values = matrix.values
    extremes = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if np.abs(extremes).max() > _LARGEST_VALUE:
        gene, sample = np.argwhere(np.abs(values) > _LARGEST_VALUE)[0]
        raise matrix.source.fault(
            f"gene {matrix.genes[gene]} is {values[gene, sample]} in sample "
            f"{matrix.samples[sample]}. If that is the log of 0, take log2(x + 1) instead, or "
            f"give the unlogged values with {matrix.source.key('scale')} set to linear."
        )

"""One table that holds the ids, the outcome and the genes together."""

from collections.abc import Collection
from dataclasses import replace
from itertools import compress

import numpy as np

from farmpipe.cohorts.genes.gene_columns import likely_genes, stated_genes
from farmpipe.core.arrays import Mask
from farmpipe.core.choices import Axis
from farmpipe.core.text import listing
from farmpipe.readers.files.source import as_cell
from farmpipe.readers.matrix import WorkingMatrix
from farmpipe.readers.tables.cells import name_key
from farmpipe.readers.tables.grid import Grid, names_annotation
from farmpipe.readers.tables.sample_table import SampleTable


def side_beside_clinical(grid: Grid, columns: Collection[str]) -> Axis | None:
    """Tell where the genes are from where these clinical columns are. None if it has none.

    Before a config names any, it is enough that the columns are genes and something more.
    """
    named = set(map(name_key, columns))
    labels = [name for name, _ in grid.labels]
    in_header = named.intersection(map(name_key, [*labels, *grid.columns]))
    down_the_side = [*grid.row_ids, *(name for name, _ in grid.headings)]
    in_rows = named.intersection(map(name_key, down_the_side))
    if in_header or in_rows:
        return "rows" if len(in_rows) >= len(in_header) else "columns"
    if not named and (is_gene := likely_genes(grid.columns, grid.values.T)) is not None:
        others = [*(name for name, _ in grid.other_labels), *compress(grid.columns, ~is_gene)]
        return "columns" if not all(map(names_annotation, others)) else None
    return None


def with_own_ids(grid: Grid, columns: Collection[str]) -> Grid:
    """Number the samples of a table without ids, where a clinical column would pass for them."""
    named = set(map(name_key, columns))
    name, cells = grid.labels[grid.id_column]
    if grid.source.id or name_key(name) not in named or len(set(cells)) == len(cells):
        return grid
    numbers = [f"row {number}" for number in range(1, len(cells) + 1)]
    return replace(grid, labels=[("row", numbers), *grid.labels], fixed_ids=0)


def separate_genes(matrix: WorkingMatrix, columns: Collection[str]) -> WorkingMatrix:
    """Move all that is no gene to the samples' table. `columns` are known to be clinical."""
    source, named = matrix.source, set(map(name_key, columns))
    is_gene = np.array([name_key(name) not in named for name in matrix.genes])
    if source.first_gene or source.last_gene:
        is_gene &= stated_genes(source, matrix.genes)
        return set_apart(matrix, ~is_gene)
    names = list(compress(matrix.genes, is_gene))
    remedy = source.setting("first_gene", "NAME, last_gene: NAME")
    likely = likely_genes(names, matrix.values if is_gene.all() else matrix.values[is_gene])
    if likely is None:
        raise source.fault(
            f"it holds the outcome too, and it is unclear which of {listing(names, 8)} are genes "
            f"and which are clinical. To say so, {remedy}."
        )
    is_gene[is_gene] = likely
    return set_apart(matrix, ~is_gene, is_assumed=True)


def set_apart(matrix: WorkingMatrix, is_clinical: Mask, is_assumed: bool = False) -> WorkingMatrix:
    """Return the matrix with these rows as columns of the samples' table."""
    names, genes = (list(compress(matrix.genes, marks)) for marks in (is_clinical, ~is_clinical))
    if not genes:
        raise matrix.source.fault("it has no gene beside its clinical columns.")
    cells = ([as_cell(value) for value in row] for row in matrix.values[is_clinical].tolist())
    table = SampleTable.of(matrix.source._replace(decimal="."), zip(names, cells, strict=True))
    described = matrix.described.beside(table)
    moved = (np.cumsum(~is_clinical) - 1).tolist()
    wells = {
        word: [(moved[gene], sample) for gene, sample in places if not is_clinical[gene]]
        for word, places in matrix.undetermined.items()
    }
    note = f"The genes run from {genes[0]} to {genes[-1]}."
    if names:
        note += f" Read as clinical, not as genes: {listing(names, 20)}."
    if is_assumed:
        note = matrix.source.assumed("genes", note, "first_gene, last_gene")
    return replace(
        matrix,
        genes=genes,
        values=matrix.values[~is_clinical] if names else matrix.values,
        described=described,
        notes=[*matrix.notes, note],
        undetermined={word: places for word, places in wells.items() if places},
        not_genes=sorted({*described.columns}.difference(genes)),
    )

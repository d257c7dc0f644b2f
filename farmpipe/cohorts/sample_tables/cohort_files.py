"""Reading a cohort's matrix with its sample tables, which tell which way it is turned."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from farmpipe.cohorts.flow import Flow
from farmpipe.cohorts.ids import natural_order
from farmpipe.cohorts.sample_tables.join import join, likeness_to_samples
from farmpipe.cohorts.sample_tables.one_table import (
    separate_genes,
    set_apart,
    side_beside_clinical,
    stated_genes,
    with_own_ids,
)
from farmpipe.cohorts.sample_tables.samples import SampleFilter
from farmpipe.cohorts.values.expression import empty_samples
from farmpipe.cohorts.values.scale import shares_per_million
from farmpipe.config.files import CohortFiles
from farmpipe.core.assumptions import Assumption
from farmpipe.readers.files.source import Source
from farmpipe.readers.matrix import WorkingMatrix, find_genes, orient, with_sample_ids
from farmpipe.readers.matrix_files import read_grid
from farmpipe.readers.table_files import read_sample_table
from farmpipe.readers.tables.cells import names_ids
from farmpipe.readers.tables.grid import Grid
from farmpipe.readers.tables.id_columns import Likeness
from farmpipe.readers.tables.quantities import Wanted
from farmpipe.readers.tables.sample_table import SampleTable


def read_samples(
    files: CohortFiles,
    folder: Path,
    section: str,
    columns: Collection[str] = (),
    tables_are_optional: bool = False,
    usual_scale: str | None = None,
) -> SampleFilter:
    """Read the matrix and join its sample tables. `columns` are those that the config names.

    Samples are sorted by id, so that their order in the files has no effect on any result.
    """
    matrix, tables = _read_files(files, folder, section, columns, tables_are_optional, usual_scale)
    matrix.drop_other_rows()
    matrix.notes += shares_per_million(matrix, files.scale or usual_scale)
    joined = join(matrix, tables, files.id)
    order = sorted(range(len(matrix.samples)), key=lambda i: natural_order(matrix.samples[i]))
    flow = Flow("Samples in the expression file", matrix.samples, order)
    summary = matrix.summary
    if not (files.genes_in or matrix.has_fixed_sides):
        summary = Assumption("orientation", summary, matrix.source.key("genes_in"))
    samples = SampleFilter(matrix, joined.table, flow, [summary, *matrix.notes, *joined.notes])
    samples.drop("Not in the sample table", [not joined.is_listed[i] for i in flow.kept])
    samples.drop("No expression values", empty_samples(matrix, files.scale)[flow.kept])
    return samples


def _read_files(
    files: CohortFiles,
    folder: Path,
    section: str,
    columns: Collection[str],
    tables_are_optional: bool,
    usual_scale: str | None,
) -> tuple[WorkingMatrix, list[SampleTable]]:
    """Return the matrix, and the tables to join to it. `columns` are those that the config names.

    `usual_scale` chooses among a file's quantities where `files` state no scale.
    """
    named = [*columns, *files.subset, *filter(None, [files.id])]
    source = Source.of(files.expression, folder, section)
    sources = [Source.of(file, folder, section)._replace(role="samples") for file in files.samples]
    in_matrix_file = [each for each in sources if _is_same(each, source)]
    tables = [read_sample_table(each, named) for each in sources if each not in in_matrix_file]
    may_be_one = bool(in_matrix_file) or not tables
    beside = [*sources, *([Source.of(files.annotation, folder)] if files.annotation else [])]
    wanted = Wanted(
        files.quantity,
        files.scale or usual_scale,
        clinical=named if may_be_one else (),
        other_files=[each.path for each in beside],
    )
    grid = read_grid(source, wanted)
    if may_be_one and grid.samples is None:
        if not grid.has_other_tables:
            return _one_table(grid, files, named), tables
        in_matrix_file = in_matrix_file or [source._replace(sheet=None, id=None, role="samples")]
    tables = [*(read_sample_table(each, named) for each in in_matrix_file), *tables]
    matrix, is_matched = _turned(grid, files, _likeness(tables, files.id))
    if tables_are_optional and not is_matched:
        alone = files.model_copy(update={"samples": [], "id": None})
        if grid.samples is None:
            return _read_files(alone, folder, section, columns, False, usual_scale)
        tables = []
    if not (tables or grid.samples or any(map(matrix.described.find, named))):
        raise _needs_table(source)
    if source.first_gene or source.last_gene:
        set_apart(matrix, ~stated_genes(source, matrix.genes))
    return matrix, tables


def _turned(grid: Grid, files: CohortFiles, likeness: Likeness) -> tuple[WorkingMatrix, bool]:
    """Return the matrix, and whether the tables know its samples by any of their names."""
    grid = with_sample_ids(grid, likeness)
    matrix = orient(grid, files.genes_in or find_genes(grid, likeness, "samples"))
    others = (cells for name, cells in grid.headings if names_ids(name))
    return matrix, bool(likeness(matrix.samples)) or any(map(likeness, others))


def _is_same(table: Source, matrix: Source) -> bool:
    return table.path.resolve() == matrix.path.resolve() and table.sheet == matrix.sheet


def _one_table(grid: Grid, files: CohortFiles, columns: Collection[str]) -> WorkingMatrix:
    clinical = [name for name in columns if name != files.id]
    side = side_beside_clinical(grid, clinical)
    if side is None and not files.samples:
        raise _needs_table(grid.source)
    side = files.genes_in or side or "columns"
    if side == "columns":
        if files.id and not grid.source.id and len(files.samples) < 2:
            grid = replace(grid, source=grid.source._replace(id=files.id))
        grid = with_own_ids(grid, clinical)
    matrix = orient(grid, side)
    # The ids may be the group, or hold what `subset` looks for.
    name = grid.labels[grid.id_column][0]
    if name and not matrix.described.find(name):
        ids = SampleTable.of(grid.source, [(name, matrix.samples)])
        matrix.described = ids.beside(matrix.described)
    separate_genes(matrix, clinical)
    return matrix


def _likeness(tables: list[SampleTable], column: str | None) -> Likeness:
    """Return the likeness to the tables' ids, which is worked out once for each list."""
    cached = cache(lambda names: likeness_to_samples(names, tables, column))

    def likeness(names: Sequence[str]) -> float:
        return cached(tuple(names))

    return likeness


def _needs_table(source: Source) -> Exception:
    return source.fault(
        f"its samples need a table of their own, with the outcome. Set {source.key('samples')} "
        "to it. If this file holds the outcome, check that outcome.column is spelt as it is here."
    )

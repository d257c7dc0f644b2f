"""Joining sample tables to the samples of a matrix, by id."""

from collections.abc import Sequence
from typing import NamedTuple

from farmpipe.cohorts import ids
from farmpipe.cohorts.ids import names_patients
from farmpipe.core.errors import InputError
from farmpipe.core.text import counted, listing
from farmpipe.readers.formats.archives import tcga
from farmpipe.readers.formats.gct import is_cls
from farmpipe.readers.matrix import WorkingMatrix
from farmpipe.readers.tables.cells import is_missing, is_word, names_ids
from farmpipe.readers.tables.sample_table import Column, SampleTable

_MOST_IDS_COMPARED = 20_000
"""So many names of an axis are enough to tell samples from genes."""
_MOST_ROWS_PER_KEY = 2
"""A column that links two tables must nearly tell the rows apart, or it is only a category."""


class Joined(NamedTuple):
    table: SampleTable
    """A row for each sample of the matrix."""
    is_listed: list[bool]
    """Whether any table has a row for the sample."""
    notes: list[str]


class _Link(NamedTuple):
    table: SampleTable
    names: Sequence[str]
    """For each sample, the id under which it is looked up."""
    matches: list[ids.Match]

    def rank(self) -> tuple[bool, int, int]:
        """Return a sort key: whole ids before prefixes, then most samples, then most rows."""
        best = self.matches[0]
        return not best.by_prefix, sum(name in best.keys for name in self.names), best.size


def likeness_to_samples(
    names: Sequence[str], tables: list[SampleTable], column: str | None
) -> float:
    """Score how much the names look like the tables' sample ids.

    The rows matched are weighted by the share of names matched, as numeric gene ids match a few.
    """
    compared = names[:_MOST_IDS_COMPARED]
    found = [ids.candidates(compared, table, column) for table in tables if not is_cls(table)]
    return max((matches[0].size for matches in found if matches), default=0) ** 2 / len(compared)


def join(matrix: WorkingMatrix, tables: list[SampleTable], column: str | None) -> Joined:
    """Join each table to the sample ids, or to an id column of a table joined before it."""
    if column and tables and not any(table.find(column) for table in tables):
        tables[0].column(column, f"{matrix.source.section}.id")
    joined = matrix.described
    notes = [note for table in (joined, *tables) for note in table.notes]
    is_listed = [not tables or any(map(is_cls, tables))] * len(matrix.samples)
    for table in filter(is_cls, tables):
        joined = joined.beside(_in_column_order(table, matrix))
    waiting = [table for table in tables if not is_cls(table)]
    if not waiting and not joined.find("sample"):
        joined = joined.beside(SampleTable.of(matrix.source, [("sample", matrix.samples)]))
    while waiting:
        links = [link for table in waiting for link in _links(matrix, joined, table, column)]
        if not links:
            raise _nothing_shared(matrix, waiting[0], column)
        link = _next_link(links)
        match = ids.settled(link.matches)
        _check_not_annotation(matrix, match)
        rows = match.rows(link.names)
        joined = joined.beside(link.table.merged(rows))
        is_listed = [listed or bool(found) for listed, found in zip(is_listed, rows, strict=True)]
        notes += _describe(match, rows, is_named=link.table.find(column or "") is match.column)
        waiting = [table for table in waiting if table is not link.table]
    return Joined(_with_barcode_columns(joined, matrix), is_listed, notes)


def _next_link(links: list[_Link]) -> _Link:
    """Choose the next table. One keyed by a column that another mentions waits for that other."""
    keys = [link.matches[0].column.name for link in links]
    pairs = list(zip(links, keys, strict=True))
    mentioned = {name for link, key in pairs for name in link.table.columns if name != key}
    return max([link for link, key in pairs if key not in mentioned] or links, key=_Link.rank)


def _in_column_order(labels: SampleTable, matrix: WorkingMatrix) -> SampleTable:
    if len(labels) != len(matrix.samples):
        raise InputError(
            f"{labels.files} has {len(labels)} labels, but {matrix.source.path} has "
            f"{len(matrix.samples)} samples."
        )
    return labels


def _links(
    matrix: WorkingMatrix, joined: SampleTable, table: SampleTable, column: str | None
) -> list[_Link]:
    """List the ways to reach the table's rows. A good match of the sample ids is the only one."""
    through = [_link_through(known, table) for known in joined.columns.values()]
    through = [link for link in through if link.matches]
    direct = _Link(table, matrix.samples, ids.candidates(matrix.samples, table, column))
    if not direct.matches:
        return through
    best = direct.matches[0]
    if (twin := joined.find(best.column.name)) and (link := _link_through(twin, table)).matches:
        # Patients numbered 1, 2, 3 also match samples numbered so; the shared name decides.
        return [max(link, direct, key=lambda option: option.rank()[1])]
    is_good = len(best.keys) >= ids.GOOD_SHARE * min(len(table), len(matrix.samples))
    if is_good and not best.by_prefix:
        return [direct]
    return [direct, *through]


def _link_through(known: Column, table: SampleTable) -> _Link:
    """Match the table to a column that is joined already.

    Ages and dates match by chance, so a link needs an id's name, and numbers the same name.
    """
    names = ["" if is_missing(cell) else cell for cell in known.cells]
    twin, stated = table.find(known.name), ids.stated_ids(table)
    is_id = names_ids(known.name) and (twin or any(map(is_word, names)))
    if not (is_id or (stated and stated is twin)):
        return _Link(table, names, [])
    matches = ids.candidates(names, table, twin.name if twin else None)
    return _Link(table, names, [match for match in matches if _is_key(match, table)])


def _is_key(match: ids.Match, table: SampleTable) -> bool:
    column = match.column
    tells_rows_apart = _MOST_ROWS_PER_KEY * len(set(column.cells)) >= len(table)
    may_repeat = bool(column.source.id) or names_patients(column.name, column.cells)
    return not match.by_prefix and (tells_rows_apart or may_repeat)


def _nothing_shared(matrix: WorkingMatrix, table: SampleTable, name: str | None) -> InputError:
    varied = max(table.columns.values(), key=lambda column: len(set(filter(is_word, column.cells))))
    first = next(iter(table.columns.values()))
    column = ids.stated_ids(table) or table.find(name or "")
    column = column or (first if len(set(first.cells)) == len(table) else varied)
    return InputError(
        f"{matrix.source.path} and {table.files} have no sample ids in common. The matrix has "
        f"{listing(matrix.samples)} (and on its other side {listing(matrix.genes)}); the table's "
        f"column {column.name} has {listing(column.cells)}. "
        "Make them the same, or give a further sample table that links the two. If another "
        f"column holds the ids, {ids.id_remedy(column.source)}."
    )


def _check_not_annotation(matrix: WorkingMatrix, match: ids.Match) -> None:
    if wordy := set(matrix.annotations) & set(match.column.cells):
        raise matrix.source.fault(f"the column of sample {min(wordy)} holds text, not numbers.")


def _describe(match: ids.Match, rows: list[list[int]], is_named: bool) -> list[str]:
    column = match.column
    file = column.source.path.name
    text = f"{file} is joined by its column {column.name}."
    notes = [
        text if is_named or column.source.id else column.source.assumed("sample ids", text, "id")
    ]
    if changed := sorted((name, key) for name, key in match.keys.items() if name != key):
        notes.append(
            f"{counted(len(changed), 'id')} matched {file} in another form, "
            f"such as {changed[0][0]} to {changed[0][1]}."
        )
    used = {row for found in rows for row in found}
    if unused := [cell for row, cell in enumerate(column.cells) if row not in used]:
        notes.append(
            f"No expression values for {counted(len(unused), 'row')} of {file}: "
            f"{listing(cell or '(no id)' for cell in dict.fromkeys(unused))}."
        )
    if repeated := sorted({column.cells[found[0]] for found in rows if len(found) > 1}):
        notes.append(f"Repeated rows of {file} were merged where they agree: {listing(repeated)}.")
    return notes


def _with_barcode_columns(table: SampleTable, matrix: WorkingMatrix) -> SampleTable:
    derived = tcga.barcode_columns(matrix.samples)
    new = [(name, cells) for name, cells in derived.items() if not table.find(name)]
    return table.beside(SampleTable.of(matrix.source, new))

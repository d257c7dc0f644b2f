"""A table of the page as a spreadsheet needs it: one value a cell, unrounded, and no markup."""

import io
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count

from farmpipe.report.blocks import Cell, Table
from farmpipe.storage.tsv import print_tsv

_LONGEST_STEM = 100
_EXPLANATION = "About this table"
"""The explanation is a last column, since programs cannot read a table with extra lines."""


def as_tsv(table: Table) -> str:
    """Return the text of the table's file, which Copy and Download give too."""
    columns: dict[str, list[object]] = {}
    for place, heading in enumerate(table.headings):
        cells = [_values(row[place]) for row in table.cells]
        for key in dict.fromkeys(key for values in cells for key in values):
            name = _unused(f"{heading} {key}".strip(), columns)
            columns[name] = [values.get(key) for values in cells]
    if table.explanation:
        columns[_unused(_EXPLANATION, columns)] = _spread(table.explanation, len(table.rows))
    text = io.StringIO()
    print_tsv(text, columns)
    return text.getvalue()


def file_stems(tables: Iterable[Table]) -> list[str]:
    """Return a name for each table's file. A user's names in them may hold any character."""
    stems: list[str] = []
    for table in tables:
        stem = re.sub(r"[^a-z0-9_-]+", "_", table.name.lower())[:_LONGEST_STEM]
        stems.append(_unused(stem, stems))
    return stems


def _values(cell: Cell) -> Mapping[str, object]:
    if cell.values is not None:
        return cell.values
    if cell.span or cell == Cell():
        return {}
    main: dict[str, object] = {"": cell.text if cell.number is None else cell.number}
    return main | {"detail": cell.detail} if cell.detail else main


def _spread(paragraphs: Sequence[str], rows: int) -> list[object]:
    """Give each row a paragraph, and the last row all that are left."""
    cells = [*paragraphs[: rows - 1], " ".join(paragraphs[rows - 1 :])]
    return [*cells, *[""] * (rows - len(cells))]


def _unused(name: str, taken: Collection[str]) -> str:
    names = (f"{name}_{copy}" if copy > 1 else name for copy in count(1))
    return next(name for name in names if name not in taken)

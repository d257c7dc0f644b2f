"""A matrix in delimited text or a workbook, where only the cells tell labels from values."""

import re
from dataclasses import replace
from itertools import takewhile

from farmpipe.core.text import listing
from farmpipe.readers.tables.cells import (
    is_number,
    is_undetermined,
    is_word,
    name_key,
    names_annotation,
    names_ids,
)
from farmpipe.readers.tables.grid import Grid, label_names, read_columns
from farmpipe.readers.tables.id_columns import id_column
from farmpipe.readers.tables.layout import TextTable
from farmpipe.readers.tables.quantities import Wanted

_FRACTION = re.compile(r"[.,]\d*[1-9]")
_FRACTION_SHARE = 0.5
"""A column with more fractions than this holds measurements. Numeric ids are whole numbers."""
_CLINICAL_SHARE = 0.1
"""So few columns at the ends of a table, amid those of text, are no genes whatever their names."""
_GAP = r"[\s._:-]+"


def read_grid(table: TextTable, wanted: Wanted) -> Grid:
    """Read every column as values, except those that hold ids or annotations."""
    labels = label_columns(table, wanted)
    numbers = sorted(set(range(len(table.header))) - set(labels))
    if ours := columns_of(table.header, wanted.quantity or wanted.trained):
        numbers = list(ours)
        table = replace(table, header=[ours.get(i, name) for i, name in enumerate(table.header)])
    return _read_below_headings(table, labels, numbers, wanted)


def columns_of(header: list[str], quantity: str | None) -> dict[int, str]:
    """Find the columns such as `S1_TPM` or `TPM S1` of one quantity, and return their samples."""
    if not quantity:
        return {}
    word = _GAP.join(map(re.escape, re.split(_GAP, quantity)))
    form = re.compile(rf"(.+?){_GAP}{word}|{word}{_GAP}(.+)", re.IGNORECASE)
    matches = enumerate(map(form.fullmatch, header))
    return {i: match[1] or match[2] for i, match in matches if match}


def _read_below_headings(
    table: TextTable, labels: list[int], numbers: list[int], wanted: Wanted
) -> Grid:
    """Read the values. Rows of text above them, such as each sample's class, are headings."""
    rows = _heading_rows(table, numbers, wanted)
    headings = [(next((row[i] for i in labels if row[i]), ""), row) for row in rows]
    headings = [(name, [row[i] for i in numbers]) for name, row in headings]
    grid = read_columns(table.skipping(len(rows)), labels, numbers, None)
    if not headings:
        return grid
    names = listing((name or cells[0] for name, cells in headings), 8)
    grid = grid.noting(f"Read as further headings, not as values: {names}.")
    corner = next((table.header[i] for i in labels if table.header[i]), "")
    headings.insert(0, (corner, grid.columns))
    # Classes or units may stand above the ids as well as below them.
    position = id_column(table.source._replace(id=None), headings)
    if len(set(grid.columns)) < len(set(headings[position][1])) or position == 0:
        return replace(grid, columns=headings.pop(position)[1], headings=headings)
    return replace(grid, headings=headings[1:])


def _heading_rows(table: TextTable, numbers: list[int], wanted: Wanted) -> list[list[str]]:
    """Return the first rows of words. Clinical rows of numbers may lie between those."""
    width = len(table.header)
    rows = list(takewhile(lambda row: len(row) >= width, table.preview))

    def is_words(row: list[str]) -> bool:
        if any(is_number(row[i]) for i in numbers):
            return False
        return 2 * sum(_is_text(row[i]) for i in numbers) > len(numbers)

    count = sum(1 for _ in takewhile(is_words, rows))
    if wanted.clinical:
        upper = rows[: len(rows) // 2]
        count = max([count, *(i for i, row in enumerate(upper, 1) if is_words(row))])
    return rows[:count] if count < len(rows) else []


def label_columns(table: TextTable, wanted: Wanted) -> list[int]:
    """Find the columns with a known name or mostly with words, and often also the first."""
    rows = [row for row in table.preview if len(row) >= len(table.header)]
    columns = [[row[i] for row in rows] for i in range(len(table.header))]
    # Of two columns the second holds the values, even if it is called `Sample`.
    named = table.header if len(table.header) > 2 else table.header[:1]
    labels = [
        i
        for i, cells in enumerate(columns)
        if (i < len(named) and names_annotation(named[i])) or _has_words(cells)
    ]
    if stated := label_names(table.source, wanted.clinical):
        labels = sorted({*labels, *(i for i, name in enumerate(named) if name_key(name) in stated)})
    labels = sorted({*labels, *_clinical_columns(table, columns, labels, wanted)})
    first = next((i for i, name in enumerate(table.header) if name or any(columns[i])), 0)
    if first in labels:
        return labels
    has_other_ids = table.source.id or any(names_ids(table.header[i]) for i in labels)
    fractions = sum(bool(_FRACTION.search(cell)) for cell in columns[first])
    is_fractions = fractions > _FRACTION_SHARE * len(rows)
    if names_ids(table.header[first]) or not (has_other_ids or is_fractions):
        return sorted([first, *labels])
    return labels


def _clinical_columns(
    table: TextTable, columns: list[list[str]], labels: list[int], wanted: Wanted
) -> list[int]:
    """Find, beside the outcome and the genes, the columns that may mix numbers and words."""
    header, source = table.header, table.source
    if source.first_gene in header or source.last_gene in header:
        first = header.index(source.first_gene) if source.first_gene in header else 0
        last = header.index(source.last_gene) if source.last_gene in header else len(header)
        return [i for i in range(len(header)) if first <= last and not first <= i <= last]
    if not wanted.clinical or set(map(name_key, wanted.clinical)).isdisjoint(map(name_key, header)):
        return []
    # Words may come far below the first rows, so the columns amid those of text count as text too.
    width = len(header)
    front = max((i for i in labels if 2 * i < width), default=0)
    back = min((i for i in labels if 2 * i > width), default=width)
    is_block = front + width - back < _CLINICAL_SHARE * width

    def is_clinical(i: int) -> bool:
        is_amid = not front < i < back
        is_plain_word = not header[i].isupper() and not any(map(str.isdigit, header[i]))
        if is_amid:
            return is_block or is_plain_word
        return is_plain_word and any(map(_is_text, columns[i]))

    return list(filter(is_clinical, range(width)))


def _is_text(cell: str) -> bool:
    return is_word(cell) and not is_undetermined(cell)


def _has_words(cells: list[str]) -> bool:
    if all(map(is_number, cells[:2])):
        return False
    return sum(map(_is_text, cells)) > sum(map(is_number, cells))

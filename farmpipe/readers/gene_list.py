"""Reading a list of genes. It needs no numerical library, so that planning a run may use it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from farmpipe.readers.cells import is_word, name_key, names_ids
from farmpipe.readers.id_columns import id_column
from farmpipe.readers.layout import DELIMITERS
from farmpipe.readers.source import Source, open_text

_FIRST_CELL = re.compile(r'\s*(?:"([^"]*)"|([^\t,;]*))')
_TITLES = re.compile(
    r"(gene|probe|probeset|hugo|hgnc|ensembl|ensemblgene|entrez|entrezgene)(s|ids?|names?|symbols?)?"
    r"|symbols?"
)
"""What a header calls the genes, as `name_key` has it."""
_NO_GENE = re.compile(r"[#!]|sep=|```|(grand )?total$", re.IGNORECASE)
_MOST_TITLE_LINES = 8
_GLANCE_LINES = 60
_GLANCE_CELLS = 20


def read_gene_list(source: Source) -> list[str]:
    """Read a name a line, or one line of names. A table, even a matrix, gives its column of ids."""
    with open_text(source) as text:
        head = list(islice(text.lines, _GLANCE_LINES + (source.header or 0)))
        if any("\0" in line for line in head):
            raise source.not_text()
        filled = [line for line in head if _first_cell(line)]
        if len(filled) == 1 and len(head) < _GLANCE_LINES and not (source.header or source.id):
            names: Iterator[str] = iter(_cells(source, filled[0]))
        else:
            start, column = _place(source, head)
            lines = chain(head[start:], text.lines)
            rest = (_cells(source, line)[column:] for line in lines if not _NO_GENE.match(line))
            is_first = column == 0 and not source.delimiter
            names = map(_first_cell, lines) if is_first else (row[0] for row in rest if row)
        return [name for name in names if name and not _NO_GENE.match(name)]


def first_cells(source: Source) -> Iterator[str]:
    """Yield the first cell of each line that has one and is no comment."""
    with open_text(source) as text:
        yield from filter(None, map(_first_cell, text.lines))


def _first_cell(line: str) -> str:
    cell = _FIRST_CELL.match(line)
    name = (cell[1] or cell[2] or "").strip() if cell else ""
    return "" if _NO_GENE.match(name) else name


def _cells(source: Source, line: str) -> list[str]:
    stated = DELIMITERS[source.delimiter] if source.delimiter else None
    delimiter = stated or next((mark for mark in "\t;" if mark in line), ",")
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]


def _place(source: Source, head: list[str]) -> tuple[int, int]:
    """Return the number of lines above the genes, and their column. There may be no header."""
    rows = {i: _cells(source, line) for i, line in enumerate(head) if line.strip()}
    top = list(islice((i for i in rows if not _NO_GENE.match(head[i])), _MOST_TITLE_LINES))
    uses = Counter(cell for row in rows.values() for cell in set(row[:_GLANCE_CELLS]))
    # A column of types may say `gene` in every row.
    titles = {cell for cell, count in uses.items() if count == 1 and _is_title(cell)}
    headers = (i for i in top if source.id in rows[i] or titles.intersection(rows[i]))
    line = source.header - 1 if source.header else next(headers, None)
    # R and pandas leave the corner above their row numbers empty.
    if line is None and top and (source.id or (not rows[top[0]][0] and any(rows[top[0]]))):
        line = top[0]
    if line is None or line not in rows:
        return source.header or 0, 0
    header, below = rows[line], [row for i, row in rows.items() if i > line and any(row)]
    if below and len(below[0]) == len(header) + 1:
        header = ["", *header]
    columns = [(name, [row[i] for row in below if i < len(row)]) for i, name in enumerate(header)]
    if source.id:
        return line + 1, id_column(source, columns)
    likely = [
        i
        for i, (name, cells) in enumerate(columns)
        if any(cells)
        and (not name or names_ids(name) or _is_title(name) or any(map(is_word, cells)))
    ]
    return line + 1, likely[id_column(source, [columns[i] for i in likely])] if likely else 0


def _is_title(cell: str) -> bool:
    return _TITLES.fullmatch(name_key(cell)) is not None

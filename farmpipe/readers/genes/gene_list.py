"""Reading a list of genes, which may be a column of any table."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import NamedTuple

from farmpipe.readers.files.source import Source
from farmpipe.readers.files.streams import open_text
from farmpipe.readers.formats.r import read_gene_lines
from farmpipe.readers.tables.cells import (
    is_number,
    is_word,
    name_key,
    names_annotation,
    names_direction,
    names_ids,
    plain_id,
)
from farmpipe.readers.tables.id_columns import id_column
from farmpipe.readers.tables.layout import cells_in, find_delimiter, first_lines

WEIGHTS = frozenset({"weight", "weights", "coefficient", "coefficients", "coef", "beta"})
_GENES = re.compile(
    r"(gene|probe|probeset|hugo|hgnc|ensembl|ensemblgene|entrez|entrezgene)(s|ids?|names?|symbols?)?"
    r"|symbols?|term"
)
"""This and `WEIGHTS` match the names in a header, as `name_key` has them."""
_COMMENT = re.compile(r'\s*"?([#!]|sep=|```)')
_NO_GENE = re.compile(r"[#!]|$|(grand )?total$", re.IGNORECASE)
_OPEN_CELL = re.compile(r'(^|[\t;,])"([^"]|"")*$')
_BROKEN_NUMBER = re.compile(r"#|(.* )?\d")
"""A first row that ends in a cell such as #DIV/0! or `about 2` is no header."""
_MOST_TITLE_LINES = 8
_GLANCE_ROWS = 60
_GLANCE_CELLS = 20
_ID_CHARACTERS = 1000
"""A line's first cell ends within so many characters, so the rest of a matrix need not be cut."""

Row = tuple[int, list[str]]
"""The number of a line, and its cells."""


class GeneTable(NamedTuple):
    header: list[str]
    """The columns' names, or nothing if the file has no header."""
    columns: list[int]
    """The position of the genes, or those of a column `up` and a column `down`."""
    lines: Iterator[tuple[int, str]]
    """The numbered lines below the header."""
    delimiter: str

    def rows(self) -> Iterator[Row]:
        return ((number, cells_in(line, self.delimiter)) for number, line in self.lines)

    def genes(self) -> Iterator[str]:
        end = _ID_CHARACTERS if self.columns == [0] else None
        for _, line in self.lines:
            cells = cells_in(line[:end], self.delimiter)
            yield from filter(None, (gene_in(cells, column) for column in self.columns))


def gene_in(cells: list[str], column: int) -> str:
    """Return the gene in a row, or "" if there is none."""
    return "" if column >= len(cells) or _NO_GENE.match(cells[column]) else plain_id(cells[column])


def read_gene_list(source: Source) -> list[str]:
    """Read a name a line, or one line of names. A table, even a matrix, gives its column of ids."""
    with open_gene_table(source) as table:
        return list(table.genes())


@contextmanager
def open_gene_table(source: Source, may_have_weights: bool = False) -> Iterator[GeneTable]:
    """Find the genes. Unlike other tables this one may lack a header, and have a single column."""
    if source.is_r:
        yield _gene_table(source, list(enumerate(read_gene_lines(source), 1)), iter(()), "\t")
        return
    # A matrix of any size may serve as a list. A workbook's dates stay dates here.
    with open_text(source, is_matrix=not source.is_workbook) as text:
        numbered = _records(
            source, islice(enumerate(text.lines, 1), (source.header or 1) - 1, None)
        )
        head = list(islice(numbered, _GLANCE_ROWS))
        lines = first_lines(line for _, line in head)
        # A bar or a space is part of ids such as TP53|7157 and TP53 (7157), unless R quoted them.
        is_spaced = may_have_weights and 2 * sum(" " in line for line in lines) >= len(lines)
        has_spaces = is_spaced or all(line.startswith('"') for line in lines)
        among = ["tab", "semicolon", "comma", *["space"] * has_spaces]
        yield _gene_table(source, head, numbered, find_delimiter(source, lines, among)[0])


def _gene_table(
    source: Source, head: list[tuple[int, str]], rest: Iterator[tuple[int, str]], delimiter: str
) -> GeneTable:
    """Find the header and the column of genes in the first of these numbered lines."""
    rows = [cells_in(line, delimiter) for _, line in head]
    place = 0 if source.header and rows else _header_position(source, rows)
    start = 0 if place is None else place + 1
    header, below = rows[start - 1] if start else [], rows[start:]
    is_one_line = len(rows) == 1 or (len(below) == 1 and len(header) < 2)
    if is_one_line and not source.id and (names := _line_of_names(rows[-1])):
        return GeneTable([], [0], ((head[-1][0], name) for name in names), "\t")
    if header and below and len(below[0]) == len(header) + 1:
        header = ["", *header]  # R gives its row names no heading.
    columns = _gene_columns(source, header, below)
    return GeneTable(header, columns, chain(head[start:], rest), delimiter)


def _records(source: Source, lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Leave out blank lines and comments, and join the lines of a quoted cell."""
    for number, line in lines:
        if "\0" in line:
            raise source.not_text()
        record = line.removeprefix("#") if number == source.header else line
        if not record.lstrip('\t;, \n"') or _COMMENT.match(record):
            continue
        while record.count('"') % 2 and _OPEN_CELL.search(record):
            if not (following := next(lines, (0, ""))[1]):
                raise source.fault("a quotation mark is never closed.", number)
            record = f"{record.rstrip()} {following}"
        yield number, record.strip(" \n")


def _header_position(source: Source, rows: list[list[str]]) -> int | None:
    """Find the row that names the columns, below any titles."""
    # A column of types may say `gene` in every row.
    uses = Counter(cell for row in rows for cell in set(row[:_GLANCE_CELLS]))
    titles = {cell for cell, count in uses.items() if count == 1 and _is_title(cell)}
    for position, row in enumerate(rows[:_MOST_TITLE_LINES]):
        has_directions = all(map(names_direction, filter(None, row)))
        if source.id in row or titles.intersection(row) or has_directions:
            return position
    if not rows:
        return None
    first, *others = rows
    ends_in_numbers = all(len(row) > 1 and is_number(row[-1]) for row in others)
    is_heading = is_word(first[-1]) and not _BROKEN_NUMBER.match(first[-1])
    is_above_numbers = others and ends_in_numbers and is_heading
    is_from_r = others and all(len(row) == len(first) + 1 for row in others) and first == ["x"]
    is_header = source.id or names_annotation(first[0]) or is_above_numbers or is_from_r
    return 0 if is_header else None


def _is_title(cell: str) -> bool:
    return name_key(cell) in WEIGHTS or _GENES.fullmatch(name_key(cell)) is not None


def _line_of_names(cells: list[str]) -> list[str]:
    """Return the names in a file's only row, or none if it has a weight."""
    text = "\t".join(filter(None, cells))
    names = re.split(r"\s*[\t,;]\s*" if re.search("[\t,;]", text) else r" +(?![ (])", text)
    names = [name for name in names if not (_is_title(name) or names_annotation(name))]
    is_entrez = all(map(str.isdigit, names))
    return names if is_entrez or not any(map(is_number, names)) else []


def _gene_columns(source: Source, header: list[str], rows: list[list[str]]) -> list[int]:
    names = header or [""] * max(map(len, rows), default=1)
    columns = [(name, [row[i] for row in rows if i < len(row)]) for i, name in enumerate(names)]
    if source.id:
        return [id_column(source, columns)]
    filled = [i for i, (_, cells) in enumerate(columns) if any(cells)]
    if len(filled) > 1 and _numbers_the_rows(*columns[filled[0]], columns[filled[1]][1]):
        filled = filled[1:]
    directions = [i for i in filled if names_direction(names[i])]
    if len(directions) > 1 and not any(map(_is_title, names)):
        return directions
    likely = [i for i in filled if header and _may_hold_ids(*columns[i])]
    return (
        [likely[id_column(source, [columns[i] for i in likely])]] if likely else filled[:1] or [0]
    )


def _numbers_the_rows(name: str, cells: list[str], beside: list[str]) -> bool:
    """Recognise a count from 0 or 1, unless what stands beside it can only be weights."""
    counts = ([str(first + row) for row in range(len(cells))] for first in (0, 1))
    has_ids = any(map(is_word, beside)) or all(plain_id(cell).isdigit() for cell in beside)
    return not names_ids(name) and cells in counts and has_ids


def _may_hold_ids(name: str, cells: list[str]) -> bool:
    is_named = not name or names_ids(name) or _GENES.fullmatch(name_key(name))
    is_constant = len(cells) > 1 and len(set(cells)) == 1
    return (bool(is_named) or any(map(is_word, cells))) and not is_constant

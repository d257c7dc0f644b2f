"""GenePattern's files: GCT matrices, and the CLS files that label their columns."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from farmpipe.core.text import listing
from farmpipe.readers.files.source import Source
from farmpipe.readers.files.streams import open_text
from farmpipe.readers.tables.cells import is_word
from farmpipe.readers.tables.grid import Grid, read_columns
from farmpipe.readers.tables.layout import TextTable, find_table
from farmpipe.readers.tables.sample_table import SampleTable
from farmpipe.readers.tables.values import check_size

CLS_SUFFIX = ".cls"

_HEADER_LINE = 3


class _Shape(NamedTuple):
    """The numbers on the second line. Version 1.2 gives only the first two."""

    genes: int
    samples: int
    gene_annotations: int = 1
    sample_annotations: int = 0


def is_gct(head: list[str]) -> bool:
    return len(head) >= _HEADER_LINE and re.match(r'"?#1\.[23]\b', head[0]) is not None


def read_grid(source: Source, head: list[str], lines: Iterator[str]) -> Grid:
    """Read the values and the sample annotations, and compare them with the announced shape."""
    filled = (number for number, line in enumerate(head, 1) if line.strip("\t, \n"))
    header = next((number for number in filled if number >= _HEADER_LINE), _HEADER_LINE)
    table = find_table(source._replace(header=header), lines)
    shape = _shape(table)
    check_size(table.source, shape.genes * shape.samples)
    start = min(1 + shape.gene_annotations, len(table.header))
    described = []
    for _, row in islice(table.rows(), shape.sample_annotations):
        padded = row + [""] * shape.samples
        described.append((row[0], padded[start : start + shape.samples]))
    numbers = list(range(start, len(table.header)))
    grid = read_columns(table, list(range(start)), numbers, SampleTable.of(table.source, described))
    if grid.values.shape != (shape.genes, shape.samples):
        raise table.source.fault(
            f"it announces {shape.genes:,} genes and {shape.samples:,} samples, but has "
            f"{len(grid.values):,} and {len(numbers):,}. Is it cut short?"
        )
    return replace(grid, fixed_ids=0)


def _shape(table: TextTable) -> _Shape:
    numbers = [int(number) for number in re.findall(r"\d+", table.preamble[1])]
    if len(numbers) not in (2, 4):
        raise table.source.fault("a GCT file gives its numbers of genes and samples here.", 2)
    return _Shape(*numbers)


def is_cls(table: SampleTable) -> bool:
    """Tell whether the table came from a CLS file, which has an order but no ids."""
    return any(column.source.suffix == CLS_SUFFIX for column in table.columns.values())


def read_cls(source: Source) -> SampleTable:
    """Read a label for each column of the matrix, into the column `class`."""
    with open_text(source) as text:
        lines = [line.split() for line in text.lines if line.strip()]
    if len(lines) < 3:
        raise source.fault("a CLS file has three lines: counts, class names and labels.")
    labels = [label for line in lines[2:] for label in line]
    if any(line[0].startswith("#") for line in lines[2:]):
        raise source.fault("it holds several numeric profiles. Keep the one that is the outcome.")
    if lines[0][0].lower() != "#numeric":
        if lines[0][0] != str(len(labels)):
            raise source.fault(f"it announces {lines[0][0]} samples but has {len(labels)} labels.")
        labels = _class_names(source, labels, " ".join(lines[1]).lstrip("#").split())
    return SampleTable.of(source, [("class", labels)])


def _class_names(source: Source, labels: list[str], names: list[str]) -> list[str]:
    """Replace numbered labels by class names, where GenePattern and GSEA would agree.

    GenePattern takes a number as a position among the names, and GSEA goes by first use.
    """
    used = list(dict.fromkeys(labels))
    if set(used) <= set(names) or any(map(is_word, used)):
        return labels
    if len(used) != len(names) or used != sorted(used, key=lambda label: (len(label), label)):
        raise source.fault(
            f"it is unclear which of {listing(names)} the label {used[0]} stands for. "
            "Write the class names in place of the numbers."
        )
    return [names[used.index(label)] for label in labels]

"""NanoString nCounter files: a sample's RCC, and the tables of nSolver and the RCC Collector."""

import re
from dataclasses import replace

import numpy as np

from farmpipe.core.text import counted, listing
from farmpipe.readers.formats.instruments import sections
from farmpipe.readers.formats.instruments.sample_names import sample_names
from farmpipe.readers.tables.cells import is_number, name_key, names_annotation
from farmpipe.readers.tables.grid import Grid, read_columns
from farmpipe.readers.tables.id_columns import Label, id_column
from farmpipe.readers.tables.layout import TextTable
from farmpipe.readers.tables.sample_table import SampleTable

PLEXSET = "plexset"
"""The heading that numbers the samples of one PlexSet lane."""

_CLASSES = ("codeclass", "classname")
_NAMES = ("name", "probename", "genename")
_ABOUT_PROBES = re.compile(
    r"accession.*|nsprobeid|analytetype|annotation|speciesname|targetsequence|comments?"
    r"|(samples?)?(above|below)threshold.*|samples(above|below).*|(avg|average|min|max|mean)count"
    r"|cv|stdd?ev.*|(positive|negative|housekeeping)?flag"
)
"""nSolver's columns between the probe's name and the samples, as `name_key` has them."""
_CONTROL = re.compile(
    r"positive|negative|spike.?in|ligation|binding|purification|.*_(pos|neg|ctl)\b", re.IGNORECASE
)
_PLEXED = re.compile(r"(?:endogenous|housekeeping)(\d)s", re.IGNORECASE)
_SAMPLE_IDS = ("sampleid", "samplename", "filename")
_RCC_END = "</Code_Summary>"


def header_line(head: list[str]) -> int | None:
    """Return the number of the line that names the probes' code class, if there is one."""

    def is_header(keys: list[str]) -> bool:
        is_nsolver = "classname" in keys and ("accession" in keys or "probename" in keys)
        return is_nsolver or ("codeclass" in keys and any(name in keys for name in _NAMES))

    return sections.header_line(head, is_header)


def read_grid(table: TextTable) -> Grid:
    """Read the counts of the endogenous and the housekeeping probes."""
    is_rcc = any(line.startswith("<Code_Summary>") for line in table.preamble)
    # The Collector names only the probes' columns here, and its samples further up.
    header = table.split(table.header_line)
    header += [""] * (max(map(len, table.preview), default=0) - len(header)) * (not is_rcc)
    table = replace(table, header=header)
    keys = list(map(name_key, header))
    labels = [i for i, key in enumerate(keys) if key and _describes_probes(key)]
    numbers = [i for i in range(len(keys)) if i not in labels and _has_cells(table, i)]
    above = [table.split(line) for line in table.preamble]
    # nSolver has its lanes' attributes below the header, in rows without a code class.
    code_class = next((i for i, key in enumerate(keys) if key in _CLASSES), None)
    if code_class is None:
        raise table.source.fault(f"no column is the code class. {table.source.layout_remedy}")
    below = _rows_without(table, code_class)
    table = table.skipping(len(below))
    if is_rcc:
        table = table.ending_at(_RCC_END)
    grid = read_columns(table, labels, numbers, SampleTable({}))
    if is_rcc:
        grid = replace(grid, columns=sample_names([table.source.path]))
    else:
        grid = _with_attributes(grid, [*above, *below], numbers)
    names = next((labels.index(i) for i in labels if keys[i] in _NAMES), None)
    grid = _without_controls(replace(grid, fixed_ids=names), labels.index(code_class))
    return _sets_apart(grid, labels.index(code_class))


def _describes_probes(key: str) -> bool:
    return (
        key in (*_CLASSES, *_NAMES) or names_annotation(key) or bool(_ABOUT_PROBES.fullmatch(key))
    )


def _has_cells(table: TextTable, column: int) -> bool:
    cells = [row[column] for row in table.preview if column < len(row)]
    return bool(table.header[column]) or any(map(is_number, cells))


def _rows_without(table: TextTable, column: int) -> list[list[str]]:
    has_class = (len(row) > column and bool(row[column]) for row in table.preview)
    return table.preview[: next((i for i, has in enumerate(has_class) if has), 0)]


def _with_attributes(grid: Grid, rows: list[list[str]], numbers: list[int]) -> Grid:
    """Describe the samples by the rows of attributes, which also name them if the header cannot."""
    attributes: list[Label] = []
    for row in rows:
        cells = [row[i] if i < len(row) else "" for i in numbers]
        if any(cells) and (name := next(filter(None, row[: numbers[0]]), "")):
            attributes.append((name, cells))
    if all(grid.columns):
        is_files = all(name.lower().endswith(".rcc") for name in grid.columns)
        columns = [name[: -len(".rcc")] for name in grid.columns] if is_files else grid.columns
        return replace(grid, columns=columns, headings=attributes)
    named = [label for key in _SAMPLE_IDS for label in attributes if name_key(label[0]) == key]
    named = [label for label in named if all(label[1])]
    if not named:
        raise grid.source.fault("no row names every sample. Fill in the row Sample ID.")
    name, columns = named[id_column(grid.source._replace(id=None), named)]
    others = [(key, cells) for key, cells in attributes if key != name]
    return replace(grid, columns=columns, headings=others)


def _without_controls(grid: Grid, code_class: int) -> Grid:
    is_gene = [not _CONTROL.match(name) for name in grid.labels[code_class][1]]
    controls = [name for name, kept in zip(grid.row_ids, is_gene, strict=True) if not kept]
    if not controls:
        return grid
    note = f"Left out: {counted(len(controls), 'control probe')} ({listing(controls)})."
    return grid.with_rows(is_gene).noting(note)


def _sets_apart(grid: Grid, code_class: int) -> Grid:
    """Give each sample of a PlexSet lane a column. Its probes' classes end in 1s to 8s."""
    sets = [found[1] if (found := _PLEXED.fullmatch(c)) else "" for c in grid.labels[code_class][1]]
    if not any(sets):
        return grid
    numbers = sorted(set(sets))
    parts = [grid.with_rows([each == number for each in sets]) for number in numbers]
    if "" in numbers or any(sorted(part.row_ids) != sorted(parts[0].row_ids) for part in parts):
        raise grid.source.fault("its PlexSet samples do not all have the same probes.")
    first = np.argsort(np.argsort(parts[0].row_ids, kind="stable"))
    values = [part.values[np.argsort(part.row_ids, kind="stable")[first]] for part in parts]
    return replace(
        parts[0],
        columns=[f"{lane}_{number}" for number in numbers for lane in grid.columns],
        values=np.hstack(values),
        headings=[(PLEXSET, [number for number in numbers for _ in grid.columns])],
    ).noting(f"A PlexSet lane holds {len(numbers)} samples, named LANE_{numbers[0]} and so on.")

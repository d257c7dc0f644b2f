"""MAGE-TAB files of ArrayExpress and Firehose: matrices with two header rows, and SDRF sheets."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from farmpipe.readers.formats import plain
from farmpipe.readers.tables.cells import is_word, name_key
from farmpipe.readers.tables.grid import Grid, read_columns
from farmpipe.readers.tables.layout import TextTable
from farmpipe.readers.tables.quantities import Wanted
from farmpipe.readers.tables.sample_table import SampleTable

SOURCE_COLUMN = "Source Name"

_SECOND_HEADERS = {"reporterref", "compositeelementref", "termsourceref", "coordinateref"}
_ASSAY_COLUMNS = ("Hybridization Name", "Assay Name")
_DYE_SWAP_USES = 2
"""A patient's RNA may be hybridised once with each dye. A common reference is used more often."""


def is_matrix(table: TextTable) -> bool:
    """Recognise a second header row by its name, or by naming the same kinds under each sample."""
    second = table.preview[0] if table.preview else [""]
    if name_key(second[0].split(":")[0]) in _SECOND_HEADERS:
        return True
    samples, quantities = table.header[1:], second[1:]
    if len(samples) != len(quantities) or not all(map(is_word, quantities)):
        return False
    if name_key(table.header[0]) == "hybridizationref":
        return True
    sizes = len(set(samples)), len(set(quantities))
    pairs = set(zip(samples, quantities, strict=True))
    return min(sizes) > 1 and len(pairs) == len(samples) == sizes[0] * sizes[1]


def read_grid(table: TextTable, wanted: Wanted) -> Grid:
    """Read the columns of one quantity, which the second header row names."""
    quantities = table.preview[0][1 : len(table.header)]
    table = table.skipping(1)
    names = list(dict.fromkeys(filter(None, quantities)))
    if not names:
        return plain.read_grid(table, wanted)
    chosen = wanted.choose(table.source, names, "quantities") if len(names) > 1 else names[0]
    numbers = [i for i, name in enumerate(quantities, 1) if len(names) < 2 or name == chosen]
    grid = read_columns(table, [0], numbers, SampleTable({}))
    return replace(grid, quantity=chosen).noting(*wanted.choice_note(table.source, chosen, names))


def is_sdrf(table: TextTable) -> bool:
    return table.header[0] == SOURCE_COLUMN and has_sources(table.header)


def has_sources(columns: Collection[str]) -> bool:
    """Tell whether these columns are an SDRF's. In other tables a source name is often a tissue."""
    return SOURCE_COLUMN in columns and any(name in columns for name in _ASSAY_COLUMNS)


def without_reference_rows(header: list[str], rows: list[list[str]]) -> list[list[str]]:
    """Describe each hybridisation of a two-colour SDRF by its patient, not by the reference RNA.

    Some sheets list only the reference for a hybridisation. The patient is then the source whose
    name starts the hybridisation's.
    """
    assay = next(header.index(name) for name in _ASSAY_COLUMNS if name in header)
    uses = Counter(row[0] for row in rows)
    references = {
        name
        for name, count in uses.items()
        if count > _DYE_SWAP_USES and "reference" in name.lower()
    }
    patients = {row[0]: row for row in rows if row[0] not in references}
    described = {row[assay] for row in rows if row[0] not in references}
    about_source = header.index("Protocol REF") if "Protocol REF" in header else 1
    kept = []
    for row in rows:
        if row[0] not in references:
            kept.append(row)
        elif row[assay] not in described:
            patient = patients.get(row[assay].split(" ")[0], row)
            kept.append(patient[:about_source] + row[about_source:])
    return kept

"""ArrayExpress's MAGE-TAB files: matrices with two header rows, and SDRF sample sheets."""

from collections import Counter
from collections.abc import Collection

from farmpipe.core.text import listing
from farmpipe.readers.cells import name_key
from farmpipe.readers.formats import plain
from farmpipe.readers.grid import Grid, read_columns
from farmpipe.readers.layout import TextTable
from farmpipe.readers.sample_table import SampleTable

SOURCE_COLUMN = "Source Name"

_SECOND_HEADERS = {"reporterref", "compositeelementref", "termsourceref", "coordinateref"}
_ASSAY_COLUMNS = ("Hybridization Name", "Assay Name")
_DYE_SWAP_USES = 2
"""A patient's RNA may be hybridised once with each dye. A common reference is used more often."""


def is_matrix(table: TextTable) -> bool:
    return bool(table.preview) and name_key(table.preview[0][0].split(":")[0]) in _SECOND_HEADERS


def read_grid(table: TextTable, quantity: str | None) -> Grid:
    """Read the columns of one quantity, which the second header row names."""
    _, second_header = next(table.rows())
    quantities = second_header[1:]
    if not quantities:
        return plain.read_grid(table)
    names = list(dict.fromkeys(filter(None, quantities)))
    if len(names) > 1 and quantity not in names:
        raise table.source.fault(
            f"it has {len(names)} quantities for each sample. "
            f"Set {table.source.section}.quantity to one of {listing(names, 20)}."
        )
    numbers = [i for i, name in enumerate(quantities, 1) if len(names) < 2 or name == quantity]
    return read_columns(table, [0], numbers, SampleTable({}))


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

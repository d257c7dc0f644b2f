"""Illumina BeadArray tables, from GenomeStudio or from GEO: several columns for each sample."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from farmpipe.core.assumptions import Assumption
from farmpipe.readers.cells import name_key
from farmpipe.readers.formats import plain
from farmpipe.readers.grid import Grid, label_names, names_annotation, read_columns
from farmpipe.readers.layout import TextTable
from farmpipe.readers.quantities import Wanted
from farmpipe.readers.sample_table import SampleTable

_SIGNAL = "AVG_Signal"
_DETECTION = re.compile(r"(?<![a-z])detection(?:[\s._-]*p[\s._-]*val\w*|(?![a-z]))", re.IGNORECASE)
_LEAST_SHARE = 0.1
"""Of the columns are detection p-values. Fewer are clinical columns, such as `detection mode`."""
_MOST_COLUMNS_OF_ONE = 4
_IDS = ("probe_id", "id_ref", "probeid", "array_address_id", "targetid")
"""Best first. PROBE_ID has ILMN_1343291, ProbeID an address, and TargetID a symbol that repeats."""
_SECTION = re.compile(r'"?\[[A-Z][\w ]+\]"?[\s,;]*')
"""A report goes on with tables such as [Control Probe Profile]."""


def is_export(table: TextTable) -> bool:
    text = "\t".join(table.header).lower()
    if "avg" in text and plain.columns_of(table.header, _SIGNAL):
        return True
    if "detection" not in text:
        return False
    found = sum(_DETECTION.search(name) is not None for name in table.header[2:])
    is_one_sample = len(table.header) <= _MOST_COLUMNS_OF_ONE
    return found >= max(2 - is_one_sample, _LEAST_SHARE * len(table.header))


def read_grid(table: TextTable, wanted: Wanted) -> Grid:
    """Read each sample's signal: its AVG_Signal, or else the column before its detection p."""
    source, header = table.source, table.header
    samples = plain.columns_of(header, wanted.quantity or wanted.trained)
    if wanted.quantity and not samples:
        raise source.fault(
            f"no column's name has {wanted.quantity}. Set {source.key('quantity')} to the words "
            f"that the columns of values share, such as {_SIGNAL}."
        )
    notes: list[str] = []
    if not samples:
        samples = plain.columns_of(header, _SIGNAL) or _before_detection(header)
        text = (
            f"The values are the signals, such as {header[min(samples)]}, without the other "
            f"columns of each sample. {source.key('quantity')} chooses another kind."
        )
        notes.append(Assumption("quantity", text, source.key("quantity")))
    stated = label_names(source, ())
    labels = [
        i
        for i, name in enumerate(header)
        if i not in samples
        and (i == 0 or name.lower() in _IDS or name_key(name) in stated or _describes(name))
    ]
    renamed = [samples.get(i, name) for i, name in enumerate(header)]
    table = replace(table, header=renamed, lines=_first_section(table))
    grid = read_columns(table, labels, list(samples), SampleTable({}))
    names = [name.lower() if any(cells) else "" for name, cells in grid.labels]
    ids = next((names.index(name) for name in _IDS if name in names), None)
    return replace(grid, fixed_ids=ids).noting(*notes)


def _describes(column: str) -> bool:
    return names_annotation(column) or column.upper() == "ILMN_GENE"


def _before_detection(header: list[str]) -> dict[int, str]:
    is_detection = [_DETECTION.search(name) is not None for name in header]
    signals = (i for i in range(1, len(header) - 1) if is_detection[i + 1] and not is_detection[i])
    return {i: header[i] for i in signals} or {1: header[1]}


def _first_section(table: TextTable) -> Iterator[tuple[int, str]]:
    return takewhile(lambda numbered: not _SECTION.fullmatch(numbered[1]), table.lines)

"""Exports with several kinds of column for each sample: Illumina's BeadArrays, and MaxQuant."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from farmpipe.core.assumptions import Assumption
from farmpipe.core.text import counted, listing
from farmpipe.readers.files.source import Source
from farmpipe.readers.formats import plain
from farmpipe.readers.formats.instruments import sections
from farmpipe.readers.tables.cells import name_key, names_annotation
from farmpipe.readers.tables.grid import Grid, label_names, read_columns
from farmpipe.readers.tables.layout import TextTable
from farmpipe.readers.tables.other_rows import DECOY_PREFIXES
from farmpipe.readers.tables.quantities import Wanted
from farmpipe.readers.tables.sample_table import SampleTable

_SIGNAL = "AVG_Signal"
_DETECTION = re.compile(r"(?<![a-z])detection(?:[\s._-]*p[\s._-]*val\w*|(?![a-z]))", re.IGNORECASE)
_LEAST_SHARE = 0.1
"""This share of the columns must name a detection. Fewer are clinical, as `detection mode` is."""
_MOST_COLUMNS_OF_ONE = 4
_PROBE_IDS = ("probe_id", "id_ref", "probeid", "array_address_id", "targetid")
"""The best come first: PROBE_ID has ILMN_1343291, ProbeID an address, and TargetID a symbol."""

_PROTEIN_IDS = ("majorityproteinids", "proteinids")
"""MaxQuant marks a group as a decoy by its majority proteins, so those come first."""
_INTENSITIES = ("LFQ intensity", "Reporter intensity corrected", "Intensity")
"""MaxQuant's kinds of value, with the preferred ones first."""
_MARKS = ("reverse", "potentialcontaminant", "contaminant")
"""The columns in which MaxQuant gives a + to what is no protein of the samples."""


def is_illumina(table: TextTable) -> bool:
    text = "\t".join(table.header).lower()
    if "avg" in text and plain.columns_of(table.header, _SIGNAL):
        return True
    if "detection" not in text:
        return False
    found = sum(_DETECTION.search(name) is not None for name in table.header[2:])
    is_one_sample = len(table.header) <= _MOST_COLUMNS_OF_ONE
    return found >= max(2 - is_one_sample, _LEAST_SHARE * len(table.header))


def read_illumina(table: TextTable, wanted: Wanted) -> Grid:
    """Read each sample's signal: its AVG_Signal, or else the column before its detection p."""
    usual = plain.columns_of(table.header, _SIGNAL) or _before_detection(table.header)
    labels = [*map(name_key, _PROBE_IDS), "ilmngene"]
    grid = _read(sections.first_section(table), wanted, usual, labels)
    names = [name.lower() if any(cells) else "" for name, cells in grid.labels]
    return replace(grid, fixed_ids=next((names.index(n) for n in _PROBE_IDS if n in names), None))


def _before_detection(header: list[str]) -> dict[int, str]:
    is_detection = [_DETECTION.search(name) is not None for name in header]
    signals = (i for i in range(1, len(header) - 1) if is_detection[i + 1] and not is_detection[i])
    return {i: header[i] for i in signals} or {1: header[1]}


def is_maxquant(header: list[str]) -> bool:
    if "intensity" not in "\t".join(header).lower():
        return False
    return bool(_intensities(header)) and any(name_key(name) in _PROTEIN_IDS for name in header)


def read_maxquant(table: TextTable, wanted: Wanted) -> Grid:
    grid = _read(table, wanted, _intensities(table.header), [*_PROTEIN_IDS, *_MARKS, "genenames"])
    return _detected_proteins(grid, wanted)


def from_frame(grid: Grid, wanted: Wanted) -> Grid:
    """Read MaxQuant's table from typed columns, as of R or Parquet. Other grids pass."""
    if not is_maxquant([*(name for name, _ in grid.labels), *grid.columns]):
        return grid
    samples, notes = _samples(grid.source, grid.columns, wanted, _intensities(grid.columns))
    grid = replace(grid, columns=list(samples.values()), values=grid.values[:, list(samples)])
    return _detected_proteins(replace(grid, samples=SampleTable({})).noting(*notes), wanted)


def _intensities(header: list[str]) -> dict[int, str]:
    return next(filter(None, (plain.columns_of(header, name) for name in _INTENSITIES)), {})


def _detected_proteins(grid: Grid, wanted: Wanted) -> Grid:
    """Blank MaxQuant's zeros, which mean not detected, and leave out decoys and contaminants."""
    if wanted.scale != "counts" and (is_zero := grid.values == 0).any():
        grid.values[is_zero] = np.nan
        grid = grid.noting("MaxQuant's 0 means not detected, and is a missing value.")
    marks = [cells for name, cells in grid.labels if name_key(name) in _MARKS]
    grid = replace(grid, labels=[each for each in grid.labels if name_key(each[0]) not in _MARKS])
    named = {name_key(name): cells for name, cells in grid.labels}
    ids = (i for i, (name, _) in enumerate(grid.labels) if name_key(name) == "proteinids")
    grid = replace(grid, fixed_ids=next(ids, None))
    groups = next((named[key] for key in _PROTEIN_IDS if key in named), grid.row_ids)
    is_kept = [
        "+" not in cells and not any(prefix in group for prefix in DECOY_PREFIXES)
        for group, *cells in zip(groups, *marks, strict=True)
    ]
    if all(is_kept):
        return grid
    marked = [name for name, kept in zip(grid.row_ids, is_kept, strict=True) if not kept]
    note = f"Left out as decoys or contaminants: {counted(len(marked), 'row')} ({listing(marked)})."
    return grid.with_rows(is_kept).noting(note)


def _read(table: TextTable, wanted: Wanted, usual: dict[int, str], named: Sequence[str]) -> Grid:
    """Read the samples' columns, the first, the annotations, and those with a key in `named`."""
    header, keys = table.header, {*named, *label_names(table.source, ())}
    samples, notes = _samples(table.source, header, wanted, usual)
    labels = [
        i
        for i, name in enumerate(header)
        if i not in samples and (i == 0 or name_key(name) in keys or names_annotation(name))
    ]
    table = replace(table, header=[samples.get(i, name) for i, name in enumerate(header)])
    return read_columns(table, labels, list(samples), SampleTable({})).noting(*notes)


def _samples(
    source: Source, header: list[str], wanted: Wanted, usual: dict[int, str]
) -> tuple[dict[int, str], list[str]]:
    """Return the sample of each column of the wanted quantity, or else the `usual` and a note."""
    if samples := plain.columns_of(header, wanted.quantity or wanted.trained):
        return samples, []
    key, example = source.key("quantity"), header[min(usual, default=0)]
    if wanted.quantity:
        raise source.fault(
            f"no column's name has {wanted.quantity}. Set {key} to the words that the columns of "
            f"values share, as in {example}."
        )
    text = (
        f"The values are in columns such as {example}, without the other columns of each sample. "
        f"{key} chooses another kind."
    )
    return usual, [Assumption("quantity", text, key)]

"""One matrix from the measurements of long tables, with replicates taken together."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.rows import ratio
from farmpipe.core.text import counted, listing
from farmpipe.core.transforms import LAST_CYCLE
from farmpipe.readers.files.source import Source
from farmpipe.readers.formats.instruments.long import Measurements
from farmpipe.readers.tables.cells import name_key
from farmpipe.readers.tables.grid import Grid
from farmpipe.readers.tables.quantities import Wanted
from farmpipe.readers.tables.sample_table import SampleTable
from farmpipe.readers.tables.values import check_size
from farmpipe.readers.tables.wells import CT_NAME, Undetermined, are_raw, coded_wells

_MOST_SPREAD = 1.0
"""Replicate wells that lie more cycles apart than this differ over twofold."""
_MOST_NAMED = 20


def combined(source: Source, plates: Sequence[Measurements], wanted: Wanted) -> Grid:
    """Give each gene and sample the mean of its values on all plates, or for counts their sum."""
    quantity = _shared_quantity(plates)
    samples, column = _numbered([name for plate in plates for name in plate.samples])
    genes, row = _numbered([name for plate in plates for name in plate.genes])
    check_size(source, len(genes) * len(samples))
    cell, size = row * len(samples) + column, len(genes) * len(samples)
    values = np.concatenate([plate.values for plate in plates])
    words = [word for plate in plates for word in plate.words]
    lacks_signal = np.array(list(map(bool, words)))
    is_cycles = any(plate.is_cycles for plate in plates)
    if is_cycles:
        is_blank = np.concatenate([plate.is_blank_well for plate in plates])
        is_raw = are_raw(values, row)
        lacks_signal |= coded_wells(values, is_raw) | (is_blank & is_raw)
    is_known = ~np.isnan(values) & ~lacks_signal
    known = np.bincount(cell[is_known], minlength=size)
    totals = np.bincount(cell[is_known], values[is_known], minlength=size).astype(np.float64)
    is_summed = wanted.scale == "counts" and not is_cycles
    matrix = ratio(totals, np.minimum(known, 1) if is_summed else known)

    notes = _reading_notes(source, plates)
    if repeated := int((np.bincount(cell) > 1).sum()):
        how = "summed" if is_summed else "averaged"
        notes.append(f"Replicates are {how}, for {counted(repeated, 'pair')} of gene and sample.")
    if is_cycles:
        notes += _disagreements(values, lacks_signal, cell, genes, samples)
    undetermined: Undetermined = {}
    for well in np.flatnonzero(lacks_signal & (known[cell] == 0)).tolist():
        word = "Undetermined" if is_cycles else words[well]
        undetermined.setdefault(word, []).append((row[well], column[well]))
    return Grid(
        source,
        [(plates[0].columns["gene"], genes)],
        samples,
        matrix.reshape(len(genes), len(samples)),
        _described(source, plates, column, wanted),
        undetermined,
        notes=notes,
        quantity=quantity,
    )


def _shared_quantity(plates: Sequence[Measurements]) -> str:
    """Return the name of the values. Ct and Cq are one quantity, and ΔCt is another."""
    first = plates[0].columns["value"]
    for plate in plates:
        name = plate.columns["value"]
        if len({re.sub(CT_NAME, "ct", name_key(each)) for each in (name, first)}) > 1:
            raise plate.source.fault(
                f"its values are {name}, and those of {plates[0].source.path.name} are {first}. "
                "Export all plates in one way."
            )
    return first


def _numbered(names: list[str]) -> tuple[list[str], Indices]:
    """Return the distinct names in their order, and the position of each name among those."""
    positions = {name: position for position, name in enumerate(dict.fromkeys(names))}
    return list(positions), np.array([positions[name] for name in names], dtype=np.intp)


def _reading_notes(source: Source, plates: Sequence[Measurements]) -> list[str]:
    sample, gene, value = plates[0].columns.values()
    files = source.path.name if len(plates) == 1 else f"Each of {len(plates)} files"
    text = (
        f"{files} has a row for each measurement: the sample is in {sample}, the gene in {gene} "
        f"and the value in {value}."
    )
    is_stated = source.long and all(name for _, name in source.long)
    notes = [text if is_stated else source.assumed("long table", text, "long")]
    notes += dict.fromkeys(note for plate in plates for note in plate.notes)
    for reason in dict.fromkeys(chain.from_iterable(plate.left_out for plate in plates)):
        names = [name for plate in plates for name in plate.left_out.get(reason, ())]
        examples = listing(dict.fromkeys(name or "unnamed" for name in names), 6)
        notes.append(f"Left out, {reason}: {counted(len(names), 'row')} ({examples}).")
    return notes


def _disagreements(
    cycles: Floats, lacks_signal: Mask, cell: Indices, genes: list[str], samples: list[str]
) -> list[str]:
    """Name the replicates that lie over a cycle apart, the furthest first."""
    cycles = np.where(lacks_signal, np.inf, cycles)
    low, high = np.full((2, len(genes) * len(samples)), np.nan)
    np.fmin.at(low, cell, cycles)
    np.fmax.at(high, cell, cycles)
    # A well without a signal may have been about to cross the threshold in the last cycle.
    spread = np.where(np.isinf(high), LAST_CYCLE, high) - low
    apart = np.flatnonzero(spread.round(6) > _MOST_SPREAD)
    if not len(apart):
        return []

    def named(place: int) -> str:
        gene, sample = divmod(place, len(samples))
        last = "no signal" if np.isinf(high[place]) else f"{high[place]:.1f}"
        return f"{genes[gene]} in {samples[sample]} ({low[place]:.1f} to {last})"

    names = listing(map(named, apart[np.argsort(-spread[apart], kind="stable")]), _MOST_NAMED)
    return [f"Replicate wells disagree by over a cycle for {counted(len(apart), 'pair')}: {names}."]


def _described(
    source: Source, plates: Sequence[Measurements], sample: Indices, wanted: Wanted
) -> SampleTable:
    """Return the columns that have one value for each sample, such as its treatment or plate.

    One that is the same for all, as most of an instrument's are, must be asked for by its name.
    """
    shared = [name for name in plates[0].others if all(name in each.others for each in plates)]
    columns = {name: [cell for each in plates for cell in each.others[name]] for name in shared}
    if len(plates) > 1:
        columns["plate_file"] = [each.source.path.name for each in plates for _ in each.samples]
    first = np.unique(sample, return_index=True)[1]
    described = []
    for name, cells in columns.items():
        codes = _numbered(cells)[1]
        is_telling = codes.any() or name_key(name) in map(name_key, wanted.clinical)
        if is_telling and np.array_equal(codes, codes[first][sample]):
            described.append((name, [cells[row] for row in first]))
    return SampleTable.of(source, described)

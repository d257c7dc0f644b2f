"""The threshold cycles (Ct) of qPCR, and the wells that never reached the threshold."""

import numpy as np

from farmpipe.cohorts.ids import positions
from farmpipe.core.arrays import Indices, Mask
from farmpipe.core.fits.typical import Typical
from farmpipe.core.rows import medians
from farmpipe.core.text import counted, listing
from farmpipe.core.transforms import LAST_CYCLE, LEAST_RAW_CT, MOST_CYCLES
from farmpipe.readers.matrix import WorkingMatrix
from farmpipe.readers.tables.cells import NOT_DETERMINED
from farmpipe.readers.tables.wells import NO_CQ, are_raw, coded_wells, implies_cycles, zeroed_gene

_IF_NO_SIGNAL = "If it gave no signal, write Undetermined in place of 0."


def implied_scale(matrix: WorkingMatrix) -> str | None:
    """Return `ct` if the values' column or a word among them is one that only qPCR has."""
    return "ct" if implies_cycles(matrix.quantity, matrix.undetermined) else None


def check_no_wells(matrix: WorkingMatrix) -> None:
    """Refuse a word for an undetermined well among values that are not cycles."""
    for word, cells in matrix.undetermined.items():
        if word.casefold() != NOT_DETERMINED and word != NO_CQ:
            gene, sample = cells[0]
            raise matrix.source.fault(
                f"{word!r} for {matrix.genes[gene]} in sample {matrix.samples[sample]} is not a "
                f"number. If the values are qPCR cycles, set {matrix.source.key('scale')} to ct. "
                "Otherwise write a number there, or leave the cell empty if the value is missing."
            )


def read_cycles(matrix: WorkingMatrix, samples: Indices) -> list[str]:
    """Give the undetermined wells of these samples the last cycle, in place, and return notes.

    That is `LAST_CYCLE`, or the sample's highest Ct in a longer run. No other sample has a say.
    """
    zeroed = assumed_reference(matrix)
    wells, codes = _undetermined_wells(matrix)
    wells = wells[:, samples]
    values = matrix.values[:, samples]
    if (abs(values) > MOST_CYCLES).any():
        raise matrix.source.fault(
            f"values from {np.nanmin(values):g} to {np.nanmax(values):g} are not qPCR cycles. Set "
            f"{matrix.source.key('scale')} to what they are: counts, linear or log."
        )
    notes = [f"Values are qPCR cycles (scale ct), taken as {LAST_CYCLE:g} − Ct."]
    if zeroed is not None:
        notes.append(
            f"{matrix.genes[zeroed]} is 0 in every sample, so it is taken as the reference of ΔCt "
            f"values. {_IF_NO_SIGNAL}"
        )
    if not wells.any():
        return notes
    genes, columns = np.nonzero(wells)
    if (is_relative := (medians(values.T) < LEAST_RAW_CT)[columns]).any():
        sample = matrix.samples[samples[columns[is_relative][0]]]
        raise matrix.source.fault(
            f"sample {sample} has an undetermined well among what look like ΔCt values, which "
            "have no last cycle. Give the raw Ct values, or leave that cell empty."
        )
    last = np.fmax(np.fmax.reduce(values, axis=0), LAST_CYCLE)
    matrix.values[genes, samples[columns]] = last[columns]
    pairs = zip(genes, samples[columns], strict=True)
    names = listing(f"{matrix.genes[gene]} in {matrix.samples[sample]}" for gene, sample in pairs)
    return [
        *notes,
        f"Undetermined{codes} is taken as the last cycle, {last[columns].max():g}, in "
        f"{counted(len(genes), 'well')}: {names}.",
    ]


def assumed_reference(matrix: WorkingMatrix) -> int | None:
    """Return the row of zeros that may be the reference of ΔCt values, or wells with no signal."""
    return zeroed_gene(matrix.values, np.indices(matrix.values.shape)[0])


def check_reference(
    matrix: WorkingMatrix, row: int, reads_it: Mask, typical: Typical | None
) -> None:
    """Refuse the `assumed_reference` as a model's gene, unless it was 0 in training too.

    `reads_it` marks, among the genes of `typical`, those that are taken from this row.
    """
    if reads_it.any() and (typical is None or not np.allclose(typical.mean[reads_it], LAST_CYCLE)):
        raise matrix.source.fault(
            f"{matrix.genes[row]} is 0 in every sample, which is the highest expression among ΔCt "
            f"values and the lowest among raw cycles. {_IF_NO_SIGNAL} If it is the reference of "
            "ΔCt values, write 0.001."
        )


def _undetermined_wells(matrix: WorkingMatrix) -> tuple[Mask, str]:
    """Mark and blank those wells, and name any numbers that stood for them.

    A well that has a replicate with a Ct is only missing.
    """
    is_raw = are_raw(matrix.values, np.indices(matrix.values.shape)[0])
    wells = coded_wells(matrix.values, is_raw)
    codes = " or ".join(f"{code:g}" for code in np.unique(matrix.values[wells]))
    for word, cells in matrix.undetermined.items():
        if is_raw or word != NO_CQ:
            wells[tuple(np.transpose(cells))] = True
    matrix.values[wells] = np.nan
    for rows in positions(matrix.genes).values():
        wells[rows] &= np.isnan(matrix.values[rows]).all(axis=0)
    return wells, f" (written {codes})" if codes else ""

"""The rows of a new file that stand for the training genes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.flow import Flow
from farmpipe.cohorts.gene_identity import match_trained_genes
from farmpipe.cohorts.values.detection import Detection
from farmpipe.core.arrays import Floats
from farmpipe.core.cohort import Coding
from farmpipe.core.text import counted, listing
from farmpipe.readers.files.source import Source
from farmpipe.readers.genes.annotation import read_symbols
from farmpipe.readers.matrix import WorkingMatrix, find_genes, merged_rows, orient
from farmpipe.readers.tables.gene_ids import date_genes, is_ensembl, names_at_risk, unversioned
from farmpipe.readers.tables.grid import Grid
from farmpipe.readers.tables.symbol_columns import symbols_beside


class MatchedGenes(NamedTuple):
    matrix: WorkingMatrix
    """The file's rows, and then one for each gene that had to be computed from them."""
    rows: dict[str, int]
    """The row for each training gene that was found."""
    sources: dict[str, list[int]]
    """The file's own rows that each of those comes from."""
    notes: list[str]


def turned_by_genes(
    grid: Grid, genes: Sequence[str], symbols: Mapping[str, str], annotation: Source | None
) -> tuple[WorkingMatrix, dict[str, str]]:
    """Turn a file by where the training `genes` are, and return their symbols too.

    The annotation may be of the file's probes, or of the training genes that have no `symbols`.
    """
    either_side, known = [*grid.row_ids, *grid.columns], set(genes)
    annotated = read_symbols(annotation, [*either_side, *genes]) if annotation else {}
    trained, has_ids = {**annotated, **symbols}, not known.isdisjoint(either_side)

    def found(names: Sequence[str]) -> int:
        if has_ids:
            return len(known.intersection(names))
        in_file = symbols_beside(grid.row_ids, grid.other_labels) | annotated
        return sum(map(bool, match_trained_genes(genes, trained, names, in_file)))

    matrix = orient(grid, grid.source.genes_in or find_genes(grid, found, "genes"))
    matrix.symbols |= annotated
    return matrix, trained


def match_rows(
    matrix: WorkingMatrix,
    flow: Flow,
    genes: Sequence[str],
    symbols: Mapping[str, str],
    coding: Coding,
) -> MatchedGenes:
    """Find the training `genes` among the rows that `flow` keeps.

    `symbols` are theirs, and `coding` has the file's scale.
    """
    offsets, scale = coding.probe_offsets, coding.scale
    found = match_trained_genes(genes, symbols, flow.names, matrix.symbols)
    sources = {
        gene: flow.kept[places].tolist()
        for gene, places in zip(genes, found, strict=True)
        if places
    }
    rows = {gene: places[0] for gene, places in sources.items()}
    shifts = {
        gene: offsets[gene]
        for gene, row in rows.items()
        if gene in offsets and unversioned(matrix.genes[row]) != unversioned(gene)
    }
    notes = _describe(matrix, sources, list(shifts), scale)
    if derived := [gene for gene, places in sources.items() if len(places) > 1 or gene in shifts]:
        rows |= {gene: row for row, gene in enumerate(derived, len(matrix.genes))}
        detection = Detection(matrix.values, scale, coding.averaged_genes)

        def counted_rows(gene: str) -> Floats:
            """All probes count, as they do in the offsets."""
            if is_ensembl(matrix.genes[sources[gene][0]]):
                return detection.counted(gene, sources[gene])
            return matrix.values[sources[gene]]

        collapsed = [_collapsed(counted_rows(gene), shifts.get(gene, 0), scale) for gene in derived]
        values = np.vstack([matrix.values, *collapsed])
        matrix = replace(matrix, genes=matrix.genes + derived, values=values)
    return MatchedGenes(matrix, rows, sources, notes)


def absent_genes(
    matrix: WorkingMatrix, genes: Sequence[str], symbols: Mapping[str, str]
) -> list[str]:
    """Return the training genes for which the file has no row."""
    found = match_trained_genes(genes, symbols, matrix.genes, matrix.symbols)
    return [gene for gene, rows in zip(genes, found, strict=True) if not rows]


def lost_to_dates(matrix: WorkingMatrix, genes: Sequence[str]) -> str | None:
    """Say which of these genes the file seems to have under a date for a name, if any."""
    if not (at_risk := names_at_risk(genes)) or not (dates := date_genes(matrix.genes)):
        return None
    if not (lost := absent_genes(matrix, at_risk, {})):
        return None
    return (
        f"The ids {listing(dates)} look like gene names that a spreadsheet turned into dates, and "
        f"{listing(lost)} of the training genes cannot be found. Restore the names, or export the "
        "file again without opening it in a spreadsheet."
    )


def _collapsed(values: Floats, shift: float, scale: str) -> Floats:
    """Return one gene's rows as one, on the file's scale: the sum of counts, or the mean of logs.

    Choosing a probe, such as the brightest, would make a sample's value depend on the others.
    `shift` is added to the log expression.
    """
    if scale == "counts":
        return merged_rows(values, summed=True) * 2**shift
    if scale == "linear":
        return np.exp2(merged_rows(np.log2(1 + np.maximum(values, 0)), summed=False) + shift) - 1
    if scale == "ct":
        return merged_rows(values, summed=False) - shift
    return merged_rows(values, summed=False) + shift


def _describe(
    matrix: WorkingMatrix, sources: Mapping[str, list[int]], shifted: list[str], scale: str
) -> list[str]:
    renamed = [
        f"{gene} as {matrix.genes[rows[0]]}"
        for gene, rows in sources.items()
        if matrix.genes[rows[0]] != gene
    ]
    notes = []
    if renamed:
        notes.append(
            f"Found under another id: {counted(len(renamed), 'training gene')} "
            f"({listing(renamed)})."
        )
    if several := [gene for gene, rows in sources.items() if len(rows) > 1]:
        how = "counts were summed" if scale == "counts" else "log values were averaged"
        notes.append(
            f"The file has several rows for {counted(len(several), 'training gene')} "
            f"({listing(several)}), whose {how}."
        )
    if shifted:
        notes.append(
            f"In {counted(len(shifted), 'case')} ({listing(shifted)}), a gene stands in for one of "
            "its several training probes, moved by that probe's usual distance from the gene."
        )
    return notes

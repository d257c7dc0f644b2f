"""Narrowing a training file to the genes that `data.genes` asks for."""

from collections.abc import Mapping
from itertools import compress
from pathlib import Path

import numpy as np

from farmpipe.cohorts.flow import Flow
from farmpipe.cohorts.gene_identity import identities, match_genes, match_trained_genes
from farmpipe.cohorts.genes.matched_genes import turned_by_genes
from farmpipe.config.files import GeneList, SharedGenes, SharedMatrix, paths_of
from farmpipe.core.arrays import Indices, Mask
from farmpipe.core.errors import InputError
from farmpipe.core.text import counted, listing
from farmpipe.readers.files.source import Source
from farmpipe.readers.genes.gene_list import read_gene_list
from farmpipe.readers.matrix_files import read_grid
from farmpipe.readers.tables.gene_ids import dates_numbered
from farmpipe.readers.tables.quantities import Wanted

_SHARED_WITH = "data.genes.shared_with"
_ANNOTATE = "Probes, and ids of other species than human, need an annotation with their symbols."


def choose_genes(
    genes: Flow, symbols: Mapping[str, str], wanted: SharedGenes, folder: Path
) -> tuple[Indices, list[str]]:
    """Drop the genes that are not wanted. Return the shared rows, listed or not, and notes."""
    rows, ids = genes.kept, genes.names
    matrices = {file: _found_in(file, ids, symbols, folder) for file in wanted.shared_with}
    notes = [] if wanted.among is None else _keep_listed(genes, symbols, wanted.among, folder)
    shared = rows
    for file, found in matrices.items():
        shared = np.intersect1d(shared, rows[found])
        genes.drop(f"Not in {paths_of(file)[0]}", ~np.isin(genes.kept, shared))
    if not len(genes.kept):
        raise InputError(f"data.genes leaves no gene. {genes.summary()}.")
    return shared, notes


def _keep_listed(
    genes: Flow, symbols: Mapping[str, str], listed: GeneList, folder: Path
) -> list[str]:
    """Drop the genes that are not listed, and return notes on how the list was matched."""
    names, ids = listed_names(listed, folder), genes.names
    found = match_genes(names, ids, symbols)
    kept = {row for rows in found for row in rows}
    if not kept:
        raise InputError(
            f"No gene of data.genes is in the matrix. The list has {listing(names) or 'none'}; "
            f"the matrix has {listing(ids)}. {_ANNOTATE}"
        )
    genes.drop("Not in data.genes", (row not in kept for row in range(len(ids))))
    pairs = list(zip(names, found, strict=True))
    renamed = [f"{name} as {ids[rows[0]]}" for name, rows in pairs if rows and ids[rows[0]] != name]
    notes = []
    if renamed:
        notes.append(
            f"Found under another id: {counted(len(renamed), 'name')} of data.genes "
            f"({listing(renamed)})."
        )
    if absent := sorted(name for name, rows in pairs if not rows):
        notes.append(
            f"The matrix lacks {counted(len(absent), 'name')} of data.genes: {listing(absent)}."
        )
        if unclear := list(compress(absent, (not gene for gene in identities(absent)))):
            notes.append(f"{listing(unclear)} could be several genes. Write the current symbol.")
    return notes


def _found_in(
    file: str | SharedMatrix, ids: list[str], symbols: Mapping[str, str], folder: Path
) -> Mask:
    """Mark the genes that would be found in this matrix, were it a validation cohort's."""
    settings = SharedMatrix(path=file) if isinstance(file, str) else file
    grid = read_grid(Source.of(settings, folder, _SHARED_WITH), Wanted(settings.quantity))
    annotation = settings.annotation and Source.of(settings.annotation, folder, _SHARED_WITH)
    other, _ = turned_by_genes(grid, ids, symbols, annotation or None)
    others = dates_numbered(other.genes)
    found = match_trained_genes(ids, symbols, others, other.symbols)
    if not any(found):
        raise grid.source.fault(
            f"it shares no gene with the training matrix. It has {listing(others)}; the training "
            f"matrix has {listing(ids)}. {_ANNOTATE}"
        )
    return np.array([bool(rows) for rows in found])


def listed_names(listed: GeneList, folder: Path) -> list[str]:
    """Return each name once."""
    names = listed if isinstance(listed, list) else read_gene_list(Source.of(listed, folder))
    return list(dict.fromkeys(names))

"""Which values lie above their sample's floor, and which rows of a gene detect nothing.

The copies on Y of some genes of X are such rows. A mean with one would halve the gene's log values.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from farmpipe.cohorts.ids import positions
from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.readers.tables.gene_ids import is_ensembl

ROUNDING = 0.01
"""Floors that differ by less than this, in log2, are the same floor."""
FEWEST_AT_FLOOR = 5
"""So many of a sample's genes make a floor. Rounding ties two or three at an array's lowest
value."""


def lowest_values(values: Floats) -> tuple[Floats, Mask]:
    """Return the lowest value of each column, and whether so many genes share it as a floor."""
    lowest = np.fmin.reduce(values, axis=0)
    return lowest, np.count_nonzero(values == lowest, axis=0) >= FEWEST_AT_FLOOR


class Detection:
    """Judges (genes, samples) values, each by its own sample alone."""

    def __init__(self, values: Floats, scale: str, averaged: list[str] | None = None) -> None:
        """In the `averaged` genes every row counts. None stands for all genes."""
        self._values, self._scale = values, scale
        self._averaged = None if averaged is None else set(averaged)

    def counted(self, gene: str, rows: list[int]) -> Floats:
        """Return a gene's rows, with NaN for the values that do not count in its mean."""
        if self._averaged is None or gene in self._averaged:
            return self._values[rows]
        is_detected = self._is_detected(rows)
        return np.where(is_detected | ~is_detected.any(axis=0), self._values[rows], np.nan)

    def averaged_genes(self, ids: Sequence[str], samples: Indices) -> list[str]:
        """Return the ids of which several rows detect something in these samples."""
        return [
            gene
            for gene, rows in positions(ids).items()
            if len(rows) > 1 and self._is_detected(rows)[:, samples].any(axis=1).sum() > 1
        ]

    def without_empty_copies(
        self, ids: Sequence[str], symbols: Mapping[str, str]
    ) -> dict[str, str]:
        """Return the symbols, less those of Ensembl ids that are empty beside one that is not."""
        names = [symbols[gene] if gene in symbols and is_ensembl(gene) else "" for gene in ids]
        empty: set[str] = set()
        for name, rows in positions(names).items():
            if name and len(rows) > 1 and (is_detected := self._is_detected(rows)).any():
                empty.update(ids[row] for row in np.array(rows)[~is_detected.any(axis=1)])
        return {gene: name for gene, name in symbols.items() if gene not in empty}

    def _is_detected(self, rows: list[int]) -> Mask:
        return self._values[rows] > self._floors

    @cached_property
    def _floors(self) -> Floats:
        """Each sample's lowest value, if that is 0 or many genes share it.

        Counts are summed and cycles run the other way, so neither has a floor here.
        """
        if self._scale in ("counts", "ct"):
            return np.full(self._values.shape[1], -np.inf)
        lowest, is_shared = lowest_values(self._values)
        return np.where(is_shared | (abs(lowest) < ROUNDING), lowest, -np.inf)

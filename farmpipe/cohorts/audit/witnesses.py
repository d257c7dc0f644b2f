"""The evidence that two samples which look alike are not of one patient."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.ids import simplified
from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.rows import means_and_sds, varying, z_scores
from farmpipe.readers.matrix import WorkingMatrix

_Y_GENES = {
    "RPS4Y1": "ENSG00000129824",
    "DDX3Y": "ENSG00000067048",
    "KDM5D": "ENSG00000012817",
    "EIF1AY": "ENSG00000198692",
    "UTY": "ENSG00000183878",
    "USP9Y": "ENSG00000114374",
}
"""Nearly every male tissue expresses these. Mice have four of them, under the same symbols."""
_BOTH_SEXES = 0.5
"""The Y genes correlate at least so well in a cohort of both sexes. Otherwise they are noise."""
_OTHER_SEX = 0.4
"""Samples further apart than this in `maleness` differ in sex. Noisy replicates differ by 0.15."""


class Witnesses(NamedTuple):
    """What can contradict a match between the samples of a cohort, or of two."""

    names: Sequence[str]
    maleness: Floats
    not_replicates: Sequence[str]
    """The ids that the config rules out as replicates."""

    def allowed(self, sets: Sequence[Sequence[int]]) -> list[list[int]]:
        """Return the sets without the samples that the user rules out.

        A set that has both sexes goes whole, since something else than one patient joins it.
        """
        is_free = ~is_listed(self.names, self.not_replicates)
        remaining = ([row for row in rows if is_free[row]] for rows in sets)
        return [rows for rows in remaining if len(rows) > 1 and not self._has_both_sexes(rows)]

    def _has_both_sexes(self, rows: list[int]) -> bool:
        sexes = self.maleness[rows]
        return bool(np.fmax.reduce(sexes) - np.fmin.reduce(sexes) > _OTHER_SEX)


def is_listed(samples: Sequence[str], setting: Sequence[str]) -> Mask:
    """Mark the samples that a setting names, by their ids or as `all`."""
    listed = set(map(simplified, setting))
    return np.array([listed == {"all"} or simplified(name) in listed for name in samples])


def y_gene_rows(matrix: WorkingMatrix) -> Indices:
    known = {*_Y_GENES, *_Y_GENES.values()}
    names = (matrix.symbols.get(gene, gene).partition(".")[0].upper() for gene in matrix.genes)
    return np.flatnonzero([name in known for name in names])


def maleness(values: Floats) -> Floats:
    """Place each sample from 0 to 1 by these logs of Y genes, or give NaN if they show no sex."""
    values = values[varying(values)]
    if len(values) > 1:
        scores = z_scores(values, *means_and_sds(values))
        correlations = scores @ scores.T / scores.shape[1]
        if correlations[np.triu_indices(len(scores), 1)].mean() >= _BOTH_SEXES:
            mean = scores.mean(axis=0)
            return (mean - mean.min()) / np.ptp(mean)
    return np.full(values.shape[1], np.nan)

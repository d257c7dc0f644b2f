"""Scores that no outcome has a part in: given weights, or the mean of the genes' z-scores."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.dataset import Dataset
from farmpipe.core.errors import InputError
from farmpipe.core.gene_lists import ListedGene
from farmpipe.core.outcomes import Outcome
from farmpipe.core.rows import filled, observed_means, varying
from farmpipe.methods.compared.rows import Comparator
from farmpipe.preprocess.screening import screen_cohorts

_ROUNDING = 1e-9
"""An SD below this is that of a constant, on the log scale and in z-scores alike."""


class FixedScores:
    """Scores all samples of a cohort, or of several, each by its own cohort's values alone."""

    def __init__(self, data: Dataset, training: Dataset | None = None) -> None:
        """A validation cohort uses those of `training`'s genes that it has measured."""
        self._data, self._cohorts = data, data.outcome.cohort_rows()
        self.usable = np.zeros(len(data.expression), dtype=bool)
        """(p,) the genes that a score may have."""
        self._low_fills: dict[int, Floats] = {}
        with suppress(InputError):  # A validation cohort may have no gene at all.
            screening, self._low_fills = screen_cohorts(data)
            self.usable[screen_cohorts(training)[0].kept if training else screening.kept] = True
        if training:
            self.usable &= varying(data.expression)

    def of(self, row: Comparator) -> Floats:
        """Return the score of a signature that has only `usable` genes."""
        return self._score(row.measured, row.only_ranks)

    def of_other_genes(self, row: Comparator, genes: Indices) -> Floats:
        """Return the score that the signature's weights give to these genes."""
        pairs = zip(row.measured, genes.tolist(), strict=True)
        return self._score([gene._replace(rows=(other,)) for gene, other in pairs], row.only_ranks)

    def _score(self, genes: Sequence[ListedGene], is_mean: bool) -> Floats:
        score = np.zeros(len(self._data))
        weights = np.array([gene.weight for gene in genes], dtype=float)
        if not weights.any():
            return score
        rows = np.concatenate([gene.rows for gene in genes])
        probes = np.array([len(gene.rows) for gene in genes])
        measured = self._data.expression[rows]
        for cohort, samples in self._cohorts.items():
            values, low_fill = measured[:, samples], self._low_fills.get(cohort)
            values = filled(values, observed_means(values) if low_fill is None else low_fill[rows])
            values = np.add.reduceat(values, probes.cumsum() - probes) / probes[:, None]
            if is_mean:
                values = in_sds(values - values.mean(axis=1, keepdims=True)) / abs(weights).sum()
            score[samples] = weights @ values
        return score


def in_sds(values: Floats) -> Floats:
    """Divide each row, or the only one, by its SD. A constant row becomes 0."""
    spread = values.std(axis=-1, keepdims=True)
    return values / np.where(spread > _ROUNDING, spread, np.inf)


def per_sd(score: Floats, outcome: Outcome) -> Floats:
    """Return a score about its batch's mean, in units of its SD within each cohort."""
    centred = outcome.centred(score)
    for samples in outcome.cohort_rows().values():
        centred[samples] = in_sds(centred[samples])
    return centred

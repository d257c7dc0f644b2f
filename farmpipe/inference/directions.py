"""Which way each gene goes with the outcome, in terms that mean the same in every cohort."""

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Indices
from farmpipe.core.cohort import Cohort
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.classes import for_each_target
from farmpipe.core.within import centred_within
from farmpipe.solver.losses import Response, derivatives

_BLOCK_GENES = 256
"""Genes are taken so many at a time, so that no float64 matrix is formed."""
_ROUNDING = 1e-9
"""A smaller statistic, relative to the size of its terms, has no sign."""


def direction_table(cohort: Cohort) -> Columns:
    """Return each gene's sign in each of the pooled cohorts, or in one that has no name."""
    parts = [{"directions": _directions(cohort, data)} for data in cohort.data.by_target()]
    return for_each_target(cohort.data.outcome, parts)["directions"]


def _directions(cohort: Cohort, data: Dataset) -> Columns:
    parts = data.outcome.cohort_rows()
    names = [cohort.cohort_names[code] if cohort.cohort_names else "" for code in parts]
    return {
        "cohort": np.repeat(np.array(names, dtype=object), len(cohort.genes)),
        "gene": np.tile(np.array(cohort.genes, dtype=object), len(parts)),
        "sign": np.concatenate([_signs(data, samples) for samples in parts.values()]),
    }


def _signs(data: Dataset, samples: Indices) -> Floats:
    """Return 1 for a gene that is higher with the positive class, the value or the hazard.

    This is the sign of its score statistic within batches, with nothing else adjusted for. It is 0
    for a gene that is missing or constant.
    """
    outcome, zeros = data.outcome.take(samples), np.zeros(len(samples))
    residual = outcome.centred(derivatives(Response.of(outcome), zeros, zeros + 1)[0])
    signs = []
    for first in range(0, len(data.expression), _BLOCK_GENES):
        values = data.expression[first : first + _BLOCK_GENES, samples]
        statistics = np.nan_to_num(centred_within(values, outcome.batches)) @ residual
        least = _ROUNDING * (np.abs(np.nan_to_num(values)) @ np.abs(residual))
        signs.append(np.where(np.abs(statistics) > least, np.sign(statistics), 0.0))
    return np.concatenate(signs)

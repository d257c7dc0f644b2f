"""The rows that show what depth and technical columns predict without any gene.

Which there are depends on the cohort, and they cost next to nothing, so no job fits them. A rival
is always measured within the cohort that is judged: another cohort's dates say nothing of it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from farmpipe.cohorts.audit.hurdles import hurdles_of
from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.dataset import Dataset
from farmpipe.methods.base import Method
from farmpipe.methods.references import DEPTH, TECHNICAL, Rival
from farmpipe.methods.run import train
from farmpipe.methods.unseen_scores import unseen_scores


def rival_rows(data: Dataset) -> dict[Rival, Dataset]:
    """Return each row with the samples as it takes them: its terms follow their covariates."""
    terms: dict[Rival, list[Floats]] = {}
    if data.log_depth is not None:
        # Each cohort has its own slope, as each may show its depth in another way.
        cohorts, samples = data.outcome.cohort_rows().values(), np.arange(len(data))
        terms[DEPTH] = [data.log_depth * np.isin(samples, rows) for rows in cohorts]
    if technical := [each.smooth_terms for each in hurdles_of(data) if each.row == TECHNICAL.name]:
        terms[TECHNICAL] = technical
    return {
        row: Dataset(
            data.expression[:0], data.outcome, np.vstack([data.covariates, *added]), data.groups
        )
        for row, added in terms.items()
    }


def with_rival_rows(methods: Sequence[Method], rivals: Iterable[Rival]) -> list[Method]:
    """Return the rows of a comparison, with the rivals after the last that has no gene."""
    place = 1 + max((i for i, method in enumerate(methods) if not method.uses_genes), default=-1)
    return [*methods[:place], *rivals, *methods[place:]]


def within_cohort(
    row: Rival, data: Dataset, samples: Indices, covariates: int, seed: int
) -> dict[str, np.ndarray] | None:
    """Cross-validate a row in one cohort, and return `Model.breakdown`, unless it lacks the rival.

    `data` is from `rival_rows`, and the study's own covariates are its first `covariates` terms.
    """
    cohort = data.take(samples)
    if not np.nan_to_num(cohort.covariates[covariates:]).any():
        return None
    cohort = replace(cohort, outcome=replace(cohort.outcome, cohorts=None))
    result = train(row, cohort)
    return result.model.breakdown(unseen_scores(row, result, cohort, seed), cohort.covariates)

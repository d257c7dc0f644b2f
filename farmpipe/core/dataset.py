"""The arrays that a method learns from."""

from dataclasses import dataclass, replace

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.counts import Counts
from farmpipe.core.outcomes import Outcome

MIN_EXPRESSED_SHARE = 0.1
"""Of the training samples: those in which a gene must reach `Dataset.expression_floor`."""


@dataclass(frozen=True)
class Dataset:
    """n samples. Variables are rows and samples are columns."""

    expression: Floats
    """(p, n) C-ordered, on a log scale, NaN where missing. float32 unless that loses precision."""
    outcome: Outcome
    covariates: Floats
    """(c, n) float64 coded clinical columns, NaN where missing; c may be 0."""
    groups: Indices | None = None
    """(n,) samples with one code stay on one side of every split and fold."""
    expression_floor: float | None = None
    """For counts: genes that seldom reach this level in the training samples are dropped."""
    log_depth: Floats | None = None
    """For counts: (n,) log2 of each sample's total over all genes of the file."""
    counts: Counts | None = None
    """For a training cohort of counts: what `expression` was made from, by the profile of all."""

    def __len__(self) -> int:
        return len(self.outcome)

    def group_codes(self) -> Indices:
        """Return codes from 0 of the independent units: the groups, or else the samples."""
        if self.groups is None:
            return np.arange(len(self))
        return np.unique(self.groups, return_inverse=True)[1]

    def has_all_covariates(self) -> Mask:
        """Mark the samples of which no covariate is missing."""
        return np.count_nonzero(np.isnan(self.covariates), axis=0) == 0

    def take(self, rows: Indices) -> "Dataset":
        """Return a copy with only these samples. To hold samples out, use `split`."""
        counts = None if self.counts is None else self.counts.take(rows)
        return self._part(rows, np.take(self.expression, rows, axis=1), counts)

    def split(self, training: Indices, test: Indices) -> tuple["Dataset", "Dataset"]:
        """Return copies of the training and the test samples, the first free of the second.

        Counts are normalised anew, with the profile and the floor of the training samples alone.
        """
        if self.counts is None:
            return self.take(training), self.take(test)
        counts = self.counts.take(training)
        profile = counts.profile()
        floored = replace(self, expression_floor=counts.expression_floor(profile))
        return (
            floored._part(training, counts.log_expression(profile)),
            floored._part(test, self.counts.take(test).log_expression(profile)),
        )

    def _part(self, rows: Indices, expression: Floats, counts: Counts | None = None) -> "Dataset":
        return replace(
            self,
            expression=expression,
            outcome=self.outcome.take(rows),
            covariates=self.covariates[:, rows],
            groups=None if self.groups is None else self.groups[rows],
            log_depth=None if self.log_depth is None else self.log_depth[rows],
            counts=counts,
        )

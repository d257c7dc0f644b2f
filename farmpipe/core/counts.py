"""RNA-seq counts, and their normalisation by the median of ratios (Anders and Huber, 2010)."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.rows import evenly_spaced, medians, ratio

UPPER_QUARTILE = 1000.0
"""A profile is scaled to this upper quartile, about that of 30 million reads."""
MOST_MISSING_COUNTS = 0.5
"""With a larger share missing, a sample is normalised over other genes than the other samples."""
MOST_ABSENT_GENES = 0.2
"""This share of a profile's genes may be absent, as the rest give nearly the same median ratio."""

_FEWEST_READS = 10
"""With fewer, a gene's mean log count depends on depth, however it is scaled."""
_SHALLOW_SHARE = 0.1
"""Genes are judged at this quantile of depth, so that a few shallow samples do not decide."""
_WELL_EXPRESSED_SHARE = 0.25
"""A profile uses this top share of the detected genes. Lower counts give too coarse a ratio."""
_FEWEST_PROFILE_GENES = 100
"""The median of fewer ratios is noisy, and may follow the biology of a few genes."""
_MOST_PROFILE_GENES = 1000
"""More would hardly steady the median, and new samples must have them all measured."""


class Profile(NamedTuple):
    """The typical counts of some well-expressed genes, with which each sample is compared."""

    rows: Indices
    counts: Floats


@dataclass(frozen=True)
class Counts:
    """The reads of n samples, as the file has them."""

    values: Floats
    """(rows, n) float32, NaN where missing. A profile may use any row."""
    analysed: int
    """How many rows, from the first, are the genes of the analysis."""

    def take(self, samples: Indices) -> "Counts":
        return replace(self, values=np.take(self.values, samples, axis=1))

    def profile(self) -> Profile:
        """Learn the profile from each gene's mean share of these samples' reads."""
        known = np.fmax(self.values, 0)
        per_read = (1 / known.sum(axis=0, dtype=np.float64)).astype(np.float32)
        observed = np.count_nonzero(~np.isnan(self.values), axis=1)
        shares = np.einsum("gn,n->g", known, per_read) / np.maximum(observed, 1)
        # A cohort detects ever more genes as it grows, so a typical sample says how many count.
        detected = int(np.median(np.count_nonzero(known, axis=0)))
        ranked = np.argsort(-shares, kind="stable")[:detected]
        well_expressed = max(int(_WELL_EXPRESSED_SHARE * detected), _FEWEST_PROFILE_GENES)
        rows = np.sort(evenly_spaced(ranked[:well_expressed], _MOST_PROFILE_GENES))
        return Profile(rows, UPPER_QUARTILE * shares[rows] / np.quantile(shares[ranked], 0.75))

    def size_factors(self, profile: Profile) -> Floats:
        """Return each sample's median ratio to the profile, over the genes that it has.

        Where most of those are 0, it is the ratio of the sums, and NaN where all are.
        """
        counts = np.ascontiguousarray(self.values[profile.rows].T, dtype=np.float64)
        median = medians(counts / profile.counts)
        expected = np.where(np.isnan(counts), 0, profile.counts).sum(axis=1)
        factors = np.where(median > 0, median, ratio(np.nansum(counts, axis=1), expected))
        return np.where(factors > 0, factors, np.nan)

    def expression_floor(self, profile: Profile) -> float:
        """Return the log expression of ten reads in a shallow sample, or of ten scaled counts.

        The higher holds, but never above the upper quartile, lest failed libraries leave no gene.
        """
        shallow = np.nanquantile(self.size_factors(profile), _SHALLOW_SHARE)
        return float(np.log2(1 + np.clip(_FEWEST_READS / shallow, _FEWEST_READS, UPPER_QUARTILE)))

    def log_expression(self, profile: Profile) -> Floats:
        """Return the analysed genes as float32 log2(1 + count / size factor)."""
        scaled = self.values[: self.analysed] / self.size_factors(profile).astype(np.float32)
        scaled += 1
        return np.log2(scaled, out=scaled)

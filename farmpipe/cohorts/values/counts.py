"""Taking counts from a file, and normalising new samples as a model's training samples were."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.cohort import Coding
from farmpipe.core.counts import (
    MOST_ABSENT_GENES,
    MOST_MISSING_COUNTS,
    UPPER_QUARTILE,
    Counts,
    Profile,
)
from farmpipe.core.errors import UnscorableError
from farmpipe.core.fits.typical import Typical
from farmpipe.core.text import listing
from farmpipe.preprocess import normalise
from farmpipe.readers.matrix import WorkingMatrix

FEWEST_NORMALISATION_GENES = 1000
"""A shorter list of genes is normalised over the whole file: its own median may be signal."""

_BY_OWN_PROFILE = (
    "These counts were normalised by their own mean profile, as the model has none for their "
    "platform."
)
_TRAIN_AGAIN = (
    "This model is of format 1, which scales counts by each sample's upper quartile. That depends "
    "on sequencing depth, and so may these scores. Train the model again."
)


class NewCounts(NamedTuple):
    values: Floats
    """(genes, samples) log expression."""
    coding: Coding
    """The coding, with the profile that normalised them."""
    notes: list[str]
    unnormalised: str
    """Why only weights that sum to zero can score them, if so."""
    uncounted: Mask
    """The samples with too few counts to be normalised."""


def read_counts(matrix: WorkingMatrix, genes: Indices, others: Indices, samples: Indices) -> Counts:
    """Return the counts of `genes`, then of the rows that only normalise. Row -1 is all NaN."""
    rows = np.concatenate([genes, others])
    values = np.empty((len(rows), len(samples)), dtype=np.float32)
    size = 1 + normalise.BLOCK_VALUES // len(matrix.samples)
    for start in range(0, len(rows), size):
        values[start : start + size] = matrix.values[rows[start : start + size]][:, samples]
    values[rows < 0] = np.nan
    if (values < 0).any():
        row, column = np.argwhere(values < 0)[0]
        gene, sample = matrix.genes[rows[row]], matrix.samples[samples[column]]
        raise matrix.source.fault(f"the count of {gene} in sample {sample} is negative.")
    return Counts(values, len(genes))


def learn_profile(matrix: WorkingMatrix, counts: Counts, samples: Indices) -> Profile:
    """Return the profile of these samples, refusing one that cannot be normalised by it."""
    _check_enough(matrix, counts.values, samples)
    profile = counts.profile()
    _check_enough(matrix, counts.values[profile.rows], samples)
    return profile


def log_depth(matrix: WorkingMatrix, genes: Indices, samples: Indices) -> Floats:
    """Return log2 of each sample's total count over `genes`."""
    is_gene = np.isin(np.arange(len(matrix.genes)), genes)[:, None]
    totals = np.sum(matrix.values, axis=0, where=is_gene & (matrix.values > 0))
    return np.log2(totals[samples])


def normalise_new_counts(
    matrix: WorkingMatrix,
    genes: Indices,
    samples: Indices,
    rows: Mapping[str, int],
    coding: Coding,
    typical: Typical | None,
    marks_failures: bool,
) -> NewCounts:
    """Normalise the rows `genes`. `rows` has all the genes that may serve for that.

    Without the profile's genes, a `typical` value of each of `genes` takes its place. A sample
    with too few counts is refused, or with `marks_failures` left NaN while others have enough.
    """
    notes, obstacle = _absent_genes(matrix, coding.normalisation_genes, rows, coding)
    rows = {name: rows[name] for name in coding.normalisation_genes or rows if name in rows}
    if not obstacle:
        normalising: Indices = np.array(list(rows.values()), dtype=np.intp)
    elif typical is None or coding.by_upper_quartile:
        raise UnscorableError(obstacle)
    else:
        normalising = genes[(genes >= 0) & (typical.mean > 0)]
    reads = read_counts(matrix, normalising, np.arange(0), samples).values
    is_poor = _is_poor(reads)
    if is_poor.all() or not marks_failures:
        _check_enough(matrix, reads, samples)
    values = np.full((len(genes), len(samples)), np.nan, dtype=np.float32)
    if obstacle and typical is not None:
        values[:, ~is_poor] = _by_own_genes(matrix, genes, samples[~is_poor], typical)
    elif len(genes):
        values[:, ~is_poor], coding, more = _by_profile(
            matrix, genes, samples[~is_poor], rows, coding
        )
        notes += more
    return NewCounts(values, coding, notes, obstacle, is_poor)


def _by_profile(
    matrix: WorkingMatrix, genes: Indices, samples: Indices, rows: Mapping[str, int], coding: Coding
) -> tuple[Floats, Coding, list[str]]:
    """Return log expression normalised over `rows`, the coding that does so, and any notes."""
    others, notes = np.array(list(rows.values())), []
    counts = read_counts(matrix, genes, others, samples)
    if coding.by_upper_quartile:
        factors = [_upper_quartile(matrix.values[others, sample]) for sample in samples]
        values = normalise.log_expression(matrix.values, genes, samples, np.array(factors))
        return values, coding, [_TRAIN_AGAIN]
    if coding.profile:
        present = [name in rows for name in coding.normalisation_genes]
        profile = Profile(np.arange(len(others)), np.array(coding.profile)[present])
    else:
        normalising = Counts(counts.values[len(genes) :], len(others))
        profile, notes = learn_profile(matrix, normalising, samples), [_BY_OWN_PROFILE]
        used = np.array(list(rows))[profile.rows].tolist()
        coding = replace(coding, normalisation_genes=used, profile=profile.counts.tolist())
    values = counts.log_expression(profile._replace(rows=len(genes) + profile.rows))
    return values, coding, notes


def _by_own_genes(
    matrix: WorkingMatrix, genes: Indices, samples: Indices, typical: Typical
) -> Floats:
    """Return log expression with each sample's genes at their typical level.

    A few genes of a signature say little of depth. But where weights sum to zero, the size factor
    only decides how much the 1 in log2(1 + count / size factor) counts.
    """
    counts = read_counts(matrix, genes, np.arange(0), samples)
    rows = np.flatnonzero((genes >= 0) & (typical.mean > 0))
    return counts.log_expression(Profile(rows, np.exp2(typical.mean[rows]) - 1))


def _upper_quartile(counts: Floats) -> float:
    """Return one sample's upper quartile of non-zero counts, over `UPPER_QUARTILE`."""
    return float(np.quantile(counts[counts > 0], 0.75)) / UPPER_QUARTILE


def _is_poor(counts: Floats) -> Mask:
    """Mark the samples in which these counts are all 0 or mostly missing."""
    return (np.isnan(counts).mean(axis=0) > MOST_MISSING_COUNTS) | ~(counts > 0).any(axis=0)


def _check_enough(matrix: WorkingMatrix, counts: Floats, samples: Indices) -> None:
    if poor := [matrix.samples[sample] for sample in samples[_is_poor(counts)]]:
        raise matrix.source.fault(
            f"there are too few counts to normalise {listing(poor)}. Leave such samples out."
        )


def _absent_genes(
    matrix: WorkingMatrix, needed: list[str], rows: Mapping[str, int], coding: Coding
) -> tuple[list[str], str]:
    """Return a note if the file lacks a few of the profile's genes, or an obstacle if many."""
    absent = [gene for gene in needed if gene not in rows]
    if not absent or not (coding.profile or coding.by_upper_quartile):
        return [], ""
    lacks = (
        f"lacks {len(absent):,} of the {len(needed):,} genes over which the model's counts are "
        f"normalised ({listing(absent)})."
    )
    allowed = 0 if coding.by_upper_quartile else int(MOST_ABSENT_GENES * len(needed))
    if len(absent) <= allowed:
        return [f"The file {lacks} The others were used."], ""
    return [], (
        f"{matrix.source.path.name} {lacks} At most {allowed:,} may be absent. Give the whole "
        "count table, or use a panel whose weights sum to zero (the default of the method panel), "
        "which needs only its own genes."
    )

"""From the values in a file to log expression. Each sample is transformed by itself."""

import re
from collections.abc import Sequence

import numpy as np

from farmpipe.cohorts.flow import Flow
from farmpipe.cohorts.ids import positions
from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.rows import evenly_spaced, medians
from farmpipe.readers.matrix import Matrix

UPPER_QUARTILE = 1000.0
"""Counts are scaled so that each sample has this upper quartile, about that of 30 million reads."""
EXPRESSION_FLOOR = float(np.log2(1 + 10))
"""Ten scaled counts."""

_NOT_A_GENE = re.compile(
    r"__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:(grand )?total)"
)
_LARGEST_LOG = 40.0
_BLOCK_VALUES = 2**19


def distinct_genes(matrix: Matrix, scale: str) -> Flow:
    """Each gene once. Its first row in `matrix.values` is overwritten with the merged values."""
    flow = Flow("Genes in the expression file", matrix.genes)
    flow.drop("No id", (not gene for gene in flow.names))
    flow.drop("Summary row, not a gene", (bool(_NOT_A_GENE.fullmatch(gene)) for gene in flow.names))
    rows = positions(matrix.genes)
    for repeats in rows.values():
        if len(repeats) > 1:
            matrix.values[repeats[0]] = _merged(matrix.values[repeats], scale)
    how = "summed" if scale == "counts" else "averaged"
    flow.drop(f"Repeated id, {how}", (rows[matrix.genes[row]][0] != row for row in flow.kept))
    return flow


def _merged(rows: Floats, scale: str) -> Floats:
    present = (~np.isnan(rows)).sum(axis=0)
    divisor = 1 if scale == "counts" else present
    return np.nansum(rows, axis=0) / np.where(present > 0, divisor, np.nan)


def looks_unlogged(matrix: Matrix, samples: Indices) -> bool:
    """Whether many values are too large for logs. Wild values on both sides are outliers."""
    values = _glance(matrix, samples)
    high, low = (values > _LARGEST_LOG).sum(), (values < -_LARGEST_LOG).sum()
    is_counts = values.size > 100 and _are_counts(values)
    is_skewed = high > max(0.001 * values.size, 2 * low)
    return bool(is_skewed or (is_counts and values.max() > _LARGEST_LOG / 2))


def likely_scale(matrix: Matrix, samples: Indices) -> str | None:
    """A guess to offer the user, for values that do not look logged."""
    if not looks_unlogged(matrix, samples):
        return None
    return "counts" if _are_counts(_glance(matrix, samples)) else "linear"


def _are_counts(values: Floats) -> bool:
    return bool((values >= 0).all() and (values % 1 == 0).all())


def _glance(matrix: Matrix, samples: Indices) -> Floats:
    genes = evenly_spaced(np.arange(len(matrix.genes)), 5000)
    values = matrix.values[np.ix_(genes, evenly_spaced(samples, 100))]
    return values[~np.isnan(values)]


def check_scale(matrix: Matrix, samples: Indices, scale: str | None, setting: str) -> list[str]:
    """Refuse a scale that the values contradict, and return notes on one that they put in doubt."""
    values, is_large = _glance(matrix, samples), looks_unlogged(matrix, samples)
    span = f"{values.min(initial=np.inf):g} to {values.max(initial=-np.inf):g}"
    if scale is None and is_large:
        raise matrix.source.fault(
            f"values from {span} do not look logged. Set {setting} to counts (RNA-seq reads), "
            "linear (intensities, TPM or FPKM) or log (to use them as they are)."
        )
    if scale == "counts" and not is_large and (values % 1 != 0).any():
        raise matrix.source.fault(
            f"fractions from {span} look logged, not like counts. Set {setting} to log."
        )
    if scale == "linear" and not is_large:
        return [f"Values from {span} may be logged already, yet the scale is linear."]
    if scale == "log" and is_large:
        return [f"Values from {span} are used as they are, because the scale is log."]
    if scale == "linear" and (values < 0).any():
        return [f"Negative intensities (about {(values < 0).mean():.1%}) are taken as 0."]
    return []


def empty_samples(matrix: Matrix, scale: str | None) -> Mask:
    largest = np.fmax.reduce(matrix.values, axis=0)
    return np.isnan(largest) | ((largest == 0) & (scale in ("counts", "linear")))


def size_factors(matrix: Matrix, genes: Indices, samples: Indices) -> Floats:
    """Each sample's upper quartile of non-zero counts over `genes`, over a constant."""
    factors = np.empty(len(samples))
    block = max(_BLOCK_VALUES // len(genes), 16)
    for start in range(0, len(samples), block):
        columns = matrix.values.T[np.ix_(samples[start : start + block], genes)]
        for position, counts in enumerate(columns, start):
            sample = matrix.samples[samples[position]]
            if (counts < 0).any():
                gene = matrix.genes[genes[np.argmax(counts < 0)]]
                raise matrix.source.fault(f"the count of {gene} in sample {sample} is negative.")
            if not (counts > 0).any() or np.isnan(counts).mean() > 0.5:
                raise matrix.source.fault(f"sample {sample} has too few counts to be normalised.")
            factors[position] = np.quantile(counts[counts > 0], 0.75) / UPPER_QUARTILE
    return factors


def log_expression(
    matrix: Matrix,
    genes: Indices,
    samples: Indices,
    scale: str,
    normalisation: Sequence[int] | Indices,
) -> Floats:
    """(genes, samples) on the log scale. A gene given as row -1 is all NaN."""
    factors: Floats = np.ones(len(samples))
    if scale == "counts":
        factors = size_factors(matrix, np.asarray(normalisation), samples)

    def logged(part: slice, columns: Indices) -> Floats:
        values = matrix.values[genes[part]][:, samples[columns]]
        values[genes[part] < 0] = np.nan
        return values if scale == "log" else np.log2(1 + np.maximum(values, 0) / factors[columns])

    block = 1 + _BLOCK_VALUES // len(matrix.samples)
    parts = [slice(start, start + block) for start in range(0, len(genes), block)]
    everyone = np.arange(len(samples))
    delicate = [_needs_float64(logged(part, evenly_spaced(everyone, 32))) for part in parts]
    dtype = np.float64 if any(mask.any() for mask in delicate) else np.float32
    expression = np.empty((len(genes), len(samples)), dtype)
    for part, mask in zip(parts, delicate, strict=True):
        values = logged(part, everyone)
        # The other genes are rounded all the same, so that they do not depend on the delicate ones.
        expression[part] = values.astype(np.float32)
        expression[part][mask] = values[mask]
    return expression


def _needs_float64(values: Floats) -> Mask:
    """Which rows would lose over 1e-4 of their SD in float32.

    The SD is judged from the median deviation, so that no single sample decides for the others.
    """
    centre = medians(values)
    deviations = np.abs(values - centre[:, None])
    spread = 1.5 * medians(np.where(deviations > 0, deviations, np.nan))
    return np.abs(centre) * 2.0**-24 > 1e-4 * spread

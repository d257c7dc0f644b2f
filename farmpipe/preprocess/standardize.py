"""Filter, fill, centre and scale the genes of the training samples."""

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.standardized import BatchLevels, Standardized
from farmpipe.core.within import as_index
from farmpipe.kernel import helper, kernel
from farmpipe.preprocess.faulty_arrays import MOST_FAULTY_SHARE, sound_arrays
from farmpipe.preprocess.screening import screen_cohorts, screen_genes


def standardize_training(data: Dataset, robust: bool) -> Standardized:
    """Standardise the training samples, or if `robust` those whose arrays are not faulty.

    All stay if a large share of a class or of the events would go, since what sets those samples
    apart may be the outcome.
    """
    scaled = _standardize_samples(data)
    if not robust:
        return scaled
    sound = sound_arrays(scaled.values)
    if len(sound) == len(data):
        return scaled
    kept = data.take(sound)
    before = data.outcome.independent_counts(data.groups)
    after = kept.outcome.independent_counts(kept.groups)
    if any(before[kind] - after[kind] >= MOST_FAULTY_SHARE * before[kind] for kind in before):
        return scaled
    return _standardize_samples(kept)._replace(samples=sound)


def standardize(
    expression: Floats, floor: float | None = None, weights: Floats | None = None
) -> Standardized:
    """Standardise the genes of (p, n) expression that pass `screen_genes`.

    Means and SDs are taken in float64, so a large mean costs a gene with a small spread nothing.
    They follow the samples' (n,) `weights`, if there are any.
    """
    screening = screen_genes(expression, floor)
    return _standardize_genes(expression, screening.kept, screening.low_fill, weights)


def _standardize_samples(data: Dataset) -> Standardized:
    if data.outcome.batches is None:
        return standardize(data.expression, data.floors.get(0), data.outcome.weights)
    assert data.outcome.weights is None
    return _standardize_batches(data)


def _standardize_batches(data: Dataset) -> Standardized:
    """Centre each gene within each batch, and scale it by its SD pooled over them.

    One scale for all batches keeps a model's weights valid for raw values.
    """
    screening, low_fills = screen_cohorts(data)
    genes, cohorts, members = screening.kept, data.outcome.cohorts, data.outcome.batch_rows()
    parts = []
    for rows in members.values():
        low_fill = low_fills.get(0 if cohorts is None else int(cohorts[rows[0]]))
        of_batch = np.ascontiguousarray(data.expression[:, as_index(rows)])
        parts.append(_standardize_genes(of_batch, genes, low_fill))
    shares = np.array([len(rows) / len(data) for rows in members.values()])
    centers, sds = (
        np.array([part.center for part in parts]),
        np.array([part.scale for part in parts]),
    )
    # A gene without any value in a batch is at the other batches' mean there.
    measured = ~np.isnan(centers)
    center = shares @ np.nan_to_num(centers) / (shares @ measured)
    scale = np.sqrt(shares @ np.nan_to_num(sds) ** 2)
    values = np.empty((len(genes), len(data)), dtype=np.float32)
    for rows, part, is_measured in zip(members.values(), parts, measured, strict=True):
        part.values[...] *= (part.scale / scale).astype(np.float32)[:, None]
        part.values[~is_measured] = 0
        values[:, as_index(rows)] = part.values
    levels = BatchLevels(
        np.where(measured, centers, center),
        np.where(measured, [part.fill for part in parts], center),
    )
    fill = center if screening.low_fill is None else screening.low_fill[genes]
    fills_low = screening.low_fill is not None
    return Standardized(values, genes, np.arange(len(data)), center, scale, fill, fills_low, levels)


def _standardize_genes(
    expression: Floats, genes: Indices, low_fill: Floats | None, weights: Floats | None = None
) -> Standardized:
    n = expression.shape[1]
    weights = np.ones(n) if weights is None else weights
    values = np.empty((len(genes), n), dtype=np.float32)
    center, scale, fill = np.empty((3, len(genes)))
    if low_fill is None:
        _set_observed_means(expression, genes, weights, fill)
    else:
        fill[:] = low_fill[genes]
    _scale_genes(expression, genes, weights, fill, center, scale, values)
    return Standardized(values, genes, np.arange(n), center, scale, fill, low_fill is not None)


@kernel
def _set_observed_means(expression: Floats, genes: Indices, weights: Floats, means: Floats) -> None:
    for row, gene in enumerate(genes):
        observed, total = 0.0, 0.0
        for i in range(expression.shape[1]):
            value = np.float64(expression[gene, i])
            observed += weights[i] * (value == value)
            total += weights[i] * _filled(value, 0.0)
        means[row] = total / observed if observed else np.nan


@kernel
def _scale_genes(
    expression: Floats,
    genes: Indices,
    weights: Floats,
    fill: Floats,
    center: Floats,
    scale: Floats,
    values: Floats,
) -> None:
    """Set `center`, `scale` and `values`, which have a row for each of `genes`.

    The `weights` have mean 1.
    """
    n = expression.shape[1]
    for row, gene in enumerate(genes):
        gap, total, squares = fill[row], 0.0, 0.0
        for i in range(n):
            total += weights[i] * _filled(np.float64(expression[gene, i]), gap)
        mean = total / n
        for i in range(n):
            deviation = _filled(np.float64(expression[gene, i]), gap) - mean
            squares += weights[i] * deviation * deviation
            values[row, i] = deviation
        center[row], scale[row] = mean, np.sqrt(squares / n)
        inverse = np.float32(1.0 / scale[row] if squares > 0 else 0.0)
        for i in range(n):
            values[row, i] *= inverse


@helper
def _filled(value: float, fill: float) -> float:
    """Return the value, or `fill` for NaN, which alone differs from itself."""
    return value if value == value else fill

"""Estimate the latent factors of standardised genes Z, (p, n), by principal components."""

from typing import Literal

import numpy as np
from scipy.linalg import eigh

from farmpipe.core.arrays import Floats
from farmpipe.core.errors import InputError
from farmpipe.core.fits.factors import Factors
from farmpipe.core.rows import weighted_columns

_NOISE_MARGIN = 1.5
"""A factor must pass the largest eigenvalue of pure noise by this ratio. Set by trial."""
_ROUNDING = 1e-6
"""An eigenvalue with a smaller share of the first is lost in float32 rounding."""


def estimate_factors(
    values: Floats, number: int | Literal["ratio"], most: int, weights: Floats | None = None
) -> Factors:
    """Return the leading `number` factors of Z, or those the eigen-ratio finds, up to `most`.

    With (n,) `weights` of mean 1, the scores are orthogonal and standardised under those.
    """
    if weights is not None:
        return _weighted_factors(values, number, most, weights)
    p, n = values.shape
    count = max(min(most, _most_factors(p, n)), 0 if number == "ratio" else number)
    eigenvalues, vectors = _spectrum(values, count + 1)
    if number == "ratio":
        number = eigen_ratio_estimate(eigenvalues, p, n, most)
    elif number > (possible := min(_rank(eigenvalues), n - 2)):
        raise InputError(
            f"{number} factors were asked for, but {n} training samples of {p} genes allow at "
            f"most {max(possible, 0)}. Lower the number of factors."
        )
    return _leading(values, eigenvalues, vectors[:, :number])


def principal_components(values: Floats, most: int, weights: Floats | None = None) -> Factors:
    """Return as many factors as Z has, up to `most`."""
    if weights is not None:
        return _scored(principal_components(weighted_columns(values, weights), most), values)
    eigenvalues, vectors = _spectrum(values, most)
    return _leading(values, eigenvalues, vectors[:, : _rank(eigenvalues)])


def eigen_ratio_estimate(eigenvalues: Floats, p: int, n: int, most: int) -> int:
    """Return K̂ = argmax λ_k / λ_(k+1) over k ≤ most, or 0 if independent genes could reach λ_1."""
    eigenvalues = eigenvalues[: min(most, _most_factors(p, n)) + 1]
    noise_edge = n / (n - 1) * (np.sqrt(n - 1) + np.sqrt(p)) ** 2
    if len(eigenvalues) < 2 or eigenvalues[0] <= _NOISE_MARGIN * noise_edge:
        return 0
    return int(np.argmax(eigen_ratios(eigenvalues))) + 1


def eigen_ratios(eigenvalues: Floats) -> Floats:
    """Return λ_k / λ_(k+1), where eigenvalues lost in float32 rounding count as equal."""
    resolved = np.maximum(eigenvalues, _ROUNDING * eigenvalues[0])
    return resolved[:-1] / resolved[1:]


def _weighted_factors(
    values: Floats, number: int | Literal["ratio"], most: int, weights: Floats
) -> Factors:
    if number == "ratio":
        # Among many genes, a heavy sample's own noise would pass for a factor.
        capped = weighted_columns(values, np.minimum(weights, 1))
        number = len(estimate_factors(capped, number, most).scores)
    return _scored(estimate_factors(weighted_columns(values, weights), number, most), values)


def _scored(factors: Factors, values: Floats) -> Factors:
    """Return the factors with the scores of these samples, as new samples would get them."""
    scores = factors.projection().astype(values.dtype) @ values
    return factors._replace(scores=scores.astype(np.float64))


def _most_factors(p: int, n: int) -> int:
    """Return half the rank, since near the end of the spectrum ratios grow without any factor."""
    return min(n - 1, p) // 2


def _rank(eigenvalues: Floats) -> int:
    return int(np.count_nonzero(eigenvalues > _ROUNDING * eigenvalues[0]))


def _spectrum(values: Floats, count: int) -> tuple[Floats, Floats]:
    """Return the top eigenvalues and eigenvectors of the smaller Gram matrix of Z."""
    tall = values if len(values) >= values.shape[1] else values.T
    gram = (tall.T @ tall).astype(np.float64)
    top = max(len(gram) - count, 0), len(gram) - 1
    eigenvalues, vectors = eigh(gram, subset_by_index=top, overwrite_a=True, check_finite=False)
    return eigenvalues[::-1], vectors[:, ::-1]


def _leading(values: Floats, eigenvalues: Floats, vectors: Floats) -> Factors:
    """Make factors from eigenvectors, each signed so that its largest loading is positive."""
    n = values.shape[1]
    scores = vectors.T if len(vectors) == n else vectors.T.astype(values.dtype) @ values
    scores = scores / np.sqrt(np.square(scores, dtype=np.float64).mean(axis=1, keepdims=True))
    sums = scores.astype(values.dtype) @ values.T
    sign = np.where(sums.max(axis=1) >= -sums.min(axis=1), 1.0, -1.0)[:, None]
    return Factors(np.ascontiguousarray(sign * scores), (sums * (sign / n)).T, eigenvalues)

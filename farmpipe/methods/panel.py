"""Panel: a few genes that reproduce the blend's score, and need no other gene.

The blend's fitted values carry far less noise than the outcome, so selecting against them finds
better genes than selecting against the outcome does (preconditioning; Paul et al. 2008). Genes
are added one at a time, so each panel holds all the smaller ones.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import orth

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.result import Result
from farmpipe.methods.blend import fit_blend
from farmpipe.methods.training_set import TrainingSet
from farmpipe.solver.folds import Folds

SIZES = (1, 2, 3, 5, 8, 12, 17, 25, 35, 50)
"""The panels that every split scores, to show what further genes would buy."""
_NEGLIGIBLE = 1e-6
"""A share of variance that float32 cannot tell from 0."""


def panel(training: TrainingSet, folds: Folds, size: int, first: int) -> Result:
    """Select at most `size` genes. Panels of `first` genes and of each of `SIZES` come with it."""
    blended = fit_blend(training, folds)
    fit, genes, fixed = blended.fit, training.candidates, training.fixed
    target = (fit.weights.astype(np.float32) @ genes).astype(np.float64)
    if target.var() < _NEGLIGIBLE * (fit.fixed @ fixed).var():
        target[:] = 0
    # The less the blend predicts, the more the panel gains by averaging over alike genes.
    ridge = max(blended.unexplained, _NEGLIGIBLE) * len(target)
    sizes = sorted({*SIZES, size, first})
    covariates = orth(fixed.T).T if len(fixed) else fixed
    order = forward_selection(genes, target, covariates, ridge, sizes[-1])

    def refitted(chosen: Indices) -> Result:
        coefficients = _refit(_residuals(covariates, genes[chosen]), target, ridge)
        left = np.linalg.lstsq(fixed.T, target - coefficients @ genes[chosen])[0]
        return training.result(fit.intercept, fit.fixed + left, chosen, coefficients)

    by_size = {limit: refitted(order[:limit]) for limit in sizes}
    return replace(by_size[size], by_size=by_size, tables=lambda: {"blend": blended.table})


def forward_selection(
    genes: Floats, target: Floats, covariates: Floats, ridge: float, most: int
) -> Indices:
    """Add the gene that most lowers ‖target − b'X‖² + ridge ‖b‖², until there are `most`.

    `genes` is (p, n) standardised, and `covariates` (c, n) orthonormal rows that are always in
    the model. Each step adds one row to a Cholesky factor of X X' + ridge I, over all genes.
    """
    c, n = covariates.shape
    factor = np.empty((c + most, len(genes)), dtype=np.float32)
    factor[:c] = covariates.astype(np.float32) @ genes.T
    target = target / (np.linalg.norm(target) or 1.0)
    overlap = genes @ _residuals(covariates, target).astype(np.float32)
    squares = n + ridge - np.square(factor[:c]).sum(axis=0)
    order: list[int] = []
    for row in range(c, c + most):
        gain = np.square(overlap) / np.maximum(squares, ridge)
        gain[order] = 0
        best = int(gain.argmax())
        if gain[best] <= _NEGLIGIBLE:
            break
        pivot = np.sqrt(max(squares[best], ridge))
        factor[row] = (genes @ genes[best] - factor[:row, best] @ factor[:row]) / pivot
        overlap -= factor[row] * (overlap[best] / pivot)
        squares -= np.square(factor[row])
        order.append(best)
    return np.array(order, dtype=int)


def _refit(columns: Floats, target: Floats, ridge: float) -> Floats:
    """Fit a ridge, which shares the weight among alike genes, and scale it back to the target."""
    gram, overlap = columns @ columns.T, columns @ target
    coefficients = np.linalg.solve(gram + ridge * np.eye(len(gram)), overlap)
    return coefficients * (coefficients @ overlap) / (coefficients @ gram @ coefficients or 1.0)


def _residuals(covariates: Floats, values: Floats) -> Floats:
    """Return what orthonormal covariates leave of the values."""
    return values - values @ covariates.T @ covariates

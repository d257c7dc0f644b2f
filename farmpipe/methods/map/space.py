"""Fits of sets of genes, and cheap forecasts of what adding or dropping a gene would gain.

A model's gain is the drop in penalised deviance from the model with the fixed columns alone.
Nothing here depends on the prior on models.
"""

from collections import OrderedDict
from copy import copy
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.kernel import kernel
from farmpipe.methods.map.patients import design_effects, weighting_effect
from farmpipe.methods.training_set import TrainingSet
from farmpipe.solver.losses import derivatives, information, is_least_squares
from farmpipe.solver.moments import moments
from farmpipe.solver.regression import Regression, regress

Support = tuple[int, ...]
"""Rows of `TrainingSet.candidates`, in ascending order."""

_GENE_PRECISION = 1.0
"""Logistic and Cox: an N(0, 1) prior for each SD keeps a gene that separates the samples finite."""
_FIXED_PRECISION = 1 / 10**2
"""The same for factors and covariates, under a prior wide enough to leave them all but free."""
_LEAST_SQUARES = 1e-9
"""A ridge, per sample, that only keeps collinear columns from gaining anything."""
_SHORTLIST = 48
"""How many genes get an exact score statistic after the rough one. Set by trial."""
_RECENT_FITS = 128
"""How many whole fits are kept to start others from, which bounds their memory. Set by trial."""
_SPARE_PRODUCTS = 64
"""Genes whose products with all others are kept, beyond the n/2 that the largest model has."""
_GRAM_RIDGE = 1e-6
"""Per sample: it lets the Gram matrix of collinear columns be factorised."""
_LEAST_UNEXPLAINED = 1e-4
"""Where a float32 subtraction leaves a smaller share of a gene's variance, that is rounding."""


def with_gene(support: Support, gene: int) -> Support:
    return tuple(sorted((*support, int(gene))))


def without_gene(support: Support, gene: int) -> Support:
    return tuple(other for other in support if other != gene)


class Additions(NamedTuple):
    gains: Floats
    """(p,) the forecast gain of adding each gene."""
    shortlist: Indices
    """The most promising genes that the model lacks, the best first."""


class ModelSpace:
    """The models of one training set, with genes scaled to variance 1. It remembers its fits.

    `trust` multiplies each sample's weight. `candidates` are those of the training set, followed
    by any further rows that may enter a model as genes do.
    """

    def __init__(
        self, training: TrainingSet, trust: Floats | float = 1.0, candidates: Floats | None = None
    ) -> None:
        self.training = training
        self.candidates = training.candidates if candidates is None else candidates
        self.n_genes, self.n_samples = self.candidates.shape
        self.is_linear = is_least_squares(training.response.loss)
        worth = trust / (design_effects(training) * weighting_effect(training))
        self.effective_samples = float(worth.sum())
        """How many independent samples would hold as much evidence."""
        self.weights = training.weights * worth
        given = training.data.outcome.weights
        shares = (np.ones(self.n_samples) if given is None else given) / self.n_samples
        self.scale = moments(self.candidates, shares[None])[1][0]
        self._gene_ridge, fixed_ridge = _GENE_PRECISION, max(_FIXED_PRECISION, training.fixed_ridge)
        if self.is_linear:
            self._gene_ridge = fixed_ridge = _LEAST_SQUARES * self.n_samples
        # Neither refers to `self`, so the matrix is freed without the garbage collector.
        self._products = partial(_products, self.candidates, self.scale)
        self._gene_products = lru_cache(_SPARE_PRODUCTS + self.n_samples // 2)(
            partial(_products_with_gene, self.candidates, self.scale)
        )
        self.fixed = training.fixed
        """The columns that every model has."""
        self._fixed_ridge = np.full(len(self.fixed), fixed_ridge)
        self._fixed_products = self._products(self.fixed)
        self._fit_null()

    def beside(self, background: Floats, precisions: Floats) -> list["ModelSpace"]:
        """Return spaces whose models all have these further (r, n) columns.

        There is one for each row of `precisions`, those of the columns' normal priors.
        """
        fixed = np.vstack([self.fixed, background])
        products = np.vstack([self._fixed_products, self._products(background)])
        spaces = [copy(self) for _ in precisions]
        for space, precision in zip(spaces, precisions, strict=True):
            space.fixed, space._fixed_products = fixed, products
            space._fixed_ridge = np.append(self._fixed_ridge, precision)
            space._fit_null()
        return spaces

    def _fit_null(self) -> None:
        self._recent: OrderedDict[Support, Regression] = OrderedDict()
        self.null = self._regress((), None)
        self._null_gradients = self._products(self._residual(self.null))
        self.gains: dict[Support, float] = {(): 0.0}
        """Every model fitted so far."""

    def gain(self, support: Support, near: Support = ()) -> float:
        """Return a model's gain. If it is new, its fit starts from that of the model `near`."""
        if support not in self.gains:
            self.fit(support, near)
        return self.gains[support]

    def fit(self, support: Support, near: Support = ()) -> Regression:
        """Return the posterior mode of a model's coefficients, sought from those of `near`."""
        if not support:
            return self.null
        if support in self._recent:
            self._recent.move_to_end(support)
            return self._recent[support]
        fit = self._regress(support, self._start(support, near))
        self._recent[support] = fit
        if len(self._recent) > _RECENT_FITS:
            self._recent.popitem(last=False)
        self.gains.setdefault(support, self.null.deviance - fit.deviance)
        return fit

    def coefficients(self, support: Support) -> tuple[float, Floats, Floats]:
        """Return the intercept, and the coefficients of the fixed columns and unscaled genes."""
        fit = self.fit(support)
        fixed, genes = np.split(fit.coefficients, [len(self.fixed)])
        return fit.intercept, fixed, genes * self.scale[list(support)]

    def columns(self, support: Support) -> Floats:
        """Return the fixed columns, then the model's scaled genes."""
        return np.vstack([self.fixed, self._genes(np.array(support, dtype=int))])

    def ridge(self, size: int) -> Floats:
        """Return the prior precisions of the fixed columns, then of so many genes."""
        return np.append(self._fixed_ridge, np.full(size, self._gene_ridge))

    def additions(self, support: Support) -> Additions:
        """Forecast each gene's gain by its score statistic, which is exact for a linear model.

        Giving all samples the mean curvature needs one pass over the matrix at most. The
        shortlist that this yields is then scored with the true curvature.
        """
        fit, columns = self.fit(support), self.columns(support)
        residual, curvature = derivatives(self.training.response, fit.score, self.weights)
        gains = self._rough_statistics(support, fit, columns, residual, float(curvature.mean()))
        gains[list(support)] = -np.inf
        count = min(_SHORTLIST, self.n_genes - len(support))
        shortlist = np.argpartition(gains, -count)[self.n_genes - count :]
        gains[shortlist] = self._score_statistics(fit, columns, residual, shortlist)
        best_first = np.argsort(-gains[shortlist], kind="stable")
        return Additions(gains, shortlist[best_first])

    def weakest_first(self, support: Support) -> list[int]:
        """Return the model's genes in ascending order of their Wald statistics."""
        coefficients, covariance = self._gene_estimates(support)
        return [support[i] for i in np.argsort(coefficients**2 / covariance.diagonal())]

    def elimination(self, support: Support) -> tuple[list[int], Floats]:
        """Drop the weakest gene again and again, without refitting.

        Return the genes, the last to be dropped first, and the gain of the first 0, 1, 2... of
        them. Wald statistics, exact for a linear model, are scaled to sum to the model's gain.
        """
        coefficients, covariance = self._gene_estimates(support)
        genes, losses = np.array(support, dtype=np.int64), np.zeros(len(support) + 1)
        eliminate(genes, coefficients.copy(), covariance.copy(), losses)
        return genes.tolist(), np.cumsum(losses) * (self.gain(support) / (losses.sum() or 1.0))

    def _gene_estimates(self, support: Support) -> tuple[Floats, Floats]:
        fit, first = self.fit(support), len(self.fixed)
        return fit.coefficients[first:], np.linalg.inv(fit.information)[first + 1 :, first + 1 :]

    def _rough_statistics(
        self, support: Support, fit: Regression, columns: Floats, residual: Floats, curvature: float
    ) -> Floats:
        """Return all p genes' score statistics, as if every sample had the same curvature."""
        products = np.vstack([self._fixed_products, *map(self._gene_products, support)])
        if self.is_linear and (self.weights == 1).all():
            # The residual is linear in the coefficients, so unweighted products give the gradients.
            null_coefficients = np.append(self.null.coefficients, np.zeros(len(support)))
            change = (fit.coefficients - null_coefficients).astype(products.dtype)
            gradients = self._null_gradients - change @ products
        else:
            gradients = self._products(residual)
        variances = curvature * self._unexplained(columns, products, curvature) + self._gene_ridge
        z = gradients / np.sqrt(variances)
        return z.astype(np.float64) ** 2

    def _unexplained(self, columns: Floats, products: Floats, curvature: float) -> Floats:
        """Return each gene's residual sum of squares on the columns, given their products."""
        ridge = np.full(len(columns), _GRAM_RIDGE * self.n_samples)
        # A background's prior is too narrow to ignore: it explains only a part of each gene.
        background = slice(len(self.training.fixed), len(self.fixed))
        ridge[background] += self._fixed_ridge[background] / curvature
        gram = columns @ columns.T + np.diag(ridge)
        projections = np.linalg.inv(np.linalg.cholesky(gram)).astype(products.dtype) @ products
        left = self.n_samples - np.einsum("kg,kg->g", projections, projections)
        return np.maximum(left, _LEAST_UNEXPLAINED * self.n_samples)

    def _score_statistics(
        self, fit: Regression, columns: Floats, residual: Floats, genes: Indices
    ) -> Floats:
        """Return these genes' score statistics, under each sample's own curvature."""
        training, added = self.training, self._genes(genes)
        design = np.vstack([np.ones(self.n_samples), columns, added])
        joint = information(training.response, design, fit.score, self.weights)
        first = len(fit.information)
        shared = joint[:first, first:]
        explained = np.sum(shared * np.linalg.solve(fit.information, shared), axis=0)
        variances = np.maximum(joint.diagonal()[first:] - explained, 0.0) + self._gene_ridge
        return (added @ residual) ** 2 / variances

    def _regress(self, support: Support, start: Floats | None) -> Regression:
        ridge = self.ridge(len(support))
        return regress(self.training.response, self.columns(support), self.weights, ridge, start)

    def _start(self, support: Support, near: Support) -> Floats:
        fit, first = self.fit(near), len(self.fixed)
        known = dict(zip(near, fit.coefficients[first:], strict=True))
        genes = [known.get(gene, 0.0) for gene in support]
        return np.concatenate([[fit.intercept], fit.coefficients[:first], genes])

    def _residual(self, fit: Regression) -> Floats:
        return derivatives(self.training.response, fit.score, self.weights)[0]

    def _genes(self, genes: Indices) -> Floats:
        return self.candidates[genes].astype(np.float64) * self.scale[genes, None]


def _products(candidates: Floats, scale: Floats, vectors: Floats) -> Floats:
    """Return the (..., p) products of (..., n) vectors with every scaled gene."""
    return (vectors.astype(candidates.dtype) @ candidates.T) * scale


def _products_with_gene(candidates: Floats, scale: Floats, gene: int) -> Floats:
    return _products(candidates, scale, candidates[gene] * scale[gene])


@kernel
def eliminate(genes: Indices, coefficients: Floats, covariance: Floats, losses: Floats) -> None:
    """Reorder the k genes so that the weakest of the first j is always the j-th.

    losses[j] becomes its Wald statistic among those j. The estimates are used up: setting a
    coefficient to 0 conditions the others on it.
    """
    for last in range(len(genes) - 1, -1, -1):
        weakest = 0
        for i in range(last + 1):
            wald = coefficients[i] * coefficients[i] / covariance[i, i]
            if i == 0 or wald < losses[last + 1]:
                weakest, losses[last + 1] = i, wald
        genes[weakest], genes[last] = genes[last], genes[weakest]
        coefficients[weakest], coefficients[last] = coefficients[last], coefficients[weakest]
        for i in range(last + 1):
            covariance[weakest, i], covariance[last, i] = (
                covariance[last, i],
                covariance[weakest, i],
            )
        for i in range(last + 1):
            covariance[i, weakest], covariance[i, last] = (
                covariance[i, last],
                covariance[i, weakest],
            )
        for i in range(last):
            slope = covariance[i, last] / covariance[last, last]
            coefficients[i] -= slope * coefficients[last]
            for j in range(last):
                covariance[i, j] -= slope * covariance[last, j]

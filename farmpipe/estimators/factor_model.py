"""Factor estimation as a scikit-learn transformer."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from farmpipe.core.arrays import Floats
from farmpipe.core.rows import with_mean_one
from farmpipe.estimators.base import DEFAULTS, Estimator, FactorCount, WithFactors
from farmpipe.estimators.weights import check_order, checked_weights, weighted_rows
from farmpipe.preprocess.factors import estimate_factors
from farmpipe.preprocess.faulty_arrays import sound_arrays
from farmpipe.preprocess.standardize import standardize


class FactorModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, WithFactors, Estimator):
    """Split standardised genes into latent factors and what is left: Z = F B' + U.

    Parameters
    ----------
    n_factors : "ratio" or int
        The eigen-ratio estimate, which may be 0, or a number.
    max_factors : int
        The most factors that the eigen-ratio may choose.
    robust : bool
        Leave faulty arrays out of the fit.

    Attributes
    ----------
    n_factors_ : int
    loadings_ : (n_features, n_factors_) B; 0 for a gene that is constant or mostly missing
    eigenvalues_ : the leading eigenvalues of ZZ', past the factors too
    explained_variance_ratio_ : the share of the variance that each of those explains
    """

    def __init__(
        self,
        n_factors: FactorCount = DEFAULTS.factors.number,
        *,
        max_factors: int = DEFAULTS.factors.max,
        robust: bool = DEFAULTS.factors.robust,
    ) -> None:
        self.n_factors = n_factors
        self.max_factors = max_factors
        self.robust = robust

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Estimate the factors of (n_samples, n_features) expression. `y` is ignored."""
        check_order(X, sample_weight=sample_weight)
        settings = self._factor_settings()
        values = self._checked(X, fitting=True)
        kept = weighted_rows(values, checked_weights(sample_weight, len(values)))
        expression, weights = kept.in_columns(values), kept.weights
        scaled = standardize(expression, weights=weights)
        if settings.robust:
            sound = sound_arrays(scaled.values)
            weights = None if weights is None else with_mean_one(weights[sound])
            scaled = standardize(np.take(expression, sound, axis=1), weights=weights)
        self._factors = estimate_factors(scaled.values, settings.number, settings.max, weights)
        self._scaled = scaled._replace(values=scaled.values[:, :0].copy())
        self.n_factors_ = self._n_features_out = len(self._factors.scores)
        self.loadings_ = self._for_all_genes(self._factors.loadings)
        self.eigenvalues_ = self._factors.eigenvalues
        self.explained_variance_ratio_ = self.eigenvalues_ / scaled.values.size
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Return the (n_samples, n_factors_) scores F, with SD 1 in the training samples."""
        values = self._standardized(X)
        return (self._factors.projection() @ values).T

    def residuals(self, X: ArrayLike) -> Floats:
        """Return U, (n_samples, n_features): what the factors leave of the standardised genes."""
        values = self._standardized(X)
        factors = self._factors._replace(scores=self._factors.projection() @ values)
        return self._for_all_genes(factors.remove_from(values)).T

    def _standardized(self, X: ArrayLike) -> Floats:
        expression = self._checked(X).T
        return self._scaled.apply(expression)

    def _for_all_genes(self, kept: Floats) -> Floats:
        rows = np.zeros((self.n_features_in_, kept.shape[1]))
        rows[self._scaled.genes] = kept
        return rows

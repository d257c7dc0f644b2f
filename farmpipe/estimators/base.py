"""What the estimators share: from samples in rows to a training set, and back from its result."""

from abc import ABCMeta, abstractmethod
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array, check_random_state, check_X_y
from sklearn.utils.validation import check_is_fitted, validate_data

from farmpipe.config.analysis import AnalysisSettings, FactorSettings
from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.cohort import Coding
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.result import Result
from farmpipe.core.outcomes import Outcome
from farmpipe.core.text import listing
from farmpipe.estimators.covariates import as_frame, coded, learn_coding, named_columns
from farmpipe.estimators.weights import check_order, checked_weights, weighted_rows
from farmpipe.solver.folds import FEWEST_TO_FOLD, Folds

DEFAULTS = AnalysisSettings()
FactorCount = int | Literal["ratio"]
RandomState = int | np.random.RandomState | None

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


class Estimator(BaseEstimator):
    """An estimator that standardises genes and fills missing values."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked(self, X: ArrayLike, y: Any = "no_validation", fitting: bool = False) -> Any:
        if not fitting:
            check_is_fitted(self)
        rules: dict[str, Any] = {
            "dtype": _FLOATS,
            "ensure_all_finite": "allow-nan",
            "ensure_min_samples": 2 if fitting else 1,
        }
        if not isinstance(X, pd.DataFrame) or not set(X.dtypes.unique()) <= set(_FLOATS):
            return validate_data(self, X, y, reset=fitting, **rules)
        # scikit-learn would inspect each gene's type, which takes about as long as a fit.
        validate_data(self, X, y, reset=fitting, skip_check_array=True)
        if isinstance(y, str):
            return check_array(X.to_numpy(), estimator=self, input_name="X", **rules)
        return check_X_y(X.to_numpy(), y, estimator=self, **rules)


class WithFactors:
    """The parameters of the estimators that keep latent factors."""

    n_factors: FactorCount
    max_factors: int
    robust: bool

    def _factor_settings(self) -> FactorSettings:
        return FactorSettings(number=self.n_factors, max=self.max_factors, robust=self.robust)


class Selector(SelectorMixin, Estimator, metaclass=ABCMeta):
    """An estimator whose fit is one frozen model. A subclass adds a method, and one an outcome."""

    random_state: RandomState

    __metadata_request__fit: ClassVar = {"covariates": True, "groups": True}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        covariates: Any = None,
    ) -> Self:
        """Select genes among the columns of (n_samples, n_features) log expression, and fit.

        Parameters
        ----------
        groups : (n_samples,), optional
            Samples with one value are one patient's, and stay together in every fold.
        sample_weight : (n_samples,), optional
            Only their ratios matter. A sample of weight 0 is left out.
        covariates : a table with a row a sample, or the names of columns of X; optional
            They are in the model without a penalty, and prediction needs them too.
        """
        check_order(X, y=y, groups=groups, sample_weight=sample_weight)
        self._covariate_columns = named_columns(X, covariates)
        genes, covariates = self._apart(X, covariates)
        self._check_columns(genes)
        values, observed = self._checked_with_outcome(genes, y)
        weights = checked_weights(sample_weight, len(values))
        used = np.flatnonzero(weights)
        clinical = as_frame(covariates, X, len(values)).iloc[used]
        self._coding = Coding(covariates=learn_coding(clinical))
        terms = np.full((len(self._coding.terms), len(values)), np.nan)
        terms[:, used] = coded(clinical, self._coding.covariates)
        outcome, patients = self._outcome(observed, used), _group_codes(groups, len(values))
        folds = self._given_folds(X, y if observed.ndim == 1 else outcome.value, outcome, groups)

        known = [outcome.value, getattr(outcome, "time", None), terms.T, patients]
        known += [side.T for side in folds or ()]
        kept = weighted_rows(values, weights, [part for part in known if part is not None])
        rows = kept.rows
        data = Dataset(
            kept.in_columns(values),
            replace(outcome.take(rows), weights=kept.weights),
            terms[:, rows],
            None if patients is None else patients[rows],
        )
        _check_classes(data)
        self._keep(self._train(data, folds and Folds(*(side[:, rows] for side in folds))), data)
        return self

    def transform(self, X: ArrayLike) -> Any:
        """Return the columns of the selected genes."""
        check_is_fitted(self)
        return super().transform(self._apart(X, None)[0])

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return the names of the selected genes."""
        check_is_fitted(self)
        if input_features is not None and self._covariate_columns:
            names = np.asarray(input_features, dtype=object)
            input_features = names[~np.isin(names, self._covariate_columns)]
        return super().get_feature_names_out(input_features)

    def _check_columns(self, X: ArrayLike) -> None:
        """Refuse labels of genes that would make a parameter ambiguous."""

    def _checked_with_outcome(self, X: ArrayLike, y: Any) -> tuple[Floats, np.ndarray]:
        return self._checked(X, y, fitting=True)

    @abstractmethod
    def _outcome(self, y: np.ndarray, used: Indices) -> Outcome:
        """Return the outcome of every sample, of which the fit takes those that are `used`."""

    def _given_folds(
        self, X: ArrayLike, y: ArrayLike, outcome: Outcome, groups: ArrayLike | None
    ) -> Folds | None:
        """Return the user's own folds, if there are any."""
        return None

    @abstractmethod
    def _train(self, data: Dataset, folds: Folds | None) -> Result:
        """Fit the method, and set the attributes that are its own."""

    def _settings(self, **sections: Any) -> AnalysisSettings:
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        return AnalysisSettings(seed=int(seed), **sections)

    def _keep(self, result: Result, data: Dataset) -> None:
        self._model = model = result.model
        self.support_ = np.isin(np.arange(self.n_features_in_), result.selected)
        self.coef_ = np.zeros((*model.weights.shape[1:], self.n_features_in_))
        self.coef_[..., model.genes] = model.weights.T
        self.intercept_ = model.intercept
        self.covariate_names_ = np.array(self._coding.terms, dtype=object)
        self.covariate_coef_ = model.covariate_weights.T.copy()
        self.notes_ = result.notes

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def _apart(self, X: Any, covariates: Any) -> tuple[Any, Any]:
        """Return the genes and the covariates, which may be columns of X."""
        names = self._covariate_columns
        if not names:
            return X, covariates
        if not isinstance(X, pd.DataFrame) or not set(names) <= set(X.columns):
            raise ValueError(f"X must be a DataFrame with the covariates {', '.join(names)}.")
        if covariates is not None and not named_columns(X, covariates):
            raise ValueError("The covariates are columns of X, as in fit. Give no others.")
        return X.drop(columns=names), X[names]

    def _score(self, X: ArrayLike, covariates: Any) -> Floats:
        check_is_fitted(self)
        genes, covariates = self._apart(X, covariates)
        values = self._checked(genes)
        terms = coded(as_frame(covariates, X, len(values)), self._coding.covariates)
        return self._model.score(values.T, terms)


def _check_classes(data: Dataset) -> None:
    if not data.outcome.scored_classes:
        return
    counts = data.outcome.independent_counts(data.groups)
    if rare := [name for name, count in counts.items() if count < FEWEST_TO_FOLD]:
        raise ValueError(
            f"Each class needs {FEWEST_TO_FOLD} independent samples to cross-validate, and y has "
            f"too few {listing(rare)}. Merge such a class with another, or leave it out."
        )


def _group_codes(groups: ArrayLike | None, samples: int) -> Indices | None:
    if groups is None:
        return None
    if np.shape(groups) != (samples,):
        raise ValueError(f"groups has {np.size(groups)} values for {samples} samples.")
    if pd.isna(np.asarray(groups, dtype=object)).any():
        raise ValueError("groups has missing values. Give each such sample a group of its own.")
    return np.unique(groups, return_inverse=True)[1]

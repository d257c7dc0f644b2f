"""What the estimators share: checking samples in rows, and predicting from a frozen model."""

from numbers import Integral
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from farmpipe.config.analysis import AnalysisSettings, FactorSettings
from farmpipe.core.arrays import Floats
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Binary, Continuous, Outcome
from farmpipe.core.result import Result
from farmpipe.methods.base import Method
from farmpipe.methods.run import prepare
from farmpipe.methods.training_set import TrainingSet

DEFAULTS = AnalysisSettings()
FactorCount = int | Literal["ratio"]
RandomState = int | np.random.RandomState | None


class FactorEstimator(BaseEstimator):
    """An estimator that standardises genes, fills missing values and estimates factors."""

    n_factors: FactorCount
    max_factors: int
    robust: bool

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _factor_settings(self) -> FactorSettings:
        return FactorSettings(number=self.n_factors, max=self.max_factors, robust=self.robust)

    def _checked(self, X: ArrayLike, y: Any = "no_validation", fitting: bool = False) -> Any:
        if not fitting:
            check_is_fitted(self)
        return validate_data(
            self,
            X,
            y,
            reset=fitting,
            dtype=(np.float64, np.float32),
            ensure_all_finite="allow-nan",
            ensure_min_samples=2 if fitting else 1,
        )


class Selector(FactorEstimator):
    """An estimator whose fit is one frozen model."""

    random_state: RandomState

    def _outcome(self, y: np.ndarray) -> Outcome:
        return Continuous(y.astype(np.float64))

    def _prepared(
        self, method: Method, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None
    ) -> TrainingSet:
        values, observed = self._checked(X, y, fitting=True)
        codes = None if groups is None else np.unique(groups, return_inverse=True)[1]
        if codes is not None and len(codes) != len(observed):
            raise ValueError(f"groups has {len(codes)} values for {len(observed)} samples.")
        outcome = self._outcome(observed)
        data = Dataset(np.ascontiguousarray(values.T), outcome, np.empty((0, len(values))), codes)
        return prepare(method, data)

    def _settings(self, **sections: Any) -> AnalysisSettings:
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        return AnalysisSettings(factors=self._factor_settings(), seed=int(seed), **sections)

    def _keep(self, training: TrainingSet, result: Result) -> None:
        self._model = result.model
        self.n_factors_ = len(training.factors.scores)
        self.support_ = np.isin(np.arange(self.n_features_in_), result.selected)
        self.coef_ = np.zeros(self.n_features_in_)
        self.coef_[result.model.genes] = result.model.weights
        self.intercept_ = result.model.intercept
        self.notes_ = result.notes

    def _score(self, X: ArrayLike) -> Floats:
        values = self._checked(X)
        return self._model.score(values.T, np.empty((0, len(values))))


class Regressor(RegressorMixin, Selector):
    def predict(self, X: ArrayLike) -> Floats:
        """Return the predicted values."""
        return self._score(X)


class Classifier(ClassifierMixin, Selector):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _outcome(self, y: np.ndarray) -> Outcome:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if (count := len(self.classes_)) != 2:
            found = "one class" if count == 1 else f"{count} classes"
            raise ValueError(f"Only binary classification is supported. y has {found}.")
        return Binary(codes.astype(np.float64))

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return the log odds of `classes_[1]`."""
        return self._score(X)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the (n_samples, 2) probabilities of `classes_`."""
        score = self._score(X)
        return self._model.predict(np.column_stack([-score, score]))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the more probable class."""
        positive = self._score(X) > 0
        return self.classes_[positive.astype(int)]

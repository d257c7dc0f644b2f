"""What an estimator takes as `y` and predicts, for each kind of outcome."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import check_consistent_length, get_tags
from sklearn.utils.multiclass import check_classification_targets

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.result import Result
from farmpipe.core.outcomes import Binary, Continuous, Multiclass, Outcome, Survival
from farmpipe.estimators.base import Selector
from farmpipe.estimators.survival_curves import Baseline, StepFunction
from farmpipe.estimators.weights import check_order, checked_weights
from farmpipe.evaluation.measures.metrics import c_index

_SURVIVAL_FORM = (
    "y must be a structured array with two fields, as in scikit-survival: first whether the event "
    "was observed, and then the time. np.rec.fromarrays([event, time]) makes one."
)


class _Predictor(Selector):
    __metadata_request__predict: ClassVar = {"covariates": True}
    __metadata_request__score: ClassVar = {"covariates": True}

    def predict(self, X: ArrayLike, covariates: Any = None) -> np.ndarray:
        """Return the predicted values, or for survival the risk scores: log hazard ratios."""
        return self._score(X, covariates)

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        covariates: Any = None,
    ) -> float:
        """Return the accuracy of a classifier, R² of a regressor, or Harrell's C for survival."""
        check_order(X, y=y, sample_weight=sample_weight)
        return float(self._metric(y, self.predict(X, covariates), sample_weight=sample_weight))

    _metric: ClassVar[Any]


class Regressor(RegressorMixin, _Predictor):
    _metric = staticmethod(r2_score)
    score = _Predictor.score

    def _outcome(self, y: np.ndarray, used: Indices) -> Outcome:
        return Continuous(y.astype(np.float64))


class Classifier(ClassifierMixin, _Predictor):
    __metadata_request__decision_function: ClassVar = {"covariates": True}
    __metadata_request__predict_proba: ClassVar = {"covariates": True}
    _metric = staticmethod(accuracy_score)
    score = _Predictor.score

    def _outcome(self, y: np.ndarray, used: Indices) -> Outcome:
        check_classification_targets(y)
        self.classes_ = np.unique(y[used])
        count, codes = len(self.classes_), np.searchsorted(self.classes_, y).astype(np.float64)
        if count == 1:
            raise ValueError("y has one class, and a classifier needs two or more.")
        if count == 2:
            return Binary(codes)
        if not get_tags(self).classifier_tags.multi_class:
            raise ValueError(
                f"Only binary classification is supported. y has {count} classes. Fit one class "
                "against the rest, or use PanelClassifier, BlendClassifier or FarmSelectClassifier."
            )
        return Multiclass(codes, [str(name) for name in self.classes_])

    def decision_function(self, X: ArrayLike, covariates: Any = None) -> Floats:
        """Return the log odds of `classes_[1]`, or of each of several classes against the rest."""
        return self._score(X, covariates)

    def predict_proba(self, X: ArrayLike, covariates: Any = None) -> Floats:
        """Return the (n_samples, n_classes) probabilities of `classes_`."""
        score = self._by_class(X, covariates)
        return self._model.predict(score)

    def predict(self, X: ArrayLike, covariates: Any = None) -> np.ndarray:
        """Return the most probable class."""
        likeliest = self._by_class(X, covariates).argmax(axis=1)
        return self.classes_[likeliest]

    def _by_class(self, X: ArrayLike, covariates: Any) -> Floats:
        score = self._score(X, covariates)
        return np.column_stack([-score, score]) if score.ndim == 1 else score


class SurvivalModel(_Predictor):
    def predict_survival_function(
        self, X: ArrayLike, return_array: bool = False, covariates: Any = None
    ) -> np.ndarray:
        """Return each sample's survival curve as a function of time, as scikit-survival does.

        With `return_array`, return the (n_samples, n_times) values at `unique_times_` instead.
        """
        score = self._score(X, covariates)
        survival = self._baseline.survival(score)
        if return_array:
            return survival
        return np.fromiter((StepFunction(self.unique_times_, row) for row in survival), object)

    def _keep(self, result: Result, data: Dataset) -> None:
        super()._keep(result, data)
        assert isinstance(data.outcome, Survival)
        scores = result.model.score(data.expression, data.covariates)
        self._baseline = Baseline.of(data.outcome, scores)
        self.unique_times_ = self._baseline.times

    def _checked_with_outcome(self, X: ArrayLike, y: Any) -> tuple[Floats, np.ndarray]:
        follow_up, values = _follow_up(y), self._checked(X, fitting=True)
        check_consistent_length(values, follow_up)
        return values, follow_up

    def _outcome(self, y: np.ndarray, used: Indices) -> Outcome:
        event, time = y.T
        if not event[used].any():
            raise ValueError("y has no event: every sample is censored.")
        # No risk at a horizon is predicted. This one only keeps the baseline well defined.
        return Survival(event, time, horizon=float(np.median(time[used][event[used] == 1])))

    @staticmethod
    def _metric(y: Any, risk: Floats, sample_weight: ArrayLike | None) -> float:
        event, time = _follow_up(y).T
        check_consistent_length(event, risk)
        counts = checked_weights(sample_weight, len(risk))[None]
        return c_index(Survival(event, time, horizon=0.0), risk, counts).item()


def _follow_up(y: Any) -> Floats:
    """Return (n, 2) events and times, from two fields of any names or a DataFrame's two columns."""
    if y is None:
        raise ValueError(
            f"The fit requires y to be passed, but the target y is None. {_SURVIVAL_FORM}"
        )
    records = y.to_records(index=False) if isinstance(y, pd.DataFrame) else np.asarray(y)
    if len(records.dtype.names or ()) != 2 or records.ndim != 1:
        raise ValueError(_SURVIVAL_FORM)
    first, second = records.dtype.names or ("", "")
    event, time = (pd.Series(records[name]).infer_objects() for name in (first, second))
    if event.dtype.kind not in "biuf" or not event.isin([0, 1]).all():
        raise ValueError(f"The field {first} of y is not all True or False. {_SURVIVAL_FORM}")
    if time.dtype.kind not in "iuf" or not (np.isfinite(time) & (time >= 0)).all():
        raise ValueError(f"The field {second} of y must hold times: finite numbers from 0.")
    return np.array([event, time], dtype=np.float64).T

"""The blend as scikit-learn estimators."""

from typing import Any

from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.result import Result
from farmpipe.estimators.base import DEFAULTS, RandomState
from farmpipe.estimators.outcomes import Classifier, Regressor, SurvivalModel
from farmpipe.estimators.tuning import Tuning
from farmpipe.methods.blend import blend
from farmpipe.methods.each_class import fit_each_class
from farmpipe.methods.registry import selector
from farmpipe.methods.run import prepare
from farmpipe.solver.folds import Folds


class _Blend(Tuning):
    """Score by all genes: an average of the lasso, ridges, the genes' own tests and FarmSelect.

    Parameters
    ----------
    cv : int, a scikit-learn splitter, or (train, test) pairs
        A count gives shuffled folds that are stratified and respect `groups`.
    random_state : int, RandomState or None
        Draws the folds.

    Attributes
    ----------
    support_ : (n_features,) bool, the genes that a penalty adds. Every gene has a weight
    coef_, intercept_ : the score is X @ coef_.T + intercept_ where nothing is missing, plus that
        of any covariates. Several classes have a row each.
    covariate_names_, covariate_coef_ : the coded covariates, and their weights
    tables_ : the report's tables, by name; `blend` has the fits that are averaged
    notes_ : sentences about the fit
    """

    def __init__(
        self, *, cv: Any = DEFAULTS.tuning.folds, random_state: RandomState = DEFAULTS.seed
    ) -> None:
        self.cv = cv
        self.random_state = random_state

    def _train(self, data: Dataset, folds: Folds | None) -> Result:
        settings = self._settings()
        training, folds_of = (
            prepare(selector("blend", settings), data),
            self._folds_of(folds, settings),
        )
        result = fit_each_class(training, lambda target: blend(target, folds_of(target)))
        self.tables_ = result.tables()
        return result


class BlendClassifier(Classifier, _Blend):
    __doc__ = _Blend.__doc__


class BlendRegressor(Regressor, _Blend):
    __doc__ = _Blend.__doc__


class BlendSurvival(SurvivalModel, _Blend):
    __doc__ = _Blend.__doc__

"""FarmSelect as scikit-learn estimators."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils import check_scalar

from farmpipe.core.arrays import Indices
from farmpipe.estimators.base import (
    DEFAULTS,
    Classifier,
    FactorCount,
    RandomState,
    Regressor,
    Selector,
)
from farmpipe.methods.penalised import frozen, path_table, tune
from farmpipe.methods.registry import selector
from farmpipe.solver.cross_validation import PATIENCE, Search
from farmpipe.solver.folds import Folds
from farmpipe.solver.penalties import PENALTIES


class _FarmSelect(Selector):
    """Select genes by a cross-validated penalty, among what the latent factors leave of them.

    Parameters
    ----------
    n_factors : "ratio" or int
        The eigen-ratio estimate, or a number. 0 gives the plain penalised model.
    penalty : "scad", "lasso", "mcp" or "elastic_net"
    cv : int, a scikit-learn splitter, or (train, test) pairs
        A count gives shuffled folds that are stratified by class and respect `groups`.
    lambdas : array, optional
        Positive values to try in place of the default grid.
    patience : int or None
        The folds stop this many steps after their lowest loss. None runs the whole grid.
    max_factors : int
        The most factors that the eigen-ratio may choose.
    robust : bool
        Leave faulty arrays out of the fit.
    tol : float, optional
        A fit has converged when no update gains this share of the deviance without genes.
    random_state : int, RandomState or None
        Draws the folds.

    Attributes
    ----------
    support_ : (n_features,) bool, the selected genes
    coef_, intercept_ : the score is X @ coef_ + intercept_ where nothing is missing.
        With factors, every gene has a weight.
    n_factors_ : int
    lambdas_, cv_loss_ : the values tried, descending, and the mean held-out deviance at each
    lambda_ : the value chosen
    coef_path_ : sparse (len(lambdas_), n_features), the selected genes' coefficients per SD
    notes_ : sentences about the fit, such as that the factors separate the classes
    """

    def __init__(
        self,
        n_factors: FactorCount = DEFAULTS.factors.number,
        *,
        penalty: str = DEFAULTS.farmselect.penalty,
        cv: Any = DEFAULTS.tuning.folds,
        lambdas: ArrayLike | None = None,
        patience: int | None = PATIENCE,
        max_factors: int = DEFAULTS.factors.max,
        robust: bool = DEFAULTS.factors.robust,
        tol: float | None = None,
        random_state: RandomState = DEFAULTS.seed,
    ) -> None:
        self.n_factors = n_factors
        self.penalty = penalty
        self.cv = cv
        self.lambdas = lambdas
        self.patience = patience
        self.max_factors = max_factors
        self.robust = robust
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Select genes and fit. Samples with one value of `groups` stay together in every fold."""
        search, counted = self._search(), isinstance(self.cv, Integral)
        tuning = {"folds": int(self.cv)} if counted else {}
        settings = self._settings(tuning=tuning)
        training = self._prepared(selector("farmselect", settings), X, y, groups)
        if counted:
            folds = training.folds(settings.tuning.folds, settings.seed)
        else:
            folds = self._folds(X, y, groups, training.scaled.samples)
        tuned = tune(training, folds, self.penalty, search, tolerance=self.tol)
        self._keep(training, frozen(training, tuned.solution(tuned.best)))
        self.lambdas_, self.cv_loss_ = tuned.lambdas[: len(tuned.loss)], tuned.loss
        self.lambda_ = float(tuned.lambdas[tuned.best])
        path = path_table(training, tuned)
        rows = np.searchsorted(-tuned.lambdas, -path["lambda"])
        shape = len(tuned.lambdas), self.n_features_in_
        whole_path = csr_array((path["coefficient"], (rows, path["gene"])), shape)
        self.coef_path_ = whole_path[: len(tuned.loss)]
        return self

    def _search(self) -> Search:
        if self.penalty not in PENALTIES:
            raise ValueError(f"penalty is {self.penalty!r}; choose from {', '.join(PENALTIES)}.")
        if self.tol is not None:
            check_scalar(self.tol, "tol", Real, min_val=0)
        if self.patience is not None:
            check_scalar(self.patience, "patience", Integral, min_val=1)
        if self.lambdas is None:
            return Search(None, self.patience)
        lambdas = np.unique(np.asarray(self.lambdas, dtype=np.float64))[::-1]
        if not len(lambdas) or not np.all((lambdas > 0) & np.isfinite(lambdas)):
            raise ValueError("lambdas must hold one or more positive, finite values.")
        return Search(lambdas, self.patience)

    def _folds(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None, kept: Indices) -> Folds:
        """Return the folds of `cv`, among the samples that the fit keeps."""
        pairs = list(check_cv(self.cv, y, classifier=is_classifier(self)).split(X, y, groups))
        sides = np.zeros((2, len(pairs), len(np.asarray(y))), dtype=bool)
        for fold, (train, test) in enumerate(pairs):
            sides[0, fold, train] = sides[1, fold, test] = True
        sides = np.take(sides, kept, axis=2)
        if not pairs or not sides.any(axis=2).all() or sides.all(axis=0).any():
            raise ValueError("cv must give splits with training and test samples, and no overlap.")
        return Folds(*sides)


class FarmSelectClassifier(Classifier, _FarmSelect):
    __doc__ = _FarmSelect.__doc__


class FarmSelectRegressor(Regressor, _FarmSelect):
    __doc__ = _FarmSelect.__doc__

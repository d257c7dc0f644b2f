"""FarmSelect as scikit-learn estimators."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.utils import check_scalar

from farmpipe.config.analysis import MethodName
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.result import Result
from farmpipe.estimators.base import DEFAULTS, FactorCount, RandomState, WithFactors
from farmpipe.estimators.outcomes import Classifier, Regressor, SurvivalModel
from farmpipe.estimators.tuning import Tuning
from farmpipe.methods.each_class import as_one
from farmpipe.methods.penalised import frozen, path_table, tune_together
from farmpipe.methods.registry import selector
from farmpipe.methods.run import prepare
from farmpipe.methods.training_set import TrainingSet
from farmpipe.solver.cross_validation import PATIENCE, Search, Tuned
from farmpipe.solver.folds import Folds
from farmpipe.solver.penalties import PENALTIES


class _FarmSelect(WithFactors, Tuning):
    """Select genes by a cross-validated penalty, among what the latent factors leave of them.

    Parameters
    ----------
    n_factors : "ratio" or int
        The eigen-ratio estimate, or a number. 0 gives the plain penalised model.
    penalty : "scad", "lasso", "mcp" or "elastic_net"
    cv : int, a scikit-learn splitter, or (train, test) pairs
        A count gives shuffled folds that are stratified and respect `groups`.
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
    support_ : (n_features,) bool, the selected genes. With factors, every gene has a weight
    coef_, intercept_ : the score is X @ coef_.T + intercept_ where nothing is missing, plus that
        of any covariates. Several classes have a row each.
    covariate_names_, covariate_coef_ : the coded covariates, and their weights
    n_factors_ : int
    lambdas_, cv_loss_ : the values tried, descending, and the mean held-out deviance at each
    lambda_ : the value chosen
    coef_path_ : sparse (len(lambdas_), n_features), the selected genes' coefficients per SD.
        For several classes, these four are lists with an item for each.
    notes_ : sentences about the fit, such as that the factors separate the classes
    """

    _needs_partition = False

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

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        covariates: Any = None,
    ) -> Self:
        return super().fit(X, y, groups=groups, sample_weight=sample_weight, covariates=covariates)

    fit.__doc__ = Tuning.fit.__doc__

    def _train(self, data: Dataset, folds: Folds | None) -> Result:
        search, settings = self._search(), self._settings(factors=self._factor_settings())
        # A plain method does not decompose the matrix, which is not needed for 0 factors.
        name: MethodName = "farmselect" if self.n_factors or self.robust else "lasso"
        training = prepare(selector(name, settings), data)
        folds_of, targets = self._folds_of(folds, settings), training.by_target()
        paths = tune_together(targets, folds_of, self.penalty, search, tolerance=self.tol)
        self.n_factors_ = len(training.factors.scores)
        described = [self._described(training, tuned) for tuned in paths]
        by_class: Any = map(list, zip(*described, strict=True))
        self.lambdas_, self.cv_loss_, self.lambda_, self.coef_path_ = (
            described[0] if len(paths) == 1 else by_class
        )
        bests = [tuned.solution(tuned.best) for tuned in paths]
        return as_one(training, list(map(frozen, targets, bests)))

    def _described(self, training: TrainingSet, tuned: Tuned) -> tuple[Any, ...]:
        """Return a path's values of λ, their losses, the chosen one, and the coefficients."""
        path, reached = path_table(training, tuned), len(tuned.loss)
        rows = np.searchsorted(-tuned.lambdas, -path["lambda"])
        shape = len(tuned.lambdas), self.n_features_in_
        coefficients = csr_array((path["coefficient"], (rows, path["gene"])), shape)[:reached]
        return tuned.lambdas[:reached], tuned.loss, float(tuned.lambdas[tuned.best]), coefficients

    def _search(self) -> Search:
        if self.penalty not in PENALTIES:
            raise ValueError(f"penalty is {self.penalty!r}; choose from {', '.join(PENALTIES)}.")
        if self.tol is not None:
            check_scalar(self.tol, "tol", Real, min_val=0)
        if self.patience is not None:
            check_scalar(self.patience, "patience", Integral, min_val=1)
        if self.lambdas is None:
            return Search(patience=self.patience)
        lambdas = np.unique(np.asarray(self.lambdas, dtype=np.float64))[::-1]
        if not len(lambdas) or not np.all((lambdas > 0) & np.isfinite(lambdas)):
            raise ValueError("lambdas must hold one or more positive, finite values.")
        return Search(lambdas, self.patience)


class FarmSelectClassifier(Classifier, _FarmSelect):
    __doc__ = _FarmSelect.__doc__


class FarmSelectRegressor(Regressor, _FarmSelect):
    __doc__ = _FarmSelect.__doc__


class FarmSelectSurvival(SurvivalModel, _FarmSelect):
    __doc__ = _FarmSelect.__doc__

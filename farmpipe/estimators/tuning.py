"""The parameter `cv`: the pipeline's own folds, or the user's."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import check_cv

from farmpipe.config.analysis import AnalysisSettings
from farmpipe.core.outcomes import Outcome
from farmpipe.estimators.base import Selector
from farmpipe.methods.training_set import TrainingSet
from farmpipe.solver.folds import Folds


class Tuning(Selector):
    """An estimator that chooses its penalty by cross-validation."""

    cv: Any

    _needs_partition = True
    """Whether the method needs one held-out score for each sample."""

    def _settings(self, **sections: Any) -> AnalysisSettings:
        tuning = {"folds": int(self.cv)} if isinstance(self.cv, Integral) else {}
        return super()._settings(tuning=tuning, **sections)

    def _given_folds(
        self, X: ArrayLike, y: ArrayLike, outcome: Outcome, groups: ArrayLike | None
    ) -> Folds | None:
        if isinstance(self.cv, Integral):
            return None
        splitter = check_cv(self.cv, y, classifier=outcome.predicts_risk)
        pairs = list(splitter.split(X, y, groups))
        sides = np.zeros((2, len(pairs), len(outcome)), dtype=bool)
        for fold, (train, test) in enumerate(pairs):
            sides[0, fold, train] = sides[1, fold, test] = True
        return Folds(*sides)

    def _folds_of(
        self, given: Folds | None, settings: AnalysisSettings
    ) -> Callable[[TrainingSet], Folds]:
        """Return what gives a training set's folds, among the samples that it has kept."""
        if given is None:
            return lambda training: training.folds(settings.tuning.folds, settings.seed)
        return lambda training: self._usable(np.take(given, training.scaled.samples, axis=2))

    def _usable(self, sides: np.ndarray) -> Folds:
        if not sides.size or not sides.any(axis=2).all() or sides.all(axis=0).any():
            raise ValueError("cv must give splits with training and test samples, and no overlap.")
        if self._needs_partition and (
            (sides[1].sum(axis=0) != 1).any() or not sides.any(axis=0).all()
        ):
            raise ValueError(
                "cv must hold each sample out once and train on all the others, as KFold does."
            )
        return Folds(*sides)

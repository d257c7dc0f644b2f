"""The panel as scikit-learn estimators."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from farmpipe.cohorts.gene_identity import match_genes
from farmpipe.cohorts.genes.panel_lists import NamedRows, checked_lists
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.result import Result
from farmpipe.core.gene_lists import GeneLists
from farmpipe.estimators.base import DEFAULTS, RandomState
from farmpipe.estimators.outcomes import Classifier, Regressor, SurvivalModel
from farmpipe.estimators.tuning import Tuning
from farmpipe.methods.panel.method import panel
from farmpipe.methods.registry import selector
from farmpipe.methods.run import prepare
from farmpipe.solver.folds import Folds


class _Panel(Tuning):
    """Select a few genes that reproduce the blend's score, and need no other gene.

    Parameters
    ----------
    size : int
        The most genes. Several classes share them.
    sum_to_zero : bool
        Make the weights sum to zero, so that the score ignores depth and input amount.
    include, exclude, candidates : names of columns, their indices, or a boolean mask; optional
        The genes that the panel must have, must not have, and may choose from.
    cv : int, a scikit-learn splitter, or (train, test) pairs
        A count gives shuffled folds that are stratified and respect `groups`.
    random_state : int, RandomState or None
        Draws the folds.

    Attributes
    ----------
    support_ : (n_features,) bool, the panel's genes
    coef_, intercept_ : the score is X @ coef_.T + intercept_ where nothing is missing, plus that
        of any covariates. Several classes have a row each.
    covariate_names_, covariate_coef_ : the coded covariates, and their weights
    sums_to_zero_ : whether the weights do. If they cannot, `notes_` says why
    tables_ : the report's tables, by name; a `gene` or `substitute` is a column index of X
    notes_ : sentences about the fit
    """

    def __init__(
        self,
        size: int = DEFAULTS.panel.size,
        *,
        sum_to_zero: bool = DEFAULTS.panel.sum_to_zero,
        include: ArrayLike | None = None,
        exclude: ArrayLike | None = None,
        candidates: ArrayLike | None = None,
        cv: Any = DEFAULTS.tuning.folds,
        random_state: RandomState = DEFAULTS.seed,
    ) -> None:
        self.size = size
        self.sum_to_zero = sum_to_zero
        self.include = include
        self.exclude = exclude
        self.candidates = candidates
        self.cv = cv
        self.random_state = random_state

    def _train(self, data: Dataset, folds: Folds | None) -> Result:
        settings = self._settings(panel={"size": self.size, "sum_to_zero": self.sum_to_zero})
        size, lists = settings.panel.size, self._lists(data, settings.panel.size)
        result = panel(
            prepare(selector("panel", settings), data),
            self._folds_of(folds, settings),
            size,
            settings.evaluation.first,
            settings.panel.sum_to_zero,
            lists,
        )
        self.sums_to_zero_, self.tables_ = result.model.sums_to_zero, result.tables()
        return result

    def _check_columns(self, X: ArrayLike) -> None:
        has_lists = any(getattr(self, key) is not None for key in DEFAULTS.panel.lists)
        if not has_lists or not isinstance(X, pd.DataFrame) or X.columns.dtype.kind not in "iu":
            return
        if not X.columns.equals(pd.RangeIndex(X.shape[1])):
            raise ValueError(
                "The columns of X are labelled with numbers, so a listed number could be a label "
                "or an index. Give X.rename(columns=str), and list the labels as text."
            )

    def _lists(self, data: Dataset, size: int) -> GeneLists:
        given = {key: getattr(self, key) for key in DEFAULTS.panel.lists}
        if all(listed is None for listed in given.values()):
            return GeneLists()
        rows = {
            key: self._columns(key, listed) for key, listed in given.items() if listed is not None
        }
        lists = checked_lists(rows, size, data, "Check the spelling against the columns of X.")
        for note in lists.notes:
            warnings.warn(note, stacklevel=4)
        return lists

    def _columns(self, key: str, listed: Any) -> NamedRows:
        """Return the columns of each listed gene. Names match as in the pipeline."""
        count, names = self.n_features_in_, list(getattr(self, "feature_names_in_", []))
        genes: list[Any] = [listed] if isinstance(listed, str | Integral) else list(listed)
        if genes and all(isinstance(gene, bool | np.bool_) for gene in genes):
            if len(genes) != count:
                raise ValueError(f"{key} is a mask of {len(genes)} values, for {count} genes.")
            genes = np.flatnonzero(genes).tolist()
        words = [gene for gene in genes if isinstance(gene, str)]
        if words and not names:
            raise ValueError(f"{key} has names, but X has none. Give a DataFrame, or indices.")
        matched = dict(zip(words, match_genes(words, names), strict=True)) if words else {}
        rows: NamedRows = {}
        for gene in genes:
            if isinstance(gene, str):
                rows[gene] = matched[gene]
            elif isinstance(gene, Integral) and -count <= int(gene) < count:
                rows[f"column {gene}"] = [int(gene) % count]
            else:
                raise ValueError(f"{key} has {gene}, which is no name or index of {count} genes.")
        return rows


class PanelClassifier(Classifier, _Panel):
    __doc__ = _Panel.__doc__


class PanelRegressor(Regressor, _Panel):
    __doc__ = _Panel.__doc__


class PanelSurvival(SurvivalModel, _Panel):
    __doc__ = _Panel.__doc__

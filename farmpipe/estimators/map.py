"""MAP selection as scikit-learn estimators."""

from dataclasses import replace

import numpy as np
from sklearn.utils import Tags

from farmpipe.config.analysis import AnalysisSettings
from farmpipe.config.map import MapSettings
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.result import Result
from farmpipe.estimators.base import DEFAULTS, FactorCount, RandomState, Selector, WithFactors
from farmpipe.estimators.outcomes import Classifier, Regressor, SurvivalModel
from farmpipe.inference.gene_evidence import gene_evidence
from farmpipe.inference.reported_sets import reported_sets
from farmpipe.methods.registry import selector
from farmpipe.methods.run import prepare
from farmpipe.methods.training_set import TrainingSet
from farmpipe.solver.folds import Folds


class _MAP(WithFactors, Selector):
    """Select the model of highest posterior probability, among factor-adjusted genes.

    Parameters
    ----------
    n_factors : "ratio" or int
        The eigen-ratio estimate, or a number. 0 selects among the genes as they are.
    prior : "geometric", "binomial", "aic", "bic" or "ric"
        The prior on the number of genes.
    search : "stepwise" or "ssvs"
    q, xi : float or "em"
        The parameter of the geometric prior, and of the binomial one.
    g : "auto", "empirical", "hyper" or float
        The scale of the g-prior.
    variance : float, optional
        The variance of the noise in a continuous outcome, where it is known.
    steps : int
        The length of each SSVS chain.
    fdr : float
        With SSVS: the expected share of `credible_sets_` that hold no true gene.
    max_factors : int
        The most factors that the eigen-ratio may choose.
    robust : bool
        Leave faulty arrays out of the fit.
    random_state : int, RandomState or None
        Drives SSVS.

    Attributes
    ----------
    support_ : (n_features,) bool, the selected genes. With factors, every gene has a weight
    coef_, intercept_ : the score is X @ coef_ + intercept_ where nothing is missing, plus that
        of any covariates.
    covariate_names_, covariate_coef_ : the coded covariates, and their weights
    n_factors_ : int
    inclusion_probabilities_ : (n_features,) with SSVS, else None
    credible_sets_ : with SSVS, a list of arrays of columns of X, the best set first; else None
    credible_set_probabilities_ : that each of those holds a true gene
    probabilities_ : (n_features,) with SSVS, each gene's probability as in `tables/genes.tsv`
    tables_ : the report's tables, by name; a `gene` is a column index of X
    notes_ : sentences about the fit, such as that the chains disagree
    """

    def __init__(
        self,
        n_factors: FactorCount = DEFAULTS.factors.number,
        *,
        prior: str = DEFAULTS.map.prior,
        search: str = DEFAULTS.map.search,
        q: float | str = DEFAULTS.map.q,
        xi: float | str = DEFAULTS.map.xi,
        g: float | str = DEFAULTS.map.g,
        variance: float | None = DEFAULTS.map.variance,
        steps: int = DEFAULTS.map.steps,
        fdr: float = DEFAULTS.evidence.fdr,
        max_factors: int = DEFAULTS.factors.max,
        robust: bool = DEFAULTS.factors.robust,
        random_state: RandomState = DEFAULTS.seed,
    ) -> None:
        self.n_factors = n_factors
        self.prior = prior
        self.search = search
        self.q = q
        self.xi = xi
        self.g = g
        self.variance = variance
        self.steps = steps
        self.fdr = fdr
        self.max_factors = max_factors
        self.robust = robust
        self.random_state = random_state

    def _train(self, data: Dataset, folds: Folds | None) -> Result:
        settings = {name: getattr(self, name) for name in MapSettings.model_fields}
        analysis = self._settings(
            factors=self._factor_settings(), map=settings, evidence={"fdr": self.fdr}
        )
        method = selector("map", analysis)
        training = prepare(method, data)
        result = method.fit(training)
        self.n_factors_ = len(training.factors.scores)
        self.tables_ = result.tables()
        self.inclusion_probabilities_ = None
        if inclusion := self.tables_.get("inclusion"):
            self.inclusion_probabilities_ = np.bincount(
                inclusion["gene"], inclusion["probability"], self.n_features_in_
            )
        return replace(result, notes=result.notes + self._weigh(training, analysis))

    def _weigh(self, training: TrainingSet, analysis: AnalysisSettings) -> tuple[str, ...]:
        """Set the genes' evidence, and return the notes on it."""
        self.probabilities_ = self.credible_sets_ = self.credible_set_probabilities_ = None
        if analysis.map.search != "ssvs":
            return ()
        evidence = gene_evidence(training, training.rng(analysis.seed), analysis.map.steps)
        genes, sets = evidence.columns("probabilities"), reported_sets(evidence.tables, self.fdr)
        self.probabilities_ = np.bincount(genes["gene"], genes["probability"], self.n_features_in_)
        self.credible_sets_ = [found.genes for found in sets]
        self.credible_set_probabilities_ = np.array([found.probability for found in sets])
        return tuple(evidence.facts["notes"])


class MAPClassifier(Classifier, _MAP):
    __doc__ = _MAP.__doc__

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class MAPRegressor(Regressor, _MAP):
    __doc__ = _MAP.__doc__


class MAPSurvival(SurvivalModel, _MAP):
    __doc__ = _MAP.__doc__

"""The posterior over models that the settings define."""

from dataclasses import dataclass

import numpy as np

from farmpipe.config.map import MapSettings
from farmpipe.core.arrays import Floats, Indices
from farmpipe.methods.map import priors
from farmpipe.methods.map.description import resolved_g
from farmpipe.methods.map.evidence import (
    LEAST_UNEXPLAINED,
    BayesFactor,
    Evidence,
    GScale,
    KnownVariance,
    UnknownVariance,
)
from farmpipe.methods.map.space import ModelSpace, Support

_TIE = 1e-9
"""Log posterior odds that differ by less than this for each gene differ only by rounding."""
_OUTCOME_PRECISION = 1e-12
"""Residuals below this share of the outcome are rounding errors, also where it has no variance."""


@dataclass(frozen=True)
class Posterior:
    """The posterior odds of every model in a space, up to a cap on their size."""

    space: ModelSpace
    evidence: BayesFactor
    log_prior: Floats
    """Of one model of each size, from 0 to the cap."""

    @property
    def cap(self) -> int:
        """The most genes that a model may have."""
        return len(self.log_prior) - 1

    def at(self, size: Indices | int, gain: Floats | float) -> Floats:
        """Return the log posterior odds, against the empty model, of this size and gain."""
        return self.evidence.log_bayes_factor(size, gain) + self.log_prior[size]

    def of(self, support: Support, near: Support = ()) -> float:
        """Return a model's log posterior odds. If it is new, its fit starts from that of `near`."""
        return float(self.at(len(support), self.space.gain(support, near)))

    def visited(self) -> tuple[list[Support], Indices, Floats]:
        """Return the models fitted so far that are within the cap, with their sizes and gains."""
        supports = [support for support in self.space.gains if len(support) <= self.cap]
        gains = np.array([self.space.gains[support] for support in supports])
        return supports, np.array([len(support) for support in supports]), gains

    def mode(self) -> Support:
        """Return the best model visited. A tie goes to the smallest."""
        supports, sizes, gains = self.visited()
        return supports[int(np.argmax(self.at(sizes, gains) - _TIE * sizes))]


def degrees_of_freedom(space: ModelSpace) -> int:
    """Return m, the degrees of freedom that the batches, factors and covariates leave."""
    training = space.training
    terms = training.fixed[: len(training.factors.scores) + len(training.data.covariates)]
    batches = len(training.data.outcome.batch_rows())
    return round(space.effective_samples) - batches - int(terms.any(axis=1).sum())


def rank(space: ModelSpace) -> int:
    """Return the most genes that can matter. Removing K factors leaves p genes the rank p − K."""
    if space.is_linear:
        return space.n_genes - len(space.training.factors.scores)
    return space.n_genes


def size_cap(space: ModelSpace) -> int:
    """Return the largest size of a model: half the residual degrees of freedom, or the rank."""
    m = degrees_of_freedom(space)
    return max(min(m // 2, m - 2, rank(space)), 0)


def evidence_for(space: ModelSpace, settings: MapSettings) -> Evidence:
    """Return the Bayes factor for this outcome and these settings."""
    resolved = resolved_g(settings)
    g: GScale = space.effective_samples if resolved == "n" else resolved
    if not space.is_linear:
        return KnownVariance(g)
    if settings.variance is not None:
        return KnownVariance(g, settings.variance)
    return unknown_variance(space, g)


def unknown_variance(space: ModelSpace, g: GScale) -> UnknownVariance:
    """Return the Bayes factor of a linear model whose noise variance is not known."""
    # Where the fixed columns fit the outcome exactly, genes must not explain its rounding errors.
    outcome = space.training.response.value
    least = LEAST_UNEXPLAINED * len(outcome) * float(outcome.var())
    rounding = float(np.square(_OUTCOME_PRECISION * outcome).sum())
    total = max(space.null.deviance, least, rounding, 1e-300)
    return UnknownVariance(g, total, max(degrees_of_freedom(space), 2), space.effective_samples)


def log_prior_for(space: ModelSpace, settings: MapSettings, parameter: float) -> Floats:
    """Return the log prior odds of one model of each size. `parameter` is q or ξ, if needed."""
    p, cap = space.n_genes, size_cap(space)
    if settings.prior == "geometric":
        log_prior = priors.geometric(parameter, p, cap)
    elif settings.prior == "binomial":
        log_prior = priors.binomial(parameter, cap)
    else:
        return priors.classical(settings.prior, space.effective_samples, p, cap)
    if cap == rank(space) and settings.search == "stepwise":
        # All saturated sets of genes are one model. The sampler adds them up by itself.
        log_prior[cap] += priors.log_model_counts(p, cap)[cap]
    return log_prior

"""The posterior over models that the settings define."""

from dataclasses import dataclass

import numpy as np

from farmpipe.config.map import MapSettings
from farmpipe.core.arrays import Floats, Indices
from farmpipe.methods.map import priors
from farmpipe.methods.map.description import resolved_g
from farmpipe.methods.map.evidence import Evidence, GScale, KnownVariance, UnknownVariance
from farmpipe.methods.map.space import ModelSpace, Support


@dataclass(frozen=True)
class Posterior:
    space: ModelSpace
    evidence: Evidence
    log_prior: Floats
    """Of one model of each size, from 0 to the cap."""

    @property
    def cap(self) -> int:
        return len(self.log_prior) - 1

    def at(self, size: Indices | int, gain: Floats | float) -> Floats:
        """The log posterior odds against the empty model."""
        return self.evidence.log_bayes_factor(size, gain) + self.log_prior[size]

    def of(self, support: Support, near: Support = ()) -> float:
        return float(self.at(len(support), self.space.gain(support, near)))

    def visited(self) -> tuple[list[Support], Indices, Floats]:
        """The models fitted so far that are within the cap, with their sizes and gains."""
        supports = [support for support in self.space.gains if len(support) <= self.cap]
        gains = np.array([self.space.gains[support] for support in supports])
        return supports, np.array([len(support) for support in supports]), gains

    def mode(self) -> Support:
        """The best model visited. A tie, which only rounding breaks, goes to the smallest."""
        supports, sizes, gains = self.visited()
        return supports[int(np.argmax(self.at(sizes, gains) - 1e-9 * sizes))]


def freedom(space: ModelSpace) -> int:
    """m: the degrees of freedom that the intercept and the fixed columns leave."""
    return space.n_samples - 1 - int(space.training.fixed.any(axis=1).sum())


def rank(space: ModelSpace) -> int:
    """The most genes that can matter. Removing K factors leaves p genes the rank p − K."""
    return space.n_genes - space.is_linear * len(space.training.factors.scores)


def size_cap(space: ModelSpace) -> int:
    m = freedom(space)
    return max(min(m // 2, m - 2, rank(space)), 0)


def evidence_for(space: ModelSpace, settings: MapSettings) -> Evidence:
    resolved = resolved_g(settings)
    g: GScale = float(space.n_samples) if resolved == "n" else resolved
    if not space.is_linear:
        return KnownVariance(g)
    if settings.variance is not None:
        return KnownVariance(g, settings.variance)
    # Where the fixed columns fit the outcome exactly, genes must not explain its rounding errors.
    outcome = space.training.response.value
    total = max(space.null.deviance, 1e-7 * len(outcome) * float(outcome.var()), 1e-300)
    return UnknownVariance(g, total, max(freedom(space), 2), space.n_samples)


def log_prior_for(space: ModelSpace, settings: MapSettings, parameter: float) -> Floats:
    p, cap = space.n_genes, size_cap(space)
    if settings.prior == "geometric":
        log_prior = priors.geometric(parameter, p, cap)
    elif settings.prior == "binomial":
        log_prior = priors.binomial(parameter, cap)
    else:
        return priors.classical(settings.prior, space.n_samples, p, cap)
    if cap == rank(space) and settings.search == "stepwise":
        # All saturated sets of genes are one model. The sampler adds them up by itself.
        log_prior[cap] += priors.log_model_counts(p, cap)[cap]
    return log_prior

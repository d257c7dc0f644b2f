"""The posterior that a gene's evidence is read from.

MAP selection wants one model that is beyond doubt, and its default prior understates how probable
the other genes are. This one has the same models and fits, with priors under which a stated
probability comes true that often, and with a background of many weak genes at one of
several levels.
"""

from dataclasses import dataclass

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.inference.background import Background
from farmpipe.methods.map import priors
from farmpipe.methods.map.evidence import BayesFactor, UnknownVariance
from farmpipe.methods.map.posterior import Posterior, size_cap, unknown_variance
from farmpipe.methods.map.space import ModelSpace
from farmpipe.solver.losses import derivatives, information

_ONE_MORE_GENE = 0.75
"""The geometric prior's q. It expects three genes, and gives a quarter of its mass to none. A
smaller q favours one gene that resembles the sum of several true ones."""
_EFFECT_VARIANCES = (0.25, 1.0)
"""A gene's effect per SD has either of these prior variances, in units of the noise variance. Most
real effects are of the smaller kind, and the larger keeps a strong one from being taken for
noise."""
_BACKGROUND_VARIANCES = (1e-9, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
"""The levels of the background, in the same unit. The first stands for none."""
_NO_BACKGROUND = 0.75
"""The prior probability of the first level. The others share the rest equally."""
_CURVATURES_LEFT = np.linspace(0, 1, 129) ** 2
"""The shares of the curvature at which the background's cost is tabulated."""


@dataclass(frozen=True)
class _Linear:
    """The mean Bayes factor of several g-priors, times the background's own."""

    parts: list[UnknownVariance]
    of_background: float

    def log_bayes_factor(self, size: Indices | int, gain: Floats | float) -> Floats:
        logs = [part.log_bayes_factor(size, gain) for part in self.parts]
        return np.logaddexp.reduce(logs) - np.log(len(logs)) + self.of_background


@dataclass(frozen=True)
class _Laplace:
    """Laplace's approximation under N(0, 1) priors, with the same information for every gene.

    A better fit leaves less curvature, which is taken to fall in proportion to the deviance.
    """

    information: float
    deviance: float
    """With `information`, that of the model without genes or background."""
    background_gain: float
    background_cost: Floats
    """ln det(I + information × prior variance) of the background, at `_CURVATURES_LEFT`."""

    def log_bayes_factor(self, size: Indices | int, gain: Floats | float) -> Floats:
        gain = np.clip(self.background_gain + np.maximum(gain, 0.0), 0.0, self.deviance)
        left = 1 - gain / self.deviance
        of_background = np.interp(left, _CURVATURES_LEFT, self.background_cost)
        return (gain - size * np.log1p(self.information * left) - of_background) / 2


def sparse_posterior(space: ModelSpace) -> Posterior:
    """Return the posterior over the models of this space, if there is no background."""
    return Posterior(space, _bayes_factor(space, space, np.empty(0)), _log_prior(space))


def gene_posterior(space: ModelSpace, background: Background) -> list[Posterior]:
    """Return the posterior at each level of the background, as odds against one empty model."""
    variances = np.array(_BACKGROUND_VARIANCES)
    chances = np.full(len(variances), (1 - _NO_BACKGROUND) / (len(variances) - 1))
    chances[0] = _NO_BACKGROUND
    spaces = space.beside(background.scores, 1 / np.outer(variances, background.shares))
    strengths, log_prior = _background_information(space, background), _log_prior(space)
    return [
        Posterior(
            level, _bayes_factor(space, level, variance * strengths), log_prior + np.log(chance)
        )
        for level, variance, chance in zip(spaces, variances, chances, strict=True)
    ]


def _log_prior(space: ModelSpace) -> Floats:
    return priors.geometric(_ONE_MORE_GENE, space.n_genes, size_cap(space))


def _background_information(space: ModelSpace, background: Background) -> Floats:
    """Return the eigenvalues of the information on a background of variance 1, given the fixed."""
    columns = np.sqrt(background.shares)[:, None] * background.scores
    design = np.vstack([np.ones(space.n_samples), space.fixed, columns])
    joint = information(space.training.response, design, space.null.score, space.weights)
    first = len(space.null.information)
    shared = joint[:first, first:]
    explained = shared.T @ np.linalg.solve(space.null.information, shared)
    return np.linalg.eigvalsh(joint[first:, first:] - explained).clip(min=0.0)


def _bayes_factor(plain: ModelSpace, level: ModelSpace, strengths: Floats) -> BayesFactor:
    """Weigh the models of `level`, whose background has this information, against no effect."""
    if not plain.is_linear:
        curvature = derivatives(plain.training.response, plain.null.score, plain.weights)[1]
        gain = plain.null.deviance - level.null.deviance
        cost = np.log1p(np.outer(_CURVATURES_LEFT, strengths)).sum(axis=1)
        return _Laplace(float(curvature.sum()), plain.null.deviance, gain, cost)
    scales = [variance * plain.effective_samples for variance in _EFFECT_VARIANCES]
    parts = [unknown_variance(level, g) for g in scales]
    left = parts[0].total / unknown_variance(plain, scales[0]).total
    of_background = -(parts[0].degrees_of_freedom * np.log(left) + np.log1p(strengths).sum()) / 2
    return _Linear(parts, of_background)

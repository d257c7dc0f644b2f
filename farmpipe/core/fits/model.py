"""A fitted model: a linear score in log expression and covariates, its link and its cut-off."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from farmpipe.core.arrays import Floats, Indices, Mask, PerScore
from farmpipe.core.links import Link, LogitLink
from farmpipe.core.rows import evenly_spaced, filled, medians

_BLOCK_VALUES = 2**18
"""Genes are scored about this many values at a time, so that no float64 matrix is formed."""
OFFSET_GENES = 200
"""Enough for a steady median."""
CutoffTarget = Literal["sensitivity", "specificity", "risk"]
"""What a cut-off is chosen for: a key of the config's `decision`."""


@dataclass(frozen=True)
class Cutoff:
    """A sample whose score is at least `score` is called positive."""

    score: float
    target: CutoffTarget
    wanted: float
    """The sensitivity, specificity or risk that was asked for."""
    prevalence: float
    """The share of positives, or of events by the horizon, at which the model's risks hold."""
    spread: float | None = None
    """The SD of the scores of the class whose right calls are asked for, where it is known."""

    def calls(self, score: Floats) -> Mask:
        """Mark the scores that are called positive."""
        return score >= self.score

    def moved(self, shift: float, prevalence: float) -> "Cutoff":
        """Return the cut-off for a model whose scores moved by `shift` to suit another prevalence.

        Sensitivity and specificity do not depend on the prevalence, so their cut-off moves with
        the scores. One for a risk stays at it.
        """
        score = self.score if self.target == "risk" else self.score + shift
        return replace(self, score=score, prevalence=prevalence)


@dataclass(frozen=True)
class Model:
    """score = intercept + Σ weight · clip(gene, lower, upper) + Σ weight · covariate.

    A missing value is replaced by its fill value first. Weights apply to log expression as it is.
    With K classes there are K such scores. The intercept, the weights and all that is made from
    them then have a last axis of length K.
    """

    link: Link
    intercept: PerScore
    genes: Indices
    """(g,) the rows of the expression matrix that the score needs, in ascending order."""
    weights: Floats
    center: Floats
    """(g,) each gene's training mean after filling. It stands for a gene that was not measured."""
    fill: Floats
    """(g,) what stands for a missing value."""
    fills_low: bool
    """Whether a missing value is one too low to detect. Otherwise `fill` is `center`."""
    spread: Floats
    """(g,) each gene's training SD, to judge what a gene carries and how far new data shift."""
    lower: Floats
    upper: Floats
    """(g,) infinite, except in a robust model from a file of format 1."""
    covariate_weights: Floats
    covariate_fill: Floats
    sums_to_zero: bool = False
    """Whether the weights sum to zero, so that an offset common to a sample's genes cancels."""
    pooled: bool = False
    """Whether several cohorts trained it. It then has no platform's intercept, and only ranks."""
    cutoff: Cutoff | None = None
    """What the config's `decision` asked for. Whatever changes the score's meaning must move it."""

    def by_score(self) -> list["Model"]:
        """Return a model for each score: this one, or that of each class against the rest."""
        if not self.link.scored_classes:
            return [self]
        parts = zip(np.ravel(self.intercept), self.weights.T, self.covariate_weights.T, strict=True)
        return [
            replace(
                self,
                link=LogitLink(),
                intercept=float(level),
                weights=of_genes,
                covariate_weights=of_covariates,
            )
            for level, of_genes, of_covariates in parts
        ]

    @property
    def reach(self) -> Floats:
        """(g,) how far one SD of each gene moves the score, or the classes' scores in all."""
        return np.sum([abs(part.weights) for part in self.by_score()], axis=0) * self.spread

    @property
    def shares(self) -> Floats:
        """(g,) each gene's share of the score, by its `reach`."""
        reach = self.reach
        return reach / (reach.sum() or 1.0)

    def score(self, expression: Floats, covariates: Floats) -> Floats:
        """Score (p, n) expression, with the training genes as rows, and (c, n) covariates."""
        score = self.intercept + self.covariate_score(covariates)
        offsets = self._offsets(expression)
        block = 1 + _BLOCK_VALUES // max(expression.shape[1], 1)
        is_bounded = np.isfinite([self.lower, self.upper]).any()
        for start in range(0, len(self.genes), block):
            part = slice(start, start + block)
            measured = expression[self.genes[part]]
            values = filled(measured, self.fill[part])
            if offsets is not None:
                values += np.isnan(measured) * offsets
            if is_bounded:
                np.clip(values, self.lower[part, None], self.upper[part, None], out=values)
            score += values.T @ self.weights[part]
        return score

    def _offsets(self, expression: Floats) -> Floats | None:
        """Return how far each sample's genes lie from `center`, if fill values must follow them.

        Such a model takes samples at any level, where a fixed fill value would stand out.
        """
        if not (self.sums_to_zero or self.pooled) or not len(self.genes):
            return None
        some = evenly_spaced(np.arange(len(self.genes)), OFFSET_GENES)
        return np.nan_to_num(medians(expression[self.genes[some]].T - self.center[some]))

    def score_of_genes(self, expression: Floats) -> Floats:
        """Return the scores that these samples would have with every covariate at its mean."""
        unknown = np.full((len(self.covariate_weights), expression.shape[1]), np.nan)
        return self.score(expression, unknown)

    def covariate_score(self, covariates: Floats) -> Floats:
        """Return what (c, n) covariates add to the scores."""
        return filled(covariates, self.covariate_fill).T @ self.covariate_weights

    def predict(self, score: Floats) -> Floats:
        """Return the value, the positive class's probability, or the risk by the horizon."""
        return self.link.predict(score)

    def breakdown(self, score: Floats, covariates: Floats) -> dict[str, np.ndarray]:
        """Return the scores with what evaluation needs to pool them over models.

        `typical` is the prediction for a sample at the training means, and `gene_score` is what
        the genes add to such a sample's score.
        """
        at_gene_means = self.intercept + self.center @ self.weights
        typical = at_gene_means + self.covariate_fill @ self.covariate_weights
        added = score - self.covariate_score(covariates) - at_gene_means
        return {
            "score": score,
            "predicted": self.predict(score),
            "typical": self.predict(np.full(score.shape, typical)),
            "gene_score": np.where(self.weights.any(axis=0), added, 0.0),
            "high_risk": self.link.is_high_risk(score),
        }

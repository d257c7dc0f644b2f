"""A fitted model: a linear score in log expression and covariates, and its link."""

from dataclasses import dataclass

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.links import Link
from farmpipe.core.rows import filled

_BLOCK_VALUES = 2**18
"""Genes are scored about this many values at a time, so that no float64 matrix is formed."""


@dataclass(frozen=True)
class Model:
    """score = intercept + Σ weight · clip(gene, lower, upper) + Σ weight · covariate.

    A missing value is replaced by its fill value first. Weights apply to log expression as it is.
    """

    link: Link
    intercept: float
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

    def score(self, expression: Floats, covariates: Floats) -> Floats:
        """Score (p, n) expression, with the training genes as rows, and (c, n) covariates."""
        score = self.intercept + self.covariate_score(covariates)
        block = 1 + _BLOCK_VALUES // max(expression.shape[1], 1)
        for start in range(0, len(self.genes), block):
            part = slice(start, start + block)
            values = filled(expression[self.genes[part]], self.fill[part])
            np.clip(values, self.lower[part, None], self.upper[part, None], out=values)
            score += self.weights[part] @ values
        return score

    def covariate_score(self, covariates: Floats) -> Floats:
        """Return what (c, n) covariates add to the scores."""
        return self.covariate_weights @ filled(covariates, self.covariate_fill)

    def predict(self, score: Floats) -> Floats:
        """Return the value, the positive class's probability, or the risk by the horizon."""
        return self.link.predict(score)

    def breakdown(self, score: Floats, covariates: Floats) -> dict[str, np.ndarray]:
        """Return the scores with what evaluation needs to pool them over models.

        `typical` is the prediction for a sample at the training means, and `gene_score` is what
        the genes add to such a sample's score.
        """
        at_gene_means = self.intercept + self.weights @ self.center
        typical = at_gene_means + self.covariate_weights @ self.covariate_fill
        gene_score = np.zeros(len(score))
        if self.weights.any():
            gene_score = score - self.covariate_score(covariates) - at_gene_means
        return {
            "score": score,
            "predicted": self.predict(score),
            "typical": self.predict(np.full(len(score), typical)),
            "gene_score": gene_score,
            "high_risk": self.link.is_high_risk(score),
        }

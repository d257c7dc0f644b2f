"""What every method returns: a frozen model and what explains it."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Indices
from farmpipe.core.missing import filled
from farmpipe.core.outcomes import Kind


@dataclass(frozen=True)
class Model:
    """score = intercept + Σ weight · clip(gene, lower, upper) + Σ weight · covariate.

    A missing value is replaced by its fill value first. Weights apply to log expression as it is.
    """

    kind: Kind
    intercept: float
    genes: Indices
    """(g,) the rows of the expression matrix that the score needs, in ascending order."""
    weights: Floats
    fill: Floats
    """(g,) each gene's training mean."""
    spread: Floats
    """(g,) each gene's training SD, to judge what a gene carries and how far new data shift."""
    lower: Floats
    upper: Floats
    covariate_weights: Floats
    covariate_fill: Floats
    cutoff: float = 0.0
    """Survival: the median training score, above which a sample is called high risk."""
    baseline_survival: float = 1.0
    """Survival: the probability of no event by the horizon at a score of 0."""

    def score(self, expression: Floats, covariates: Floats) -> Floats:
        """(n,) scores from (p, n) expression, with the training genes as rows, and (c, n)."""
        score = self.intercept + self.covariate_weights @ filled(covariates, self.covariate_fill)
        block = 1 + 2**18 // max(expression.shape[1], 1)
        for start in range(0, len(self.genes), block):
            part = slice(start, start + block)
            values = filled(expression[self.genes[part]], self.fill[part])
            np.clip(values, self.lower[part, None], self.upper[part, None], out=values)
            score += self.weights[part] @ values
        return score

    def predict(self, score: Floats) -> Floats:
        """The positive class's probability, the value, or the risk of an event by the horizon."""
        if self.kind == "binary":
            return np.exp(-np.logaddexp(0.0, -score))
        if self.kind == "survival":
            return 1.0 - self.baseline_survival ** np.exp(np.minimum(score, 700.0))
        return score


@dataclass(frozen=True)
class Result:
    model: Model
    selected: Indices
    """(k,) the selected genes, as rows of the expression matrix, in ascending order."""
    coefficients: Floats
    """(k,) their coefficients per SD of the gene."""
    by_size: dict[int, "Result"] = field(default_factory=dict)
    """The method's results when it may select at most so many genes."""
    tables: Callable[[], dict[str, Columns]] = dict
    """Computes the named diagnostics. A column called `gene` holds rows of the matrix."""
    notes: tuple[str, ...] = ()
    """Sentences that a reader of this fit must see, such as that the classes were separated."""

"""What every method returns: a model and what explains it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Indices, Mask, PerScore
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.model import Model
from farmpipe.core.links import Link


class BatchTerms(NamedTuple):
    """The fields of a `Model` in which one training batch differs from the frozen model."""

    link: Link
    intercept: PerScore
    center: Floats
    fill: Floats
    covariate_fill: Floats


class FoldScores(NamedTuple):
    """What the models of a method's own folds say of the m training samples that it used."""

    samples: Indices
    """(m,) their positions among the training samples."""
    held_out: Mask
    """(folds, m)"""
    scores: Floats
    """(folds, m)"""


@dataclass(frozen=True)
class Result:
    model: Model
    """It has one intercept, and needs no batch."""
    selected: Indices
    """(k,) the selected genes, as rows of the expression matrix, in ascending order."""
    coefficients: Floats
    """(k,) their coefficients per SD of the gene. For K classes (k, K), 0 where not selected."""
    by_size: dict[int, "Result"] = field(default_factory=dict)
    """The method's results when it may select at most so many genes."""
    tables: Callable[[], dict[str, Columns]] = dict
    """Computes the diagnostics that `storage.tables.FIT` declares. Genes are row numbers."""
    notes: tuple[str, ...] = ()
    """Sentences that a reader of this fit must see, such as that the classes were separated."""
    batch_terms: dict[int, BatchTerms] = field(default_factory=dict)
    """By the code of each training batch."""
    fold_scores: Callable[[], FoldScores] | None = None
    """Computes them, for a method of one score that was tuned by cross-validation."""

    @property
    def genes_to_read(self) -> Indices:
        """The rows of the expression matrix that a score needs."""
        return self.model.genes

    @property
    def by_batch(self) -> dict[int, Model]:
        """The model as it applies to further samples of each training batch."""
        return {
            code: replace(self.model, pooled=False, **terms._asdict())
            for code, terms in self.batch_terms.items()
        }

    def breakdown(self, samples: Dataset) -> dict[str, np.ndarray]:
        """Return `Model.breakdown` of test samples, each by its batch's model if it has one."""
        if not self.batch_terms:
            score = self.model.score(samples.expression, samples.covariates)
            return self.model.breakdown(score, samples.covariates)
        models, parts = self.by_batch, []
        batches, needed = samples.outcome.batch_rows(), samples.expression[self.model.genes]
        for code, rows in batches.items():
            model = replace(models.get(code, self.model), genes=np.arange(len(needed)))
            covariates = samples.covariates[:, rows]
            score = model.score(needed.take(rows, axis=1), covariates)
            parts.append(model.breakdown(score, covariates))
        order = np.argsort(np.concatenate(list(batches.values())))
        return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}

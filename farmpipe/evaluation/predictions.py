"""One method's predictions for samples that it was not trained on."""

from dataclasses import dataclass

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Indices, Mask
from farmpipe.core.missing import filled
from farmpipe.core.result import Model
from farmpipe.evaluation.metrics import Truth

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Predictions:
    """A row for each split and test sample. A validation cohort is a single split.

    A model's intercept follows its training samples, and so leans away from its test samples.
    Pooled over splits, raw scores would make a model without signal look worse than chance.
    `typical` and `gene_score` let whatever pools them take that lean out.
    """

    split: Indices
    sample: Indices
    observed: Floats
    weight: Floats
    score: Floats
    predicted: Floats
    typical: Floats
    """What the split's model predicts for a sample at the training means."""
    gene_score: Floats
    """What the genes add to the score of a sample at the training means."""
    high_risk: Mask

    def by_sample(self, values: Floats | Mask) -> Floats:
        """Each sample's mean over the splits that held it out, in the order of `samples`."""
        counts = np.bincount(self.sample)
        return np.bincount(self.sample, values)[counts > 0] / counts[counts > 0]

    @property
    def samples(self) -> Indices:
        return np.flatnonzero(np.bincount(self.sample))


def prediction_rows(
    model: Model, score: Floats, covariates: Floats, truth: Truth, samples: Indices, split: int = 0
) -> Columns:
    """The columns of `Predictions` for the scores of one model."""
    without_covariates = model.intercept + model.weights @ model.fill
    clinical = model.covariate_weights @ filled(covariates, model.covariate_fill)
    typical = without_covariates + model.covariate_weights @ model.covariate_fill
    return {
        "split": np.full(len(score), split),
        "sample": samples,
        "observed": truth.observed,
        "weight": truth.weight,
        "score": score,
        "predicted": model.predict(score),
        "typical": model.predict(np.full(len(score), typical)),
        "gene_score": (score - clinical - without_covariates) * model.weights.any(),
        "high_risk": is_high_risk(model, score),
    }


def is_high_risk(model: Model, score: Floats) -> Mask:
    """A score at the cut-off, which is common with categorical covariates, is low risk."""
    return score > model.cutoff + _ROUNDING

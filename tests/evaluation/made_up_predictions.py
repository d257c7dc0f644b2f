"""Held-out predictions that no model made."""

import numpy as np

from farmpipe.evaluation.measures.predictions import Predictions


def one_split(observed, score, predicted=None, weight=None, typical=0.5):
    """Predictions made up for each sample once."""
    n = len(score)
    return Predictions(
        split=np.zeros(n, dtype=int),
        sample=np.arange(n),
        observed=observed,
        weight=np.ones(n) if weight is None else weight,
        score=score,
        predicted=1 / (1 + np.exp(-score)) if predicted is None else predicted,
        typical=np.full(n, typical),
        gene_score=score,
        high_risk=score > 0,
    )


def repeated(predictions, times):
    """The same predictions in each of several splits."""
    columns = {name: np.tile(values, times) for name, values in vars(predictions).items()}
    return Predictions(**columns | {"split": np.arange(times).repeat(len(predictions.split))})

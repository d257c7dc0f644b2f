"""How well each of several classes is told from the rest, and what it is mistaken for."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Indices, Mask
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcome_base import Truth
from farmpipe.core.within import members
from farmpipe.evaluation.measures.comparison import Comparison
from farmpipe.evaluation.measures.intervals import metric_columns
from farmpipe.evaluation.measures.metrics import SampleSize, measure
from farmpipe.evaluation.measures.predictions import Predictions
from farmpipe.evaluation.measures.resampling import Bootstrap, Resampling
from farmpipe.evaluation.tables.calls import call_columns


def class_row(
    method: str, own: Predictions, called: Mask | None, data: Dataset, resampling: Resampling
) -> dict[str, float]:
    """Return one class's AUC against the rest and, if samples are `called`, how often rightly."""
    counts, values = resampling.counts if isinstance(resampling, Bootstrap) else None, []
    for rows in members(own.split, len(own.split)):
        outcome, score = data.outcome.take(own.sample[rows]), own.score[rows]
        truth = Truth(own.observed[rows], own.weight[rows])
        values.append(measure(outcome, truth, score, score, counts, ["auc"])["auc"])
    size = SampleSize.of(data, np.ones(len(data), dtype=bool))
    auc = Comparison(["auc"], {}, resampling, size).summarise(
        method, {"auc": np.concatenate(values)}
    )
    row = {"samples": int(data.outcome.value.sum()), **metric_columns(auc)}
    if called is not None:
        row |= call_columns(own, called, data.group_codes(), resampling)
    return row


def confusion(predictions: Predictions, called: Indices, classes: Sequence[str]) -> pd.DataFrame:
    """Divide the tested samples of each class as its calls in all splits are divided."""
    calls, names = np.zeros((len(classes), len(classes))), np.array(classes, dtype=object)
    observed = predictions.observed.astype(int)
    np.add.at(calls, (observed, called), 1)
    present = calls.any(axis=1)
    shares = calls[present] / calls[present].sum(axis=1, keepdims=True)
    tested = np.unique(predictions.sample, return_index=True)[1]
    sizes = np.unique(observed[tested], return_counts=True)[1]
    return pd.DataFrame(
        {
            "observed": np.repeat(names[present], len(classes)),
            "predicted": np.tile(names, len(shares)),
            "samples": (shares * sizes[:, None]).ravel(),
            "share": shares.ravel(),
        }
    )

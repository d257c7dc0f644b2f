"""How well each of several classes is told from the rest, and what it is mistaken for."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Indices, Mask
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcome_base import Truth
from farmpipe.core.within import members
from farmpipe.evaluation.calls import call_columns
from farmpipe.evaluation.comparison import Comparison
from farmpipe.evaluation.intervals import metric_columns
from farmpipe.evaluation.metrics import SampleSize, measure
from farmpipe.evaluation.predictions import Predictions
from farmpipe.evaluation.resampling import Bootstrap, Resampling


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
    """Count the samples of each class by their calls. One with several is shared among them."""
    counts, names = np.zeros((len(classes), len(classes))), np.array(classes, dtype=object)
    shares = 1 / np.bincount(predictions.sample)[predictions.sample]
    np.add.at(counts, (predictions.observed.astype(int), called), shares)
    present = counts.any(axis=1)
    counts = counts[present]
    return pd.DataFrame(
        {
            "observed": np.repeat(names[present], len(classes)),
            "predicted": np.tile(names, len(counts)),
            "samples": counts.ravel(),
            "share": (counts / counts.sum(axis=1, keepdims=True)).ravel(),
        }
    )

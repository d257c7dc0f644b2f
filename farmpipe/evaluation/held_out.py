"""What one split's test samples say about a fit."""

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Mask
from farmpipe.core.cohort import Cohort
from farmpipe.core.dataset import Dataset
from farmpipe.core.result import Model, Result
from farmpipe.evaluation.metrics import measure, truth_of
from farmpipe.evaluation.predictions import prediction_rows
from farmpipe.evaluation.splits import Split
from farmpipe.evaluation.tables import concatenate

OWN_SIZE = 0
"""The `limit` of the model whose size the method chose itself."""


class HeldOut:
    def __init__(self, data: Dataset, split: Split, index: int, normalises: Mask) -> None:
        self._index, self._samples, self._normalises = index, split.test, normalises
        self._test = data.take(split.test)
        self._truth = truth_of(self._test.outcome, data.outcome.take(split.train))

    def tables(self, result: Result) -> dict[str, Columns]:
        """`predictions` and `selected` of the result, and `metrics` of each of its sizes too."""
        score = self._score(result.model)
        metrics = [self._metrics(OWN_SIZE, result, score)] + [
            self._metrics(limit, smaller, self._score(smaller.model))
            for limit, smaller in result.by_size.items()
        ]
        return {
            "predictions": prediction_rows(
                result.model, score, self._test.covariates, self._truth, self._samples, self._index
            ),
            "metrics": concatenate(metrics),
            "selected": {
                "split": np.full(len(result.selected), self._index),
                "gene": result.selected.astype(np.int64),
            },
        }

    def _score(self, model: Model) -> Floats:
        return model.score(self._test.expression, self._test.covariates)

    def _metrics(self, limit: int, result: Result, score: Floats) -> Columns:
        model, once = result.model, np.ones((1, len(score)))
        to_measure = len(model.genes)
        if to_measure:
            to_measure += np.count_nonzero(self._normalises) - self._normalises[model.genes].sum()
        return {
            "split": [self._index],
            "limit": [limit],
            "size": [len(result.selected)],
            "genes_to_measure": [to_measure],
        } | measure(self._truth, score, model.predict(score), once)


def normalisation_mask(cohort: Cohort) -> Mask:
    """Marks the genes that counts are normalised by: the matrix's rows, then any outside it."""
    outside = set(cohort.coding.normalisation_genes)
    inside = [gene in outside for gene in cohort.genes]
    return np.array(inside + [True] * (len(outside) - sum(inside)), dtype=bool)

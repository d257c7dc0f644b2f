"""Fit an estimator with scikit-learn's interface, and score samples as a linear model does.

Its output stands as the one gene of a linear model, which gives it a link and the batches' levels.
It learns several classes in its own way, and has an output for each.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.dataset import Dataset
from farmpipe.core.errors import InputError
from farmpipe.core.fits.factors import no_factors
from farmpipe.core.fits.result import Result
from farmpipe.core.fits.standardized import no_genes
from farmpipe.core.gene_lists import ListedGene
from farmpipe.core.outcomes import Outcome
from farmpipe.methods.compared.loading import seeded
from farmpipe.methods.compared.signatures import usable_rows, with_slope
from farmpipe.methods.each_class import as_one, without_selection
from farmpipe.methods.training_set import TrainingSet
from farmpipe.preprocess.standardize import standardize_training

SLOPE_FOLDS = 5
"""Of the cross-validation that puts an output on the scale of log odds or log hazards."""
_CERTAIN = 1e-15
"""Keeps the log odds of a probability of 0 or 1 finite."""


@dataclass(frozen=True, kw_only=True)
class EstimatorResult(Result):
    """Its `model` scores the estimator's output, and `selected` are the genes that this reads."""

    output: Callable[[Dataset], Floats]

    @property
    def genes_to_read(self) -> Indices:
        return self.selected

    def breakdown(self, samples: Dataset) -> dict[str, np.ndarray]:
        return super().breakdown(_as_gene(self.output(samples), samples.outcome))


@dataclass(frozen=True)
class Learner:
    """One row's estimator, whose faults come out as messages."""

    name: str
    new: Callable[[], Any]
    seed: int

    def fit(self, features: Floats, outcome: Outcome) -> Any:
        """Fit (n, features), with the censoring weights if there are any and it takes them."""
        estimator, weights, options = seeded(self.new(), self.seed), outcome.sample_weights(), {}
        if np.ptp(weights) and "sample_weight" in inspect.signature(estimator.fit).parameters:
            options["sample_weight"] = weights
        with self._explained():
            estimator.fit(features, outcome.estimator_target(), **options)
        return estimator

    def output(self, fitted: Any, features: Floats, outcome: Outcome) -> Floats:
        """Return its log odds if it has probabilities, else its decision values or predictions.

        There is a row for each of the outcome's targets.
        """
        with self._explained():
            if hasattr(fitted, "predict_proba"):
                shares = np.asarray(fitted.predict_proba(features))
                others = shares @ (1 - np.eye(shares.shape[1]))
                values = np.log(np.maximum(shares, _CERTAIN)) - np.log(np.maximum(others, _CERTAIN))
            else:
                values = getattr(fitted, "decision_function", fitted.predict)(features)
            values = np.asarray_chkfinite(values, dtype=np.float64).reshape(len(features), -1).T
            if classes := outcome.scored_classes:
                return _of_classes(values, fitted, len(classes))
            return values[-1:]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise InputError(
                f"In compare, the estimator of {self.name} failed with {type(error).__name__}: "
                f"{str(error).strip().rstrip('.')}. Change its params, or remove the entry."
            ) from error


def fit_estimator(training: TrainingSet, learner: Learner, listed: Sequence[ListedGene]) -> Result:
    """Fit the standardised genes, or those listed, followed by the covariates."""
    rows, outcome = usable_rows(training, listed), training.data.outcome
    genes = np.unique(np.concatenate(rows)) if listed else np.arange(len(training.candidates))
    if not len(genes):
        return without_selection(training)

    def features(samples: Dataset) -> Floats:
        values, fixed = training.columns_of(samples, genes)
        return np.vstack([values, fixed[: len(samples.covariates)]]).T

    seen = features(training.data)
    fitted = learner.fit(seen, outcome)
    targets = [target.outcome for target in training.by_target()]
    if hasattr(fitted, "predict_proba") or not outcome.predicts_risk:
        parts = list(map(_as_it_is, learner.output(fitted, seen, outcome), targets))
    else:
        unseen = np.empty((len(targets), len(seen)))
        for kept, held_out in zip(*training.folds(SLOPE_FOLDS, learner.seed), strict=True):
            inner = learner.fit(seen[kept], outcome.take(np.flatnonzero(kept)))
            unseen[:, held_out] = learner.output(inner, seen[held_out], outcome)
        parts = [with_slope(*_on_output(*pair)) for pair in zip(unseen, targets, strict=True)]
    linear = as_one(training, [_on_row(part, row) for row, part in enumerate(parts)])
    read = training.scaled.genes[genes[_is_read(fitted, seen.shape[1])[: len(genes)]]]
    return EstimatorResult(
        linear.model,
        read,
        np.full(len(read), np.nan),
        batch_terms=linear.batch_terms,
        output=lambda samples: learner.output(fitted, features(samples), outcome),
    )


def _of_classes(values: Floats, fitted: Any, count: int) -> Floats:
    """Return a row for each of `count` classes, of which its training samples may lack some."""
    known = np.asarray(fitted.classes_)
    if not hasattr(fitted, "predict_proba") and not hasattr(fitted, "decision_function"):
        values = 1.0 * (values == known[:, None])
    elif len(values) == 1:
        values = np.vstack([-values, values])
    rows = np.full((count, values.shape[1]), np.log(_CERTAIN))
    rows[known] = values
    return rows


def _on_row(result: Result, row: int) -> Result:
    """Return the result of one output, for a matrix in which that is this row."""
    model = replace(result.model, genes=result.model.genes + row)
    return replace(result, model=model, selected=result.selected + row)


def _as_it_is(output: Floats, outcome: Outcome) -> Result:
    """Return the model whose score is the output, plus how each batch's level differs."""
    training = _on_output(output, outcome)[0]
    levels = without_selection(training)
    typical = np.array([output.mean()])
    common = levels.model.intercept
    model = replace(
        levels.model,
        intercept=0.0,
        genes=np.arange(1),
        weights=np.ones(1),
        center=typical,
        fill=typical,
        spread=np.array([output.std()]),
        lower=np.array([-np.inf]),
        upper=np.array([np.inf]),
    )
    terms = {
        code: batch._replace(intercept=batch.intercept - common, center=typical, fill=typical)
        for code, batch in levels.batch_terms.items()
    }
    return replace(levels, model=model, batch_terms=terms)


def _on_output(output: Floats, outcome: Outcome) -> tuple[TrainingSet, Indices, Floats]:
    """Return the training set whose one gene is the output, if it varies, with row and weight."""
    data, scaled = _as_gene(output, outcome), no_genes(len(output))
    if any(np.ptp(output[rows].round(9)) for rows in outcome.batch_rows().values()):
        scaled = standardize_training(data, robust=False)
    training = TrainingSet(data, scaled, no_factors(scaled.values))
    return training, scaled.genes, np.ones(len(scaled.genes))


def _as_gene(output: Floats, outcome: Outcome) -> Dataset:
    return Dataset(np.atleast_2d(output), outcome, np.empty((0, len(outcome))))


def _is_read(fitted: Any, features: int) -> np.ndarray:
    """Mark the features that a linear estimator gives a weight, and all of any other."""
    weighted = (np.atleast_2d(getattr(fitted, "coef_", ())) != 0).any(axis=0)
    return weighted if len(weighted) == features else np.ones(features, dtype=bool)

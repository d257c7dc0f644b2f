"""Fit a given list of genes: by ridge, or with its published weights and a fitted slope."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Indices
from farmpipe.core.fits.result import Result
from farmpipe.core.gene_lists import ListedGene
from farmpipe.methods.each_class import fit_each_class, without_selection
from farmpipe.methods.training_set import TrainingSet
from farmpipe.solver.losses import is_least_squares
from farmpipe.solver.regression import VAGUE, WEAKLY_INFORMATIVE, regress

REVERSED = (
    "Its score runs against its published direction in these samples. That direction was kept, "
    "so it does no better than chance. If it was made for the opposite class, or a high score "
    "means a good outcome, reverse the signs of its weights."
)
_LEAST_SLOPE = 1e-4
"""Per SD of a score. It keeps the order of the samples, and all but leaves their predictions."""
_NO_SPREAD = 1e-6
"""Of the weights' size. Genes that cancel leave a score with no more than rounding error."""


def usable_rows(training: TrainingSet, listed: Sequence[ListedGene]) -> list[Indices]:
    """Return each gene's rows among the standardised genes, which lack those unfit for use."""
    places = {row: place for place, row in enumerate(training.scaled.genes.tolist())}
    return [
        np.array([places[row] for row in gene.rows if row in places], dtype=int) for gene in listed
    ]


def listed_table(listed: Sequence[ListedGene], rows: Sequence[Indices]) -> dict[str, Columns]:
    """Return the table that says which of the genes a fit could use."""
    used = np.array([len(own) > 0 for own in rows], dtype=bool)
    fitted = np.array([gene.weight is None for gene in listed], dtype=bool)
    return {"listed": {"name": [gene.name for gene in listed], "used": used, "fitted": fitted}}


def signature(training: TrainingSet, listed: Sequence[ListedGene]) -> Result:
    """Fit the genes that the training set has. Without any, the covariates are fitted alone."""
    rows = usable_rows(training, listed)
    genes = np.unique(np.concatenate(rows))
    if not len(genes):
        result = without_selection(training)
    elif listed[0].weight is None:
        result = fit_each_class(training, lambda own: _by_ridge(own, genes))
    else:
        weights = np.zeros(len(training.candidates))
        for gene, own in zip(listed, rows, strict=True):
            weights[own] += (gene.weight or 0.0) / max(len(own), 1)  # Probes are averaged.
        # Among several classes, a published score rises with some and falls with the others.
        signed = training.data.outcome.kind != "multiclass"
        result = fit_each_class(
            training, lambda own: with_slope(own, genes, weights[genes], signed)
        )
    return replace(result, tables=lambda: listed_table(listed, rows))


def _by_ridge(training: TrainingSet, genes: Indices) -> Result:
    fits = training.ridge.fit(training.candidates, genes[None])
    return training.result(fits.intercepts[0], fits.fixed[0], genes, fits.coefficients[0])


def with_slope(
    training: TrainingSet, genes: Indices, weights: Floats, positive: bool = True
) -> Result:
    """Fit the intercept and the slope of Σ weight × log expression, with the covariates.

    It is kept `positive`, or a signature that fails could turn into one that seems to work.
    """
    per_sd = weights * training.scaled.scale[genes]
    score = per_sd @ training.candidates[genes]
    if (spread := score.std()) <= _NO_SPREAD * np.linalg.norm(per_sd):
        return without_selection(training)
    response, fixed, score = training.response, training.fixed, score / spread
    least, prior = _LEAST_SLOPE, WEAKLY_INFORMATIVE
    if is_least_squares(response.loss):
        least, prior = _LEAST_SLOPE * response.value.std(), VAGUE
    priors = np.append(np.full(len(fixed), training.fixed_ridge), prior)
    fit = regress(response, np.vstack([fixed, score]), training.weights, priors)
    on_fixed, slope = fit.coefficients[:-1], fit.coefficients[-1]
    has_direction = training.data.outcome.comparable(training.data.group_codes())[1] > 0
    notes = (REVERSED,) if positive and slope < 0 and has_direction else ()
    if positive and slope < least:
        fit = regress(response, fixed, training.weights, training.fixed_ridge, offset=least * score)
        on_fixed, slope = fit.coefficients, least
    result = training.result(fit.intercept, on_fixed, genes, slope * per_sd / spread)
    return replace(result, notes=result.notes + notes)

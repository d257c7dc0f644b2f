"""Fit a given list of genes: by ridge, or with given weights and a fitted slope."""

from collections.abc import Sequence

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.fits.result import Result
from farmpipe.core.gene_lists import ListedGene
from farmpipe.methods.each_class import fit_each_class, without_selection
from farmpipe.methods.training_set import TrainingSet
from farmpipe.solver.losses import is_least_squares
from farmpipe.solver.regression import VAGUE, WEAKLY_INFORMATIVE, regress

_LEAST_SLOPE = 1e-4
"""Per SD of a score. It keeps the order of the samples, and all but leaves their predictions."""
_NO_SPREAD = 1e-6
"""Of the weights' size. Genes that cancel leave a score with no more than rounding error."""


def usable_rows(training: TrainingSet, listed: Sequence[ListedGene]) -> list[Indices]:
    """Return each gene's rows among the standardised genes, which lack those unfit for use."""
    genes = training.scaled.genes
    places = training.once("places", lambda: {row: i for i, row in enumerate(genes.tolist())})
    return [
        np.array([places[row] for row in gene.rows if row in places], dtype=int) for gene in listed
    ]


def signature(training: TrainingSet, listed: Sequence[ListedGene], is_mean: bool) -> Result:
    """Fit the genes that the training set has. Without any, the covariates are fitted alone.

    A mean of z-scores takes the SDs of the training samples here, as every fit does.
    """
    rows = usable_rows(training, listed)
    genes = np.unique(np.concatenate(rows))
    if not len(genes):
        return without_selection(training)
    if listed[0].weight is None:
        return fit_each_class(training, lambda target: _by_ridge(target, genes))
    weights, scale = np.zeros(len(training.candidates)), training.scaled.scale
    for gene, probes in zip(listed, rows, strict=True):
        if len(probes):
            # Probes are averaged, and a z-score is that of their average.
            unit = (scale[probes] @ training.candidates[probes]).std() if is_mean else len(probes)
            weights[probes] += (gene.weight or 0.0) / (unit or np.inf)
    signed = not training.data.outcome.scored_classes
    return fit_each_class(
        training, lambda target: with_slope(target, genes, weights[genes], signed)
    )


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
    if positive and slope < least:
        fit = regress(response, fixed, training.weights, training.fixed_ridge, offset=least * score)
        on_fixed, slope = fit.coefficients, least
    return training.result(fit.intercept, on_fixed, genes, slope * per_sd / spread)

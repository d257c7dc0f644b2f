"""Blend: ridge on the leading principal components with lasso genes on top, and a marginal score.

FarmSelect keeps a few factors unpenalised and drops the rest. Blend softens that cut-off: every
leading component enters, under the penalty that ridge regression on the genes would give it.
A gene that hardly varies is mostly noise of measurement, so less is expected of it.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Columns, Floats
from farmpipe.core.factors import Factors
from farmpipe.core.result import Result
from farmpipe.methods.marginal import fit_marginal
from farmpipe.methods.training_set import TrainingSet
from farmpipe.preprocess.factors import principal_components
from farmpipe.solver.cross_validation import cross_validate
from farmpipe.solver.folds import Folds
from farmpipe.solver.losses import derivatives, is_least_squares
from farmpipe.solver.penalties import PENALTIES
from farmpipe.solver.regression import regress
from farmpipe.solver.working_set import Design

COMPONENTS = 80
"""How many principal components stand in for the genes under the ridge. Set by trial."""
SIGNAL_TO_NOISE = (0.2, 1.0, 5.0)
"""What each ridge expects: the variance of the dense signal over that of one sample's noise.

They were set by trial.
"""
NOISE = 1.0
"""The variance of measurement, in median variances: most genes of a matrix show little else."""
TEMPERATURE = 8.0
"""A fit that is worse by this much held-out deviance counts 1/e as much. Set by trial."""
MARGINAL_TEMPERATURE = 32.0
"""The same between the marginal score and the rest. It is higher, since they err differently."""
_LEAST_WEIGHT = 0.01
"""A fit with a smaller share of the best one's weight is left out, and so are its genes."""
# An average of scores needs fewer digits than a reported coefficient does.
_LASSO = PENALTIES["lasso"]._replace(tolerance=1e-7)


class DenseFit(NamedTuple):
    intercept: float
    fixed: Floats
    weights: Floats
    """(p,) on the standardised genes: through the components and tests, plus `sparse`."""
    sparse: Floats
    """(p,) the selected genes' own coefficients."""


class Blended(NamedTuple):
    fit: DenseFit
    unexplained: float
    """The best fit's held-out deviance as a share of the deviance without genes, at most 1."""
    tables: dict[str, Columns]


class _Part(NamedTuple):
    """One of the fits that are averaged, with its row of the table."""

    name: str
    fit: DenseFit
    loss: float
    components: float
    genes: int


def blend(training: TrainingSet, folds: Folds) -> Result:
    """Fit the blend. Its selected genes are those that the lasso adds to the components."""
    fit, _, tables = fit_blend(training, folds)
    weights, selected = fit.weights, np.flatnonzero(fit.sparse)
    return replace(
        training.result(fit.intercept, fit.fixed, np.arange(len(weights)), weights),
        selected=training.scaled.genes[selected],
        coefficients=weights[selected],
        tables=tables.copy,
    )


def reliability(training: TrainingSet, noise: float) -> Floats:
    """Return each gene's variance over itself plus `noise` times the median variance.

    On a log scale, the noise of measurement is much the same for all genes.
    """
    variances = np.square(training.scaled.scale)
    return variances / (variances + noise * np.median(variances))


def fit_blend(training: TrainingSet, folds: Folds) -> Blended:
    """Average the lasso, the ridges and the marginal score, and tabulate what each counts for."""
    emphasis = np.sqrt(reliability(training, NOISE))
    null = regress(training.response, training.fixed, training.weights, training.fixed_ridge)
    curvature = derivatives(training.response, null.score, training.weights)[1].mean()
    parts = [
        # This one treats all genes alike, in case the signal is in one that varies little.
        _lasso(training, folds),
        *_ridges(training, folds, emphasis, curvature),
        _marginal(training, folds, emphasis),
    ]
    n, loss = len(training.data), np.array([part.loss for part in parts])
    if is_least_squares(training.response.loss):
        deviance = n * np.log(np.maximum(loss, np.finfo(float).tiny))
    else:
        deviance = n * loss
    sides = _shares(np.array([deviance[:-1].min(), deviance[-1]]), MARGINAL_TEMPERATURE)
    weight = np.append(sides[0] * _shares(deviance[:-1], TEMPERATURE), sides[1])
    table = {
        "fit": [part.name for part in parts],
        "components": [part.components for part in parts],
        "genes": [part.genes for part in parts],
        "loss": loss,
        "weight": weight,
    }
    fits = (part.fit for part in parts)
    average = DenseFit(*(weight @ np.array(field) for field in zip(*fits, strict=True)))
    return Blended(average, min(n * loss.min() / (null.deviance or 1.0), 1.0), {"blend": table})


def blend_without_genes(training: TrainingSet) -> Blended:
    """Return the fit of the fixed columns alone, as a blend."""
    null = regress(training.response, training.fixed, training.weights, training.fixed_ridge)
    nothing = np.zeros(len(training.candidates))
    return Blended(DenseFit(null.intercept, null.coefficients, nothing, nothing), 1.0, {})


def _shares(deviance: Floats, temperature: float) -> Floats:
    weight = np.exp((deviance.min() - deviance) / temperature)
    weight[weight < _LEAST_WEIGHT] = 0
    return weight / weight.sum()


def _lasso(training: TrainingSet, folds: Folds) -> _Part:
    fit, loss = _tuned(training.design, training.weights, folds)
    return _Part("Lasso", fit, loss, components=0.0, genes=int(np.count_nonzero(fit.sparse)))


def _ridges(
    training: TrainingSet, folds: Folds, emphasis: Floats, curvature: float
) -> Iterator[_Part]:
    """Cross-validate the lasso beside the components, for each strength of their ridge."""
    n, q = len(training.data), len(training.fixed)
    components = training.once("components", lambda: _components(training, emphasis))
    # A component's share of the variance is also its share of the expected signal.
    share = components.eigenvalues[: len(components.scores)] / (n * emphasis @ emphasis)
    fixed = np.vstack([training.fixed, components.scores])
    for signal_to_noise in SIGNAL_TO_NOISE:
        prior_variance = signal_to_noise * share / curvature
        ridge = np.append(np.full(q, training.fixed_ridge), 1 / prior_variance)
        design = training.design._replace(fixed=fixed, ridge=ridge, emphasis=emphasis)
        fit, loss = _tuned(design, training.weights, folds)
        dense = emphasis * components.gene_weights(fit.fixed[q:])
        information = n * curvature * prior_variance
        yield _Part(
            "Ridge",
            fit._replace(fixed=fit.fixed[:q], weights=dense + fit.sparse),
            loss,
            components=(information / (1 + information)).sum(),
            genes=int(np.count_nonzero(fit.sparse)),
        )


def _components(training: TrainingSet, emphasis: Floats) -> Factors:
    emphasised = training.candidates * emphasis.astype(np.float32)[:, None]
    return principal_components(emphasised, COMPONENTS, training.data.outcome.weights)


def _marginal(training: TrainingSet, folds: Folds, emphasis: Floats) -> _Part:
    intercept, fixed, weights, loss = fit_marginal(training, folds, emphasis)
    fit = DenseFit(intercept, fixed, weights, np.zeros(len(weights)))
    effective = np.abs(weights).sum() ** 2 / (weights @ weights or 1.0)
    return _Part("Marginal", fit, loss, components=0.0, genes=round(effective))


def _tuned(design: Design, weights: Floats, folds: Folds) -> tuple[DenseFit, float]:
    """Return the lasso fit with the least held-out loss, and that loss."""
    tuned = cross_validate(design, weights, folds, _LASSO)
    step, sparse = tuned.solution(tuned.best), np.zeros(len(design.genes))
    sparse[step.genes] = step.coefficients
    return DenseFit(step.intercept, step.fixed, sparse, sparse), tuned.loss[tuned.best]

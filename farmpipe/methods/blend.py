"""Blend: ridge on the leading principal components, with lasso genes on top.

FarmSelect keeps a few factors unpenalised and drops the rest. Blend softens that cut-off: every
leading component enters, under the penalty that ridge regression on the genes would give it.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Columns, Floats
from farmpipe.core.factors import Factors
from farmpipe.core.result import Result
from farmpipe.methods.training_set import TrainingSet
from farmpipe.preprocess.factors import principal_components
from farmpipe.solver.cross_validation import cross_validate
from farmpipe.solver.folds import Folds
from farmpipe.solver.losses import derivatives, is_least_squares
from farmpipe.solver.penalties import PENALTIES
from farmpipe.solver.regression import regress

COMPONENTS = 80
"""How many principal components stand in for the genes under the ridge. Set by trial."""
SIGNAL_TO_NOISE = (0.0, 0.2, 1.0, 5.0)
"""What each ridge expects: the variance of the dense signal over that of one sample's noise.

The first is the plain lasso, and the others were set by trial.
"""
TEMPERATURE = 8.0
"""A fit that is worse by this much held-out deviance counts 1/e as much. Set by trial."""
_LEAST_WEIGHT = 0.01
"""A fit with a smaller share of the best one's weight is left out, and so are its genes."""
# An average of scores needs fewer digits than a reported coefficient does.
_LASSO = PENALTIES["lasso"]._replace(tolerance=1e-7)


class DenseFit(NamedTuple):
    intercept: float
    fixed: Floats
    weights: Floats
    """(p,) on the standardised genes: through the components, plus `sparse`."""
    sparse: Floats
    """(p,) the selected genes' own coefficients."""


class Blended(NamedTuple):
    fit: DenseFit
    unexplained: float
    """The best fit's held-out deviance as a share of the deviance without genes, at most 1."""
    table: Columns


def blend(training: TrainingSet, folds: Folds) -> Result:
    """Fit the blend. Its selected genes are those that the lasso adds to the components."""
    fit, _, table = fit_blend(training, folds)
    weights, selected = fit.weights, np.flatnonzero(fit.sparse)
    return replace(
        training.result(fit.intercept, fit.fixed, np.arange(len(weights)), weights),
        selected=training.scaled.genes[selected],
        coefficients=weights[selected],
        tables=lambda: {"blend": table},
    )


def fit_blend(training: TrainingSet, folds: Folds) -> Blended:
    """Average the fits at each ridge strength, and tabulate what each counts for."""
    components = principal_components(training.candidates, COMPONENTS)
    null = regress(training.response, training.fixed, training.weights, training.fixed_ridge)
    curvature = derivatives(training.response, null.score, training.weights)[1].mean()
    # A component's share of the variance is also its share of the expected signal.
    share = components.eigenvalues[: len(components.scores)] / training.candidates.size
    prior_variances = np.outer(SIGNAL_TO_NOISE, share) / curvature
    tuned = [_fit(training, folds, components, variance) for variance in prior_variances]
    fits, losses = zip(*tuned, strict=True)
    n, loss = len(training.data), np.array(losses)
    if is_least_squares(training.response.loss):
        deviance = n * np.log(np.maximum(loss, np.finfo(float).tiny))
    else:
        deviance = n * loss
    weight = np.exp((deviance.min() - deviance) / TEMPERATURE)
    weight[weight < _LEAST_WEIGHT] = 0
    weight /= weight.sum()
    information = n * curvature * prior_variances
    table = {
        "components": (information / (1 + information)).sum(axis=1),
        "genes": [np.count_nonzero(fit.sparse) for fit in fits],
        "loss": loss,
        "weight": weight,
    }
    average = DenseFit(*(weight @ np.array(part) for part in zip(*fits, strict=True)))
    return Blended(average, min(n * loss.min() / (null.deviance or 1.0), 1.0), table)


def _fit(
    training: TrainingSet, folds: Folds, components: Factors, prior_variance: Floats
) -> tuple[DenseFit, float]:
    """Cross-validate the lasso beside components with these priors; return it and its loss."""
    q, used = len(training.fixed), prior_variance > 0
    design = training.design._replace(
        fixed=np.vstack([training.fixed, components.scores[used]]),
        ridge=np.append(np.full(q, training.fixed_ridge), 1 / prior_variance[used]),
    )
    tuned = cross_validate(design, training.weights, folds, _LASSO)
    step = tuned.solution(tuned.best)
    on_components, sparse = np.zeros(len(used)), np.zeros(len(design.genes))
    on_components[used], sparse[step.genes] = step.fixed[q:], step.coefficients
    weights = components.gene_weights(on_components) + sparse
    return DenseFit(step.intercept, step.fixed[:q], weights, sparse), tuned.loss[tuned.best]

"""Panel: a few genes that reproduce the blend's score, and need no other gene.

The blend's fitted values carry far less noise than the outcome, so selecting against them finds
better genes than selecting against the outcome does (preconditioning; Paul et al. 2008).
"""

from dataclasses import replace

import numpy as np

from farmpipe.models.blend import fit_blend
from farmpipe.models.losses import Response
from farmpipe.models.outcome import Outcome
from farmpipe.models.path import Design, Step, solve_path, within
from farmpipe.models.regression import VAGUE, regress
from farmpipe.models.result import Result
from farmpipe.models.training import Training

SIZES = (1, 2, 3, 5, 8, 12, 17, 25, 35, 50)
RIDGE = 0.05
"""Of the refit, as a share of a gene's own sum of squares."""


def panel(training: Training) -> Result:
    fit, table = fit_blend(training)
    weights = (fit.dense + fit.sparse).astype(np.float32)
    score = fit.intercept + fit.fixed @ training.fixed + weights @ training.candidates
    design = Design(
        Response.of(Outcome("continuous", score)), training.candidates, training.fixed, VAGUE
    )
    size = training.settings.panel.size
    sizes = sorted({*SIZES, size, training.settings.evaluation.first})
    path = solve_path(design, np.ones(len(score)), sizes[-1])
    by_size = {limit: _refit(training, design, within(path, limit)[-1]) for limit in sizes}
    return replace(by_size[size], by_size=by_size, tables=lambda: {"blend": table})


def _refit(training: Training, design: Design, step: Step) -> Result:
    q, n = design.fixed.shape
    ridge = np.append(np.full(q, VAGUE), np.full(len(step.genes), RIDGE * n))
    columns = np.vstack([design.fixed, design.genes[step.genes]])
    fit = regress(design.response, columns, np.ones(n), ridge)
    return training.result(fit.intercept, fit.coefficients[:q], step.genes, fit.coefficients[q:])

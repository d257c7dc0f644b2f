"""FarmSelect, and the plain penalised methods, which are FarmSelect without factors."""

from dataclasses import replace

import numpy as np

from farmpipe.models.arrays import Table
from farmpipe.models.diagnostics import irrepresentable
from farmpipe.models.fit import Step
from farmpipe.models.path import within
from farmpipe.models.penalties import PENALTIES
from farmpipe.models.result import Result
from farmpipe.models.training import Training
from farmpipe.models.tuning import Search, Tuned, cross_validate

UNCONVERGED = "The solver reached its limit of sweeps, so these coefficients are approximate."


def farmselect(training: Training) -> Result:
    return select(training, training.settings.farmselect.penalty)


def lasso(training: Training) -> Result:
    return select(training, "lasso")


def scad(training: Training) -> Result:
    return select(training, "scad")


def mcp(training: Training) -> Result:
    return select(training, "mcp")


def elastic_net(training: Training) -> Result:
    return select(training, "elastic_net")


def select(training: Training, penalty: str) -> Result:
    """The model at the λ of least held-out deviance, and the last with at most `first` genes."""
    first = training.settings.evaluation.first
    tuned = tune(training, penalty, Search(), first)
    return replace(
        frozen(training, tuned.steps[tuned.best]),
        by_size={first: frozen(training, within(tuned.steps, first)[-1])},
        tables=lambda: _tables(training, tuned),
    )


def tune(
    training: Training, penalty: str, search: Search, first: int = 0, tolerance: float | None = None
) -> Tuned:
    chosen = PENALTIES[penalty]
    if tolerance is not None:
        chosen = chosen._replace(tolerance=tolerance)
    return cross_validate(training.design, training.weights, training.folds, chosen, search, first)


def frozen(training: Training, step: Step) -> Result:
    result = training.result(step.intercept, step.fixed, step.genes, step.coefficients)
    return result if step.converged else replace(result, notes=(*result.notes, UNCONVERGED))


def path_table(training: Training, tuned: Tuned) -> Table:
    """The non-zero coefficients at each λ."""
    return {
        "lambda": np.repeat(tuned.lambdas, [len(step.genes) for step in tuned.steps]),
        "gene": training.scaled.genes[np.concatenate([step.genes for step in tuned.steps])],
        "coefficient": np.concatenate([step.coefficients for step in tuned.steps]),
    }


def _tables(training: Training, tuned: Tuned) -> dict[str, Table]:
    sizes, reached = np.array([len(step.genes) for step in tuned.steps]), len(tuned.loss)
    tables: dict[str, Table] = {
        "cv": {
            "lambda": tuned.lambdas[:reached],
            "size": sizes[:reached],
            "loss": tuned.loss,
            "se": tuned.standard_error,
            "chosen": np.arange(reached) == tuned.best,
        },
        "path": path_table(training, tuned),
    }
    support = tuned.steps[tuned.best].genes
    if len(training.factors.scores) and len(support):
        tables["irrepresentable"] = {
            "before": [irrepresentable(training.scaled.values, support)],
            "after": [irrepresentable(training.candidates, support)],
        }
    return tables

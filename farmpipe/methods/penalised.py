"""FarmSelect, and the plain penalised methods, which are FarmSelect without factors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from farmpipe.core.arrays import Columns, Floats
from farmpipe.core.fits.result import Result
from farmpipe.methods.each_class import as_one, is_learnable
from farmpipe.methods.training_set import TrainingSet
from farmpipe.preprocess.dependence import irrepresentable
from farmpipe.solver.cross_validation import Search, Tuned, cross_validate
from farmpipe.solver.folds import Folds
from farmpipe.solver.path import within
from farmpipe.solver.penalties import LASSO, PENALTIES
from farmpipe.solver.working_set import Solution

UNCONVERGED = "The solver reached its limit of sweeps, so these coefficients are approximate."


def select(
    training: TrainingSet, draw_folds: Callable[[TrainingSet], Folds], penalty: str, first: int
) -> Result:
    """Fit the model of least held-out deviance, and the last with at most `first` genes."""
    targets = training.by_target()
    learnable = {
        code: target for code, target in enumerate(targets) if is_learnable(target, training)
    }
    tuned_paths = tune_together(list(learnable.values()), draw_folds, penalty, Search(), first)
    paths = dict(zip(learnable, tuned_paths, strict=True))
    lasts, parts = _last_within(paths, first), []
    for code, target in enumerate(targets):
        if tuned := paths.get(code):
            smaller = {first: frozen(target, tuned.solution(lasts[code]))}
            best = frozen(target, tuned.solution(tuned.best))
            best = target.with_folds(best, draw_folds(target), partial(_fold_score, target, tuned))
            parts.append(replace(best, by_size=smaller, tables=partial(_tables, target, tuned)))
        else:
            parts.append(target.without_genes())
    return as_one(training, parts)


def _fold_score(training: TrainingSet, tuned: Tuned, fold: int) -> Floats:
    fit = tuned.solution(tuned.best, fold)
    return training.score(fit.intercept, fit.fixed, fit.genes, fit.coefficients)


def tune_together(
    targets: Sequence[TrainingSet],
    draw_folds: Callable[[TrainingSet], Folds],
    penalty: str,
    search: Search,
    first: int = 0,
    tolerance: float | None = None,
) -> list[Tuned]:
    """Cross-validate each target's path. Under the lasso, several classes stop at one step.

    Their probabilities, once divided by their sum, gain from less shrinkage than each would choose
    alone, so that step has the least multinomial loss. SCAD and MCP hardly shrink, and lose by it.
    """
    is_joint = len(targets) > 1 and PENALTIES[penalty].type == LASSO
    search = search._replace(keeps_scores=is_joint)
    paths = [
        tune(target, draw_folds(target), penalty, search, first, tolerance) for target in targets
    ]
    unseen = [path.unseen for path in paths if path.unseen is not None]
    if not unseen:
        return paths
    steps = np.arange(max(scores.shape[1] for scores in unseen))
    # A path that ended early stays at its last step.
    padded = np.array([scores.take(steps, axis=1, mode="clip") for scores in unseen])
    logs = -np.logaddexp(0.0, -padded)
    logs -= np.logaddexp.reduce(logs, axis=0)
    counts = np.array([target.outcome.value * target.weights for target in targets])
    best = int(np.einsum("kn,kns->s", counts, logs).argmax())
    return [path._replace(joint_best=min(best, len(path.loss) - 1)) for path in paths]


def _last_within(paths: Mapping[int, Tuned], most: int) -> dict[int, int]:
    """Lower one λ along all paths, and return their last steps that hold `most` genes at most."""
    steps = sorted(
        (-path.lambdas[step], code, step)
        for code, path in paths.items()
        for step in range(1, len(within(path.steps, most)))
    )
    lasts, genes = dict.fromkeys(paths, 0), dict[int, list[int]]()
    for _, code, step in steps:
        genes[code] = paths[code].steps[step].genes.tolist()
        if len(set().union(*genes.values())) > most:
            break
        lasts[code] = step
    return lasts


def tune(
    training: TrainingSet,
    folds: Folds,
    penalty: str,
    search: Search,
    first: int = 0,
    tolerance: float | None = None,
) -> Tuned:
    """Cross-validate the path of a named penalty, at its own tolerance unless one is given."""
    chosen = PENALTIES[penalty]
    if tolerance is not None:
        chosen = chosen._replace(tolerance=tolerance)
    return cross_validate(training.design, training.weights, folds, chosen, search, first)


def frozen(training: TrainingSet, step: Solution) -> Result:
    """Return a solution as a frozen model, with a note if it did not converge."""
    result = training.result(step.intercept, step.fixed, step.genes, step.coefficients)
    return result if step.converged else replace(result, notes=(*result.notes, UNCONVERGED))


def path_table(training: TrainingSet, tuned: Tuned) -> Columns:
    """Return the non-zero coefficients at each λ."""
    return {
        "lambda": np.repeat(tuned.lambdas, [len(step.genes) for step in tuned.steps]),
        "gene": training.scaled.genes[np.concatenate([step.genes for step in tuned.steps])],
        "coefficient": np.concatenate([step.coefficients for step in tuned.steps]),
    }


def _tables(training: TrainingSet, tuned: Tuned) -> dict[str, Columns]:
    sizes, reached = np.array([len(step.genes) for step in tuned.steps]), len(tuned.loss)
    tables: dict[str, Columns] = {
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

"""MAP selection among the factor-adjusted genes, beside the factors and the covariates."""

from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np

from farmpipe.config.map import MapSettings
from farmpipe.core.arrays import Columns
from farmpipe.core.result import Result
from farmpipe.methods.map import posterior as define
from farmpipe.methods.map import priors, ssvs, tables
from farmpipe.methods.map.description import size_parameter
from farmpipe.methods.map.posterior import Posterior
from farmpipe.methods.map.space import ModelSpace, Support
from farmpipe.methods.map.stepwise import Stepwise
from farmpipe.methods.training_set import TrainingSet
from farmpipe.solver.path import solve_path

_SETTLED = 0.05
"""Sampling stops once every chain's inclusion probabilities are this close to their mean."""
_MOST_DISAGREEMENT = 0.1
_SAMPLING_ROUNDS = 4
_LARGEST_LINEAR_START = 100
_LARGEST_START = 15
_EM_ROUNDS = 10


def map_selection(training: TrainingSet, settings: MapSettings, rng: np.random.Generator) -> Result:
    """The most probable model that the search finds, with the coefficients of its own fit."""
    space = ModelSpace(training)
    posterior, parameter = _search(space, settings, _lasso_supports(space))
    chains = _sample(posterior, settings.steps, rng) if settings.search == "ssvs" else []
    mode = Stepwise(posterior).search([]) if chains else posterior.mode()
    found = tables.model_tables(posterior, chains)
    found["hyperparameters"] = _hyperparameters(posterior, mode, parameter)
    if chains:
        found["inclusion"] = tables.inclusion_table(posterior, chains)
        found["sampling"] = {"chains": [len(chains)], "steps": [chains[0].total()]}
    intercept, fixed, coefficients = space.coefficients(mode)
    return replace(
        training.result(intercept, fixed, np.array(mode, dtype=int), coefficients),
        tables=found.copy,
        notes=training.notes + _notes(posterior, mode, found.get("inclusion")),
    )


def _lasso_supports(space: ModelSpace) -> list[Support]:
    """The genes at every third step of the lasso path, which relaxes the search to a convex one."""
    training, largest = space.training, _LARGEST_LINEAR_START if space.is_linear else _LARGEST_START
    largest = min(largest, define.freedom(space) - 5)
    if largest < 1:
        return []
    steps = solve_path(training.design, training.weights, largest)
    return sorted({tuple(sorted(step.genes.tolist())) for step in steps[::-3]}, key=len)


def _search(
    space: ModelSpace, settings: MapSettings, starts: list[Support]
) -> tuple[Posterior, dict[str, float]]:
    """Search stepwise. Under EM, alternate with estimating the prior until no new model is met."""
    evidence = define.evidence_for(space, settings)

    def searched(parameter: float) -> Posterior:
        posterior = Posterior(space, evidence, define.log_prior_for(space, settings, parameter))
        Stepwise(posterior).search(starts)
        return posterior

    name, setting = size_parameter(settings) or (None, np.nan)
    if not isinstance(setting, str):
        return searched(setting), {name: setting} if name else {}
    estimate = priors.estimate_q if name == "q" else priors.estimate_xi
    posterior = searched(0.5 if name == "q" else 1 / (space.n_genes + 1))
    for _ in range(_EM_ROUNDS):
        n_visited, (_, sizes, gains) = len(space.gains), posterior.visited()
        value = estimate(sizes, evidence.log_bayes_factor(sizes, gains), space.n_genes)
        posterior = searched(value)
        if len(space.gains) == n_visited:
            break
    return posterior, {str(name): value}


def _sample(posterior: Posterior, steps: int, rng: np.random.Generator) -> list[Counter[Support]]:
    """Four chains: from the stepwise mode, from no gene, and from two sets of random genes."""
    mode = posterior.mode()
    size = min(len(mode) + 2, posterior.cap)
    random = [rng.choice(posterior.space.n_genes, size, replace=False) for _ in range(2)]
    starts = [mode, (), *(tuple(sorted(genes.tolist())) for genes in random)]
    rounds = ssvs.sample(posterior, starts, steps, rng)
    for chains in islice(rounds, _SAMPLING_ROUNDS):
        if tables.disagreement(tables.inclusion_table(posterior, chains)) <= _SETTLED:
            break
    return chains


def _hyperparameters(posterior: Posterior, mode: Support, used: dict[str, float]) -> Columns:
    g = posterior.evidence.g
    if g == "empirical":
        g = float(posterior.evidence.fitted_g(len(mode), posterior.space.gain(mode)))
    if not isinstance(g, str):
        used = {"g": g} | used
    return {"name": list(used), "value": np.array(list(used.values()), dtype=float)}


def _notes(posterior: Posterior, mode: Support, inclusion: Columns | None) -> tuple[str, ...]:
    notes = []
    if len(mode) == posterior.cap < define.rank(posterior.space):
        notes.append(
            f"MAP stopped at its cap of {posterior.cap} genes, half the residual degrees of "
            "freedom, so the cap and not the prior set the size and the model is likely overfitted."
        )
    if inclusion is not None and (gap := tables.disagreement(inclusion)) > _MOST_DISAGREEMENT:
        notes.append(
            f"The SSVS chains disagree: one is {gap:.2f} from their mean inclusion probability for "
            "a gene. Raise map.steps before relying on these probabilities."
        )
    return tuple(notes)

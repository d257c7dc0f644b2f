"""MAP selection among the factor-adjusted genes, beside the factors and the covariates."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from farmpipe.config.map import MapSettings
from farmpipe.core.arrays import Columns
from farmpipe.core.fits.result import Result
from farmpipe.methods.map import posterior as define
from farmpipe.methods.map import priors, ssvs, tables
from farmpipe.methods.map.description import size_parameter
from farmpipe.methods.map.posterior import Posterior
from farmpipe.methods.map.space import ModelSpace, Support
from farmpipe.methods.map.stepwise import Stepwise
from farmpipe.methods.map.visits import Chains, Visits, disagreement
from farmpipe.methods.training_set import TrainingSet
from farmpipe.solver.path import solve_path


class Patience(NamedTuple):
    """When sampling stops."""

    settled: float
    """Once every chain's inclusion probabilities are this close to their mean."""
    rounds: int
    """Or after so many rounds, which bounds the time spent on chains that disagree."""


_PATIENCE = Patience(settled=0.05, rounds=4)
_MOST_DISAGREEMENT = 0.1
"""If a chain ends further from the mean than this, the result carries a warning."""
_RANDOM_CHAINS = 2
"""Chains from random genes, which show whether sampling has forgotten where it started."""
_EXTRA_RANDOM_GENES = 2
"""They start with this many more genes than the mode, so they are never empty."""
_LARGEST_LINEAR_START = 100
"""The most genes in a start from the lasso path, where a fit takes one step. Set by trial."""
_LARGEST_START = 15
"""The same for logistic and Cox models, whose fits take several. Set by trial."""
_SPARE_DEGREES_OF_FREEDOM = 5
"""A start leaves at least this many, so that its Wald statistics can rank its genes."""
_START_SPACING = 3
"""Steps of the lasso path between starts, since neighbours hold nearly the same genes."""
_EM_ROUNDS = 10
"""A safeguard: search and estimation alternate only until no new model is met."""


def map_selection(training: TrainingSet, settings: MapSettings, rng: np.random.Generator) -> Result:
    """Select the most probable model that the search finds, with the coefficients of its fit."""
    space = ModelSpace(training)
    posterior, parameter = _search(space, settings, _lasso_supports(space))
    chains: Chains = []
    if settings.search == "ssvs":
        chains = sample_models([posterior], posterior.mode(), settings.steps, _PATIENCE, rng)
    mode = Stepwise(posterior).search([]) if chains else posterior.mode()
    found = tables.model_tables(posterior, chains)
    found["hyperparameters"] = _hyperparameters(space, settings, mode, parameter)
    if training.data.groups is not None:
        found["patients"] = {"effective_samples": [space.effective_samples]}
    if chains:
        found["inclusion"] = tables.inclusion_table(posterior, chains)
        found["sampling"] = {
            "chains": [len(chains)],
            "steps": [chains[0].total() // ssvs.MOVES_PER_STEP],
        }
    intercept, fixed, coefficients = space.coefficients(mode)
    return replace(
        training.result(intercept, fixed, np.array(mode, dtype=int), coefficients),
        tables=found.copy,
        notes=training.notes + _notes(posterior, mode, chains),
    )


def search_mode(posterior: Posterior) -> Support:
    """Search any posterior stepwise, as `map_selection` searches its own."""
    return Stepwise(posterior).search(_lasso_supports(posterior.space))


def _lasso_supports(space: ModelSpace) -> list[Support]:
    """Return sets of genes along the lasso path, which relaxes the search to a convex one."""
    training = space.training
    largest = _LARGEST_LINEAR_START if space.is_linear else _LARGEST_START
    largest = min(largest, define.degrees_of_freedom(space) - _SPARE_DEGREES_OF_FREEDOM)
    if largest < 1:
        return []
    steps = solve_path(training.design, training.weights, largest)
    return sorted(
        {tuple(sorted(step.genes.tolist())) for step in steps[::-_START_SPACING]}, key=len
    )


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


def sample_models(
    levels: Sequence[Posterior],
    mode: Support,
    steps: int,
    patience: Patience,
    rng: np.random.Generator,
) -> Chains:
    """Run chains from the stepwise mode, from no gene, and from sets of random genes.

    The mode starts at the first level, and the others at the level that is best without genes.
    """
    posterior = levels[0]
    size = min(len(mode) + _EXTRA_RANDOM_GENES, posterior.cap)
    random = [
        rng.choice(posterior.space.n_genes, size, replace=False) for _ in range(_RANDOM_CHAINS)
    ]
    others = [(), *(tuple(sorted(genes.tolist())) for genes in random)]
    best = int(np.argmax([level.of(()) for level in levels]))
    starts = [ssvs.Position(0, mode), *(ssvs.Position(best, genes) for genes in others)]
    rounds = ssvs.sample(levels, starts, steps, rng)
    for chains in islice(rounds, patience.rounds):
        if _disagreement(posterior, chains) <= patience.settled:
            break
    return chains


def _disagreement(posterior: Posterior, chains: Chains) -> float:
    return disagreement(Visits.of(chains, posterior.space.n_genes).by_gene())


def _hyperparameters(
    space: ModelSpace, settings: MapSettings, mode: Support, used: dict[str, float]
) -> Columns:
    evidence = define.evidence_for(space, settings)
    g = evidence.g
    if g == "empirical":
        g = float(evidence.fitted_g(len(mode), space.gain(mode)))
    if not isinstance(g, str):
        used = {"g": g} | used
    return {"name": list(used), "value": np.array(list(used.values()), dtype=float)}


def _notes(posterior: Posterior, mode: Support, chains: Chains) -> tuple[str, ...]:
    notes = []
    if len(mode) == posterior.cap < define.rank(posterior.space):
        notes.append(
            f"MAP stopped at its cap of {posterior.cap} genes, half the residual degrees of "
            "freedom, so the cap and not the prior set the size and the model is likely overfitted."
        )
    if chains and (gap := _disagreement(posterior, chains)) > _MOST_DISAGREEMENT:
        notes.append(
            f"The SSVS chains disagree: one is {gap:.2f} from their mean inclusion probability for "
            "a gene. Raise map.steps before relying on these probabilities."
        )
    return tuple(notes)

"""Each gene's probability of acting on the outcome, beyond the factors and all other genes.

The sampler is that of MAP selection. What is added here keeps the posterior from being fooled by
what its model leaves out: many weak genes, hidden causes, missing covariates, extreme outcomes and
sequencing depth.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import ndtri

from farmpipe.config.map import MapSettings
from farmpipe.core.arrays import Columns, Floats, Indices, Mask
from farmpipe.core.fits.classes import CLASS, for_each_target, notes_for_each_target
from farmpipe.core.text import counted
from farmpipe.inference.association import depth_separates, without_and_with_depth
from farmpipe.inference.background import background_of, modules_around
from farmpipe.inference.gene_posterior import gene_posterior, sparse_posterior
from farmpipe.inference.reported_sets import LEAST_CORRELATION, LEAST_PROBABILITY, MOST_GENES
from farmpipe.methods.map.method import Patience, sample_models, search_mode
from farmpipe.methods.map.space import ModelSpace
from farmpipe.methods.map.visits import Visits, disagreement
from farmpipe.methods.training_set import TrainingSet
from farmpipe.solver.losses import is_least_squares
from farmpipe.solver.regression import regress
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import EVIDENCE, EvidenceFacts

_STEPS = MapSettings().steps
_PATIENCE = Patience(settled=0.1, rounds=10)
"""A small cohort can have several explanations, and chains need long to weigh them."""
_MOST_DISAGREEMENT = 0.2
"""A chain's probability of a set may lie this far from the mean of all chains. One chain in four
that is stuck with the set, or without it, lies further off."""
_EXPECTED_EXTREMES = 0.25
"""An outcome is extreme beyond the bound that so many samples would pass, if it were normal."""
_REWEIGHTINGS = 10
"""Each round lowers the SD that extreme outcomes had inflated. After so many it has settled."""
_SPARE_SAMPLES = 4
"""Weighing even one gene takes so many more samples than there are fixed columns."""

_LEAST_RISE = 0.01
"""A gene that adds less probability is not worth a place in a set."""


def gene_evidence(
    training: TrainingSet, rng: np.random.Generator, steps: int = _STEPS
) -> Results[EvidenceFacts]:
    """Sample the sets of genes, and return each gene's probability and all credible sets.

    A `gene` is a row of the expression matrix. Counts are analysed with and without their depth,
    and the lower probability is kept, for the reason that `association` gives. Each of several
    classes is weighed against the rest, and their sets are ranked together.
    """
    outcome = training.data.outcome
    parts = [_weighed(target, rng, steps) for target in training.by_target()]
    tables = _ranked(for_each_target(outcome, [part.tables for part in parts]))
    notes = notes_for_each_target(outcome, [part.facts["notes"] for part in parts])
    return EVIDENCE.results(tables, _facts(max(part.facts["chains"] for part in parts), notes))


def _ranked(tables: dict[str, Columns]) -> dict[str, Columns]:
    """Number the sets of all classes together, the most probable first."""
    sets, members = tables["sets"], tables["members"]
    if CLASS not in sets:
        return tables
    order = np.argsort(-sets["probability"], kind="stable")
    sets = {name: column[order] for name, column in sets.items()}
    numbers = {key: new for new, key in enumerate(zip(sets[CLASS], sets["set"], strict=True), 1)}
    renumbered = [numbers[key] for key in zip(members[CLASS], members["set"], strict=True)]
    return tables | {
        "sets": sets | {"set": np.arange(1, len(order) + 1)},
        "members": members | {"set": np.array(renumbered, dtype=np.int64)},
    }


def _weighed(training: TrainingSet, rng: np.random.Generator, steps: int) -> Results[EvidenceFacts]:
    if obstacle := _obstacle(training):
        return EVIDENCE.results(_tables(training, np.empty(0), [], []), _facts(0, [obstacle]))
    sampled = [_sampled(variant, rng, steps) for variant in without_and_with_depth(training)]
    probabilities = np.min([visits.by_gene().mean(axis=0) for visits in sampled], axis=0)
    sets = credible_sets(sampled[0], [training.scaled.values, training.candidates])
    tables = _tables(training, probabilities, sets, sampled)
    notes = list(_notes(training, tables["sets"]["agreed"]))
    return EVIDENCE.results(tables, _facts(len(sampled[0].shares), notes))


def _sampled(training: TrainingSet, rng: np.random.Generator, steps: int) -> Visits:
    """Sample the genes beside the background, with the best genes' modules as their rivals."""
    trust, genes = _trust(training), training.candidates
    sparse = ModelSpace(training, trust)
    mode = search_mode(sparse_posterior(sparse))
    leads = np.array([*sparse.additions(()).shortlist, *mode], dtype=np.int64)
    background = training.once("background", lambda: background_of(genes))
    space = ModelSpace(training, trust, np.vstack([genes, modules_around(sparse, leads)]))
    chains = sample_models(gene_posterior(space, background), mode, steps, _PATIENCE, rng)
    return Visits.of(chains, space.n_genes).of_first(len(genes))


def credible_sets(visits: Visits, matrices: Sequence[Floats]) -> list[Indices]:
    """Return disjoint sets, each grown around the most probable gene that is in none yet.

    A credible set is a few genes of which at least one acts, with a stated probability. They must
    be correlated in each of the (p, n) matrices.
    """
    shares = visits.by_gene().mean(axis=0)
    pool = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares >= _LEAST_RISE)]
    if not len(pool):
        return []
    held = visits.holding(pool)
    alike = np.all([_correlated(matrix[pool]) for matrix in matrices], axis=0)
    chances = visits.shares.mean(axis=0)
    free, sets = np.ones(len(pool), dtype=bool), []
    for lead in range(np.count_nonzero(shares >= LEAST_PROBABILITY / MOST_GENES)):
        if free[lead]:
            members, probability = _grown(lead, free, alike, held, chances)
            if probability >= LEAST_PROBABILITY:
                free[members] = False
                sets.append(pool[np.sort(members)])
    return sets


def _correlated(genes: Floats) -> Mask:
    return np.abs(np.atleast_2d(np.corrcoef(genes))) >= LEAST_CORRELATION


def _grown(
    lead: int, free: Mask, alike: Mask, held: Mask, chances: Floats
) -> tuple[list[int], float]:
    """Add the gene that covers most of the models that hold no member yet, again and again."""
    members, covered, eligible = [lead], held[lead], free & alike[lead]
    while len(members) < MOST_GENES:
        others = np.flatnonzero(eligible)
        rises = held[others] @ (chances * ~covered)
        if rises.max(initial=0.0) < _LEAST_RISE:
            break
        best = int(others[rises.argmax()])
        members.append(best)
        covered, eligible = covered | held[best], eligible & alike[best]
    return members, float(chances[covered].sum())


def _facts(chains: int, notes: list[str]) -> EvidenceFacts:
    return {"chains": chains, "notes": notes}


def _obstacle(training: TrainingSet) -> str:
    data = training.data
    if depth_separates(data):
        return "No gene could be weighed, as sequencing depth differs too much with the outcome."
    complete = np.flatnonzero(data.has_all_covariates())
    if len(complete) < len(training.fixed) + _SPARE_SAMPLES:
        return "No gene could be weighed, as too few samples have every covariate."
    if not data.outcome.take(complete).varies():
        return "No gene could be weighed, as the samples with every covariate share one outcome."
    return ""


def _trust(training: TrainingSet) -> Floats:
    """Weigh the samples: 0 without a covariate, for which genes would stand in, and mostly 1.

    Some gene among thousands is extreme in the same sample as a skewed outcome, and least squares
    would take that for proof. Such a sample gets the weight that brings its residual to the bound.
    """
    complete = training.data.has_all_covariates().astype(np.float64)
    if not is_least_squares(training.response.loss):
        return complete
    trust, bound = complete, ndtri(_EXPECTED_EXTREMES / 2 / complete.sum())
    for _ in range(_REWEIGHTINGS):
        fit = regress(training.response, training.fixed, trust)
        squares = np.square(training.response.value - fit.score)
        most = bound**2 * (trust @ squares) / complete.sum()
        trust = complete * np.divide(most, squares, out=np.ones(len(trust)), where=squares > most)
    return trust


def _tables(
    training: TrainingSet, probabilities: Floats, sets: list[Indices], sampled: list[Visits]
) -> dict[str, Columns]:
    """Tabulate the genes and the sets, each with the most probable first."""
    by_chain = [[visits.of_any(genes) for visits in sampled] for genes in sets]
    chances = np.array([np.mean(of_set, axis=1).min() for of_set in by_chain])
    gaps = np.array([max(map(disagreement, of_set)) for of_set in by_chain])
    agreed = gaps <= _MOST_DISAGREEMENT
    best = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances >= LEAST_PROBABILITY)]
    numbers = np.zeros(len(probabilities), dtype=np.int64)
    for number, index in enumerate(best, start=1):
        numbers[sets[index]] = number
    order = np.argsort(-probabilities, kind="stable")
    members, genes = order[numbers[order] > 0], training.scaled.genes
    return {
        "probabilities": {"gene": genes[order], "probability": probabilities[order]},
        "sets": {
            "set": np.arange(1, len(best) + 1),
            "probability": chances[best],
            "agreed": agreed[best],
        },
        "members": {"set": numbers[members], "gene": genes[members]},
    }


def _notes(training: TrainingSet, agreed: np.ndarray) -> Iterator[str]:
    data = training.data
    if data.log_depth is not None:
        yield "Genes were weighed with and without sequencing depth, and the lower result kept."
    if (complete := np.count_nonzero(data.has_all_covariates())) < len(data):
        yield f"The evidence uses the {complete:,} of {len(data):,} samples with every covariate."
    if disputed := int(np.count_nonzero(~agreed)):
        yield (
            f"The chains disagree on {counted(disputed, 'credible set')}, which cannot be "
            "reported. The probabilities of single genes are then rough too."
        )

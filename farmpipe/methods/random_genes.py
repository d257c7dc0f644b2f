"""Random sets of genes, weighted by ridge: what a signature achieves without choosing its genes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Indices, Map
from farmpipe.core.cohort import Cohort
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.classes import as_rows
from farmpipe.core.fits.factors import no_factors
from farmpipe.core.fits.result import Result
from farmpipe.methods.each_class import as_one
from farmpipe.methods.held_out import Parts, joined_parts
from farmpipe.methods.references import RandomGenes
from farmpipe.methods.training_set import TrainingSet
from farmpipe.preprocess.standardize import standardize_training
from farmpipe.solver.ridge import RidgeFits
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import OWN_SIZE, RANDOM_SETS, RandomFacts

_STREAM = (11,)
"""Keeps the sets apart from the seed's other uses."""


@dataclass(frozen=True)
class FittedSets:
    """Some of the sets, weighted on one training set."""

    training: TrainingSet
    sets: Indices
    """(s, k) rows of the standardised genes."""
    targets: list[TrainingSet]
    fits: list[RidgeFits]
    """For each of `targets`."""

    def result(self, position: int) -> Result:
        """Return one set's model."""
        parts = []
        for target, fits in zip(self.targets, self.fits, strict=True):
            intercept, fixed, coefficients, _ = (part[position] for part in fits)
            parts.append(target.result(intercept, fixed, self.sets[position], coefficients))
        return as_one(self.training, parts)

    def sizes(self, cohort: Cohort) -> dict[str, int]:
        """Count the genes of the first set, and those that it needs to be measured."""
        genes = cohort.names_of(self.training.scaled.genes[self.sets[0]])
        return {
            "size": len(genes),
            "genes_to_measure": cohort.coding.genes_to_measure(genes, sums_to_zero=False),
        }

    def scores(self, samples: Dataset) -> Floats:
        """Return (s, m) or (s, m, K) scores of test samples. For Cox, a batch's level is open."""
        used, places = np.unique(self.sets, return_inverse=True)
        genes, fixed = self.training.columns_of(samples, used)
        by_set = genes[places.reshape(self.sets.shape)]
        scores = [
            fits.intercepts[:, None]
            + fits.fixed @ fixed
            + np.einsum("sk,skm->sm", fits.coefficients, by_set)
            for fits in self.fits
        ]
        return scores[0] if len(scores) == 1 else np.stack(scores, axis=-1)


class RandomSets:
    """Each set is a random order of all genes, and takes the first that a training set can use.

    So the sets are drawn once, and no test sample decides which genes are fit for them.
    """

    def __init__(self, row: RandomGenes, genes: int) -> None:
        rng = np.random.default_rng(np.random.SeedSequence(row.seed, spawn_key=_STREAM))
        self._row, self._orders = row, np.array([rng.permutation(genes) for _ in range(row.sets)])

    def fit(self, data: Dataset, which: Indices | slice = slice(None)) -> FittedSets:
        """Weight the sets, or those at these positions, on `data` alone."""
        scaled = standardize_training(data, robust=False)
        training = TrainingSet(data, scaled, no_factors(scaled.values))
        sets = np.searchsorted(scaled.genes, self.among(scaled.genes, which))
        targets = training.by_target()
        fits = [target.ridge.fit(scaled.values, sets) for target in targets]
        return FittedSets(training, sets, targets, fits)

    def among(self, usable: Indices, which: Indices | slice = slice(None)) -> Indices:
        """Return the (sets, size) genes of the sets, or of those at these positions."""
        orders = self._orders[which]
        size = depth = min(self._row.size, len(usable))
        is_usable = np.zeros(orders.shape[1], dtype=bool)
        is_usable[usable] = True
        while is_usable[orders[:, :depth]].sum(axis=1).min() < size:
            depth *= 2
        places = np.argsort(~is_usable[orders[:, :depth]], axis=1, kind="stable")[:, :size]
        return np.take_along_axis(orders, places, axis=1)


def score_random_sets(
    cohort: Cohort,
    row: RandomGenes,
    splits: Mapping[int, tuple[Indices, Indices]],
    cohort_splits: Mapping[int, tuple[Indices, Indices]],
    apply: Map = map,
) -> Results[RandomFacts]:
    """Score all sets on the first splits and the left-out cohorts, and a few on every split."""
    data, sets = cohort.data, RandomSets(row, len(cohort.genes))

    def on_split(index: int) -> Parts:
        training, test = data.split(*splits[index])
        in_turn = (index * row.sets_a_split + np.arange(row.sets_a_split)) % row.sets
        parts = []
        if index < row.compared_splits:
            fitted, positions = sets.fit(training), in_turn
            parts.append(("splits", _all_scores(index, fitted, test)))
        else:
            fitted, positions = sets.fit(training, in_turn), np.arange(len(in_turn))
        sizes = {"split": index, "limit": OWN_SIZE} | fitted.sizes(cohort)
        parts.append(("sizes", {name: [value] for name, value in sizes.items()}))
        for turn, position in enumerate(positions.tolist()):
            scored = fitted.result(position).breakdown(test)
            columns = {name: scored[name] for name in ("score", "predicted")}
            parts.append(("in_turn", as_rows({"turn": np.full(len(test), turn)} | columns)))
        return parts

    def on_cohort(code: int) -> Parts:
        training, test = data.split(*cohort_splits[code])
        return [("left_out", _all_scores(code, sets.fit(training), test))]

    tables = joined_parts([*apply(on_split, splits), *apply(on_cohort, cohort_splits)])
    return RANDOM_SETS.results(tables, {"sets": row.sets})


def _all_scores(index: int, fitted: FittedSets, test: Dataset) -> Columns:
    scores = fitted.scores(test).ravel()
    return {"split": np.full(len(scores), index), "score": scores}

"""Whether a cut-off meets its sensitivity or specificity in samples that had no part in it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np

from benchmarks.accuracy import FOLDS, REPEATS
from benchmarks.cohort_folder import CohortFolder
from benchmarks.solver import METHODS
from benchmarks.timing import print_table
from farmpipe.config.decision import DecisionSettings
from farmpipe.core.dataset import Dataset
from farmpipe.evaluation.cutoffs import frozen_cutoff
from farmpipe.methods.run import train_each
from farmpipe.methods.unseen_scores import unseen_scores
from farmpipe.solver.folds import draw_folds

NAMES = ["panel", "lasso", "farmselect"]
TARGETS = list(product(["sensitivity", "specificity"], [0.8, 0.9, 0.95]))


def cutoffs(cohorts: CohortFolder) -> None:
    """Print the mean over each set of cohorts, and the range at a sensitivity of 0.9."""

    def rows() -> Iterator[list[str]]:
        for title, names in cohorts.suite.sets.items():
            data = [cohorts.single(name) for name in names]
            rates = [attained(each) for each in data if each.outcome.predicts_risk]
            for method in NAMES if rates else []:
                found = np.array([each[method] for each in rates])
                means = [f"{mean:.3f}" for mean in found.mean(axis=0)]
                extent = f"{found[:, 1].min():.2f} to {found[:, 1].max():.2f}"
                yield [f"{title} ({len(rates)})", METHODS[method].label, *means, extent]

    header = ["Cohorts", "Method", *(f"{target} {wanted}" for target, wanted in TARGETS), "Range"]
    print_table(f"Cut-offs in {REPEATS} repeats of {FOLDS} folds", header, rows())


def attained(data: Dataset) -> dict[str, np.ndarray]:
    """Return each method's share of right calls for each of `TARGETS`, over all test folds."""
    right, total = defaultdict(lambda: np.zeros(len(TARGETS))), np.zeros(len(TARGETS))
    for repeat in range(REPEATS):
        drawn = draw_folds(data.outcome, data.groups, FOLDS, np.random.default_rng(repeat))
        for masks in zip(*drawn, strict=True):
            training, test = data.split(*map(np.flatnonzero, masks))
            truth = test.outcome.truth(training.outcome)
            weights = [truth.weight * (truth.observed == (t == "sensitivity")) for t, _ in TARGETS]
            total += np.sum(weights, axis=1)
            for method, result in train_each([METHODS[name] for name in NAMES], training):
                unseen = unseen_scores(method, result, training, seed=1)
                score = result.model.score(test.expression, test.covariates)
                for place, (target, wanted) in enumerate(TARGETS):
                    decision = DecisionSettings.model_validate({target: wanted})
                    calls = frozen_cutoff(decision, result.model.link, training, unseen).calls(
                        score
                    )
                    right[method.name][place] += weights[place] @ (calls == truth.observed)
    return {name: sums / total for name, sums in right.items()}

"""How the panel and the blend predict beside elastic net and a random forest, over many cohorts."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from benchmarks.cohort_folder import CohortFolder
from benchmarks.forest import forest_probabilities
from benchmarks.solver import METHODS
from benchmarks.timing import print_table
from farmpipe.core.arrays import Floats
from farmpipe.core.dataset import Dataset
from farmpipe.core.errors import InputError
from farmpipe.core.rows import means_and_sds, z_scores
from farmpipe.evaluation.measures.metrics import measure
from farmpipe.evaluation.splits import cohort_splits
from farmpipe.methods.run import prepare
from farmpipe.methods.training_set import TrainingSet
from farmpipe.solver.folds import draw_folds
from farmpipe.solver.losses import derivatives
from farmpipe.solver.regression import regress

REPEATS, FOLDS = 4, 5
STRONGEST = 17
REFERENCE = "Elastic net"

Means = dict[str, dict[str, float]]
"""By method, then by metric. The first metric ranks."""


def accuracy(cohorts: CohortFolder) -> None:
    """Print a table for each set of cohorts, and one for the families."""

    @cache
    def within(name: str) -> Means:
        try:
            return cross_validated(cohorts.single(name))
        except InputError as error:
            print(f"{name} is left out. {error}", file=sys.stderr)
            return {}

    for title, names in cohorts.suite.sets.items():
        _print(f"{title}: {REPEATS} repeats of {FOLDS} folds", {n: within(n) for n in names})
    families = {
        name: left_out(cohorts.pooled(members)) for name, members in cohorts.suite.families.items()
    }
    _print("Each cohort of a family left out", families)


def cross_validated(data: Dataset) -> Means:
    """Return the means over the test folds. A binary outcome gets the forest too."""
    found, metrics = defaultdict(list), [data.outcome.metrics[0]]
    if data.outcome.predicts_risk:
        metrics.append("log_loss")
    for repeat in range(REPEATS):
        drawn = draw_folds(data.outcome, data.groups, FOLDS, np.random.default_rng(repeat))
        folds = []
        for index, masks in enumerate(zip(*drawn, strict=True), FOLDS * repeat):
            training, test = data.split(*map(np.flatnonzero, masks))
            folds.append((prepare(METHODS["panel"], training, index), test))
        scored = [{name: rest for name, *rest in _predictions(*fold)} for fold in folds]
        if data.outcome.kind == "binary":
            for by_method, predicted in zip(scored, forest_probabilities(folds), strict=True):
                by_method["Forest"] = [predicted, predicted]
        for (trained, test), by_method in zip(folds, scored, strict=True):
            truth = test.outcome.truth(trained.data.outcome)
            for method, (score, predicted) in by_method.items():
                found[method].append(measure(test.outcome, truth, score, predicted, None, metrics))
    return {method: _means(values) for method, values in found.items()}


def left_out(data: Dataset) -> Means:
    """Return the mean AUC or C-index over the cohorts, each scored by a fit to the others."""
    found, metric = defaultdict(list), data.outcome.metrics[0]
    for index, split in cohort_splits(data).items():
        samples, test = data.split(*split)
        training = prepare(METHODS["panel"], samples, index)
        truth = test.outcome.truth(test.outcome)
        scores = {method: score for method, score, _ in _predictions(training, test)}
        scores[f"{STRONGEST} strongest, ±1"] = _strongest_genes(training, test)
        for method, score in scores.items():
            value = measure(test.outcome, truth, score, score, None, [metric])[metric]
            found[method].append({"auc or c_index": value})
    return {method: _means(values) for method, values in found.items()}


def _predictions(training: TrainingSet, test: Dataset) -> Iterator[tuple[str, Floats, Floats]]:
    """Yield the scores and predictions of our frozen models."""
    panel = METHODS["panel"].fit(training)
    results = {
        REFERENCE: METHODS["elastic_net"].fit(training),
        "Blend": METHODS["blend"].fit(training),
        "Panel of 17": panel,
        "Panel of 12": panel.by_size[12],
    }
    for method, result in results.items():
        score = result.model.score(test.expression, test.covariates)
        yield method, score, result.model.predict(score)


def _strongest_genes(training: TrainingSet, test: Dataset) -> Floats:
    """Add up the genes with the largest score tests, as z-scores within the test cohort."""
    null = regress(training.response, training.fixed, training.weights, training.fixed_ridge)
    slopes = training.candidates @ derivatives(training.response, null.score, training.weights)[0]
    strongest = np.argsort(-np.abs(slopes))[:STRONGEST]
    values = test.expression[training.scaled.genes[strongest]]
    return np.sign(slopes[strongest]) @ z_scores(values, *means_and_sds(values))


def _means(values: list[dict[str, Floats]]) -> dict[str, float]:
    return {name: float(np.nanmean([each[name] for each in values])) for name in values[0]}


def _print(title: str, by_cohort: dict[str, Means]) -> None:
    """Print each cohort, the mean, and the gain on the reference with its standard error."""
    by_cohort = {name: means for name, means in by_cohort.items() if means}
    if not by_cohort:
        return
    first = next(iter(by_cohort.values()))
    values = np.array(
        [[[*means.values()] for means in each.values()] for each in by_cohort.values()]
    )
    named = zip([*by_cohort, "**Mean**"], [*values, values.mean(axis=0)], strict=True)
    rows = [
        [name, *(" / ".join(f"{value:.3f}" for value in cell) for cell in cells)]
        for name, cells in named
    ]
    if len(values) > 1:
        gains = values[:, 1:, 0] - values[:, :1, 0]
        errors = gains.std(axis=0, ddof=1) / np.sqrt(len(gains))
        pairs = zip(gains.mean(axis=0), errors, strict=True)
        rows.append(["Gain (standard error)", "", *(f"{a:+.4f} ({b:.4f})" for a, b in pairs)])
    print_table(f"{title}; {' / '.join(first[REFERENCE])}", ["Cohort", *first], rows)

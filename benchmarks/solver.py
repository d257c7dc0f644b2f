"""One cross-validated fit: beside glmnet on the same work, and with default settings."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import get_args

import numpy as np

from benchmarks.cohorts import separable, simulated
from benchmarks.peer import Glmnet, cv_glmnet
from benchmarks.timing import print_table, seconds, verdict
from farmpipe import FarmSelectClassifier, FarmSelectRegressor, MAPClassifier
from farmpipe.config.analysis import AnalysisSettings, MethodName
from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Censored
from farmpipe.methods.penalised import tune
from farmpipe.methods.references import FACTORS_ONLY, references
from farmpipe.methods.registry import selector
from farmpipe.methods.run import prepare, train
from farmpipe.methods.training_set import TrainingSet
from farmpipe.solver.cross_validation import Search, Tuned
from farmpipe.solver.folds import Folds
from farmpipe.solver.losses import deviance
from farmpipe.solver.penalties import PENALTIES

SETTINGS = AnalysisSettings(methods=list(get_args(MethodName)))
METHODS = {name: selector(name, SETTINGS) for name in SETTINGS.methods}
METHODS |= {row.name: row for row in references(SETTINGS, has_covariates=False)}
OBJECTIVE_SLACK = 1e-6
"""Our objective may pass glmnet's by this share of its value without genes, at any λ."""
LOSS_SLACK = 0.01
"""The share by which held-out losses may differ up to their minimum, at default tolerances."""

disagreements: list[str] = []


def measure_unit() -> Glmnet:
    data = simulated()
    return cv_glmnet(data, _fold_numbers(prepare(METHODS["lasso"], data)), 1.0, None, repeats=5)


def same_work(studies: dict[str, Dataset]) -> None:
    header = ["Data", "Penalty", "glmnet, s", "farmpipe, s", "Times faster", "Target"]
    print_table(
        "The same work as glmnet",
        [*header, "Objective excess", "CV loss gap"],
        _same_work_rows(studies),
    )


def _same_work_rows(studies: dict[str, Dataset]) -> Iterator[list[str]]:
    cases: list[tuple[str, Callable[[], Dataset], str, int | None]] = [
        ("Simulated", simulated, "lasso", 10),
        ("Simulated", simulated, "elastic_net", 10),
        ("Simulated, linear", partial(simulated, kind="continuous"), "lasso", 5),
        ("Simulated, Cox", partial(simulated, kind="survival"), "lasso", 5),
        ("Simulated, ten times the genes", partial(simulated, p=107_070), "lasso", None),
        ("Simulated, ten times the samples", partial(simulated, n=2000), "lasso", 5),
        ("Simulated, n > p", partial(simulated, 2000, 200), "lasso", None),
        ("Simulated, small", partial(simulated, 60, 500), "lasso", 5),
        ("Simulated, 15 events", partial(simulated, positives=15), "lasso", None),
        ("Simulated, strong signal", separable, "lasso", None),
        *((name, partial(studies.__getitem__, name), "lasso", 8) for name in studies),
    ]
    first = 0.0
    for name, make, penalty, target in cases:
        data = make()
        p, n = data.expression.shape
        training = prepare(METHODS["lasso"], data)
        tuned = tune_whole_grid(training, penalty)
        repeats = 1 if n * p > 1e7 or data.outcome.kind == "survival" else 3
        alpha = PENALTIES[penalty].l1_share
        peer = cv_glmnet(data, _fold_numbers(training), alpha, tuned.lambdas, repeats)
        ours = seconds(_whole_grid(data, penalty), 2 * repeats + 1)
        first = first or ours
        goal = verdict(f"{target}", peer.seconds / ours >= target) if target else ""
        if "times the genes" in name:
            goal = verdict(f"12 times the first row; is {ours / first:.1f}", ours <= 12 * first)
        excess, gap = _objective_excess(training, alpha, tuned, peer), _loss_gap(tuned, peer)
        if excess > OBJECTIVE_SLACK or gap > LOSS_SLACK:
            disagreements.append(f"{name} ({penalty})")
        times = [f"{peer.seconds:.2f}", f"{ours:.3f}", f"{peer.seconds / ours:.1f}"]
        label = f"{name}, {n:,} x {p:,}"
        yield [label, METHODS[penalty].label, *times, goal, f"{excess:.0e}", f"{gap:.0e}"]


def _whole_grid(data: Dataset, penalty: str) -> Callable[[], object]:
    """From the raw matrix, through an estimator where there is one."""
    if isinstance(data.outcome, Censored):
        return lambda: tune_whole_grid(prepare(METHODS["lasso"], data), penalty)
    estimator = FarmSelectClassifier if data.outcome.kind == "binary" else FarmSelectRegressor
    return _fitting(estimator(n_factors=0, penalty=penalty, patience=None), data)


def _fitting(estimator: FarmSelectClassifier, data: Dataset) -> Callable[[], object]:
    rows = np.ascontiguousarray(data.expression.T, dtype=np.float64)
    return lambda: estimator.fit(rows, data.outcome.value)


def tune_whole_grid(training: TrainingSet, penalty: str) -> Tuned:
    """Cross-validate at every λ, without stopping early."""
    return tune(training, _folds(training), penalty, Search(patience=None))


def _folds(training: TrainingSet) -> Folds:
    return training.folds(SETTINGS.tuning.folds, SETTINGS.seed)


def _fold_numbers(training: TrainingSet) -> Indices:
    return _folds(training).held_out.argmax(axis=0)


def _objective_excess(training: TrainingSet, alpha: float, tuned: Tuned, peer: Glmnet) -> float:
    """The most by which our objective passes glmnet's, as a share of that without genes."""
    outcome, scaled = training.data.outcome, training.scaled
    ridge = (1 - alpha) / (outcome.value.std() if outcome.kind == "continuous" else 1)

    def objective(lambda_: float, score: Floats, coefficients: Floats) -> float:
        penalty = alpha * np.abs(coefficients).sum() + ridge * np.square(coefficients).sum() / 2
        return (
            deviance(training.response, score, training.weights) / 2 / len(score)
            + lambda_ * penalty
        )

    pairs = []
    for lambda_, step, score, raw in zip(
        tuned.lambdas, tuned.steps, peer.scores, peer.coefficients, strict=False
    ):
        fitted = step.intercept + step.coefficients @ scaled.values[step.genes]
        theirs = objective(lambda_, score, raw[scaled.genes] * scaled.scale)
        pairs.append((objective(lambda_, fitted, step.coefficients), theirs))
    return max(ours - theirs for ours, theirs in pairs) / pairs[0][1]


def _loss_gap(tuned: Tuned, peer: Glmnet) -> float:
    steps = min(tuned.best + 1, len(peer.loss))
    return float(np.abs(tuned.loss[:steps] - peer.loss[:steps]).max() / tuned.loss[0])


def defaults(unit: float, studies: dict[str, Dataset]) -> None:
    """Standardising, factors, cross-validation and the frozen model: what one split costs."""
    cohorts = {
        "Simulated": simulated(),
        "Linear": simulated(kind="continuous"),
        "Cox": simulated(kind="survival"),
        "n > p": simulated(2000, 200),
        "15 events": simulated(positives=15),
        "Strong signal": separable(),
    } | studies
    ssvs = selector("map", AnalysisSettings(map={"search": "ssvs"}))
    robust = selector("farmselect", AnalysisSettings(factors={"robust": True}))
    targets = {"map": 0.1, "blend": 0.25, "panel": 0.25}

    def row(label: str, target: float, work: Callable[[Dataset], object], times: int) -> list[str]:
        units = [seconds(partial(work, data), times) / unit for data in cohorts.values()]
        return [label, verdict(f"{target:g}", units[0] <= target), *(f"{u:.3f}" for u in units)]

    def rows() -> Iterator[list[str]]:
        for method in SETTINGS.methods:
            work = partial(train, METHODS[method])
            yield row(METHODS[method].label, targets.get(method, 0.05), work, 5)
        yield row("MAP with SSVS", 10, partial(train, ssvs), 1)
        plain = partial(prepare, METHODS[FACTORS_ONLY])
        yield row("Factors alone", 0.05, plain, 9)
        twice = round(2 * seconds(partial(plain, cohorts["Simulated"]), 9) / unit, 3)
        yield row("Robust factors", twice, partial(prepare, robust), 9)
        for estimator, target in (FarmSelectClassifier, 0.05), (MAPClassifier, 0.1):
            units = seconds(_fitting(estimator(), cohorts["Simulated"])) / unit
            goal, blank = verdict(f"{target:g}", units <= target), [""] * (len(cohorts) - 1)
            yield [f"`{estimator.__name__}()`", goal, f"{units:.3f}", *blank]

    print_table("One fit with default settings, in units", ["Fit", "Target", *cohorts], rows())

"""Simulated populations, in which a model's true performance can be measured on fresh samples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, assert_never

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.cohort import Coding, Cohort, Covariate
from farmpipe.core.dataset import Dataset, Technical
from farmpipe.core.outcome_base import Kind
from farmpipe.core.outcomes import Binary, Continuous, Multiclass, Outcome, Survival
from farmpipe.examples.simulated import simulate
from simulations.calibration.null_designs import N_GENES

SIGNALS = {"None": 0.0, "Weak": 1.0, "Strong": 3.0}
"""The SD of the true score, in SDs of the outcome's noise."""
KINDS: tuple[Kind, ...] = ("binary", "continuous", "survival")
N_TRAINING, N_VALIDATION, N_FRESH = 100, 50, 2000

_FEW_GENES = 200
_EVENTS = 30
_RIVAL_SLOPE = 0.37
_CLASS_BORDERS = (0.5, 0.8)
_LOGISTIC_SD = np.pi / np.sqrt(3)
_EXTREME_VALUE_SD = np.pi / np.sqrt(6)


def draw(signal: float, kind: Kind, rng: np.random.Generator) -> tuple[Cohort, Cohort, Dataset]:
    """Return a training cohort, a validation cohort and many fresh samples of one population.

    The genes are those of the simulated example. The true score is the sum of five of them, which
    carries their factors too.
    """
    sizes = [N_TRAINING, N_VALIDATION, N_FRESH]
    expression, _, true_genes = simulate(sum(sizes), N_GENES, seed=int(rng.integers(2**31)))
    score = expression[true_genes].sum(axis=0, dtype=np.float64)
    outcome = _outcome(kind, signal * (score - score.mean()) / score.std(), rng)
    population = Dataset(expression, outcome, np.empty((0, len(score))))
    parts = np.split(np.arange(len(score)), np.cumsum(sizes)[:-1])
    training, validation, fresh = map(population.take, parts)
    return _named(training), _named(validation), fresh


def draw_for_calls(run: int, rng: np.random.Generator) -> tuple[Cohort, Cohort, Dataset]:
    """Return `draw` with a weak or a strong signal, for survival, even classes or few cases."""
    signal = SIGNALS["Strong" if run % 2 else "Weak"]
    training, validation, fresh = draw(signal, "binary" if run % 3 else "survival", rng)
    if run % 3 < 2:
        return training, validation, fresh
    return _named(_few_cases(training.data)), _named(_few_cases(validation.data)), _few_cases(fresh)


def beside_rivals(cohort: Cohort, run: int, rng: np.random.Generator) -> Cohort:
    """Add a date, a batch or a depth that follows the outcome with an AUC of about 0.7.

    No gene reflects it, so it takes nothing from the truth of a finding.
    """
    data = cohort.data
    (target,) = data.outcome.targets()
    risk = target.rank_scores()
    rival = _RIVAL_SLOPE * (risk - risk.mean()) / risk.std() + rng.normal(size=len(risk))
    rivals: list[dict[str, Any]] = [
        {"technical": (Technical("scan date", np.round(30 * rival)),)},
        {"technical": (Technical("batch", 1.0 * np.digitize(rival, [-0.7, 0, 0.7]), True),)},
        {"log_depth": rival},
    ]
    return replace(cohort, data=replace(data, **rivals[run // len(KINDS) % len(rivals)]))


def with_covariates(kind: Kind, rng: np.random.Generator) -> Cohort:
    """Return a weak signal beside an age and a stage that act too, in a cohort with 30 events."""
    expression, _, true_genes = simulate(N_FRESH, N_GENES, seed=int(rng.integers(2**31)))
    score = expression[true_genes].sum(axis=0, dtype=np.float64)
    covariates = np.array([rng.normal(size=N_FRESH), rng.integers(1, 5, N_FRESH)])
    clinical = 0.4 * covariates[0] + 0.3 * (covariates[1] - 2.5)
    outcome = _outcome(kind, (score - score.mean()) / score.std() + clinical, rng)
    cases, others = np.flatnonzero(outcome.value), np.flatnonzero(outcome.value == 0)
    rows = np.union1d(cases[:_EVENTS], others[: N_TRAINING - _EVENTS])
    cohort = _named(Dataset(expression, outcome, covariates).take(rows))
    return replace(cohort, coding=Coding(covariates=[Covariate("age"), Covariate("stage")]))


def with_levels(
    kind: Kind, shares: Sequence[float], rng: np.random.Generator
) -> tuple[Cohort, list[int], Indices]:
    """Return 200 samples, the genes of their true score, and levels that only shift the outcome."""
    expression, _, true_genes = simulate(2 * N_TRAINING, _FEW_GENES, seed=int(rng.integers(2**31)))
    score = expression[true_genes].sum(axis=0, dtype=np.float64)
    levels = rng.choice(len(shares), len(score), p=shares)
    outcome = _outcome(kind, 0.7 * (score - score.mean()) / score.std() + 0.4 * (levels - 1), rng)
    return _named(Dataset(expression, outcome, np.empty((0, len(score))))), list(true_genes), levels


def large(
    kind: Kind, signal: float, has_covariate: bool, rng: np.random.Generator
) -> tuple[Cohort, list[int]]:
    """Return 4,000 samples and the genes of their true score, perhaps beside an age that acts."""
    expression, _, true_genes = simulate(2 * N_FRESH, _FEW_GENES, seed=int(rng.integers(2**31)))
    score = expression[true_genes].sum(axis=0, dtype=np.float64)
    covariates = rng.normal(size=(int(has_covariate), len(score)))
    effect = signal * (score - score.mean()) / score.std() + 0.5 * covariates.sum(axis=0)
    cohort = _named(Dataset(expression, _outcome(kind, effect, rng), covariates))
    coding = Coding(covariates=[Covariate("age")] * has_covariate)
    return replace(cohort, coding=coding), list(true_genes)


def _few_cases(data: Dataset) -> Dataset:
    """Keep every fourth case, which leaves about 13 among 63 training samples."""
    cases, controls = np.flatnonzero(data.outcome.value), np.flatnonzero(data.outcome.value == 0)
    return data.take(np.union1d(cases[::4], controls))


def _outcome(kind: Kind, score: Floats, rng: np.random.Generator) -> Outcome:
    n = len(score)
    match kind:
        case "binary":
            return Binary((_LOGISTIC_SD * score + rng.logistic(size=n) > 0).astype(float))
        case "multiclass":
            latent = _LOGISTIC_SD * score + rng.logistic(size=n)
            codes = np.searchsorted(np.quantile(latent, _CLASS_BORDERS), latent)
            return Multiclass(codes.astype(float), ["low", "middle", "high"])
        case "continuous":
            return Continuous(score + rng.normal(size=n))
        case "survival":
            event = rng.exponential(np.exp(-_EXTREME_VALUE_SD * score))
            censoring = rng.exponential(2, n)
            return Survival(1.0 * (event < censoring), np.minimum(event, censoring), horizon=0.7)
        case _:
            assert_never(kind)


def _named(data: Dataset) -> Cohort:
    genes = [f"g{index}" for index in range(len(data.expression))]
    samples = [f"s{index}" for index in range(len(data))]
    classes = data.outcome.classes if isinstance(data.outcome, Multiclass) else ["0", "1"]
    return Cohort(data, genes, samples, classes=list(classes), simulated=True)

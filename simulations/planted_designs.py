"""Simulated outcomes on real expression matrices, so that the true genes are known."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple, assert_never

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcome_base import Kind
from farmpipe.core.outcomes import Binary, Continuous, Multiclass, Outcome, Survival
from farmpipe.preprocess.factors import principal_components
from farmpipe.preprocess.standardize import standardize

KINDS: tuple[Kind, ...] = ("continuous", "binary", "survival")
N_TRUE, N_WEAK, N_BESIDE_WEAK = 6, 200, 2
LARGE = 200
"""A cohort of more samples gets the weaker signal, so that no design is trivial."""

_DROPPED_SHARE = 0.3
"""Of the genes: the least variable, which are mostly not expressed."""
_FACTOR_EFFECT = 0.5
_FEW_EVENTS = (5, 10)
_PATIENTS, _REPEATS, _REPEAT_NOISE = 40, 3, 0.5
_BATCH_SHIFTS = (-1.0, 0.0, 1.0)
_HIDDEN_COMPONENTS = range(3, 11)
_MARKERS = (15, 60, 240)
_MARKER_CORRELATIONS = (0.5, 0.9)
_CLASSES = ("A", "B", "C")


@dataclass(frozen=True)
class Matrix:
    name: str
    genes: Floats
    """(p, n) standardised."""

    @classmethod
    def read(cls, path: Path) -> "Matrix":
        """Read log values with genes in rows, from a file that is named by its folder."""
        values = pd.read_csv(path, sep="\t", index_col=0).to_numpy(np.float32, copy=True)
        spread = np.nanstd(values, axis=1)
        kept = np.ascontiguousarray(values[spread >= np.nanquantile(spread, _DROPPED_SHARE)])
        return cls(path.resolve().parent.name, standardize(kept).values)

    @cached_property
    def components(self) -> Floats:
        return principal_components(self.genes, _HIDDEN_COMPONENTS.stop).scores


class Draw(NamedTuple):
    data: Dataset
    true_genes: Indices
    """Those that the sets should find."""
    weak_genes: Indices = np.arange(0)
    """They act too, so a set that holds one is not false."""


def planted(count: int, kind: Kind, matrix: Matrix, run: int, rng: np.random.Generator) -> Draw:
    """Let random genes act. In odd runs the first factor acts too."""
    true_genes, signal = _sum_of(count, matrix.genes, rng)
    if run % 2:
        signal += _FACTOR_EFFECT * matrix.components[0]
    return Draw(_dataset(matrix.genes, _outcome(kind, signal, rng)), true_genes)


def dense(matrix: Matrix, run: int, rng: np.random.Generator) -> Draw:
    """Many weak genes, for each kind of outcome in turn."""
    return planted(N_WEAK, KINDS[run % 3], matrix, run, rng)


def mixed(kind: Kind, matrix: Matrix, run: int, rng: np.random.Generator) -> Draw:
    """Two strong genes give half of the signal's variance, and many weak ones the rest."""
    strong, weak, signal = _mixed_signal(matrix.genes, rng)
    return Draw(_dataset(matrix.genes, _outcome(kind, signal, rng)), strong, weak)


def mixed_classes(matrix: Matrix, run: int, rng: np.random.Generator) -> Draw:
    """A mixed signal tells the first of three classes from the others, which do not differ."""
    strong, weak, signal = _mixed_signal(matrix.genes, rng)
    is_first = _outcome("binary", signal - 0.5, rng).value
    value = np.where(is_first, 0.0, rng.integers(1, len(_CLASSES), len(signal)))
    return Draw(_dataset(matrix.genes, Multiclass(value, _CLASSES)), strong, weak)


def mixed_in_strata(matrix: Matrix, run: int, rng: np.random.Generator) -> Draw:
    """A mixed signal beside three batches and a covariate. A third of the patients come twice."""
    strong, weak, signal = _mixed_signal(matrix.genes, rng)
    p, n = matrix.genes.shape
    codes, covariate = rng.permutation(n) % len(_BATCH_SHIFTS), rng.normal(size=n)
    signal += _FACTOR_EFFECT * (np.take(_BATCH_SHIFTS, codes) + covariate)
    outcome = replace(_outcome(KINDS[run % 3], signal, rng), batches=codes)
    patients = np.append(np.arange(n), rng.permutation(n)[: n // 3])
    offsets = rng.standard_normal((p, len(_BATCH_SHIFTS)), dtype=np.float32)
    genes = np.take(matrix.genes + np.take(offsets, codes, axis=1), patients, axis=1)
    genes[:, n:] += _REPEAT_NOISE * rng.standard_normal((p, n // 3), dtype=np.float32)
    data = Dataset(genes, outcome.take(patients), covariate[None, patients], groups=patients)
    return Draw(data, strong, weak)


def hidden_component(matrix: Matrix, run: int, rng: np.random.Generator) -> Draw:
    """One of the principal components 4 to 11 acts, and no gene."""
    signal = matrix.components[rng.choice(_HIDDEN_COMPONENTS)]
    return _null(_dataset(matrix.genes, _outcome(KINDS[run % 3], signal, rng)))


def hidden_cell_type(matrix: Matrix, run: int, rng: np.random.Generator) -> Draw:
    """The share of a cell type acts, and no gene. It is mixed into 15, 60 or 240 marker genes."""
    genes, count = matrix.genes.copy(), _MARKERS[run // 3 % len(_MARKERS)]
    share, markers = rng.normal(size=genes.shape[1]), rng.choice(len(genes), count, replace=False)
    correlations = rng.uniform(*_MARKER_CORRELATIONS, (count, 1))
    genes[markers] = correlations * share + np.sqrt(1 - correlations**2) * genes[markers]
    return _null(_dataset(genes, _outcome(KINDS[run % 3], share, rng)))


def random_outcome(matrix: Matrix, run: int, rng: np.random.Generator) -> Draw:
    """Each kind of outcome in turn."""
    nothing = np.zeros(matrix.genes.shape[1])
    return _null(_dataset(matrix.genes, _outcome(KINDS[run % 3], nothing, rng)))


def skewed(matrix: Matrix, run: int, rng: np.random.Generator) -> Draw:
    """A log-normal measurement, or an exponential one."""
    n = matrix.genes.shape[1]
    value = rng.exponential(size=n) if run % 2 else rng.lognormal(size=n)
    return _null(_dataset(matrix.genes, Continuous(value)))


def few_events(matrix: Matrix, run: int, rng: np.random.Generator) -> Draw:
    """5 or 10 events, as classes or as survival."""
    n = matrix.genes.shape[1]
    event = 1.0 * (rng.permutation(n) < _FEW_EVENTS[run // 2 % 2])
    outcome = Survival(event, rng.exponential(size=n), horizon=1.0) if run % 2 else Binary(event)
    return _null(_dataset(matrix.genes, outcome))


def groups(matrix: Matrix, run: int, rng: np.random.Generator) -> Draw:
    """Three noisy copies of each of 40 samples, which share their outcome."""
    chosen = rng.permutation(matrix.genes.shape[1])[:_PATIENTS]
    patients = np.repeat(np.arange(len(chosen)), _REPEATS)
    genes = np.take(matrix.genes, chosen[patients], axis=1)
    genes += _REPEAT_NOISE * rng.standard_normal(genes.shape, dtype=np.float32)
    outcome = _outcome(KINDS[run % 3], np.zeros(len(chosen)), rng).take(patients)
    return _null(replace(_dataset(genes, outcome), groups=patients))


def batches(matrix: Matrix, run: int, rng: np.random.Generator) -> Draw:
    """Three batches that differ in risk, and by about one SD in every gene."""
    p, n = matrix.genes.shape
    codes = rng.permutation(n) % len(_BATCH_SHIFTS)
    offsets = rng.standard_normal((p, len(_BATCH_SHIFTS)), dtype=np.float32)
    outcome = _outcome(KINDS[run % 3], _FACTOR_EFFECT * np.take(_BATCH_SHIFTS, codes), rng)
    genes = matrix.genes + np.take(offsets, codes, axis=1)
    return _null(_dataset(genes, replace(outcome, batches=codes)))


Design = Callable[[Matrix, int, np.random.Generator], Draw]
SPARSE: dict[str, Design] = {kind.capitalize(): partial(planted, N_TRUE, kind) for kind in KINDS}
MIXED: dict[str, Design] = {
    **{f"Mixed, {kind}": partial(mixed, kind) for kind in KINDS},
    "Mixed, three classes": mixed_classes,
    "Mixed, with batches, groups and a covariate": mixed_in_strata,
}
DENSE: dict[str, Design] = {f"{N_WEAK} weak genes": dense}
HIDDEN: dict[str, Design] = {
    "Hidden component": hidden_component,
    "Hidden cell type": hidden_cell_type,
}
NULL: dict[str, Design] = {
    "Random outcome": random_outcome,
    "Skewed outcome": skewed,
    "Few events": few_events,
    "Groups": groups,
    "Batches": batches,
}
DESIGNS = SPARSE | MIXED | DENSE | HIDDEN | NULL


def _sum_of(count: int, genes: Floats, rng: np.random.Generator) -> tuple[Indices, Floats]:
    """Return random genes, and their sum under weights ±U(0.6, 1.4), scaled to SD 1."""
    chosen = rng.choice(len(genes), count, replace=False)
    signal = rng.uniform(0.6, 1.4, count) * rng.choice([-1, 1], count) @ genes[chosen]
    return chosen, signal / signal.std()


def _mixed_signal(genes: Floats, rng: np.random.Generator) -> tuple[Indices, Indices, Floats]:
    strong, of_strong = _sum_of(N_BESIDE_WEAK, genes, rng)
    weak, of_weak = _sum_of(N_WEAK, genes, rng)
    return strong, weak, (of_strong + of_weak) / np.sqrt(2)


def _outcome(kind: Kind, signal: Floats, rng: np.random.Generator) -> Outcome:
    n = len(signal)
    match kind:
        case "continuous":
            return Continuous(signal + rng.normal(0, 0.9 if n > LARGE else 0.6, n))
        case "binary":
            return Binary(1.0 * ((2.2 if n > LARGE else 4) * signal + rng.logistic(size=n) > 0))
        case "survival":
            event = rng.exponential(np.exp(-(1.2 if n > LARGE else 2) * signal))
            censoring = rng.exponential(2, n)
            return Survival(1.0 * (event < censoring), np.minimum(event, censoring), horizon=1.0)
        case _:
            assert_never(kind)


def _dataset(genes: Floats, outcome: Outcome) -> Dataset:
    return Dataset(genes, outcome, np.empty((0, len(outcome))))


def _null(data: Dataset) -> Draw:
    return Draw(data, np.arange(0))

"""The one simulator of cohorts for tests, and the methods by name."""

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import pandas as pd

from farmpipe.cohorts.pooling.datasets import pooled
from farmpipe.config.analysis import AnalysisSettings, MethodName
from farmpipe.core.cohort import Coding, Cohort, Covariate
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Binary, Continuous, Multiclass, Survival
from farmpipe.methods.references import references
from farmpipe.methods.registry import selector
from farmpipe.methods.run import prepare, train

KINDS = ["binary", "continuous", "survival"]
SELECTORS = list(get_args(MethodName))
METHODS = [*SELECTORS, "baseline", "clinical", "factors_only"]
HORIZON = 3.0
CLASSES = ["basal", "her2", "luminal"]
COVARIATES = [Covariate("age"), Covariate("stage", ("I", "II"))]
OUTCOMES = {
    "binary": {"column": "status", "positive": "ill"},
    "multiclass": {"type": "multiclass", "column": "subtype"},
    "continuous": {"type": "continuous", "column": "level"},
    "survival": {"type": "survival", "column": "event", "time": "years", "horizon": 3},
}
"""The config's `outcome` for each kind, in the files that a `Simulation` writes."""

_POPULATION = 99
"""Seeds the genes' means, spreads and loadings, which every seed's samples share."""


@dataclass(frozen=True)
class Simulation:
    """n samples from a fixed population of p genes, each with its own mean and spread."""

    n: int = 80
    p: int = 150
    factors: int = 2
    effect: float | tuple[float, ...] = 1.0
    """Of the first genes, per SD of what the factors leave. One number is that of three genes."""
    factor_effect: float = 0.0
    """Of the first factor."""
    loaded: bool = True
    """Whether the genes with an effect follow the factors too."""
    neighbours: float = 0.0
    """How much of the previous gene each gene holds."""
    covariates: int = 0
    """How many of age and stage the arrays have. The files have both."""
    age_effect: float = 0.5
    """Per ten years, if age is among the covariates."""
    groups: int | None = None
    """How many patients the samples come from."""
    ties: bool = True
    """Whether follow-up is rounded to quarters, which ties many times and makes some 0."""
    subtypes: bool = False
    """Whether the files have three classes, each raised by one of the first genes."""
    seed: int = 0
    names: tuple[str, ...] = ()
    """Of the first genes. The others are g and their row."""

    def dataset(self, kind):
        expression, clinical, outcomes = self._draw()
        covariates = np.array([clinical["age"], clinical["stage"] == "II"], dtype=float)
        groups = self._patients() if self.groups else None
        return Dataset(expression, outcomes[kind], covariates[: self.covariates], groups)

    def cohort(self, kind):
        return Cohort(
            self.dataset(kind),
            genes=self._genes(),
            samples=self._samples(),
            coding=Coding(covariates=COVARIATES[: self.covariates]),
            classes=class_names(self.dataset(kind).outcome),
        )

    def write(self, expression_file, samples_file):
        """Write the matrix, and a table of samples with an outcome of every kind."""
        expression, clinical, outcomes = self._draw()
        matrix = pd.DataFrame(expression.round(3), self._genes(), self._samples())
        matrix.to_csv(expression_file, sep="\t", index_label="gene")
        columns = {
            "patient": [f"p{self.seed}_{patient}" for patient in self._patients()],
            "status": np.where(outcomes["binary"].value, "ill", "well"),
            "level": outcomes["continuous"].value.round(3),
            "event": outcomes["survival"].value.astype(int),
            "years": outcomes["survival"].time.round(4),
        }
        table = pd.DataFrame(columns | clinical, self._samples())
        if self.subtypes:
            table["subtype"] = outcomes["multiclass"].columns()["observed"]
        table.to_csv(samples_file, sep="\t", index_label="sample")

    def _draw(self):
        n, p = self.n, self.p
        population, rng = np.random.default_rng(_POPULATION), np.random.default_rng(self.seed)
        means, spreads = population.uniform(4, 11, (p, 1)), population.lognormal(-0.7, 0.4, (p, 1))
        loadings = population.normal(size=(p, self.factors))
        effects = np.array(self.effect if isinstance(self.effect, tuple) else [self.effect] * 3)[:p]
        if not self.loaded:
            loadings[: len(effects)] = 0
        own, scores = rng.normal(size=(p, n)), rng.normal(size=(max(self.factors, 1), n))
        own += self.neighbours * np.roll(own, 1, axis=0)
        expression = means + spreads * (own + loadings @ scores[: self.factors])
        clinical = {
            "age": rng.normal(60, 10, n).round(),
            "stage": rng.choice(["I", "II"], n),
            "sex": rng.choice(["F", "M"], n),
            # The scanners are the thirds of the first factor.
            "scanner": 1 + 3 * scores[0].argsort().argsort() // n,
            "site": np.where(np.arange(n) < 2 * n // 3, "A", "B"),
        }
        signal = effects @ own[: len(effects)] + self.factor_effect * scores[0]
        if self.covariates:
            signal += self.age_effect * (clinical["age"] - 60) / 10
        outcomes = {kind: outcome_of(kind, signal, rng, self.ties) for kind in KINDS}
        odds = rng.gumbel(size=(len(CLASSES), n))
        marked = min(len(effects), len(CLASSES))
        odds[:marked] += effects[:marked, None] * own[:marked]
        outcomes["multiclass"] = Multiclass(1.0 * odds.argmax(axis=0), CLASSES)
        return expression.astype(np.float32), clinical, outcomes

    def _genes(self):
        return [*self.names, *(f"g{gene}" for gene in range(len(self.names), self.p))]

    def _samples(self):
        return [f"s{self.seed}_{sample}" for sample in range(self.n)]

    def _patients(self):
        return np.arange(self.n) * (self.groups or self.n) // self.n


def class_names(outcome):
    if isinstance(outcome, Multiclass):
        return list(outcome.classes)
    return ["no", "yes"] if outcome.predicts_risk else []


def simulate(kind="binary", **options):
    """The arrays of a `Simulation`."""
    return Simulation(**options).dataset(kind)


def cohort(kind="binary", **options):
    """The arrays of a `Simulation`, with their names."""
    return Simulation(**options).cohort(kind)


def in_batches(data, count, shift=1.0):
    """The samples dealt into batches, each of which moves every gene by about `shift`."""
    batches = np.arange(len(data)) % count
    offsets = np.random.default_rng(0).normal(0, shift, (len(data.expression), count))
    expression = np.ascontiguousarray(data.expression + offsets[:, batches], np.float32)
    return replace(data, expression=expression, outcome=replace(data.outcome, batches=batches))


def platforms(kind="binary", sizes=(60, 50, 40), effect=(1.5, -1.5), **options):
    """Cohorts with one signal in g0 and g1, each with its own offset for each of 40 genes."""
    parts = []
    for n in sizes:
        data = simulate(kind, n=n, p=40, seed=n, factors=1, effect=effect, loaded=False, **options)
        offsets = np.random.default_rng(n).normal(0, 2, (40, 1))
        parts.append(replace(data, expression=(data.expression + offsets).astype(np.float32)))
    return parts


def with_classes(data, value):
    return replace(data, outcome=replace(data.outcome, value=np.array(value, dtype=float)))


def pooled_cohort(parts):
    """Datasets of simulations with the same options, as the cohorts A, B, C..."""
    data, names = pooled(parts), list("ABCDEF"[: len(parts)])
    return Cohort(
        data,
        genes=[f"g{gene}" for gene in range(len(data.expression))],
        samples=[f"s{sample}" for sample in range(len(data))],
        coding=Coding(covariates=COVARIATES[: len(data.covariates)]),
        classes=class_names(data.outcome),
        cohort_names=names,
        batch_names=names,
    )


def censored(expression, share=0.4, seed=0):
    """A copy without about this share of the values, lost at a soft detection limit."""
    limit = np.random.default_rng(seed).logistic(
        np.quantile(expression, share), 0.3, expression.shape
    )
    return np.where(expression < limit, np.nan, expression)


def outcome_of(kind, signal, rng, ties=True):
    """Draw an outcome whose log odds, mean or log hazard follows the signal."""
    n = len(signal)
    if kind == "binary":
        return Binary(1.0 * (signal + rng.logistic(size=n) > 0.5))
    if kind == "continuous":
        return Continuous(10 + signal + rng.normal(size=n))
    event, censoring = rng.exponential(4 * np.exp(-signal)), rng.uniform(0, 12, n)
    time = np.minimum(event, censoring)
    if ties:
        time = np.round(4 * time) / 4
    return Survival(1.0 * (event < censoring), time, horizon=HORIZON)


def dataset(outcome, genes=None, covariates=None, groups=None):
    """A dataset of the parts that a test has made itself. Those left out have no rows."""
    none = np.empty((0, len(outcome)))
    genes = np.ascontiguousarray(none if genes is None else genes, np.float32)
    return Dataset(genes, outcome, none if covariates is None else covariates, groups)


def read_counts(p, n, seed=0):
    """Negative binomial counts without any signal, many of them 0, at somewhat unequal depths."""
    means = np.random.default_rng(_POPULATION).lognormal(3, 2.5, (p, 1))
    rng = np.random.default_rng(seed)
    return rng.poisson(means * rng.lognormal(0, 0.2, n) * rng.gamma(10, 0.1, (p, n)))


def median_of_ratios(counts, training=None):
    """Normalised log counts as the manual defines them, worked out with pandas."""
    training = pd.DataFrame(counts if training is None else training)
    shares = (training / training.sum()).mean(axis=1)
    detected = shares.nlargest(int((training > 0).sum().median()))
    profile = 1000 * detected.head(max(len(detected) // 4, 100)) / detected.quantile(0.75)
    profile = profile.iloc[:: -(-len(profile) // 1000)]
    factors = pd.DataFrame(counts).loc[profile.index].div(profile, axis=0).median()
    return np.log2(1 + counts / factors.to_numpy())


def method(name, **keys):
    """The method or reference row of this name, under these keys of the config."""
    settings = AnalysisSettings(methods=SELECTORS, **keys)
    if name in SELECTORS:
        return selector(name, settings)
    rows = references(settings, has_covariates=True)
    return next(row for row in rows if row.name == name)


def prepared(name, data, split=None, **keys):
    return prepare(method(name, **keys), data, split)


def trained(name, data, split=None, **keys):
    return train(method(name, **keys), data, split)


def default_folds(training):
    return training.folds(count=10, seed=1)


def splitting(seed=1, **evaluation):
    return AnalysisSettings(seed=seed, evaluation=evaluation).splitting

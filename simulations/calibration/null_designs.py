"""Real expression profiles with random outcomes, written as a user's files would be.

No gene carries anything beyond the covariates, so every finding and every confirmation is false.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats

N_GENES = 2000
TWIN_CORRELATIONS = (0.6, 0.8, 0.95)
THINNING = (0.5, 0.1)
MISSING_AGES = 0.35
GENES_THAT_TRACK_AGE = 40
VALIDATION_SIZES = ((1, 40), (3, 12), (5, 15), (5, 44), (22, 44))
"""Events among samples."""
COHORT_SIZES = {2: (60, 40), 3: (50, 30, 20), 5: (30, 25, 20, 15, 10)}
RISKS = ((0.75, 0.25, 0.5, 0.4, 0.2), (0.2, 0.08, 0.15, 0.1, 0.1))
"""The share of events in each cohort or batch: where they are common, and where they are few."""

OUTCOMES = 40
CLASS_SIZES = ((15, 15, 15), (50, 20, 10, 5), (12,) * 5, (60, 5, 5))
CLASS_MIX = (0.5, 0.3, 0.2)

_MULTICLASS = {"type": "multiclass", "column": "subtype"}
BINARY = {"column": "event"}
_SURVIVAL = {"type": "survival", "column": "event", "time": "time", "horizon": 0.5, "unit": "years"}
_CONTINUOUS = {"type": "continuous", "column": "value"}
EACH_KIND: tuple[dict[str, Any], ...] = (BINARY, _SURVIVAL, _CONTINUOUS)
_READS_PER_GENE = 500
"""Of counts that are drawn from intensities: a library of 10 million reads over 20,000 genes."""


class Sources(NamedTuple):
    """(genes, samples) real matrices, each with at least 124 samples."""

    logs: list[Floats]
    counts: Floats | None


class Samples(NamedTuple):
    expression: Floats
    columns: dict[str, Any]


class Draw(NamedTuple):
    training: Samples | list[Samples]
    """A list is of several cohorts."""
    validation: list[Samples]
    outcome: dict[str, Any]
    keys: dict[str, Any]
    """Further keys of the config."""
    scale: str = "log"
    is_noise: bool = True
    """Whether nothing at all predicts the training outcome, so that the true AUC is 0.5."""

    def write(self, folder: Path) -> dict[str, Any]:
        """Write the files, and return the config that reads them."""
        validation = [
            {"name": f"v{index}"} | self._files(folder, f"v{index}", samples)
            for index, samples in enumerate(self.validation)
        ]
        data: object
        if isinstance(self.training, list):
            # Small cohorts differ in follow-up by chance, which may look like another unit.
            unit = {"outcome": {"unit": "years"}} if "time" in self.outcome else {}
            data = [
                {"name": f"c{index}"} | unit | self._files(folder, f"c{index}", samples)
                for index, samples in enumerate(self.training)
            ]
        else:
            data = self._files(folder, "training", self.training)
        return {"data": data, "outcome": self.outcome, "validation": validation} | self.keys

    def _files(self, folder: Path, name: str, samples: Samples) -> dict[str, str]:
        ids = [f"{name}_{index}" for index in range(samples.expression.shape[1])]
        genes = pd.Index([f"g{index}" for index in range(len(samples.expression))], name="gene")
        pd.DataFrame(samples.expression, genes, ids).to_parquet(folder / f"{name}.parquet")
        table = pd.DataFrame({"sample": ids} | samples.columns)
        if "patient" in table:
            table["patient"] = [f"{name}_patient_{code}" for code in table["patient"]]
        table.to_csv(folder / f"{name}.tsv", sep="\t", index=False)
        return {"expression": f"{name}.parquet", "samples": f"{name}.tsv", "scale": self.scale}


def small(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """30 samples: two equal classes, or a skewed measurement."""
    parts = profiles(log_matrix(sources, run), rng, 30, 16)
    training, validation = (Samples(part, random_outcomes(rng, part.shape[1])) for part in parts)
    return Draw(training, [validation], _CONTINUOUS if run % 2 else BINARY, {})


def few_events(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """6 or 10 events among 80 samples, as classes or as survival."""
    first, second = profiles(log_matrix(sources, run), rng, 80, 40)
    training = Samples(first, random_outcomes(rng, 80, 10 if run % 4 > 1 else 6))
    validation = Samples(second, random_outcomes(rng, 40, 6))
    return Draw(training, [validation], _SURVIVAL if run % 2 else BINARY, {})


def groups(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """Four samples from each of 24 patients, whom the table names."""
    parts = profiles(log_matrix(sources, run), rng, 24, 16)
    training, validation = (repeated(part, 4, 0.8, rng) for part in parts)
    return Draw(training, [validation], BINARY, {"group": "patient"})


def replicates(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """Two samples from each of 40 patients, under ids that do not show it."""
    correlation = rng.choice(TWIN_CORRELATIONS)
    parts = profiles(log_matrix(sources, run), rng, 40, 20)
    training, validation = (repeated(part, 2, correlation, rng) for part in parts)
    for samples in (training, validation):
        del samples.columns["patient"]
    return Draw(training, [validation], BINARY, {})


def unequal_depth(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """Counts of 80 samples, with the positives at half or a tenth of the depth."""

    def thinned(counts: Floats) -> Samples:
        columns = random_outcomes(rng, counts.shape[1])
        kept = np.where(columns["event"] == 1, THINNING[run % 2], 1.0)
        return Samples(rng.binomial(counts, kept), columns)

    training, validation = map(thinned, count_profiles(sources, rng, 80, 40))
    return Draw(training, [validation], BINARY, {}, scale="counts", is_noise=False)


def missing_covariates(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """84 samples whose class follows age alone. Some genes track age, which 35% lack."""

    def aged(values: Floats) -> Samples:
        age = rng.normal(size=values.shape[1])
        tracking = values[:GENES_THAT_TRACK_AGE]
        tracking += 1.5 * tracking.std(axis=1, keepdims=True) * age
        event = (2 * age + rng.logistic(size=len(age)) > 0).astype(int)
        years = np.where(rng.random(len(age)) < MISSING_AGES, np.nan, 60 + 10 * age)
        return Samples(values, {"event": event, "age": years})

    training, validation = map(aged, profiles(log_matrix(sources, run), rng, 84, 40))
    return Draw(training, [validation], BINARY, {"covariates": ["age"]}, is_noise=False)


def survival(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """80 samples, half of them with an event."""
    parts = profiles(log_matrix(sources, run), rng, 80, 40)
    training, validation = (Samples(part, random_outcomes(rng, part.shape[1])) for part in parts)
    return Draw(training, [validation], _SURVIVAL, {})


def cohorts(count: int, sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """100 samples in cohorts that differ in risk and in every gene's level."""
    *parts, last = profiles(log_matrix(sources, run), rng, *COHORT_SIZES[count], 24)
    training = [_measured_apart(*pair, rng) for pair in zip(parts, RISKS[run % 2], strict=False)]
    keys = {"evaluation": {"splits": 5}}  # The random splits decide nothing here.
    return Draw(training, [_measured_apart(last, 0.5, rng)], EACH_KIND[run % 3], keys)


def batches(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """One cohort of two, three or five such parts, which a column `plate` names."""
    sizes = rng.choice(list(COHORT_SIZES))
    *parts, first, second = profiles(log_matrix(sources, run), rng, *COHORT_SIZES[sizes], 12, 12)
    training = _on_plates(parts, RISKS[run % 2], rng)
    return Draw(training, [_on_plates([first, second], RISKS[0], rng)], EACH_KIND[run % 3], {})


def small_batches(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """16 plates of six samples, each with a risk of its own."""
    *parts, last = profiles(log_matrix(sources, run), rng, *[6] * 16, 24)
    training = _on_plates(parts, rng.uniform(0.02, 0.98, 16).tolist(), rng)
    return Draw(training, [Samples(last, random_outcomes(rng, 24))], EACH_KIND[run % 3], {})


def classes(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """Three to five shuffled classes, equal or with one of five samples."""
    sizes = CLASS_SIZES[run % len(CLASS_SIZES)]
    training, validation = profiles(log_matrix(sources, run), rng, sum(sizes), 36)
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    others = Samples(validation, {"subtype": rng.permutation(36) % len(sizes)})
    return Draw(Samples(training, {"subtype": labels}), [others], _MULTICLASS, {})


def classes_in_cohorts(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """Three shuffled classes in two or three cohorts, which differ in their mix and their genes."""

    def mixed(values: Floats, turn: int) -> Samples:
        n = values.shape[1]
        labels = np.searchsorted(
            np.cumsum(np.roll(CLASS_MIX, turn)), rng.permutation(n) / n, "right"
        )
        return Samples(_measured_apart(values, 0.5, rng).expression, {"subtype": labels})

    parts = profiles(log_matrix(sources, run), rng, *COHORT_SIZES[2 + run % 2], 24)
    *training, validation = map(mixed, parts, range(len(parts)))
    return Draw(training, [validation], _MULTICLASS, {"evaluation": {"splits": 5}})


def validation_sizes(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """A true finding in training, and cohorts of each size in which the outcome is random."""
    first, others = profiles(log_matrix(sources, run), rng, 60, 44)
    gene = first[np.argmax(first.std(axis=1))]
    event = (gene > np.median(gene)).astype(int)
    training = Samples(first, {"event": event, "time": np.where(event, 0.3, 0.6) + rng.random(60)})
    cohorts = [
        Samples(others[:, :n], random_outcomes(rng, n, events)) for events, n in VALIDATION_SIZES
    ]
    keys = {"evaluation": {"splits": 2}}
    return Draw(training, cohorts, _SURVIVAL if run % 2 else BINARY, keys, is_noise=False)


def many_outcomes(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """60 samples with 40 outcomes of every kind. Every fourth has 8 events."""
    (values,), columns = profiles(log_matrix(sources, run), rng, 60), {}
    outcomes = []
    for index in range(OUTCOMES):
        drawn = random_outcomes(rng, 60, None if index % 4 else 8)
        outcome = dict(EACH_KIND[index % 3])
        for key in outcome.keys() & {"column", "time"}:
            columns[f"{outcome[key]}_{index}"] = drawn[outcome[key]]
            outcome[key] += f"_{index}"
        outcomes.append(outcome)
    return Draw(Samples(values, columns), [], {}, {"outcomes": outcomes})


Design = Callable[[Sources, int, np.random.Generator], Draw]
DESIGNS: dict[str, Design] = {
    "Small": small,
    "Few events": few_events,
    "Groups": groups,
    "Replicates": replicates,
    "Unequal depth": unequal_depth,
    "Missing covariates": missing_covariates,
    "Survival": survival,
    "Two cohorts": partial(cohorts, 2),
    "Three cohorts": partial(cohorts, 3),
    "Five cohorts": partial(cohorts, 5),
    "Batches": batches,
    "Small batches": small_batches,
    "Classes": classes,
    "Classes in cohorts": classes_in_cohorts,
}


def log_matrix(sources: Sources, run: int) -> Floats:
    """Take the matrices in turn, four runs at a time, so that each meets every variant."""
    return sources.logs[run // 4 % len(sources.logs)]


def profiles(matrix: Floats, rng: np.random.Generator, *sizes: int) -> list[Floats]:
    """Return sets of distinct random samples, on the same random genes."""
    genes = rng.choice(len(matrix), N_GENES, replace=False)
    samples = rng.choice(matrix.shape[1], sum(sizes), replace=False)
    return np.split(matrix[np.ix_(genes, samples)], np.cumsum(sizes)[:-1], axis=1)


def count_profiles(sources: Sources, rng: np.random.Generator, *sizes: int) -> list[Floats]:
    """Return `profiles` of real counts or, without any, counts that are drawn from intensities."""
    if sources.counts is not None:
        return [part.round().astype(np.int64) for part in profiles(sources.counts, rng, *sizes)]
    intensities = profiles(2 ** sources.logs[0], rng, *sizes)
    return [rng.poisson(_READS_PER_GENE * part / part.mean()) for part in intensities]


def random_outcomes(rng: np.random.Generator, n: int, events: int | None = None) -> dict[str, Any]:
    event = rng.permutation(n) < (n // 2 if events is None else events)
    return {
        "event": event.astype(int),
        "time": rng.exponential(size=n),
        "value": rng.gamma(4, size=n),
    }


def _measured_apart(values: Floats, risk: float, rng: np.random.Generator) -> Samples:
    """Move each gene by about its SD, and draw outcomes of every kind at this level of risk."""
    n = values.shape[1]
    offsets = values.std(axis=1, keepdims=True) * rng.normal(size=(len(values), 1))
    columns = random_outcomes(rng, n, round(risk * n))
    columns["time"] *= 1.25 - risk
    columns["value"] += 6 * risk
    return Samples(values + offsets, columns)


def _on_plates(parts: list[Floats], risks: Sequence[float], rng: np.random.Generator) -> Samples:
    plates = [_measured_apart(*pair, rng) for pair in zip(parts, risks, strict=False)]
    tables = [pd.DataFrame(plate.columns).assign(plate=i) for i, plate in enumerate(plates)]
    columns = {str(name): values.to_numpy() for name, values in pd.concat(tables).items()}
    return Samples(np.hstack([plate.expression for plate in plates]), columns)


def repeated(values: Floats, times: int, correlation: float, rng: np.random.Generator) -> Samples:
    """Measure each patient several times, with noise that leaves this correlation between them."""
    patients = rng.permutation(np.repeat(np.arange(values.shape[1]), times))
    noise = values.std(axis=1, keepdims=True) * np.sqrt(1 / correlation - 1)
    expression = values[:, patients] + noise * rng.normal(size=(len(values), len(patients)))
    columns = {
        name: values[patients] for name, values in random_outcomes(rng, values.shape[1]).items()
    }
    return Samples(expression, columns | {"patient": patients})

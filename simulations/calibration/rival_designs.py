"""Real profiles in studies whose design, and no gene, explains the outcome.

A simulated effect of the rival is added to the genes. Training and validation share it, so that a
model of the rival would also be confirmed.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from farmpipe.core.arrays import Floats
from simulations.calibration.null_designs import (
    BINARY,
    EACH_KIND,
    N_GENES,
    Design,
    Draw,
    Samples,
    Sources,
    count_profiles,
    log_matrix,
    profiles,
    random_outcomes,
    repeated,
)

SIZES = 84, 40
AFFECTED_SHARE = 0.1
"""Of the genes. Each moves by about one of its SDs for an SD of the rival."""
STRENGTHS = (1.0, 2.0, 4.0)
"""The SD of the rival's effect on the log odds. The first gives an AUC of about 0.74."""
FIRST_DAY = np.datetime64("2019-01-07")
PATIENT_COLUMNS = ("Patient Number", "animal", "Tierkennung", "source")
PATIENT_CORRELATIONS = (0.15, 0.3, 0.5)
TECHNICAL_COLUMNS = {"seq_batch": 2, "RNA extraction kit": 4, "Sentrix_ID": 12, "flow cell": 28}
"""With their numbers of levels."""
SHORT_LIST = 150
LOGGED: tuple[Callable[[Floats, Floats], Floats], ...] = (
    lambda reads, _: np.log2(1e6 * (reads + 0.5) / (reads.sum(axis=0) + 1)),
    lambda reads, _: np.log2(1 + 1e6 * reads / reads.sum(axis=0)),
    lambda reads, lengths: np.log2(0.001 + 1e6 * reads / lengths / (reads / lengths).sum(axis=0)),
)
"""Log CPM with a prior count and with a pseudocount, and log TPM."""


def logged_depth(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """Logged counts, with the positives at a quarter of the depth, or at half of a varied one."""
    lengths = rng.lognormal(0, 0.8, (N_GENES, 1))

    def logged(counts: Floats) -> Samples:
        columns = random_outcomes(rng, counts.shape[1])
        kept = np.where(columns["event"] == 1, 0.25, 1.0)
        if run % 2:
            kept = np.sqrt(kept) * rng.uniform(0.25, 1, len(kept))
        return Samples(LOGGED[run % 3](rng.binomial(counts, 0.1 * kept), lengths).round(3), columns)

    training, validation = map(logged, count_profiles(sources, rng, *SIZES))
    return Draw(training, [validation], BINARY, {}, is_noise=False)


def drift(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """Genes and outcome that follow the scan date, along a line, a wave or a step."""
    loadings = _loadings(rng)

    def scanned(values: Floats) -> Samples:
        day = 7 * rng.integers(50, size=values.shape[1])
        effect = (day, np.sin(day / 60), day, day > 150)[run % 4]
        return _explained(values, loadings, effect, run, rng, scan_date=FIRST_DAY + day)

    return _draw(scanned, sources, run, rng)


def few_dates(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """Four days with an effect each: as extraction dates, or as time stamps that `batch` names."""
    loadings, effects = _loadings(rng), rng.permutation([-1, -0.7, 0.7, 1])

    def extracted(values: Floats) -> Samples:
        day = rng.permutation(values.shape[1]) % len(effects)
        when = FIRST_DAY + 9 * day
        if run % 2:
            when = when + np.timedelta64(3, "m") * (180 + np.arange(len(day)))
        return _explained(values, loadings, effects[day], run, rng, date_of_extraction=when)

    return _draw(extracted, sources, run, rng, {"batch": "date_of_extraction"} if run % 2 else {})


def technical_column(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """A column of 2 to 28 levels with an effect each, whose name is more than a word for batch."""
    name, count = list(TECHNICAL_COLUMNS.items())[run % len(TECHNICAL_COLUMNS)]
    loadings, effects = _loadings(rng), rng.normal(size=count)

    def processed(values: Floats) -> Samples:
        level = rng.permutation(values.shape[1]) % min(count, values.shape[1] // 3)
        labels = {name: [f"L{code}" for code in level]}
        return _explained(values, loadings, effects[level], run, rng, **labels)

    return _draw(processed, sources, run, rng)


def unlisted_patients(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """Four samples from each of 24 patients, too noisy to be found as replicates."""
    correlation, name = rng.choice(PATIENT_CORRELATIONS), rng.choice(PATIENT_COLUMNS)
    parts = profiles(log_matrix(sources, run), rng, 24, 16)
    training, validation = (repeated(part, 4, correlation, rng) for part in parts)
    for samples in (training, validation):
        samples.columns[str(name)] = samples.columns.pop("patient")
    return Draw(training, [validation], EACH_KIND[run % 3], {})


def curved_covariate(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """A covariate that is a code, or acts through its square, its log or a threshold."""
    loadings = _loadings(rng)

    def measured(values: Floats) -> Samples:
        normal = rng.normal(size=values.shape[1])
        code = rng.permutation(len(normal)) % 3 + 1
        shapes = [
            (code, code == 2),
            (60 + 10 * normal, normal**2),
            (np.exp(2 * normal), normal),
            (50 + 10 * normal, normal > 0),
        ]
        covariate, effect = shapes[run % len(shapes)]
        return _explained(values, loadings, effect, run, rng, marker=covariate)

    return _draw(measured, sources, run, rng, {"covariates": ["marker"]})


def measured_again(sources: Sources, run: int, rng: np.random.Generator) -> Draw:
    """A validation cohort of training samples under new ids, measured again on 150 genes."""
    (values,) = profiles(log_matrix(sources, run), rng, 80)
    values, columns, again = values[:SHORT_LIST], random_outcomes(rng, 80), rng.permutation(80)[:60]
    noise = values.std(axis=1, keepdims=True) * rng.normal(size=(SHORT_LIST, len(again)))
    repeats = values[:, again] + rng.choice([0.3, 0.6, 1.0]) * noise
    validation = Samples(repeats, {name: column[again] for name, column in columns.items()})
    return Draw(Samples(values, columns), [validation], EACH_KIND[run % 3], {})


DESIGNS: dict[str, Design] = {
    "Logged depth": logged_depth,
    "Drift": drift,
    "Few dates": few_dates,
    "Technical column": technical_column,
    "Unlisted patients": unlisted_patients,
    "Curved covariate": curved_covariate,
    "Measured again": measured_again,
}


def _draw(
    make: Callable[[Floats], Samples],
    sources: Sources,
    run: int,
    rng: np.random.Generator,
    keys: dict[str, Any] | None = None,
) -> Draw:
    training, validation = map(make, profiles(log_matrix(sources, run), rng, *SIZES))
    return Draw(training, [validation], EACH_KIND[run % 3], keys or {}, is_noise=False)


def _loadings(rng: np.random.Generator) -> Floats:
    return rng.normal(size=(N_GENES, 1)) * (rng.random((N_GENES, 1)) < AFFECTED_SHARE)


def _explained(
    values: Floats,
    loadings: Floats,
    effect: Floats,
    run: int,
    rng: np.random.Generator,
    **columns: Any,
) -> Samples:
    """Move the genes by the rival's effect, and draw outcomes of every kind from it alone."""
    effect = (effect - effect.mean()) / effect.std()
    risk = STRENGTHS[run // 3 % len(STRENGTHS)] * effect
    event, censoring = rng.exponential(np.exp(-0.7 * risk)), rng.exponential(2, len(risk))
    outcomes = {
        "event": risk + rng.logistic(size=len(risk)) > 0,
        "time": np.minimum(event, censoring),
        "value": 20 + risk + rng.logistic(size=len(risk)),
    }
    if "time" in EACH_KIND[run % 3]:
        outcomes["event"] = event < censoring
    moved = values + values.std(axis=1, keepdims=True) * loadings * effect
    return Samples(moved, outcomes | {"event": outcomes["event"].astype(int)} | columns)

"""How often the verdict's caveats are raised by chance: python -m simulations.first_screen.

Everything here is simulated. The tests are the study's own, and the models are plain stand-ins.
"""

import sys

import numpy as np

from farmpipe.config.analysis import AnalysisSettings
from farmpipe.core.dataset import Dataset
from farmpipe.core.links import LogitLink
from farmpipe.core.outcomes import Binary, Survival
from farmpipe.evaluation.measures.comparison import Comparison
from farmpipe.evaluation.measures.metrics import SampleSize, auc
from farmpipe.evaluation.measures.predictions import Predictions
from farmpipe.evaluation.measures.resampling import RandomSplits
from farmpipe.evaluation.tables.misstated import miss
from farmpipe.methods.references import BASELINE, CLINICAL
from farmpipe.methods.registry import selector

_SETTINGS = AnalysisSettings()
_METHODS = [selector(name, _SETTINGS) for name in _SETTINGS.methods]
_GENES = 10
"""Of each stand-in method."""
_SPLITS = 30


def misstated(
    rng: np.random.Generator,
    samples: int,
    level: float,
    *,
    shift: float = 0.0,
    slope: float = 1.0,
    kind: str = "binary",
) -> str:
    """Return the fault found in a cohort whose truth is `shift` + `slope` × the stated score."""
    groups = np.arange(samples) // (2 if kind == "paired" else 1)
    score = rng.normal(scale=1.5, size=samples)[groups]
    truth, predicted = level + shift + slope * score, level + score
    weight = np.ones(samples)
    if kind == "continuous":
        observed = truth + rng.standard_t(4, samples)
    else:
        risk, predicted = LogitLink().predict(truth), LogitLink().predict(predicted)
        observed = 1.0 * (rng.random(samples)[groups] < risk)
    if kind == "censored":
        event, lost = rng.exponential(-1 / np.log1p(-risk)), rng.exponential(2.0, samples)
        outcome = Survival(1.0 * (event < lost), time=np.minimum(event, lost), horizon=1.0)
        observed, weight = outcome.truth(outcome)
    zeros = np.zeros(samples, dtype=int)
    predictions = Predictions(
        zeros, np.arange(samples), observed, weight, score, predicted, predicted, score, zeros > 0
    )
    return miss(predictions, groups, kind != "continuous").fault


def rivals(
    rng: np.random.Generator, samples: int, lead: float = 1.0, covariate: float = 0.0
) -> tuple[bool, bool]:
    """Say whether any other method was called clearly better, and the covariate predictive.

    Each method weights genes of its own by their mean differences. All are equally good, except
    that one's genes carry `lead` times the signal. The covariate differs by `covariate` SDs.
    """
    label = 1.0 * (np.arange(samples) < 0.4 * samples)
    data = Dataset(np.zeros((1, samples)), Binary(label), np.empty((0, samples)))
    scheme, primary = RandomSplits(data, _SETTINGS.splitting, _SPLITS), _SETTINGS.primary_method
    rival = next(method.name for method in _METHODS if method.name != primary)
    effects = {m.name: np.full(_GENES, 0.4 * (lead if m.name == rival else 1)) for m in _METHODS}
    values = {BASELINE.name: {"auc": np.full(_SPLITS, 0.5)}}
    for name, effect in (effects | {CLINICAL.name: np.array([covariate])}).items():
        genes = rng.normal(size=(len(effect), samples)) + np.outer(effect, label)
        each = []
        for train, test in scheme.splits:
            weights = genes[:, train] @ (label[train] - label[train].mean())
            each.append(auc(label[test], weights @ genes[:, test], np.ones((1, len(test))))[0])
        values[name] = {"auc": np.array(each)}
    comparison = Comparison(["auc"], values, scheme, SampleSize.of(data, label >= 0))
    *others, clinical = comparison.alternatives(_METHODS, primary)["adjusted_low"] > 0
    return any(others), clinical


def main(repeats: int = 1000) -> None:
    """Print each design's share of claims."""
    rng = np.random.default_rng(0)
    designs: dict[str, tuple[int, float, dict]] = {
        "right, 8 events in 60": (60, -2.5, {}),
        "right, 100 events in 200": (200, 0.0, {}),
        "right, 8 events in 60, censored": (60, -2.5, {"kind": "censored"}),
        "right, 100 events in 200, censored": (200, 0.0, {"kind": "censored"}),
        "right, 40 pairs": (80, -1.0, {"kind": "paired"}),
        "right, 30 continuous": (30, 0.0, {"kind": "continuous"}),
        "odds 2.7 times too low, 100": (100, -1.0, {"shift": 1.0}),
        "slope 0.5, 100": (100, 0.0, {"slope": 0.5}),
    }
    for name, (samples, level, options) in designs.items():
        faults = [bool(misstated(rng, samples, level, **options)) for _ in range(4 * repeats)]
        print(f"Predictions {name}: misstated in {np.mean(faults):.1%}")
    for samples, lead, covariate in (60, 1, 0), (200, 1, 0), (60, 2, 1), (200, 2, 1):
        runs = [rivals(rng, samples, lead, covariate) for _ in range(repeats // lead**2)]
        better, predictive = np.mean(runs, axis=0)
        print(
            f"{samples} samples, a rival with {lead} times the signal, a covariate of {covariate} "
            f"SD: clearly better in {better:.1%}, predictive in {predictive:.1%}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

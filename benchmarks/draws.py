"""How the methods predict in fresh draws of the simulated example, each with many test samples."""

import numpy as np

from benchmarks.solver import METHODS
from benchmarks.timing import print_table
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Binary
from farmpipe.evaluation.measures.metrics import measure
from farmpipe.examples.simulated import simulate
from farmpipe.methods.run import train

TRAINING, TEST = 246, 1000
SEEDS = range(2000, 2100)
"""No setting was chosen on these."""
NAMES = ["lasso", "farmselect", "blend", "panel"]


def fresh_draws() -> None:
    """Print each method's mean AUC, with its standard error between draws."""
    aucs = np.array([_aucs(seed) for seed in SEEDS])
    errors = aucs.std(axis=0, ddof=1) / np.sqrt(len(aucs))
    cells = [
        f"{mean:.3f} ({error:.3f})" for mean, error in zip(aucs.mean(axis=0), errors, strict=True)
    ]
    labels = [METHODS[name].label for name in NAMES]
    print_table(f"{len(aucs)} simulated draws; auc (standard error)", labels, [cells])


def _aucs(seed: int) -> list[float]:
    expression, outcome, _ = simulate(TRAINING + TEST, seed=seed)
    data = Dataset(expression, Binary(outcome), np.empty((0, len(outcome))))
    training, test = data.split(*np.split(np.arange(len(data)), [TRAINING]))
    truth, aucs = test.outcome.truth(training.outcome), []
    for name in NAMES:
        score = train(METHODS[name], training).model.score(test.expression, test.covariates)
        aucs.append(
            float(np.mean(measure(test.outcome, truth, score, score, None, ["auc"])["auc"]))
        )
    return aucs

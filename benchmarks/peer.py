"""`cv.glmnet`, run in R on the same numbers."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.dataset import Dataset

FAMILIES = {"binary": "binomial", "continuous": "gaussian", "survival": "cox"}


class Glmnet(NamedTuple):
    version: str
    seconds: float
    """Of the call alone: neither R's start nor reading the data."""
    loss: Floats
    """The mean held-out deviance of a sample."""
    coefficients: Floats
    """(steps, p) on the genes' own scale."""
    scores: Floats


def cv_glmnet(
    data: Dataset, fold: Indices, alpha: float, lambdas: Floats | None, repeats: int
) -> Glmnet:
    if not shutil.which("Rscript"):
        sys.exit("The benchmarks need R with glmnet: r-cran-glmnet on Debian, r-glmnet in conda.")
    outcome = data.outcome
    given = {"x": data.expression, "y": outcome.value, "time": outcome.columns().get("time")}
    given["weights"] = outcome.sample_weights()
    with tempfile.TemporaryDirectory() as folder:
        for name, values in (given | {"lambda": lambdas, "fold": fold + 1}).items():
            if values is not None:
                values.astype(np.float64).tofile(Path(folder, name))
        script = Path(__file__).with_name("glmnet.R")
        command = ["Rscript", script, folder, FAMILIES[outcome.kind], str(alpha), str(repeats)]
        version = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        seconds, loss, coefficients, scores = (
            np.fromfile(Path(folder, name)) for name in Glmnet._fields[1:]
        )
    if outcome.kind == "survival":
        loss *= outcome.value.mean()
    p, n = data.expression.shape
    return Glmnet(
        version, float(np.median(seconds)), loss, coefficients.reshape(-1, p), scores.reshape(-1, n)
    )

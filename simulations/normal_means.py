"""Estimate sparse normal means three ways: python -m simulations.normal_means RUNS OUTPUT."""

import sys
from itertools import product

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.inference.association import kept_by_map
from farmpipe.storage.parquet import write_table

N_MEANS = 1000
N_SIGNALS = (5, 10, 20, 50, 100, 200, 500)
SIGNAL_SDS = (3, 7)


def estimates(y: Floats) -> dict[str, Floats]:
    """From y ~ N(means, I). James-Stein is the positive-part version, shrunk towards 0."""
    return {
        "MAP": y * kept_by_map(y, "empirical"),
        "Universal threshold": y * (np.abs(y) > np.sqrt(2 * np.log(len(y)))),
        "James-Stein": y * max(1 - (len(y) - 2) / float(y @ y), 0.0),
    }


def main(runs: str, output: str) -> None:
    rows = []
    for signals, sd, run in product(N_SIGNALS, SIGNAL_SDS, range(int(runs))):
        rng = np.random.default_rng([signals, sd, run])
        means = np.append(rng.normal(0, sd, signals), np.zeros(N_MEANS - signals))
        for method, estimate in estimates(rng.normal(means)).items():
            rows.append((signals, sd, method, np.mean((estimate - means) ** 2)))
    columns = map(np.array, zip(*rows, strict=True))
    write_table(output, dict(zip(("signals", "sd", "method", "error"), columns, strict=True)))


if __name__ == "__main__":
    main(*sys.argv[1:])

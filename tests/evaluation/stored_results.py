"""A survival table, and what R and scikit-survival make of it."""

from pathlib import Path

import numpy as np

DATA = Path(__file__).parent / "data"


def stored(name):
    lines = [line.split("\t") for line in (DATA / name).read_text().splitlines()[1:]]
    return {name: np.array(values, dtype=float) for name, *values in lines}


def survival_table():
    return np.genfromtxt(DATA / "survival.tsv", names=True)

"""The standardised genes and the factors of the whole cohort, on disk."""

from pathlib import Path

import numpy as np

from farmpipe.core.factors import Factors
from farmpipe.core.standardized import Standardized
from farmpipe.storage.parquet import read_matrix, write_matrix
from farmpipe.storage.tables import FACTORS

_VECTORS = Standardized._fields[1:]


def write_standardized(path: str | Path, scaled: Standardized) -> None:
    write_matrix(path, scaled.values, {name: getattr(scaled, name).tolist() for name in _VECTORS})


def read_standardized(path: str | Path) -> Standardized:
    values, vectors = read_matrix(path)
    return Standardized(values, *(np.array(vectors[name]) for name in _VECTORS))


def read_factors(path: str | Path) -> Factors:
    stored = FACTORS.read(path)
    scores = np.array([*stored.columns("scores").values()]).reshape(-1, stored.facts["samples"])
    loadings = np.array([*stored.columns("loadings").values()]).reshape(-1, stored.facts["genes"])
    return Factors(scores, loadings.T, stored.columns("spectrum")["eigenvalue"])

"""The standardised genes and the factors of the whole cohort, on disk."""

from pathlib import Path

import numpy as np

from farmpipe.core.fits.factors import Factors
from farmpipe.core.fits.standardized import BatchLevels, Standardized
from farmpipe.storage.parquet import read_matrix, write_matrix
from farmpipe.storage.tables import FACTORS

_VECTORS = ("genes", "samples", "center", "scale", "fill")


def write_standardized(path: str | Path, scaled: Standardized) -> None:
    vectors = {name: getattr(scaled, name).tolist() for name in _VECTORS}
    batches = None if scaled.batches is None else [levels.tolist() for levels in scaled.batches]
    write_matrix(path, scaled.values, vectors | {"fills_low": scaled.fills_low, "batches": batches})


def read_standardized(path: str | Path) -> Standardized:
    values, facts = read_matrix(path)
    vectors = {name: np.array(facts[name]) for name in _VECTORS}
    batches = None if facts["batches"] is None else BatchLevels(*np.array(facts["batches"]))
    return Standardized(values, fills_low=facts["fills_low"], batches=batches, **vectors)


def read_factors(path: str | Path) -> Factors:
    stored = FACTORS.read(path)
    n = len(stored.facts["samples"])
    scores = np.array([*stored.columns("scores").values()]).reshape(-1, n)
    loadings = np.array([*stored.columns("loadings").values()]).reshape(-1, stored.facts["genes"])
    return Factors(scores, loadings.T, stored.columns("spectrum")["eigenvalue"])

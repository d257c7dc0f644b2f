"""Estimate the factors of the whole cohort, and describe what removing them does."""

import numpy as np

from farmpipe.config.analysis import FactorSettings
from farmpipe.core.arrays import Columns
from farmpipe.preprocess.dependence import correlation_histogram
from farmpipe.preprocess.factors import (
    eigen_ratio_estimate,
    eigen_ratios,
    estimate_factors,
)
from farmpipe.storage.preprocessing import read_standardized
from farmpipe.storage.tables import FACTORS, FactorFacts


def estimate_cohort_factors(*, standardized: str, factors: str, settings: FactorSettings) -> None:
    scaled = read_standardized(standardized)
    values = scaled.values
    p, n = values.shape
    found = estimate_factors(values, settings.number, settings.max)
    tables: dict[str, Columns] = {
        "spectrum": {
            "component": np.arange(1, len(found.eigenvalues) + 1),
            "eigenvalue": found.eigenvalues,
            "share": found.eigenvalues / values.size,
            "ratio": np.append(eigen_ratios(found.eigenvalues), np.nan),
        },
        "scores": {f"factor_{k}": row for k, row in enumerate(found.scores, 1)},
        "loadings": {f"factor_{k}": row for k, row in enumerate(found.loadings.T, 1)},
        "correlations": correlation_histogram(values, found.remove_from(values)),
    }
    facts: FactorFacts = {
        "n_factors": len(found.scores),
        "estimate": eigen_ratio_estimate(found.eigenvalues, p, n, settings.max),
        "genes": p,
        "samples": scaled.samples.tolist(),
    }
    FACTORS.results(tables, facts).write(factors)

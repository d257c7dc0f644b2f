"""Standardise the whole cohort, and estimate its factors."""

import numpy as np

from farmpipe.config.analysis import FactorSettings
from farmpipe.core.arrays import Columns
from farmpipe.core.dataset import check_enough_to_fit
from farmpipe.preprocess.dependence import correlation_histogram
from farmpipe.preprocess.factors import (
    eigen_ratio_estimate,
    eigen_ratios,
    estimate_factors,
)
from farmpipe.preprocess.standardize import standardize_training
from farmpipe.storage.cohorts import read_cohort
from farmpipe.storage.preprocessing import read_standardized, write_standardized
from farmpipe.storage.tables import FACTORS, FactorFacts


def standardize_cohort(*, cohort: str, standardized: str, scaling: str) -> None:
    """Standardise the genes of the whole cohort."""
    data = read_cohort(cohort).data
    check_enough_to_fit(data)
    write_standardized(standardized, standardize_training(data, scaling == "robust"))


def estimate_cohort_factors(*, standardized: str, factors: str, settings: FactorSettings) -> None:
    """Estimate the factors of the whole cohort, and describe what removing them does."""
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

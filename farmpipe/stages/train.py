"""The whole-cohort stages: standardise, estimate the factors, fit.

Each is a job of its own, so each imports only what it computes with.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from farmpipe.core.arrays import Columns
from farmpipe.core.cohort import read_cohort
from farmpipe.core.standardized import Standardized
from farmpipe.storage import parquet

if TYPE_CHECKING:
    from farmpipe.preprocess.factors import Factors

File = str | Path
_VECTORS = Standardized._fields[1:]


def standardize(*, cohort: File, standardized: File, robust: bool) -> None:
    from farmpipe.preprocess import standardize as scaling

    data = read_cohort(cohort).data
    scaled = scaling.standardize(data.expression, data.expression_floor, robust)
    vectors = {name: getattr(scaled, name).tolist() for name in _VECTORS}
    parquet.write_matrix(standardized, scaled.values, vectors)


def read_standardized(path: File) -> Standardized:
    values, vectors = parquet.read_matrix(path)
    return Standardized(values, *(np.array(vectors[name]) for name in _VECTORS))


def estimate_factors(*, standardized: File, factors: File, settings: Mapping[str, Any]) -> None:
    from farmpipe.preprocess import factors as latent
    from farmpipe.preprocess.dependence import correlation_histogram

    values, chosen = read_standardized(standardized).values, settings["factors"]
    p, n = values.shape
    found = latent.estimate_factors(values, chosen["number"], chosen["max"])
    tables: dict[str, Columns] = {
        "spectrum": {
            "component": np.arange(1, len(found.eigenvalues) + 1),
            "eigenvalue": found.eigenvalues,
            "share": found.eigenvalues / values.size,
            "ratio": np.append(latent.eigen_ratios(found.eigenvalues), np.nan),
        },
        "scores": {f"factor_{k}": row for k, row in enumerate(found.scores, 1)},
        "loadings": {f"factor_{k}": row for k, row in enumerate(found.loadings.T, 1)},
        "correlations": correlation_histogram(values, found.remove_from(values)),
    }
    facts = {
        "n_factors": len(found.scores),
        "estimate": latent.eigen_ratio_estimate(found.eigenvalues, p, n, chosen["max"]),
        "genes": p,
        "samples": n,
    }
    parquet.write_tables(factors, tables, facts)


def read_factors(path: File) -> "Factors":
    from farmpipe.preprocess.factors import Factors

    tables, facts = parquet.read_tables(path)
    scores = np.array([*tables.get("scores", {}).values()]).reshape(-1, facts["samples"])
    loadings = np.array([*tables.get("loadings", {}).values()]).reshape(-1, facts["genes"])
    return Factors(scores, loadings.T, tables["spectrum"]["eigenvalue"])


def fit(
    *,
    cohort: File,
    standardized: File,
    factors: File | None,
    methods: Sequence[str],
    models: Sequence[File],
    fits: Sequence[File],
    settings: Mapping[str, Any],
) -> None:
    """For each method, write its frozen model, and its signature with its diagnostics."""
    from farmpipe.deploy.model_file import write_model
    from farmpipe.methods import run as train

    loaded, scaled = read_cohort(cohort), read_standardized(standardized)
    found = read_factors(factors) if factors else None
    for method, model_path, fit_path in zip(methods, models, fits, strict=True):
        training = train.prepare(method, loaded.data, settings, scaled=scaled, factors=found)
        result = train.fit(method, training)
        write_model(model_path, method, result, loaded)
        signature: Columns = {"gene": result.selected, "coefficient": result.coefficients}
        tables = {"signature": signature} | result.tables()
        for table in tables.values():
            if "gene" in table:
                table["gene"] = [loaded.genes[row] for row in table["gene"]]
        facts = {"notes": result.notes, "n_factors": len(training.factors.scores)}
        parquet.write_tables(fit_path, tables, facts)

"""Fit methods to the whole cohort."""

from collections.abc import Sequence

from farmpipe.deploy.model_file import write_model
from farmpipe.methods.registry import StoredMethod
from farmpipe.methods.run import prepare
from farmpipe.methods.study_rows import job_rows
from farmpipe.methods.unseen_scores import unseen_scores
from farmpipe.storage.cohorts import read_cohort, read_gene_lists
from farmpipe.storage.preprocessing import read_factors, read_standardized
from farmpipe.storage.tables import FIT


def fit(
    *,
    cohort: str,
    standardized: str,
    factors: str | None,
    methods: Sequence[StoredMethod],
    models: Sequence[str],
    fits: Sequence[str],
    cutoff_seed: int | None = None,
    lists: str | None = None,
) -> None:
    """Write each method's frozen model, and the tables that explain its fit."""
    rows = job_rows(methods, read_gene_lists(lists))
    loaded, scaled = read_cohort(cohort), read_standardized(standardized)
    found = read_factors(factors) if factors else None
    for method, model, fit_path in zip(rows, models, fits, strict=True):
        result = method.fit(prepare(method, loaded.data, scaled=scaled, factors=found))
        write_model(model, method.name, result, loaded)
        tables = loaded.with_gene_names(result.tables())
        if cutoff_seed is not None:
            unseen = unseen_scores(method, result, loaded.data, cutoff_seed)
            tables["unseen_scores"] = {"score": unseen}
        FIT.results(tables, {"method": method.name, "notes": list(result.notes)}).write(fit_path)

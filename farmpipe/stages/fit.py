"""Fit methods to the whole cohort."""

from collections.abc import Sequence

from farmpipe.deploy.model_file import write_model
from farmpipe.methods.registry import StoredMethod
from farmpipe.methods.run import prepare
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
    methods = [method.with_lists(read_gene_lists(lists)) for method in methods]
    loaded, scaled = read_cohort(cohort), read_standardized(standardized)
    found = read_factors(factors) if factors else None
    frozen = [method.name for method in methods if method.is_frozen]
    model_paths = dict(zip(frozen, models, strict=True))
    for method, fit_path in zip(methods, fits, strict=True):
        result = method.fit(prepare(method, loaded.data, scaled=scaled, factors=found))
        if method.is_frozen:
            write_model(model_paths[method.name], method.name, result, loaded)
        tables = loaded.with_gene_names(result.tables())
        if method.is_frozen and cutoff_seed is not None:
            unseen = unseen_scores(method, result, loaded.data, cutoff_seed)
            tables["unseen_scores"] = {"score": unseen}
        FIT.results(tables, {"method": method.name, "notes": list(result.notes)}).write(fit_path)

"""Apply the frozen models to a validation cohort, and judge them beside the other rows."""

from collections.abc import Sequence
from pathlib import Path

from farmpipe.core.choices import Standardize
from farmpipe.deploy.model_file import read_models
from farmpipe.deploy.screening import set_aside_outliers
from farmpipe.evaluation.origins.applied_rows import AppliedRows
from farmpipe.evaluation.validation import Validation
from farmpipe.inference.directions import direction_table
from farmpipe.methods.references import RandomGenes
from farmpipe.methods.registry import StoredMethod
from farmpipe.storage.cohorts import read_cohort
from farmpipe.storage.preprocessing import read_factors
from farmpipe.storage.tables import FACTORS, REFIT, VALIDATION


def validate(
    *,
    cohort: str,
    validation: str,
    factors: str,
    models: Sequence[str],
    published: Path,
    evaluation: str,
    name: str,
    methods: Sequence[StoredMethod],
    random: RandomGenes,
    primary: str,
    standardize: Standardize,
    seed: int,
    refitted: Sequence[str],
) -> None:
    """Write the validation file, and publish its tables."""
    training, frozen = read_cohort(cohort), read_models(models)
    any_offset = frozen[primary].model.sums_to_zero
    screened = set_aside_outliers(read_cohort(validation), training, standardize, any_offset)
    refits = [REFIT.read(path) for path in refitted]
    applied = AppliedRows(screened, training, methods, frozen, primary, standardize, refits)
    factor_scores, scored = read_factors(factors).scores, FACTORS.read(factors).facts["samples"]
    results = Validation(applied).evaluate(name, factor_scores, scored, seed, random)
    results.publish(published / "tables/validation" / name)
    tables = {**results.tables, "directions": direction_table(screened)}
    VALIDATION.results(tables, results.facts).write(evaluation)

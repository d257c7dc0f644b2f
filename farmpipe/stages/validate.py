"""Apply the frozen models to a validation cohort, and judge them beside the other rows."""

from collections.abc import Sequence
from pathlib import Path

from farmpipe.core.choices import Standardize
from farmpipe.deploy.model_file import read_models
from farmpipe.deploy.screening import set_aside_outliers
from farmpipe.evaluation.origins.applied_rows import AppliedRows
from farmpipe.evaluation.origins.cohort_scores import on_all_samples
from farmpipe.evaluation.validation import Validation
from farmpipe.inference.directions import direction_table
from farmpipe.methods.compared.fixed_scores import FixedScores
from farmpipe.methods.study_rows import Design
from farmpipe.storage.cohorts import read_cohort, read_signatures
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
    signatures: Sequence[str],
    design: Design,
    standardize: Standardize,
    seed: int,
    refitted: Sequence[str],
) -> None:
    """Write the validation file, and publish its tables."""
    training, frozen = read_cohort(cohort), read_models(models)
    rows = design.with_signatures(read_signatures(signatures))
    any_offset = rows.primary in frozen and frozen[rows.primary].model.sums_to_zero
    screened = set_aside_outliers(read_cohort(validation), training, standardize, any_offset)
    refits = [REFIT.read(path) for path in refitted]
    scorer = FixedScores(screened.data, training.data)
    rows = rows.among(scorer.usable)
    applied = AppliedRows(screened, training, rows, frozen, standardize, refits)
    fixed = on_all_samples(screened, rows, scorer, seed)
    factor_scores, scored = read_factors(factors).scores, FACTORS.read(factors).facts["samples"]
    results = Validation(applied, fixed).evaluate(name, factor_scores, scored, seed)
    results.publish(published / "tables/validation" / name)
    tables = {**results.tables, "directions": direction_table(screened)}
    VALIDATION.results(tables, results.facts).write(evaluation)

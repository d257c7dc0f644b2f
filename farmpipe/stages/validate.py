"""Apply the frozen models to a validation cohort, and judge them beside the other rows."""

from collections.abc import Mapping, Sequence

from farmpipe.core.choices import Standardize
from farmpipe.deploy.model_file import read_models
from farmpipe.deploy.screening import set_aside_outliers
from farmpipe.evaluation.origins.applied_rows import AppliedRows
from farmpipe.evaluation.validation import Validation
from farmpipe.inference.directions import direction_table
from farmpipe.methods.base import Method
from farmpipe.methods.references import RandomGenes
from farmpipe.storage.cohorts import read_cohort
from farmpipe.storage.preprocessing import read_factors
from farmpipe.storage.tables import FACTORS, REFIT, VALIDATION
from farmpipe.storage.tsv import write_tsv


def validate(
    *,
    cohort: str,
    validation: str,
    factors: str,
    models: Sequence[str],
    spreadsheets: Mapping[str, str | None],
    evaluation: str,
    name: str,
    methods: Sequence[Method],
    random: RandomGenes,
    primary: str,
    standardize: Standardize,
    seed: int,
    refitted: Sequence[str] = (),
) -> None:
    """Write the validation file, and each table that `spreadsheets` has a path for."""
    training, frozen = read_cohort(cohort), read_models(models)
    any_offset = frozen[primary].model.sums_to_zero
    screened = set_aside_outliers(read_cohort(validation), training, standardize, any_offset)
    refits = [REFIT.read(path) for path in refitted]
    applied = AppliedRows(screened, training, methods, frozen, primary, standardize, refits)
    factor_scores, scored = read_factors(factors).scores, FACTORS.read(factors).facts["samples"]
    results = Validation(applied).evaluate(name, factor_scores, scored, seed, random)
    for table, path in spreadsheets.items():
        if path:
            write_tsv(path, results.columns(table))
    tables = {**results.tables, "directions": direction_table(screened)}
    VALIDATION.results(tables, results.facts).write(evaluation)

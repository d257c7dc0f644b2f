"""Apply the frozen models to a validation cohort, and judge them beside the other rows."""

from collections.abc import Sequence

from farmpipe.deploy.model_file import read_models
from farmpipe.deploy.scoring import Standardize
from farmpipe.deploy.screening import set_aside_outliers
from farmpipe.evaluation.applied_rows import AppliedRows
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
    summary: str,
    predictions: str,
    evaluation: str,
    name: str,
    methods: Sequence[Method],
    random: RandomGenes,
    primary: str,
    standardize: Standardize,
    seed: int,
    refitted: Sequence[str] = (),
    compare: str | None = None,
) -> None:
    training, frozen = read_cohort(cohort), read_models(models)
    any_offset = frozen[primary].model.sums_to_zero
    screened = set_aside_outliers(read_cohort(validation), training, standardize, any_offset)
    refits = [REFIT.read(path) for path in refitted]
    applied = AppliedRows(screened, training, methods, frozen, primary, standardize, refits)
    factor_scores, scored = read_factors(factors).scores, FACTORS.read(factors).facts["samples"]
    results = Validation(applied).evaluate(name, factor_scores, scored, seed, random)
    write_tsv(summary, results.columns("summary"))
    write_tsv(predictions, results.columns("predictions"))
    if compare:
        write_tsv(compare, results.columns("compare"))
    tables = {**results.tables, "directions": direction_table(screened)}
    VALIDATION.results(tables, results.facts).write(evaluation)

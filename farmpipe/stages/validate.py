"""Apply the frozen models to a validation cohort, without refitting anything."""

from collections.abc import Sequence

from farmpipe.core.errors import InputError
from farmpipe.deploy.model_file import read_models
from farmpipe.deploy.scoring import Standardize
from farmpipe.evaluation.validation import Validation
from farmpipe.methods.base import Method
from farmpipe.storage.cohorts import read_cohort
from farmpipe.storage.preprocessing import read_factors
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
    primary: str,
    standardize: Standardize,
    seed: int,
) -> None:
    try:
        applied = Validation(read_cohort(validation), methods, read_models(models), standardize)
    except InputError as error:
        raise InputError(f"Validation cohort {name}: {error}") from None
    factor_scores = read_factors(factors).scores
    results = applied.evaluate(name, read_cohort(cohort), factor_scores, primary, seed)
    write_tsv(summary, results.columns("summary"))
    write_tsv(predictions, results.columns("predictions"))
    results.write(evaluation)

"""Apply the frozen models to a validation cohort, without refitting anything."""

from pathlib import Path
from typing import Any

import numpy as np

from farmpipe.core.cohort import read_cohort
from farmpipe.core.errors import InputError
from farmpipe.deploy.model_file import read_model
from farmpipe.deploy.scoring import Standardize
from farmpipe.evaluation.validation import Validation
from farmpipe.storage.parquet import read_tables, write_tables
from farmpipe.storage.tsv import write_tsv


def validate(
    *,
    cohort: str | Path,
    validation: str | Path,
    factors: str | Path,
    models: list[str] | list[Path],
    name: str,
    standardize: Standardize,
    summary: str | Path,
    predictions: str | Path,
    evaluation: str | Path,
    settings: dict[str, Any],
) -> None:
    frozen = {model.method: model for model in map(read_model, models)}
    loaded = read_cohort(validation)
    try:
        applied = Validation(loaded, frozen, standardize)
    except InputError as error:
        raise InputError(f"Validation cohort {name}: {error}") from None
    tables, facts = applied.evaluate(settings["seed"])
    factor_scores = np.array(list(read_tables(factors)[0].get("scores", {}).values()))
    shifts, median_shift = applied.shifts(read_cohort(cohort), factor_scores)
    write_tsv(summary, tables["summary"])
    write_tsv(predictions, applied.prediction_table())
    facts |= {"name": name, "median_shift": median_shift, "sample_flow": loaded.sample_flow}
    write_tables(evaluation, tables | shifts, facts)

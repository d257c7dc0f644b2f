"""Read a validation cohort, and refit the rows of `compare` to its genes."""

from farmpipe.cohorts.validation import load_validation_cohort
from farmpipe.config.inputs import ValidationCohortSettings
from farmpipe.core.choices import Standardize
from farmpipe.deploy.refitting import refit_and_score
from farmpipe.methods.compared.rows import Estimator, Signature
from farmpipe.methods.study_rows import job_rows
from farmpipe.readers.digests import UNPLANNED, PlannedFiles, unchanged
from farmpipe.storage.cohorts import read_annotation, read_cohort, read_gene_lists, write_cohort
from farmpipe.storage.parquet import write_table


def load_validation(
    *,
    training: str,
    annotation: str | None,
    cohort: str,
    clinical: str,
    settings: ValidationCohortSettings,
    planned: PlannedFiles = UNPLANNED,
) -> None:
    """Write the cohort, with the genes and the coding of `training`, and its clinical table."""
    trained = read_cohort(training).with_symbols(read_annotation(annotation))
    with unchanged(planned):
        loaded, table = load_validation_cohort(settings, trained)
    write_cohort(cohort, loaded)
    write_table(clinical, table)


def refit_compared(
    *,
    cohort: str,
    validation: str,
    predictions: str,
    method: Signature | Estimator,
    standardize: Standardize,
    lists: str | None = None,
) -> None:
    """Fit an entry of `compare` to the genes that a validation cohort has too, and score it."""
    training, new = read_cohort(cohort), read_cohort(validation)
    rows = job_rows([method], read_gene_lists(lists))
    refit_and_score(rows, training, new, standardize).write(predictions)

"""Read a validation cohort as the training cohort was read."""

from pathlib import Path

from farmpipe.cohorts.validation import load_validation_cohort
from farmpipe.config.inputs import ValidationCohortSettings
from farmpipe.readers.digests import UNPLANNED, PlannedFiles, unchanged
from farmpipe.storage.cohorts import read_cohort, write_cohort


def load_validation(
    *,
    training: str | Path,
    cohort: str | Path,
    settings: ValidationCohortSettings,
    planned: PlannedFiles = UNPLANNED,
) -> None:
    """Write the validation cohort, with the genes and the coding of the `training` cohort."""
    with unchanged(planned):
        loaded = load_validation_cohort(settings, read_cohort(training))
    write_cohort(cohort, loaded)

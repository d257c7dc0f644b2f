"""Read the training cohort from the user's files."""

from pathlib import Path

from farmpipe.cohorts.loading import load_cohort
from farmpipe.config.inputs import CohortSettings
from farmpipe.readers.digests import UNPLANNED, PlannedFiles, unchanged
from farmpipe.storage.cohorts import write_cohort
from farmpipe.storage.parquet import write_table


def load(
    *,
    cohort: str | Path,
    clinical: str | Path,
    settings: CohortSettings,
    planned: PlannedFiles = UNPLANNED,
) -> None:
    """Write the cohort and its clinical table. Paths in `settings` start at the working folder."""
    with unchanged(planned):
        loaded, table = load_cohort(settings)
    write_cohort(cohort, loaded)
    write_table(clinical, table)

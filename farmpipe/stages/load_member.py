"""Read one of several training cohorts from the user's files."""

from pathlib import Path

from farmpipe.cohorts import loading
from farmpipe.config.inputs import MemberSettings
from farmpipe.readers.digests import UNPLANNED, PlannedFiles, unchanged
from farmpipe.storage.cohorts import write_member


def load_member(
    *,
    cohort: str | Path,
    clinical: str | Path,
    settings: MemberSettings,
    planned: PlannedFiles = UNPLANNED,
) -> None:
    """Write the cohort and its sample table. Paths in `settings` start at the working folder."""
    with unchanged(planned):
        member = loading.load_member(settings)
    write_member(cohort, clinical, member)

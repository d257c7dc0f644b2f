"""Read the training cohort from the user's files, or read several and pool them."""

from collections.abc import Sequence
from pathlib import Path

from farmpipe.cohorts import loading
from farmpipe.cohorts.pooling import pool_members
from farmpipe.config.inputs import CohortSettings, MemberSettings, PoolSettings
from farmpipe.readers.digests import UNPLANNED, PlannedFiles, unchanged
from farmpipe.storage.cohorts import read_member, write_cohort, write_member
from farmpipe.storage.parquet import write_table


def load(
    *,
    cohort: Path,
    clinical: Path,
    settings: CohortSettings,
    planned: PlannedFiles = UNPLANNED,
) -> None:
    """Write the cohort and its clinical table. Paths in `settings` start at the working folder."""
    with unchanged(planned):
        loaded, table = loading.load_cohort(settings)
    write_cohort(cohort, loaded)
    write_table(clinical, table)


def load_member(
    *,
    cohort: str,
    clinical: str,
    settings: MemberSettings,
    planned: PlannedFiles = UNPLANNED,
) -> None:
    """Write the cohort and its sample table. Paths in `settings` start at the working folder."""
    with unchanged(planned):
        member = loading.load_member(settings)
    write_member(cohort, clinical, member)


def pool(
    *,
    cohorts: Sequence[str],
    tables: Sequence[str],
    cohort: str,
    clinical: str,
    settings: PoolSettings,
) -> None:
    """Write the loaded `cohorts`, which have these sample `tables`, as one."""
    members = [read_member(*paths) for paths in zip(cohorts, tables, strict=True)]
    pooled, table = pool_members(members, settings)
    write_cohort(cohort, pooled)
    write_table(clinical, table)

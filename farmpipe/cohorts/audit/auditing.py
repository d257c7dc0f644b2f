"""The steps of the audit, in the order in which they depend on each other."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from farmpipe.cohorts.audit.batches import Batches, find_batches
from farmpipe.cohorts.audit.cautions import cautions
from farmpipe.cohorts.audit.columns import TypedColumn
from farmpipe.cohorts.audit.groups import Groups, stated_groups
from farmpipe.cohorts.audit.lab_columns import lab_columns
from farmpipe.cohorts.audit.libraries import MOST_FAILED, depth_from_floor, failed_libraries
from farmpipe.cohorts.audit.matches import join_by_columns, join_replicates
from farmpipe.cohorts.audit.replicates import COMPARED_GENES, standardised_profiles
from farmpipe.cohorts.audit.witnesses import Witnesses, is_listed, maleness, y_gene_rows
from farmpipe.cohorts.sample_tables.samples import SampleFilter
from farmpipe.cohorts.values.scale import looks_unlogged
from farmpipe.config.inputs import AuditSettings
from farmpipe.core.arrays import Floats
from farmpipe.core.assumptions import Assumption
from farmpipe.core.dataset import Technical
from farmpipe.core.outcomes import Outcome
from farmpipe.core.rows import evenly_spaced
from farmpipe.core.text import counted, listing


class Audit(NamedTuple):
    """What stands between a cohort's genes and a false finding."""

    outcome: Outcome
    """The outcome, with its batches."""
    groups: Groups
    """The groups that settings and ids state. `batches` has them as the whole audit leaves them."""
    batches: Batches
    technical: list[Technical]
    log_depth: Floats | None
    """Each sample's depth, if values with a floor show it. Counts use their totals instead."""
    maleness: Floats


class _Glimpse(NamedTuple):
    """Evenly spaced rows of the whole file, as `data.genes` may keep too few to compare samples."""

    values: Floats
    is_unlogged: bool

    @classmethod
    def of(cls, samples: SampleFilter, scale: str | None) -> "_Glimpse":
        matrix, kept = samples.matrix, samples.flow.kept
        rows = evenly_spaced(np.arange(len(matrix.genes)), 2 * COMPARED_GENES)
        is_unlogged = scale in ("counts", "linear") or looks_unlogged(matrix, kept)
        return cls(matrix.values[rows].take(kept, axis=1).astype(np.float32), is_unlogged)

    def logged(self, values: Floats) -> Floats:
        """Return rows of these samples on a log scale, roughly normalised if they had none."""
        if not self.is_unlogged:
            return values
        totals = 1 + np.fmax(self.values, 0).sum(axis=0)
        return np.log2(1 + np.maximum(values, 0) * (np.median(totals) / totals))


def set_aside_failed(samples: SampleFilter, scale: str | None, keep: list[str]) -> None:
    """Leave out the few samples whose measurement plainly failed. No outcome is looked at."""
    glimpse = _Glimpse.of(samples, scale)
    is_failed = failed_libraries(glimpse.logged(glimpse.values))
    is_failed &= ~is_listed(samples.names, keep)
    names = [name for name, failed in zip(samples.names, is_failed, strict=True) if failed]
    if not names:
        return
    found = (
        f"Far fewer genes are detected, or the profile is like no other, in "
        f"{counted(len(names), 'sample')} ({listing(names, 6)})."
    )
    if len(names) > MOST_FAILED * len(is_failed):
        samples.warnings.append(
            f"{found} They are too large a share of the cohort to be set aside as failed. If they "
            f"did fail, leave them out with {samples.section}.subset."
        )
        return
    samples.drop("Failed measurement", is_failed)
    text = f"{found} Such a measurement failed, and is set aside."
    samples.notes.append(Assumption("failed samples", text, "keep_samples"))


def audit(
    samples: SampleFilter,
    outcome: Outcome,
    scale: str | None,
    settings: AuditSettings,
    roles: Mapping[str, str],
    are_optional: bool,
) -> Audit:
    """Turn each rival explanation into a stratum, a group or a hurdle, and note it in `samples`.

    `roles` says what other settings use a column for, such as "the outcome". The columns that
    `settings` name `are_optional` where these serve other cohorts too.
    """
    roles = {used.name: role for name, role in roles.items() if (used := samples.table.find(name))}
    table = samples.table.take(samples.flow.kept)
    columns = {name: TypedColumn.of(cells, samples.names) for name, cells in table.columns.items()}
    lab = lab_columns(samples, columns, settings, roles, are_optional)
    taken = {*roles, *(column.name for column in lab.batches)}
    free = [column for name, column in columns.items() if name not in taken]

    glimpse, divisions = _Glimpse.of(samples, scale), [column.codes for column in lab.batches]
    profiles = standardised_profiles(glimpse.logged(glimpse.values), divisions)
    y_genes = samples.matrix.values[np.ix_(y_gene_rows(samples.matrix), samples.flow.kept)]
    witnesses = Witnesses(samples.names, maleness(glimpse.logged(y_genes)), settings.not_replicates)

    groups = stated_groups(samples, settings.group)
    by_batch = replace(outcome, batches=divisions[0] if divisions else None)
    codes = join_by_columns(
        samples, groups.codes, free, by_batch, profiles, settings.not_replicates
    )
    codes = join_replicates(
        samples, codes, list(columns.values()), outcome, profiles, divisions, witnesses
    )
    batches = find_batches(lab.batches, outcome, codes, bool(settings.batch))
    samples.notes += batches.notes
    outcome = replace(outcome, batches=batches.codes)
    codes = codes if batches.groups is None else batches.groups

    technical = {column.name for column in lab.technical}
    others = [column for column in free if column.name not in technical]
    samples.warnings += cautions(others, profiles, outcome, codes)
    may_have_floor = scale not in ("counts", "ct") and settings.technical != []
    depth = _depth(samples, glimpse) if may_have_floor else None
    return Audit(outcome, groups, batches, lab.technical, depth, witnesses.maleness)


def _depth(samples: SampleFilter, glimpse: _Glimpse) -> Floats | None:
    if not (found := depth_from_floor(glimpse.values, glimpse.is_unlogged)):
        return None
    text = (
        f"Some genes are undetected or missing, so {found.source} stands for each sample's depth. "
        "If that follows the outcome, it is a hurdle."
    )
    samples.notes.append(Assumption("depth", text, "technical: none"))
    return found.log_depth

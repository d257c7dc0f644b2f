"""Set the samples of several cohorts side by side."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.dataset import Dataset, Technical
from farmpipe.core.outcomes import Censored, Outcome, WeightedBinary


def pooled(parts: Sequence[Dataset]) -> Dataset:
    """Join single cohorts that have the same genes, covariates, kind of outcome and horizon.

    A cohort's code is its position. No two share a batch or a group, and no value changes.
    """
    groups = None
    if any(part.groups is not None for part in parts):
        groups = _numbered_apart([part.group_codes() for part in parts])
    log_depth = None
    if any(part.log_depth is not None for part in parts):
        log_depth = np.concatenate([_depths(part) for part in parts])
    return Dataset(
        expression=np.ascontiguousarray(np.hstack([part.expression for part in parts])),
        outcome=_pooled_outcome([part.outcome for part in parts]),
        covariates=np.hstack([part.covariates for part in parts]),
        groups=groups,
        floors={code: part.floors[0] for code, part in enumerate(parts) if part.floors},
        log_depth=log_depth,
        counts={code: part.counts[0] for code, part in enumerate(parts) if part.counts},
        technical=_pooled_technical(parts),
    )


def _pooled_technical(parts: Sequence[Dataset]) -> tuple[Technical, ...]:
    """Join the columns that have one name. A column's trend stays before its levels."""
    cohorts = _positions([len(part) for part in parts])
    columns: dict[tuple[str, bool], Technical] = {}
    for code, part in enumerate(parts):
        for column in part.technical:
            unknown = column._replace(values=np.full(len(cohorts), np.nan))
            shared = columns.setdefault((column.name, column.has_levels), unknown)
            shared.values[cohorts == code] = column.values
    return tuple(columns[key] for key in sorted(columns))


def _pooled_outcome(parts: list[Outcome]) -> Outcome:
    """Censoring weights apply if any cohort has them. They are all 1 in the others."""
    weighted = [part for part in parts if isinstance(part, WeightedBinary)]
    outcome = replace(
        weighted[0] if weighted else parts[0],
        value=np.concatenate([part.value for part in parts]),
        batches=_numbered_apart([_batches(part) for part in parts]),
        cohorts=_positions([len(part) for part in parts]),
    )
    if isinstance(outcome, Censored):
        times = [_follow_up(part, outcome.horizon) for part in parts]
        outcome = replace(outcome, time=np.concatenate(times))
    if isinstance(outcome, WeightedBinary):
        lost = [_dropouts(part) for part in parts]
        outcome = replace(
            outcome,
            dropouts=np.concatenate(lost),
            dropout_shares=None,
            dropout_cohorts=_positions([len(each) for each in lost]),
        )
    return outcome


def _follow_up(outcome: Outcome, horizon: float) -> Floats:
    """Return the times. A class without a time is known at the horizon."""
    return outcome.time if isinstance(outcome, Censored) else np.full(len(outcome), horizon)


def _dropouts(outcome: Outcome) -> Floats:
    return outcome.dropouts if isinstance(outcome, WeightedBinary) else np.empty(0)


def _batches(outcome: Outcome) -> Indices:
    return np.zeros(len(outcome), dtype=np.int64) if outcome.batches is None else outcome.batches


def _depths(data: Dataset) -> Floats:
    return np.zeros(len(data)) if data.log_depth is None else data.log_depth


def _positions(sizes: list[int]) -> Indices:
    return np.repeat(np.arange(len(sizes)), sizes)


def _numbered_apart(parts: list[Indices]) -> Indices:
    """Join codes from 0, with those of each part following the previous part's."""
    starts = np.cumsum([0, *(codes.max() + 1 for codes in parts[:-1])])
    return np.concatenate([codes + start for codes, start in zip(parts, starts, strict=True)])

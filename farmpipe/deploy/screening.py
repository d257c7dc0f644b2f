"""What can be said of a validation cohort before any model is fitted, and without its outcome."""

from dataclasses import replace
from itertools import compress

import numpy as np

from farmpipe.core.arrays import Mask
from farmpipe.core.assumptions import Assumption
from farmpipe.core.choices import Standardize
from farmpipe.core.cohort import Cohort, Exclusion
from farmpipe.core.rows import has_values
from farmpipe.core.text import counted, listing
from farmpipe.deploy.frozen import some_genes
from farmpipe.deploy.platforms import Comparison, Mismatch
from farmpipe.deploy.references.covariates import covariate_references
from farmpipe.deploy.references.pattern import pattern_reference
from farmpipe.deploy.references.scale import scale_reference
from farmpipe.deploy.scoring import too_few_to_standardize

_MOST_STRAY_SHARE = 0.1
"""If more samples have an implausible covariate, the column is at fault and not those samples."""


def set_aside_outliers(
    cohort: Cohort, training: Cohort, standardize: Standardize, any_offset: bool
) -> Cohort:
    """Return the cohort without the samples that no model of `training` should score.

    `any_offset` says that the primary method takes a sample's genes at any common offset.
    """
    if standardize == "training":
        new = _compared(cohort, training, any_offset)
        if not new.mismatch():
            reason = "Expression far outside the training range"
            cohort = _without(cohort, new.odd_samples(), reason)
    references = covariate_references(cohort.coding, training.data.covariates)
    for covariate, rows in cohort.coding.covariate_rows():
        odd = references[rows.start].implausible(cohort.data.covariates[rows.start])
        if not covariate.levels and odd.mean() <= _MOST_STRAY_SHARE:
            cohort = _without(cohort, odd, f"{covariate.column} far outside the training range")
    return cohort


def foreseen_obstacles(
    cohort: Cohort, training: Cohort, standardize: Standardize, any_offset: bool
) -> list[str]:
    """Say what may keep models from being applied to a cohort whose outliers are set aside."""
    found = [cohort.obstacle or _scale_obstacle(cohort, training, standardize, any_offset)]
    if cohort.unnormalised:
        found.append(f"Only weights that sum to zero get a result here. {cohort.unnormalised}")
    if absent := cohort.absent_genes:
        found.append(
            f"It lacks {counted(len(absent), 'training gene')} ({listing(absent)}), and a method "
            "that selects one gets no result here. To prevent that, train on the shared genes "
            "with the data.genes line below."
        )
    return list(filter(None, found + covariate_obstacles(cohort, training)))


def covariate_obstacles(cohort: Cohort, training: Cohort) -> list[str]:
    """Say which covariates are in another unit, or too often missing."""
    found, references = [], covariate_references(cohort.coding, training.data.covariates)
    for covariate, rows in cohort.coding.covariate_rows():
        usual, values = references[rows.start], cohort.data.covariates[rows.start]
        if not covariate.levels:
            found.append(usual.unit_objection(covariate.column, values, cohort.samples))
        found.append(usual.missing_objection(covariate.column, values))
    return list(filter(None, found))


def _scale_obstacle(
    cohort: Cohort, training: Cohort, standardize: Standardize, any_offset: bool
) -> str | None:
    if standardize == "training":
        mismatch = platform_mismatch(cohort, training, any_offset)
    elif too_few := too_few_to_standardize(len(cohort.samples)):
        return too_few
    else:
        mismatch = _compared(cohort, training, any_offset).reversal()
    return mismatch.warning if mismatch else None


def platform_mismatch(cohort: Cohort, training: Cohort, any_offset: bool) -> Mismatch | None:
    """Say how the cohort's values differ from those of training, if they plainly do."""
    return _compared(cohort, training, any_offset).mismatch()


def _compared(cohort: Cohort, training: Cohort, any_offset: bool) -> Comparison:
    """Set the cohort beside the training cohort, on the genes that it has measured."""
    measured = np.flatnonzero(has_values(cohort.data.expression))
    values, genes = some_genes(training, measured)
    pooled = training.data.outcome.cohorts is not None
    any_offset = any_offset or bool(cohort.unnormalised)
    scale = scale_reference(values, genes)
    pattern = pattern_reference(values, genes, training.data.outcome)
    return Comparison(cohort.genes, cohort.data.expression, scale, pattern, any_offset, pooled)


def _without(cohort: Cohort, odd: Mask, reason: str) -> Cohort:
    odd = odd & ~np.isin(cohort.samples, cohort.always_kept)
    if not odd.any():
        return cohort
    kept = np.flatnonzero(~odd)
    names = listing(compress(cohort.samples, odd))
    found = f"{counted(odd.sum(), 'sample')} set aside for all methods ({names}): {reason}."
    warning = f"{found} Look for a failed measurement or a value in another unit."
    return replace(
        cohort,
        data=cohort.data.take(kept),
        samples=list(compress(cohort.samples, ~odd)),
        patients=list(compress(cohort.patients, ~odd)),
        sample_flow=[*cohort.sample_flow, Exclusion(reason, int(odd.sum()), len(kept), names)],
        notes=[*cohort.notes, Assumption("outliers", found, "keep_samples")],
        warnings=[*cohort.warnings, warning],
    )

"""Rows that have no model file, and are fitted to training anew for each validation cohort."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from farmpipe.core.choices import Standardize
from farmpipe.core.cohort import Cohort
from farmpipe.core.dataset import Dataset
from farmpipe.core.errors import InputError
from farmpipe.core.fits.classes import as_rows
from farmpipe.core.rows import has_values, means_and_sds
from farmpipe.deploy.scoring import link_table, on_training_scale
from farmpipe.deploy.screening import covariate_obstacles, platform_mismatch, set_aside_outliers
from farmpipe.methods.compared.rows import Comparator
from farmpipe.methods.held_out import joined_parts, sizes_of
from farmpipe.methods.run import train_each
from farmpipe.storage.schema import Results
from farmpipe.storage.tables import REFIT, RefitFacts


class Samples(NamedTuple):
    training: Dataset
    """Without the genes that the validation cohort lacks."""
    new: Dataset
    """As a frozen model meets them: in no known batch, and rescaled if so set."""
    ranks_only: bool
    """Whether a model of `training` lacks the intercept of their platform."""


def training_and_new(training: Cohort, cohort: Cohort, standardize: Standardize) -> Samples:
    """Return the samples to fit and to score, or refuse a cohort as a frozen model would."""
    usual = set_aside_outliers(cohort, training, standardize, any_offset=False)
    for obstacle in cohort.obstacle, cohort.unnormalised, *covariate_obstacles(usual, training):
        if obstacle:
            raise InputError(obstacle)
    old, new = training.data, cohort.data
    lacking = ~has_values(new.expression)
    if lacking.any():
        old = replace(old, expression=np.where(lacking[:, None], np.nan, old.expression))
    ranks_only = old.outcome.cohorts is not None
    if standardize == "cohort":
        rescaled = on_training_scale(new.expression, *means_and_sds(old.expression))
        new = replace(new, expression=rescaled)
    elif mismatch := platform_mismatch(usual, training, any_offset=False):
        if not mismatch.can_be_ranked:
            raise InputError(mismatch.refusal)
        ranks_only = True
    unknown = np.full(len(new), max(old.outcome.batch_rows()) + 1)
    return Samples(old, replace(new, outcome=replace(new.outcome, batches=unknown)), ranks_only)


def refit_and_score(
    methods: Sequence[Comparator], training: Cohort, cohort: Cohort, standardize: Standardize
) -> Results[RefitFacts]:
    """Fit comparators to the genes that both cohorts have, and score the new one if they can."""
    facts: RefitFacts = {"sizes": {}, "ranks_only": False, "reasons": {}}
    parts, samples = [], np.array(cohort.samples, dtype=object)
    try:
        old, new, facts["ranks_only"] = training_and_new(training, cohort, standardize)
        for method, result in train_each(methods, old):
            if method.listed and not len(result.genes_to_read):
                facts["reasons"][method.name] = "The cohort has none of its genes."
                continue
            facts["sizes"][method.name], scored = sizes_of(result, training), result.breakdown(new)
            ranks_only = facts["ranks_only"] or method.only_ranks
            tables = {
                "breakdown": as_rows({"sample": samples} | scored),
                "predictions": link_table(
                    result.model, cohort.samples, scored["score"], ranks_only, standardize
                ),
            }
            for name, table in tables.items():
                parts.append((name, {"method": [method.name] * len(table["sample"])} | table))
    except InputError as error:
        facts["reasons"] = {method.name: str(error) for method in methods}
        return REFIT.results({}, facts)
    return REFIT.results(joined_parts([parts]), facts)

"""Rows that have no model file, and are fitted to training anew for each validation cohort."""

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
from farmpipe.methods.base import Method
from farmpipe.methods.held_out import sizes_of
from farmpipe.methods.run import train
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
    method: Method, training: Cohort, cohort: Cohort, standardize: Standardize
) -> Results[RefitFacts]:
    """Fit a comparator to the genes that both cohorts have, and score the new one if it can."""
    facts: RefitFacts = {"method": method.name, "sizes": {}, "ranks_only": False, "reason": ""}
    try:
        old, new, facts["ranks_only"] = training_and_new(training, cohort, standardize)
        result = train(method, old)
        breakdown = result.breakdown(new)
    except InputError as error:
        facts["reason"] = str(error)
        return REFIT.results({}, facts)
    tables = result.tables()
    if len(used := tables["listed"]["used"]) and not used.any():
        facts["reason"] = "The cohort has none of its genes."
        return REFIT.results(tables, facts)
    facts["sizes"], score = sizes_of(result, training), breakdown["score"]
    tables["breakdown"] = as_rows({"sample": np.array(cohort.samples, dtype=object)} | breakdown)
    tables["predictions"] = link_table(
        result.model, cohort.samples, score, facts["ranks_only"], standardize
    )
    return REFIT.results(tables, facts)

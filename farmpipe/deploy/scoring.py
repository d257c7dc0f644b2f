"""Applying a frozen model to new samples, or saying why that would give wrong scores."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Mask
from farmpipe.core.choices import Standardize
from farmpipe.core.errors import InputError
from farmpipe.core.fits.model import Model
from farmpipe.core.rows import means_and_sds
from farmpipe.core.text import counted, listing
from farmpipe.deploy.frozen import FrozenModel
from farmpipe.deploy.platforms import LEAST_SAMPLES, POOLED, Comparison
from farmpipe.deploy.references.pattern import without_sample_offsets

RANKS_ONLY = "none"
"""The column `calibration` of scores that only rank."""
MOST_MISSING = 0.10
"""The share of a score, by |weight| × SD, that absent unselected genes may carry."""
_LEAST_COVARIATE_SHARE = 0.05
"""A covariate that moves the score by a smaller share of its spread may be filled in freely."""
_MOST_UNMEASURED = 0.5
"""The share of a scale reference's genes that may be absent. With more, the next one judges."""
_MOST_NAMED = 5
"""Genes or samples that a message names."""


class Scores(NamedTuple):
    score: Floats
    filled_share: Floats
    """(n,) the share of each score that rests on fill values in place of measurements."""
    notes: list[str]
    ranks_only: str
    """Why they lack the intercept of the samples' platform, and so give no absolute risk, if so."""


def score_new_samples(
    frozen: FrozenModel,
    expression: Floats,
    covariates: Floats,
    samples: list[str],
    standardize: Standardize,
    absent_genes: Collection[str],
    unnormalised: str = "",
    validating: bool = False,
) -> Scores:
    """Score the samples, or refuse if that would give wrong scores.

    `expression` has a row for each of `frozen.genes_to_read`, NaN where it has no value.
    `absent_genes` are those that the file lacks altogether.
    `unnormalised` says why their counts suit only weights that sum to zero, if so.
    `validating` lets samples pass that can still be ranked, or that are odd for this model alone.
    """
    model, values = frozen.model, expression[: len(frozen.genes)]
    if unnormalised and frozen.genes and not model.sums_to_zero:
        raise InputError(unnormalised)
    missing = np.isnan(values)
    unmeasured = _unmeasured(frozen, expression, absent_genes)
    absent = unmeasured[: len(frozen.genes)]
    notes = check_complete(frozen, absent, covariates, samples)
    filled_share = np.einsum("g,gn->n", frozen.model.shares, missing)
    if model.fills_low:
        if missing[~absent].any():
            notes.append(
                "Missing values were taken as not detected, and filled low as in training. Leave "
                "a gene that was not measured out of the file."
            )
    elif len(gaps := np.flatnonzero(filled_share > MOST_MISSING)):
        notes.append(
            f"Missing values, filled with training means, carry over {MOST_MISSING:.0%} of the "
            f"{frozen.method} score of {len(gaps)} of the samples: "
            f"{listing((samples[sample] for sample in gaps), _MOST_NAMED)}."
        )
    model = replace(model, fill=np.where(absent, model.center, model.fill))
    ranks_only = POOLED if model.pooled else ""
    new = _compared(frozen, expression, unmeasured, model.score_of_genes(values))
    if standardize == "cohort":
        if reversal := new.reversal():
            raise InputError(reversal.refusal)
        values = on_training_scale(values, frozen.mean, frozen.sd, model.sums_to_zero)
        notes.append(
            "Genes were standardised within these samples, so predictions are relative: they rank "
            "the samples, and hold at face value only for a case mix like the training cohort's."
        )
    else:
        mismatch = new.mismatch()
        if mismatch is None:
            notes += _check_samples(new, samples, validating)
        elif validating and mismatch.can_be_ranked:
            ranks_only = mismatch.warning
        else:
            raise InputError(f"{mismatch.refusal} {frozen.transfer}".strip())
    return Scores(model.score(values, covariates), filled_share, notes, ranks_only)


def score_table(
    frozen: FrozenModel, samples: list[str], scores: Scores, standardize: Standardize
) -> Columns:
    """Return the scores, and what they mean if that is known."""
    ranks_only = bool(scores.ranks_only)
    return link_table(
        frozen.model, samples, scores.score, ranks_only, standardize, frozen.call_labels
    )


def link_table(
    model: Model,
    samples: list[str],
    score: Floats,
    ranks_only: bool,
    standardize: Standardize,
    call_labels: Sequence[str] = (),
) -> Columns:
    """Return `score_table` for any model. One with a cut-off needs its two calls' labels."""
    table: Columns = {"sample": samples}
    if ranks_only:
        return (
            table | model.link.named("score", score) | {"calibration": [RANKS_ONLY] * len(samples)}
        )
    table |= model.link.columns(score)
    if cutoff := model.cutoff:
        negative, positive = call_labels
        table["call"] = np.where(cutoff.calls(score), positive, negative)
    if standardize == "cohort":
        table["calibration"] = ["relative"] * len(samples)
    return table


def check_complete(
    frozen: FrozenModel, absent: Mask, covariates: Floats, samples: list[str]
) -> list[str]:
    """Refuse samples without what the model needs, and return notes on what is filled in.

    `absent` marks those of `frozen.genes` that were not measured.
    """
    return _check_absent_genes(frozen, absent) + _check_covariates(frozen, covariates, samples)


def _unmeasured(frozen: FrozenModel, expression: Floats, absent_genes: Collection[str]) -> Mask:
    """Mark the genes to read of which nothing is known. To be undetected is a measurement."""
    if not frozen.model.fills_low:
        return np.all(np.isnan(expression), axis=1)
    absent = set(absent_genes)
    return np.array([gene in absent for gene in frozen.genes_to_read], dtype=bool)


def _compared(
    frozen: FrozenModel, expression: Floats, unmeasured: Mask, gene_scores: Floats
) -> Comparison:
    """Set the samples beside the model's platform, by the first scale whose genes they have."""
    model, absent = frozen.model, set(compress(frozen.genes_to_read, unmeasured))
    scales = (
        reference
        for reference in frozen.scale_references
        if len(absent.intersection(reference.genes)) <= _MOST_UNMEASURED * len(reference.genes)
    )
    return Comparison(
        frozen.genes_to_read,
        expression,
        next(scales, None),
        frozen.pattern,
        model.sums_to_zero,
        model.pooled,
        frozen.score_range and (frozen.score_range, gene_scores),
    )


def _check_absent_genes(frozen: FrozenModel, absent: Mask) -> list[str]:
    remedy = (
        "To use these samples, retrain on the genes that both files have: set data.genes to "
        "{shared_with: THEIR_MATRIX}, and run the study again."
    )
    if lost := [frozen.genes[gene] for gene in frozen.selected if absent[gene]]:
        raise InputError(
            f"The new samples have no values for {len(lost)} of the {len(frozen.selected)} genes "
            f"that {frozen.method} selected: {listing(lost, _MOST_NAMED)}. {remedy}"
        )
    if not absent.any():
        return []
    share = frozen.model.shares[absent].sum()
    finding = (
        f"The new samples have no values for {absent.sum():,} of the {len(absent):,} genes in the "
        f"{frozen.method} score ({listing(compress(frozen.genes, absent), _MOST_NAMED)})"
        f", which carry {share:.1%} of it."
    )
    if share > MOST_MISSING:
        raise InputError(f"{finding} At most {MOST_MISSING:.0%} can be filled in. {remedy}")
    return [f"{finding} They were filled with their training means."]


def _check_covariates(frozen: FrozenModel, covariates: Floats, samples: list[str]) -> list[str]:
    """Refuse a covariate in another unit or mostly missing, and name the samples that lack one."""
    notes = []
    for covariate, rows in frozen.coding.covariate_rows():
        if not frozen.model.covariate_weights[rows].any():
            continue
        name, values = covariate.column, covariates[rows.start]
        if frozen.covariate_references:
            usual = frozen.covariate_references[rows.start]
            if not covariate.levels and (unit := usual.unit_objection(name, values, samples)):
                raise InputError(unit)
            if _carries_weight(frozen, rows) and (gaps := usual.missing_objection(name, values)):
                raise InputError(gaps)
        elif not covariate.levels:
            mean = frozen.model.covariate_fill[rows.start]
            notes.append(
                f"This model file is too old to check the unit of {name}, whose mean in training "
                f"was {mean:.4g}. In another unit the scores are wrong."
            )
        if lacking := list(compress(samples, np.isnan(values))):
            notes.append(
                f"{name} was filled with its training mean in {counted(len(lacking), 'sample')}: "
                f"{listing(lacking, _MOST_NAMED)}."
            )
    return notes


def _carries_weight(frozen: FrozenModel, rows: slice) -> bool:
    """Tell whether these coded covariates move the score, beside all its other terms."""
    model, sds = frozen.model, [each.coded_sd for each in frozen.covariate_references]
    moves = np.sum([abs(part.covariate_weights) for part in model.by_score()], axis=0) * sds
    whole = np.linalg.norm(np.concatenate([moves, model.reach]))
    return bool(np.linalg.norm(moves[rows]) > _LEAST_COVARIATE_SHARE * whole)


def _check_samples(new: Comparison, samples: list[str], validating: bool) -> list[str]:
    """Refuse single samples that lie far off, and return notes on doubtful ones."""
    for what, is_odd in ("expression", new.odd_samples()), ("score", new.odd_scores()):
        if odd := list(compress(samples, is_odd)):
            finding = (
                f"The {what} of {len(odd)} of the {len(samples)} samples "
                f"({listing(odd, _MOST_NAMED)}) lies far outside the training range, as after a "
                "failed measurement or on another scale. Correct or remove those samples."
            )
            if validating:
                return [finding]
            raise InputError(finding)
    return new.doubts(samples)


def too_few_to_standardize(samples: int) -> str | None:
    """Say that so many samples cannot be standardised by their own means and SDs, if so."""
    if samples >= LEAST_SAMPLES:
        return None
    return (
        f"Standardising by the cohort needs at least {LEAST_SAMPLES} samples to estimate each "
        f"gene's mean and SD, and there are {samples}. Add samples measured the same "
        "way, or normalise these as the training samples were."
    )


def on_training_scale(
    values: Floats, usual_mean: Floats, usual_sd: Floats, any_offset: bool = False
) -> Floats:
    """Give each gene its training mean and SD. One that is constant here becomes its mean."""
    if len(values) and (too_few := too_few_to_standardize(values.shape[1])):
        raise InputError(too_few)
    mean = means_and_sds(values)[0]
    deviations: Floats = values - mean[:, None]
    if any_offset:
        deviations = without_sample_offsets(values)
    spread = means_and_sds(deviations)[1]
    stretch = usual_sd / np.where(spread > 1e-9 * abs(mean), spread, np.inf)
    return usual_mean[:, None] + deviations * stretch[:, None]

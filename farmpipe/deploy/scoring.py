"""Applying a frozen model to new samples, or saying why that would give wrong scores."""

from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from farmpipe.core.arrays import Columns, Floats, Mask
from farmpipe.core.errors import InputError
from farmpipe.core.model import Model
from farmpipe.core.rows import means_and_sds
from farmpipe.core.text import listing
from farmpipe.deploy.model_file import FrozenModel

Standardize = Literal["training", "cohort"]

MOST_MISSING = 0.10
"""The share of a score, by |weight| × SD, that absent unselected genes may carry."""
LEAST_SAMPLES = 20
"""For standardising a cohort by its own means and SDs."""
_MOST_NAMED = 5
"""Genes or samples that a message names."""


class Scores(NamedTuple):
    score: Floats
    filled_share: Floats
    """(n,) the share of each score that rests on training means in place of measurements."""
    notes: list[str]


def score_new_samples(
    frozen: FrozenModel,
    expression: Floats,
    covariates: Floats,
    samples: list[str],
    standardize: Standardize,
) -> Scores:
    """`expression` has a row for each of `frozen.genes_to_read`, NaN where it has no value."""
    model, values = frozen.model, expression[: len(frozen.genes)]
    carried = abs(model.weights) * model.spread
    carried /= carried.sum() or 1.0
    missing = np.isnan(values)
    absent = np.all(missing, axis=1)
    notes = _check_absent_genes(frozen, absent, carried)
    filled_share = np.einsum("g,gn->n", carried, missing)
    if len(gaps := np.flatnonzero(filled_share > MOST_MISSING)):
        notes.append(
            f"Missing values, filled with training means, carry over {MOST_MISSING:.0%} of the "
            f"{frozen.method} score of {len(gaps)} of the samples: "
            f"{listing((samples[sample] for sample in gaps), _MOST_NAMED)}."
        )
    if standardize == "cohort":
        values = _on_training_scale(values, frozen)
        notes.append(
            "Genes were standardised within these samples, so predictions are relative: they rank "
            "the samples, and hold at face value only for a case mix like the training cohort's."
        )
    else:
        _check_scale(frozen, expression, samples)
    return Scores(model.score(values, covariates), filled_share, notes)


def score_table(
    model: Model, samples: list[str], scores: Scores, standardize: Standardize
) -> Columns:
    table: Columns = {"sample": samples, "score": scores.score} | model.link.columns(scores.score)
    if standardize == "cohort":
        table["calibration"] = ["relative"] * len(samples)
    return table


def _check_absent_genes(frozen: FrozenModel, absent: Mask, carried: Floats) -> list[str]:
    remedy = (
        "To use these samples, retrain on the genes that both files have: list them in a file, "
        "one a line, name it in data.genes, and run the study again."
    )
    if lost := [frozen.genes[gene] for gene in frozen.selected if absent[gene]]:
        raise InputError(
            f"The new samples have no values for {len(lost)} of the {len(frozen.selected)} genes "
            f"that {frozen.method} selected: {listing(lost, _MOST_NAMED)}. {remedy}"
        )
    if not absent.any():
        return []
    share = carried[absent].sum()
    finding = (
        f"The new samples have no values for {absent.sum():,} of the {len(absent):,} genes in the "
        f"{frozen.method} score ({listing(compress(frozen.genes, absent), _MOST_NAMED)})"
        f", which carry {share:.1%} of it."
    )
    if share > MOST_MISSING:
        raise InputError(f"{finding} At most {MOST_MISSING:.0%} can be filled in. {remedy}")
    return [f"{finding} They were filled with their training means."]


def _check_scale(frozen: FrozenModel, expression: Floats, samples: list[str]) -> None:
    """Judge by the first scale reference of which at least half was measured."""
    rows = {gene: row for row, gene in enumerate(frozen.genes_to_read)}
    for reference in frozen.scale_references:
        values = expression[[rows[gene] for gene in reference.genes]]
        if np.isnan(values).all(axis=1).mean() > 0.5:
            continue
        if objection := reference.objection(values, samples):
            raise InputError(
                f"{objection}, so they are on another scale and their scores would be wrong. "
                "If they only lack the logarithm, give their scale (--scale linear, or "
                "`scale: linear` in a validation entry). If they come from another platform or "
                f"normalisation and number at least {LEAST_SAMPLES}, use --standardize cohort "
                "(`standardize: cohort`), which gives relative predictions."
            )
        return


def _on_training_scale(values: Floats, frozen: FrozenModel) -> Floats:
    """Give each gene its training mean and SD. One that is constant here becomes its mean."""
    if values.shape[1] < LEAST_SAMPLES:
        raise InputError(
            f"Standardising by the cohort needs at least {LEAST_SAMPLES} samples to estimate each "
            f"gene's mean and SD, and there are {values.shape[1]}. Add samples measured the same "
            "way, or normalise these as the training samples were."
        )
    mean, spread = means_and_sds(values)
    stretch = frozen.sd / np.where(spread > 1e-9 * abs(mean), spread, np.inf)
    return frozen.mean[:, None] + (values - mean[:, None]) * stretch[:, None]

"""Which gene sets the factors and a fitted score follow."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.linalg import orth
from scipy.special import ndtr

from farmpipe.core.arrays import Columns, Floats, Indices
from farmpipe.core.within import indicators
from farmpipe.inference.association import (
    depth_separates,
    without_and_with_depth,
)
from farmpipe.inference.q_values import benjamini_hochberg
from farmpipe.inference.set_tests import CompetitiveTest, Samples, self_contained_deviates
from farmpipe.methods.training_set import TrainingSet

_ROUNDING = 1e-4
"""A row that keeps a smaller share of its length is only the rounding error of float32."""


class Target(NamedTuple):
    values: Floats
    """(n,) a factor or a score."""
    witnesses: Floats
    """(k, n) all that a set's mean expression must go with. For a factor, that is the factor.

    A score that was fitted to noise follows the main patterns of the genes too, so its witness is
    the outcome: for counts both as it is and given sequencing depth, as for single genes.
    """


def score_target(training: TrainingSet, weights: Floats) -> Target:
    """Return the score with (p',) `weights` on log expression. `training` has no factors."""
    scaled = training.scaled
    witnesses = np.array([_residuals(variant) for variant in without_and_with_depth(training)])
    if depth_separates(training.data):
        witnesses[:] = 0
    return Target((weights * scaled.scale).astype(np.float32) @ scaled.values, witnesses)


def _residuals(training: TrainingSet) -> Floats:
    """Return what the covariates and batches leave of the outcome."""
    # Where a covariate is missing, the genes that track it would stand in for it.
    return np.where(training.data.has_all_covariates(), training.null_derivatives[0], 0)


def gene_set_table(
    training: TrainingSet,
    targets: Mapping[str, Target],
    gene_of_row: Indices,
    sets: Mapping[str, Indices],
) -> Columns:
    """Test every set against every target, and return each target's rows, the strongest first.

    A set must pass both tests of `set_tests` in one direction, so `p` is the larger of their
    p-values. `training` has no factors. A target that the covariates explain has no rows.
    """
    data, n = training.data, len(training.data)
    known = orth(np.vstack([np.ones(n), indicators(data.outcome.batches, n), training.fixed]).T).T
    df = n - len(known) - 1
    names = [name for name in targets if _adjusted(targets[name].values[None], known).any()]
    if not names or df < 1:
        return {name: [] for name in ("target", "set", "genes", "direction", "effect", "p", "q")}
    values = _adjusted(np.array([targets[name].values for name in names]), known)
    witnesses = _adjusted(np.vstack([targets[name].witnesses for name in names]), known)
    owners = np.repeat(np.arange(len(names)), [len(targets[name].witnesses) for name in names])
    genes = _adjusted(_merged_probes(training, gene_of_row), known)
    samples = Samples(df, None if data.groups is None else data.group_codes())
    competitive = CompetitiveTest(genes, values, samples)

    effects, deviates = np.empty((2, len(names), len(sets)))
    for column, members in enumerate(sets.values()):
        profile = genes[members].mean(axis=0, dtype=np.float64)
        effects[:, column] = values @ profile
        sign = np.sign(effects[:, column])
        deviates[:, column] = sign * competitive.deviates(profile, len(members))
        witnessed = sign[owners] * self_contained_deviates(profile, witnesses, samples)
        np.minimum.at(deviates[:, column], owners, witnessed)
    p = np.minimum(2 * ndtr(-deviates), 1)
    order = np.argsort(-deviates, axis=1, kind="stable")
    effects, p = np.take_along_axis(effects, order, 1), np.take_along_axis(p, order, 1)
    return {
        "target": np.repeat(np.array(names, dtype=object), len(sets)),
        "set": np.array(list(sets), dtype=object)[order.ravel()],
        "genes": np.array([len(members) for members in sets.values()])[order.ravel()],
        "direction": np.where(effects.ravel() > 0, "up", "down").astype(object),
        "effect": effects.ravel(),
        "p": p.ravel(),
        "q": np.concatenate([benjamini_hochberg(row) for row in p]),
    }


def _merged_probes(training: TrainingSet, gene_of_row: Indices) -> Floats:
    """Return a row for each gene: the sum of its probes' centred log values."""
    scaled = training.scaled
    merged = np.zeros((gene_of_row.max() + 1, scaled.values.shape[1]), dtype=np.float32)
    for gene, values, scale in zip(gene_of_row, scaled.values, scaled.scale, strict=True):
        merged[gene] += scale * values
    return merged


def _adjusted(rows: Floats, known: Floats) -> Floats:
    """Return what the orthonormal `known` leave of each row, at length 1, or 0 if nothing."""
    known = known.astype(rows.dtype)
    left = rows - rows @ known.T @ known
    length = np.linalg.norm(left, axis=1)
    left /= np.where(length > _ROUNDING * np.linalg.norm(rows, axis=1), length, np.inf)[:, None]
    return left

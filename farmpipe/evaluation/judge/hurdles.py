"""The references that a signature has to beat, and the samples on which each is judged."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats, Mask
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcome_base import FEWEST_TO_TELL
from farmpipe.evaluation.measures.comparison import Comparison
from farmpipe.evaluation.measures.intervals import ALPHA
from farmpipe.evaluation.measures.metrics import SampleSize
from farmpipe.evaluation.measures.predictions import Predictions
from farmpipe.inference.permutation import permutation_p
from farmpipe.methods.base import Method
from farmpipe.methods.references import BASELINE, CLINICAL, DEPTH

_DEPTH_LEVEL = 0.05
"""Depth follows the outcome below this two-sided p-value. Genes that only echo a depth which
fails this test on all samples cannot pass the stricter one on held-out samples."""


def gains_on_references(
    data: Dataset,
    methods: Sequence[Method],
    primary: str,
    compare: Callable[[Mask], Comparison],
    predictions: Mapping[str, Predictions],
    permutation_seed: int | None,
) -> pd.DataFrame:
    """Return the table `verdicts`. `compare` gives the comparison on some of the samples."""
    judged = judged_samples(data)
    names = [method.name for method in methods]
    others = [method for method in methods if method.name != BASELINE.name]
    with_genes = [method for method in methods if method.uses_genes]
    tables = []
    for reference, samples in judged.items():
        if reference in names:
            rivals = others if reference == BASELINE.name else with_genes
            tables.append(compare(samples).gains(rivals, reference, primary))
    verdicts = pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
    if permutation_seed is not None:
        agreed = _beyond_chance(verdicts, data, predictions, judged, permutation_seed)
        verdicts["clears"] &= np.array(agreed, dtype=bool)
    return verdicts


def _beyond_chance(
    verdicts: pd.DataFrame,
    data: Dataset,
    predictions: Mapping[str, Predictions],
    judged: Mapping[str, Mask],
    seed: int,
) -> list[bool]:
    """Say of each gain whether a permutation test agrees, since resamples can miss chance.

    No model of depth is frozen, so where depth follows this cohort's outcome the genes are
    tested given its own depths.
    """
    depth: Floats = np.empty((0, len(data)))
    if DEPTH.name in judged:
        assert data.log_depth is not None
        depth = data.log_depth[None]
    agreed = []
    for row in verdicts.to_dict("records"):
        own, samples = predictions[row["method"]], judged[row["reference"]]
        if not row["clears"] or SampleSize.of(data, samples).rarest < FEWEST_TO_TELL:
            agreed.append(False)
            continue
        score, given = own.score, depth
        if row["reference"] == CLINICAL.name:
            score, given = own.gene_score, np.vstack([data.covariates, depth])
        outcome, groups = (
            data.outcome.take(np.flatnonzero(samples)),
            data.group_codes()[samples],
        )
        p = permutation_p(score[samples], outcome, groups, given[:, samples], seed)
        agreed.append(p < ALPHA / 2)
    return agreed


def judged_samples(data: Dataset) -> Mapping[str, Mask]:
    """Return the samples on which each reference row that counts is compared with the genes.

    Genes can recover a missing covariate, such as an age, and would then seem to add to it. So a
    row with covariates is compared only where all of them are known.
    """
    samples = {BASELINE.name: np.ones(len(data), dtype=bool)}
    if len(data.covariates):
        samples[CLINICAL.name] = data.has_all_covariates()
    if _depth_follows_outcome(data):
        samples[DEPTH.name] = data.has_all_covariates()
    return samples


def _depth_follows_outcome(data: Dataset) -> bool:
    """Say whether the samples' sequencing depth, if they are counts, predicts their outcome."""
    if data.log_depth is None:
        return False
    groups, nothing = data.group_codes(), np.empty((0, len(data)))
    depths = data.log_depth, -data.log_depth
    tests = product(depths, data.by_target())
    least = min(permutation_p(depth, own.outcome, groups, nothing, seed=0) for depth, own in tests)
    return 2 * least < _DEPTH_LEVEL


def hurdle_warnings(data: Dataset) -> list[str]:
    """Say what makes a finding harder to reach than usual."""
    warnings = []
    if _depth_follows_outcome(data):
        warnings.append(
            "Sequencing depth follows the outcome. No normalisation removes all of its effect on "
            "low counts, so the genes count only if they predict better than depth itself."
        )
    known = np.count_nonzero(data.has_all_covariates())
    if known < len(data):
        warnings.append(
            f"Whether the genes add to the covariates is tested on the {known:,} of {len(data):,} "
            "samples whose covariates are all known."
        )
    return warnings

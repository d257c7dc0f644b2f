"""Whether the genes' held-out score adds to what else is known of the samples."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from farmpipe.core.arrays import Floats
from farmpipe.core.dataset import Dataset
from farmpipe.evaluation.measures.effects import score_effect
from farmpipe.evaluation.measures.intervals import ALPHA, UNDEFINED, Interval
from farmpipe.evaluation.measures.predictions import Predictions
from farmpipe.evaluation.testability import too_few_to_tell
from farmpipe.inference.score_test import score_test
from farmpipe.methods.compared.fixed_scores import in_sds


class Addition(NamedTuple):
    """A score test. Both numbers are NaN where the samples cannot tell."""

    z: float
    p: float
    """Two-sided."""

    def adds(self, alpha: float = ALPHA) -> bool:
        return bool(self.z > 0 and self.p < alpha)


def added_value(ours: Predictions, data: Dataset, inflation: float) -> Addition:
    """Test our gene score given the covariates of `data`. `inflation` multiplies the variance."""
    targets = zip(ours.by_target(), data.by_target(), strict=True)
    return _best_of([_z(*target, inflation) for target in targets])


def added_to_score(
    ours: Predictions, theirs: Predictions, data: Dataset, inflation: float
) -> tuple[Interval, Addition]:
    """Return the effect per SD of our gene score with theirs as one more covariate, and its test.

    Several classes have no single effect.
    """
    targets = [
        (mine, replace(target, covariates=np.vstack([target.covariates, _scores(other, target)])))
        for mine, other, target in zip(
            ours.by_target(), theirs.by_target(), data.by_target(), strict=True
        )
    ]
    test = _best_of([_z(*target, inflation) for target in targets])
    if len(targets) > 1 or too_few_to_tell(data):
        return UNDEFINED, test
    joint, samples = targets[0][1], ours.samples
    score, weights = np.zeros((2, len(data)))
    score[samples] = in_sds(data.outcome.take(samples).centred(ours.by_sample(ours.gene_score)))
    weights[samples] = ours.by_sample(ours.weight)
    effect = score_effect(score, weights, joint, samples, adjusted=True)
    return effect.inflated(inflation).interval(data.outcome), test


def _best_of(by_target: list[float]) -> Addition:
    """With several classes the score must add for one, after Bonferroni's correction."""
    if not (known := [z for z in by_target if not np.isnan(z)]):
        return Addition(np.nan, np.nan)
    return Addition(max(known), min(len(known) * 2 * ndtr(-abs(max(known))), 1.0))


def _z(ours: Predictions, data: Dataset, inflation: float) -> float:
    if too_few_to_tell(data):
        return np.nan
    joint = Dataset(_scores(ours, data)[None], data.outcome, data.covariates, data.groups)
    tested = joint.take(ours.samples[joint.has_all_covariates()[ours.samples]])
    return score_test(tested.expression[0], tested) / np.sqrt(inflation) if len(tested) else np.nan


def _scores(predictions: Predictions, data: Dataset) -> Floats:
    """Return each sample's mean gene score, and 0 for one that was never held out."""
    scores = np.zeros(len(data))
    scores[predictions.samples] = predictions.by_sample(predictions.gene_score)
    return scores

"""Choose the cut-off for a wanted sensitivity, specificity or risk."""

import math

import numpy as np

from farmpipe.config.decision import DecisionSettings
from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.model import Cutoff, CutoffTarget
from farmpipe.core.links import Link, RiskLink
from farmpipe.core.outcome_base import Truth
from farmpipe.core.outcomes import Outcome
from farmpipe.core.rows import ratio

_TIE = 1e-6
"""Scores this close to the cut-off count as at it, and get the call that the target protects."""
_FEWEST_BEYOND = 2
"""Training patients on the wrong side of a cut-off. With fewer, the most extreme one sets it."""


def frozen_cutoff(decision: DecisionSettings, link: Link, data: Dataset, unseen: Floats) -> Cutoff:
    """Return the cut-off of a model of all samples. A risk needs no `unseen` scores."""
    assert isinstance(link, RiskLink)
    truth, spread = data.outcome.truth(data.outcome), None
    if decision.target == "risk":
        score = link.score_at(decision.wanted)
    else:
        score = cutoff_score(
            decision.target, decision.wanted, unseen, data.outcome, data.group_codes()
        )
        members = _reference_class(decision.target, truth)
        spread = math.sqrt(np.cov(unseen[members], aweights=truth.weight[members]))
    half_a_sample = 0.5 / len(data)
    share = np.clip(prevalence(truth), half_a_sample, 1 - half_a_sample)
    return Cutoff(score, decision.target, decision.wanted, float(share), spread)


def cutoff_score(
    target: CutoffTarget, wanted: float, unseen: Floats, outcome: Outcome, groups: Indices
) -> float:
    """Return the score from which to call positive, given the training samples' unseen scores."""
    truth = outcome.truth(training=outcome)
    members = _reference_class(target, truth)
    sign = 1 if target == "sensitivity" else -1
    scores, weights = sign * unseen[members], truth.weight[members]
    bound = _lower_bound(scores, weights, groups[members], 1 - wanted)
    return sign * (bound - _TIE)


def prevalence(truth: Truth) -> float:
    """Return the weighted share of positives, or of events by the horizon."""
    return float(ratio(truth.observed @ truth.weight, truth.weight.sum()))


def cutoff_warnings(decision: DecisionSettings | Cutoff | None, data: Dataset) -> list[str]:
    """Warn if the cohort has too few patients to place the cut-off."""
    if decision is None or decision.target == "risk":
        return []
    members = _protected(decision.target, data.outcome.truth(data.outcome))
    count = len(np.unique(data.group_codes()[members]))
    needed = math.ceil(round(_FEWEST_BEYOND / (1 - decision.wanted), 6))
    if count >= needed:
        return []
    kind = "with" if decision.target == "sensitivity" else "without"
    return [
        f"A {decision.target} of {100 * decision.wanted:g}% cannot be promised: its cut-off takes "
        f"{needed:,} patients {kind} the outcome, and the cohort has {count:,}. Ask for less, or "
        "check the calls in a validation cohort."
    ]


def _protected(target: CutoffTarget, truth: Truth) -> Mask:
    """Mark the samples of the class whose share of right calls is asked for."""
    return (truth.observed == (target == "sensitivity")) & (truth.weight > 0)


def _reference_class(target: CutoffTarget, truth: Truth) -> Mask:
    """Mark the samples that place the cut-off. Events may all come after the horizon."""
    members = _protected(target, truth)
    return members if members.sum() >= 2 else truth.weight > 0


def _lower_bound(scores: Floats, weights: Floats, groups: Indices, share: float) -> float:
    """Return the score that this share of new samples is expected to fall below.

    The k-th lowest of m scores leaves k / (m + 1) below it. With weights or groups, m is the
    effective number of patients. Beyond the extreme scores, the bound follows Student's t.
    """
    from scipy.special import stdtrit  # `farmpipe check` gives the warning, and needs no SciPy.

    order = np.argsort(scores, kind="stable")
    parts = weights[order] / weights.sum()
    patients = 1 / np.square(np.bincount(groups[order], parts)).sum()
    below = (patients * (parts.cumsum() - parts / 2) + 0.5) / (patients + 1)
    reached = np.clip(share, below[0], below[-1])
    freedom = max(patients - 1, 1)
    beyond = stdtrit(freedom, share) - stdtrit(freedom, reached)
    return float(np.interp(share, below, scores[order]) + beyond * scores.std(ddof=1))

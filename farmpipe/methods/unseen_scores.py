"""The scores that a model would give its training samples, had it not seen them.

A model scores its own samples too well, so a cut-off set on those misses new cases. The
scores come instead from the folds that tuned the method, or if it has none from refitting it in
folds. Nothing here knows what the cut-off is for, so that another sensitivity refits nothing.
"""

from dataclasses import replace

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.core.dataset import Dataset
from farmpipe.core.fits.model import Model
from farmpipe.core.fits.result import FoldScores, Result
from farmpipe.core.links import RiskLink
from farmpipe.core.within import centred_within
from farmpipe.methods.base import CUTOFF_FOLDS, Method
from farmpipe.methods.run import train
from farmpipe.solver.folds import FEWEST_TO_FOLD, draw_folds

_STREAM = 7
"""Keeps these folds apart from the seed's other uses."""
_CONSTANT = 1e-7
"""Log odds or log hazards with a smaller SD differ only by rounding."""
_LEAST_RISK = 1e-9
"""Keeps the score at a batch's mean risk finite."""


def unseen_scores(
    method: Method, result: Result, data: Dataset, seed: int, split: int | None = None
) -> Floats:
    """Return a cross-validated score for each sample of `data`, on the scale of `call_scores`.

    Fits differ in how far they shrink. So each fold's scores are measured in SDs of its own
    training scores, and given the mean and SD of `result`'s. A fold whose model is constant found
    no signal, and its samples get the scores of random ones.

    A frozen model meets new samples without their batch, so for the whole cohort (no `split`) the
    scores keep their batches' shifts. Those of a pooled one are left to `farmpipe calibrate`.
    """

    def scores(fit: Result, training: Dataset, *others: Dataset) -> list[Floats]:
        if split is None and not fit.model.pooled:
            fit = replace(fit, batch_terms={})
        return call_scores(fit, training, *others)

    (final,) = scores(result, data)
    if final.std() < _CONSTANT:
        return final
    stream = (_STREAM,) if split is None else (_STREAM, split)
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=stream))
    if result.fold_scores:
        return _from_own_folds(result.fold_scores(), final, data, rng)
    unseen = rng.permutation(final)
    for kept, held_out in zip(
        *draw_folds(data.outcome, data.groups, CUTOFF_FOLDS, rng), strict=True
    ):
        training, test = data.split(np.flatnonzero(kept), np.flatnonzero(held_out))
        if training.outcome.rarest(training.groups).number < FEWEST_TO_FOLD:
            continue
        seen, tested = scores(train(method, training, split), training, test)
        if not method.is_linear:
            # A forest, say, scores its own samples as all but certain, so their SD is no unit.
            unseen[held_out] = tested
        elif seen.std() >= _CONSTANT:
            unseen[held_out] = _rescaled(tested, seen, final)
    return unseen


def _from_own_folds(
    folds: FoldScores, final: Floats, data: Dataset, rng: np.random.Generator
) -> Floats:
    """The folds say where a sample lies within its batch, and `final` where the batch does.

    A sample that the method left out as faulty was never seen, and keeps its final score.
    """
    batches = data.outcome.take(folds.samples).batches
    within, *by_fold = centred_within(np.vstack([final[folds.samples], folds.scores]), batches)
    unseen_within = rng.permutation(within)
    for scores, held_out in zip(by_fold, folds.held_out, strict=True):
        if scores[~held_out].std() >= _CONSTANT:
            unseen_within[held_out] = _rescaled(scores[held_out], scores[~held_out], within)
    unseen = final.copy()
    unseen[folds.samples] += unseen_within - within
    return unseen


def _rescaled(held_out: Floats, seen: Floats, final: Floats) -> Floats:
    return final.mean() + final.std() * (held_out - seen.mean()) / seen.std()


def call_scores(result: Result, training: Dataset, *others: Dataset) -> list[Floats]:
    """Score the training samples and any others, as if each batch had the mean risk of the former.

    A batch's intercept holds its share of cases. Left in, it would let one cut-off tell cases from
    controls by their batch alone.
    """
    parts = [result.breakdown(samples) for samples in (training, *others)]
    scores, models = [part["score"] for part in parts], result.by_batch
    if not models:
        return scores
    risks, members = parts[0]["predicted"], training.outcome.batch_rows()
    common = _score_at_mean(result.model, risks)
    for score, samples in zip(scores, (training, *others), strict=True):
        for code, rows in samples.outcome.batch_rows().items():
            if code in models:
                score[rows] += common - _score_at_mean(models[code], risks[members[code]])
    return scores


def _score_at_mean(model: Model, risks: Floats) -> float:
    assert isinstance(model.link, RiskLink)
    return model.link.score_at(np.clip(risks.mean(), _LEAST_RISK, 1 - _LEAST_RISK))

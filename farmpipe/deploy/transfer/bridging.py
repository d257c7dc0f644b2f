"""Transfer by bridging samples, which were measured on the old platform and on the new."""

from dataclasses import replace
from itertools import compress
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats, Mask, PerScore
from farmpipe.core.errors import InputError
from farmpipe.core.fits.model import Cutoff
from farmpipe.core.links import IdentityLink
from farmpipe.core.text import listing
from farmpipe.deploy.frozen import FrozenModel
from farmpipe.deploy.transfer.new_platform import REVERSED, NewPlatform, Transferred, training_range

FEWEST_SAMPLES = 10
"""With fewer, a correlation of 0.8 does not rule out a poor assay."""
LEAST_CORRELATION = 0.8
"""Below this correlation, the old scores explain under two thirds of the new ones' variance."""
_LEAST_SPAN = 0.5
"""A slope is fitted only to scores that span this share of the training range."""
_PLAUSIBLE_SLOPES = 2 / 3, 3 / 2
"""A slope that is plainly outside these needs samples from the whole range."""
_PLAIN_ERRORS = 2.0
_STRAY_SDS = 5.0
_LEAST_STRAY = 0.1
"""A stray sample is off by so many robust SDs, and by this share of the training range."""
_MOST_STRAY_SHARE = 0.1
"""If more samples stray, the assay is at fault and not those samples."""
_SD_PER_MAD = 1.4826
_SDS_IN_RANGE = 5.0
"""About so many SDs lie between the least and the largest score of a cohort."""
_MARGIN = 0.5
"""The cut-off moves so many standard errors further. To miss a promised rate is worse than to pass
it, and real scores have heavier tails than normal ones."""
_SPREAD_OUT = "Samples at even steps from the lowest score to the highest calibrate better."
_NO_RISK = (
    "Scores of a model of several cohorts carry no absolute risk, so the new model only ranks too, "
    "on the level of the old platform. For risks and calls, calibrate with --samples and "
    "--prevalence, or bridge from a model that was calibrated so."
)


class _Line(NamedTuple):
    shift: PerScore
    slope: float
    error: float
    """The slope's standard error."""


def by_bridging(new: NewPlatform, old_scores: Floats, samples: list[str]) -> Transferred:
    """Return the model that gives these samples their old scores, or refuse if it cannot."""
    if len(samples) < FEWEST_SAMPLES:
        raise InputError(
            f"Only {len(samples)} samples have both expression values and a score, which is too "
            f"few. Calibration needs at least {FEWEST_SAMPLES} bridging samples, and 30 are better."
        )
    width, report = float(np.mean(training_range(new.frozen).width)), []
    target = old_scores - new.of_covariates
    if (strays := _strays(new.of_genes, target, width)).any():
        report.append(
            f"Left out, since their two scores disagree far more than the others': "
            f"{listing(compress(samples, strays), 5)}. Look for swapped tubes or failed wells."
        )
        new, target = new.take(np.flatnonzero(~strays)), target[~strays]
    correlation = _checked_correlation(new, target)
    shift, slope, how = _chosen_line(new.of_genes, target, width)
    source = f"{len(target)} bridging samples, whose scores correlate at {correlation:.3f}"
    frozen = new.transferred(shift, slope, source)
    before, after = target + new.of_covariates, shift + slope * new.of_genes + new.of_covariates
    report += [how, *_agreement(frozen, before, after)]
    if (old := frozen.model.cutoff) and not frozen.model.pooled:
        cutoff = old
        if old.target != "risk":
            spread = old.spread or _implied_spread(old, width, new.of_covariates)
            cutoff, move = _for_noise(old, spread, before, after)
            report.append(move)
        same = np.count_nonzero(old.calls(before) == cutoff.calls(after))
        report.append(f"{same} of the {len(before)} samples get the same call.")
        frozen = replace(frozen, model=replace(frozen.model, cutoff=cutoff))
    return Transferred(frozen, report)


def _for_noise(cutoff: Cutoff, spread: float, old: Floats, new: Floats) -> tuple[Cutoff, str]:
    """Return the cut-off that keeps its sensitivity or specificity, with a sentence on it.

    The old scores of the class are taken as normal with SD `spread`. The regression of new scores
    on old ones, which holds however the samples were chosen by the old, predicts their new
    distribution. The cut-off stays as many SDs from its mean, and a margin further.
    """
    normal, count, line = NormalDist(), len(old), _least_squares(old, new)
    side = 1 if cutoff.target == "sensitivity" else -1
    sds = side * normal.inv_cdf(cutoff.wanted)
    mean = cutoff.score + sds * spread
    scatter = line.error**2 * np.sum((old - old.mean()) ** 2)
    of_mean = scatter / count + (line.error * (mean - old.mean())) ** 2
    # The last factor is the variance of Student's t, as the scatter is an estimate too.
    noise = (scatter + of_mean + (line.error * spread) ** 2) * (count - 2) / (count - 4)
    widened = float(np.sqrt((line.slope * spread) ** 2 + noise))
    margin = side * _MARGIN * np.sqrt(of_mean)
    score = float(line.shift + line.slope * mean - sds * widened - margin)
    error = normal.pdf(sds) * np.sqrt(of_mean) / widened
    return replace(cutoff, score=score, spread=widened), (
        f"To keep its {cutoff.target} despite that noise, the cut-off moves from "
        f"{cutoff.score:.4g} to {score:.4g}. These samples fix the {cutoff.target} with a standard "
        f"error of {100 * error:.1f} points, and more samples would lower that."
    )


def _implied_spread(cutoff: Cutoff, width: float, of_covariates: Floats) -> float:
    """Estimate the SD s within a class, which a model file of format 3 or 4 lacks.

    Normal log odds that are calibrated have class means s² apart, and so a total variance of
    s² + p(1 − p)s⁴ at a prevalence p.
    """
    total = (width / _SDS_IN_RANGE) ** 2 + of_covariates.var()
    mix = cutoff.prevalence * (1 - cutoff.prevalence)
    return float(np.sqrt(2 * total / (1 + np.sqrt(1 + 4 * mix * total))))


def _least_squares(score: Floats, target: Floats) -> _Line:
    centred = _centred(score)
    squares = float(centred @ centred) or np.inf
    slope = float(centred @ _centred(target)) / squares
    left = _centred(target) - slope * centred
    error = np.sqrt(left @ left / (len(score) - 2) / squares)
    return _Line(np.mean(target - slope * score, axis=0), slope, float(error))


def _centred(score: Floats) -> Floats:
    """Return the scores of all classes in one vector, each about its own mean."""
    return np.ravel(score - score.mean(axis=0))


def _strays(score: Floats, target: Floats, width: float) -> Mask:
    """Mark the few samples, if any, that lie far from the line of Theil and Sen."""
    rises, runs = (each[:, None] - each for each in (target, score))
    slope = np.median(rises[runs > 0] / runs[runs > 0]) if (runs > 0).any() else 0.0
    left = target - slope * score
    off = abs(left - np.median(left, axis=0)).reshape(len(left), -1).mean(axis=1)
    strays = off > max(_STRAY_SDS * _SD_PER_MAD * float(np.median(off)), _LEAST_STRAY * width)
    kept = len(strays) - strays.sum()
    if strays.mean() > _MOST_STRAY_SHARE or kept < FEWEST_SAMPLES:
        return np.zeros_like(strays)
    return strays


def _checked_correlation(new: NewPlatform, target: Floats) -> float:
    """Correlate what the genes add, since the covariates are the same on both platforms."""
    score, correlation = new.of_genes, 0.0
    if np.ptp(score, axis=0).any() and np.ptp(target, axis=0).any():
        correlation = float(np.corrcoef(_centred(score), _centred(target))[0, 1])
    if correlation >= LEAST_CORRELATION:
        return correlation
    remedy = (
        "Check that the ids name the same samples, that the scores are this model's, and that "
        "each gene's assay works. The samples should cover low and high scores."
    )
    if not new.frozen.model.sums_to_zero:
        remedy += " These weights do not sum to zero, so the values must be normalised, as ΔCt is."
    raise InputError(
        f"The agreement is too poor to calibrate: the scores of {len(target)} samples on the two "
        f"platforms correlate at {correlation:.2f}, and {LEAST_CORRELATION} is needed. "
        f"{REVERSED if correlation < -LEAST_CORRELATION / 2 else remedy}"
    )


def _chosen_line(score: Floats, target: Floats, width: float) -> tuple[PerScore, float, str]:
    """Return the shift and the slope, with a sentence on them."""
    line, span = _least_squares(score, target), float(np.ptp(target, axis=0).mean() / width)
    if span >= _LEAST_SPAN:
        return line.shift, line.slope, f"The weights are multiplied by a slope of {line.slope:.3g}."
    spans = f"The bridging scores span only {span:.0%} of the training range"
    if abs(line.slope - np.clip(line.slope, *_PLAUSIBLE_SLOPES)) > _PLAIN_ERRORS * line.error:
        raise InputError(
            f"{spans}, too little to fit a slope, yet they need one of about {line.slope:.2g}. "
            "Add bridging samples with low and with high scores."
        )
    # In a narrow range noise flattens least squares, and hardly changes the ratio of the SDs.
    ratio, margin = np.std(_centred(target)) / np.std(_centred(score)), _PLAIN_ERRORS * line.error
    slope, how = (
        float(np.clip(1, ratio - margin, ratio + margin)),
        "so only the intercept was fitted",
    )
    if slope != 1:
        how = f"so the slope of {slope:.3g} is as near to 1 as the ratio of their SDs allows"
    return np.mean(target - slope * score, axis=0), slope, f"{spans}, {how}. {_SPREAD_OUT}"


def _agreement(frozen: FrozenModel, old: Floats, new: Floats) -> list[str]:
    """Describe how the new scores of the bridging samples agree with their old ones."""
    model, sd = frozen.model, float(np.std(new - old, ddof=1))
    report = [
        f"Scores on the two platforms differ with an SD of {sd:.3g}, so the new intercept has a "
        f"standard error of {sd / np.sqrt(len(old)):.2g}."
    ]
    if model.pooled:
        return [*report, _NO_RISK]
    if not isinstance(model.link, IdentityLink):
        off = abs(model.predict(new) - model.predict(old))
        report.append(
            f"Their risks differ by {off.mean():.3f} on average, and by {off.max():.3f} at most."
        )
    if model.link.scored_classes:
        same = np.count_nonzero(new.argmax(axis=1) == old.argmax(axis=1))
        report.append(f"{same} of the {len(old)} samples get the same class.")
    return report

"""Transfer of a model to a new platform, by samples of it whose outcomes are known."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from farmpipe.core.arrays import Floats
from farmpipe.core.errors import InputError
from farmpipe.core.fits.model import Model
from farmpipe.core.links import HazardLink, LogitLink, shift_for
from farmpipe.core.outcome_base import Truth
from farmpipe.core.outcomes import Multiclass, Outcome, Target
from farmpipe.core.text import joined
from farmpipe.deploy.references.trace import Origin
from farmpipe.deploy.transfer.new_platform import REVERSED, NewPlatform, Transferred
from farmpipe.evaluation.measures.intervals import ALPHA
from farmpipe.evaluation.measures.metrics import METRICS, measure_ranking
from farmpipe.inference.permutation import permutation_p
from farmpipe.solver.losses import Response
from farmpipe.solver.regression import regress

FEWEST_OF_EACH = 8
"""With fewer positives or negatives, the intercept is uncertain by a factor of 3 in the odds."""
_SLOPE_SD = 0.45
"""Of the prior on the slope, around 1. Real platforms differ about this much, and a few dozen
outcomes alone would often give an absurd slope or none."""
_SEED = 1
_NEW = Origin("new", "The samples are taken as new patients")
_TOO_GOOD = (
    "A model scores its own samples too well, so no performance is reported. If these patients "
    "are new, give --patients new. If not, their old scores (--scores) calibrate better."
)
_ROUNDS = 200
"""Of moving each class's intercept by the error in its mean probability. Far fewer settle it."""


class _Mix(NamedTuple):
    """Scores before the intercept is known, of samples that may have been chosen by outcome."""

    score: Floats
    truth: Truth
    model: Model

    def weights(self, prevalence: float) -> Floats:
        """Return the weights that make the samples stand for a population with this prevalence."""
        observed, weight = self.truth
        share = np.average(observed, weights=weight)
        return weight * np.where(observed == 1, prevalence / share, (1 - prevalence) / (1 - share))

    def shift(self, prevalence: float) -> float:
        """Return the intercept at which that population's mean risk is its prevalence."""
        return shift_for(prevalence, self.score, self.model.predict, self.weights(prevalence))


def by_outcomes(
    new: NewPlatform, outcome: Target, prevalence: float | None, origin: Origin = _NEW
) -> Transferred:
    """Return the model fitted to these outcomes, or refuse if they cannot support one.

    Its risks hold where positives or events have this `prevalence`, by default that of the samples.
    """
    truth = outcome.truth(training=outcome)
    _check_enough(outcome, truth)
    source, slope, report = _source_and_slope(new, outcome, origin)
    score, are_new = slope * new.of_genes + new.of_covariates, origin.patients == "new"
    if not outcome.predicts_risk:
        frozen = new.transferred(float(np.mean(outcome.value - score)), slope, source)
        if are_new:
            report.append(f"The errors have an SD of {np.std(outcome.value - score, ddof=1):.3g}.")
        return Transferred(replace(frozen, model=replace(frozen.model, pooled=False)), report)
    share = float(np.average(truth.observed, weights=truth.weight))
    prevalence = share if prevalence is None else prevalence
    mix = _Mix(score, truth, new.frozen.model)
    source += f", for a prevalence of {prevalence:.3g}"
    shift = mix.shift(prevalence)
    frozen = new.transferred(shift, slope, source)
    model = _with_cutoffs(replace(frozen.model, pooled=False), mix, prevalence, shift)
    report.append(f"The samples' own share of positives or events is {share:.3g}.")
    if model.cutoff and are_new:
        right = model.cutoff.calls(score + shift) == truth.observed
        sensitivity, specificity = (
            np.average(right, weights=truth.weight * (truth.observed == kind)) for kind in (1, 0)
        )
        report.append(
            f"In them, the call has a sensitivity of {sensitivity:.0%} and a specificity of "
            f"{specificity:.0%}."
        )
    if model.cutoff and model.cutoff.target != "risk":
        report.append(
            f"The assay's noise may lower the call's {model.cutoff.target}. Only bridging samples "
            "(--scores) show that noise, and move the cut-off for it."
        )
    return Transferred(replace(frozen, model=model), report)


def by_classes(
    new: NewPlatform, outcome: Multiclass, stated: list[float], origin: Origin = _NEW
) -> Transferred:
    """Return the model whose probabilities hold at the `stated` shares, or the samples' own."""
    codes = outcome.value.astype(int)
    counts = np.bincount(codes, minlength=len(outcome.classes))
    if counts.min() < FEWEST_OF_EACH:
        raise InputError(
            f"There are {counts.min()} samples of {outcome.classes[int(counts.argmin())]}, too "
            f"few. Calibration needs at least {FEWEST_OF_EACH} of each class. Add samples, or use "
            "bridging samples (--scores), which need no outcome."
        )
    source, slope, report = _source_and_slope(new, outcome, origin)
    score = slope * new.of_genes + new.of_covariates
    shares = np.array(stated) if stated else counts / counts.sum()
    weights, against_rest = (shares / counts)[codes], LogitLink().predict
    pairs = zip(shares, score.T, strict=True)
    shift = np.array(
        [shift_for(share, of_class, against_rest, weights) for share, of_class in pairs]
    )
    for _ in range(_ROUNDS):
        shift += np.log(shares / (weights @ new.frozen.model.predict(score + shift)))
    mix = joined(f"{name} {share:.3g}" for name, share in zip(outcome.classes, shares, strict=True))
    frozen = new.transferred(shift, slope, f"{source}, for the shares {mix}")
    model = replace(frozen.model, pooled=False)
    return Transferred(replace(frozen, model=model), report)


def _source_and_slope(
    new: NewPlatform, outcome: Outcome, origin: Origin
) -> tuple[str, float, list[str]]:
    """Describe the samples, and return the slope that they can support, with sentences on it.

    The optimism of training samples can only raise a slope, so one below 1 is safe in doubt.
    """
    agreement = _checked_agreement(new, outcome, outcome.truth(training=outcome))
    source = f"{len(outcome)} samples with outcomes"
    if origin.patients == "training":
        how = f"{origin.reason}, so the slope is kept at 1 and only the intercept is fitted."
        return f"{source} that also trained it", 1.0, [how, _TOO_GOOD]
    parts = (np.atleast_2d(part.T) for part in (new.of_genes, new.of_covariates))
    slope = float(np.mean(list(map(_slope, *parts, outcome.targets()))))
    if origin.patients == "unknown":
        slope = min(slope, 1.0)
        how = f"{origin.reason}, so the slope may not exceed 1. It is {slope:.3g}."
        return source, slope, [how, _TOO_GOOD]
    how = f"The weights are multiplied by a slope of {slope:.3g}, which is shrunk towards 1."
    return f"{source} ({agreement})", slope, [f"{origin.reason}.", how]


def _check_enough(outcome: Outcome, truth: Truth) -> None:
    if not outcome.predicts_risk:
        if len(outcome) < 2 * FEWEST_OF_EACH:
            raise InputError(
                f"Only {len(outcome)} samples have an outcome, which is too few. Calibration needs "
                f"at least {2 * FEWEST_OF_EACH}."
            )
        return
    negatives, positives = np.bincount(truth.observed[truth.weight > 0] == 1, minlength=2)
    if min(negatives, positives) < FEWEST_OF_EACH:
        when = f" at time {outcome.horizon:g}" if outcome.horizon else ""
        raise InputError(
            f"There are {positives} positive and {negatives} negative samples{when}, which is too "
            f"few. Calibration needs at least {FEWEST_OF_EACH} of each. Add samples, or use "
            "bridging samples (--scores), which need no outcome."
        )


def _checked_agreement(new: NewPlatform, outcome: Outcome, truth: Truth) -> str:
    """State how well the genes rank the outcomes, and refuse if that may be chance."""
    metric = outcome.ranking_metrics[0]
    value = measure_ranking(outcome, truth, new.of_genes)[metric].item()
    agreement = f"{METRICS[metric].label} {value:.2f}"
    each_alone, given = np.arange(len(outcome)), np.atleast_2d(new.of_covariates.T)
    p = permutation_p(new.of_genes, outcome, each_alone, given, _SEED)
    if p < ALPHA / 2:
        return agreement
    remedy = (
        "Check the ids, which class is positive, and each gene's assay. A weak signature needs "
        "more samples, or bridging samples (--scores)."
    )
    if p > 1 - ALPHA / 2:
        remedy = f"{REVERSED} Check too which class is positive."
    raise InputError(
        f"The agreement is too poor to calibrate: the genes' scores rank the {len(outcome)} "
        f"outcomes no better than chance may ({agreement}, one-sided p = {p:.2g}). {remedy}"
    )


def _slope(of_genes: Floats, of_covariates: Floats, outcome: Target) -> float:
    """Return the posterior mode of the factor on the genes' score. The covariates keep theirs."""
    centred = of_genes - of_genes.mean()
    offset, precision = centred + of_covariates, 1 / _SLOPE_SD**2
    response, weights = Response.of(outcome), outcome.sample_weights()
    if not outcome.predicts_risk:
        # Least squares has the outcome's unit, and so needs the variance of the errors.
        precision *= regress(response, centred[None], weights, offset=offset).deviance / len(
            outcome
        )
    return 1 + float(
        regress(response, centred[None], weights, precision, offset=offset).coefficients[0]
    )


def _with_cutoffs(model: Model, mix: _Mix, prevalence: float, shift: float) -> Model:
    """Keep what the cut-offs mean: a sensitivity, a specificity or a risk, and the median score."""
    if cutoff := model.cutoff:
        model = replace(
            model, cutoff=cutoff.moved(shift - mix.shift(cutoff.prevalence), prevalence)
        )
    if isinstance(model.link, HazardLink):
        weights = mix.weights(prevalence)
        median = np.quantile(mix.score, 0.5, method="inverted_cdf", weights=weights)
        model = replace(model, link=replace(model.link, cutoff=float(median) + shift))
    return model

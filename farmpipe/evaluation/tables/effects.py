"""Odds ratios, hazard ratios and risk groups, from one held-out score a sample."""

from typing import assert_never

import numpy as np
import pandas as pd
from scipy.special import stdtr

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Binary, Continuous, Multiclass, Outcome, Survival, WeightedBinary
from farmpipe.core.within import centred_within
from farmpipe.evaluation.measures.hazards import fit_cox, tied_share
from farmpipe.evaluation.measures.intervals import t_interval
from farmpipe.evaluation.measures.kaplan_meier import kaplan_meier
from farmpipe.evaluation.measures.predictions import Predictions, stacked
from farmpipe.evaluation.measures.standard_errors import Estimates, fit_linear, fit_logistic

GENE_SCORE = "gene score (per SD)"

_LARGEST_LOG_RATIO = 700.0
"""exp overflows a little above this."""
_COLLINEAR = 1e-6
"""A standardised term that adds less than this to the others' span repeats them."""
_HEAVY_TIES = 0.25
"""At this `tied_share`, a simulated hazard ratio of 3 per SD is estimated 10% too low."""
_MOST_TICKS = 7
"""Times at which the numbers at risk fit under a plot."""


def effect_table(
    predictions: Predictions, data: Dataset, terms: list[str], inflation: float
) -> pd.DataFrame:
    """Return the joint regression of the outcome on the gene score and the coded covariates.

    It leaves out the samples that lack a covariate, in which the genes would stand in for it.
    Samples are compared within their batch, and the score's SD is that within batches.
    """
    score = predictions.by_sample(predictions.gene_score)
    known = data.has_all_covariates()[predictions.samples]
    samples = predictions.samples[known]
    if not len(samples):
        return pd.DataFrame()
    spread = data.outcome.take(predictions.samples).centred(score).std()
    design = np.vstack([data.covariates[:, samples], score[known] / (spread or 1.0)])
    table = _regress(
        design,
        data.outcome.take(samples),
        predictions.by_sample(predictions.weight)[known],
        None if data.groups is None else data.groups[samples],
        inflation,
    )
    table.insert(0, "term", [*terms, GENE_SCORE])
    return table.iloc[np.roll(np.arange(len(design)), 1)]


def tie_warnings(data: Dataset) -> list[str]:
    """Say so if follow-up is too coarse for its hazard ratios to be taken at face value."""
    outcome = data.outcome
    if not isinstance(outcome, Survival):
        return []
    share = tied_share(outcome)
    if share < _HEAVY_TIES:
        return []
    return [
        f"Follow-up is so coarse that an event typically shares its time with {share:.0%} of the "
        "samples at risk. Hazard ratios are then biased towards 1, even with Efron's method for "
        "ties. Give the times in a finer unit, such as days."
    ]


def risk_group_tables(
    predictions: Predictions, outcome: Survival, groups: Indices | None, inflation: float
) -> dict[str, pd.DataFrame]:
    """Compare the samples that most of the models which never saw them called high or low risk."""
    high = predictions.by_sample(predictions.high_risk) > 0.5
    weights = _balancing_weights(high, outcome.take(predictions.samples))
    compared = weights > 0
    if not compared.any():
        return {}
    samples, high, weights = predictions.samples[compared], high[compared], weights[compared]
    outcome = outcome.take(samples)
    time, ticks = outcome.time, _round_times(outcome.time.max())
    clusters = None if groups is None else groups[samples]
    ratio = _regress(high[None].astype(float), outcome, np.ones(len(high)), clusters, inflation)
    ratio = ratio.drop(columns="proportional_p").rename(columns={"estimate": "hazard_ratio"})
    sides = {"low": ~high, "high": high}
    curves = {
        name: kaplan_meier(
            time[rows],
            outcome.value[rows],
            None if clusters is None else clusters[rows],
            None if outcome.batches is None else weights[rows],
        )
        for name, rows in sides.items()
    }
    at_risk = {
        name: pd.DataFrame({"time": ticks, "count": (time[rows] >= ticks[:, None]).sum(axis=1)})
        for name, rows in sides.items()
    }
    censored = {
        name: pd.DataFrame({"time": np.unique(time[rows & (outcome.value == 0)])})
        for name, rows in sides.items()
    }
    return {
        "censored": stacked("group", censored),
        "kaplan_meier": stacked("group", curves),
        "at_risk": stacked("group", at_risk),
        "risk_groups": ratio.assign(n_low=(~high).sum(), n_high=high.sum()),
    }


def _balancing_weights(high: Mask, outcome: Survival) -> Floats:
    """Weight each sample by the other group's share of its batch.

    Both groups then have the same mix of batches, and a batch that lies in one group counts for 0.
    """
    return np.abs(outcome.centred(1.0 * high))


def _regress(
    design: Floats, outcome: Outcome, weights: Floats, clusters: Indices | None, inflation: float
) -> pd.DataFrame:
    """Return a row for each row of the (q, n) design, whose last is the score; NaN if unknown."""
    centred = centred_within(design, outcome.batches)
    spread = centred.std(axis=1)
    scaled = centred / np.where(spread > 0, spread, 1.0)[:, None]
    usable = _independent_rows(scaled)
    estimate, error, proportional = np.full((3, len(design)), np.nan)
    freedom = np.inf
    if len(usable) and outcome.value.any():
        fit, proportional[usable] = _fit(scaled[usable], outcome, weights, clusters)
        estimate[usable] = fit.coefficients[-len(usable) :] / spread[usable]
        error[usable], freedom = fit.errors[-len(usable) :] / spread[usable], fit.freedom
    if np.isfinite(freedom):
        # An estimated variance rests on the rarest kind of sample, such as those with an event.
        units = np.arange(len(outcome)) if clusters is None else clusters
        freedom = min(freedom, outcome.comparable(units)[1] - 1)
    error[-1] *= np.sqrt(inflation)
    table = pd.DataFrame([t_interval(*row, freedom) for row in zip(estimate, error, strict=True)])
    if outcome.predicts_risk:
        table = table.clip(upper=_LARGEST_LOG_RATIO).apply(np.exp)
    table["p"] = 2 * stdtr(freedom, -abs(estimate / error))
    if isinstance(outcome, Survival):
        table["proportional_p"] = proportional
    return table


def _fit(
    design: Floats, outcome: Outcome, weights: Floats, clusters: Indices | None
) -> tuple[Estimates, Floats | float]:
    """Return the fit, and for survival each term's p-value for proportional hazards."""
    assert not isinstance(outcome, Multiclass), "each class has effects against the rest"
    value, batches = outcome.value, outcome.batches
    if isinstance(outcome, WeightedBinary) and clusters is None:
        # Censoring weights are not counts, so they too need the sandwich.
        clusters = np.arange(len(outcome))
    match outcome:
        case Survival():
            return fit_cox(design, outcome, clusters)
        case Continuous():
            return fit_linear(design, value, clusters, batches=batches), np.nan
        case Binary():
            return fit_logistic(design, value, weights, clusters, batches=batches), np.nan
        case _:
            assert_never(outcome)


def _independent_rows(design: Floats) -> list[int]:
    """Return each row that the rows before it do not determine."""
    kept: list[int] = []
    for row in range(len(design)):
        if np.linalg.matrix_rank(design[[*kept, row]], tol=_COLLINEAR) > len(kept):
            kept.append(row)
    return kept


def _round_times(longest: float) -> Floats:
    """Return a few round times from 0, at which the numbers at risk are given."""
    steps = 10.0 ** np.floor(np.log10(longest / (_MOST_TICKS - 1) or 1.0)) * np.array([1, 2, 5, 10])
    step = steps[np.argmax(longest / steps < _MOST_TICKS)]
    return step * np.arange(longest // step + 1)

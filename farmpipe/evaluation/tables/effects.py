"""Odds ratios, hazard ratios and risk groups, from one held-out score a sample."""

import numpy as np
import pandas as pd

from farmpipe.core.arrays import Floats, Indices, Mask
from farmpipe.core.dataset import Dataset
from farmpipe.core.outcomes import Outcome, Survival
from farmpipe.evaluation.measures.effects import regress
from farmpipe.evaluation.measures.hazards import tied_share
from farmpipe.evaluation.measures.kaplan_meier import kaplan_meier
from farmpipe.evaluation.measures.predictions import Predictions, stacked

GENE_SCORE = "gene score (per SD)"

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
    predictions: Predictions,
    outcome: Survival,
    groups: Indices | None,
    inflation: float,
    by_median: bool = False,
) -> dict[str, pd.DataFrame]:
    """Compare the samples that most of the models which never saw them called high or low risk.

    A score that only ranks makes no such calls. `by_median` halves each cohort by its genes' score.
    """
    scored, high = (
        outcome.take(predictions.samples),
        predictions.by_sample(predictions.high_risk) > 0.5,
    )
    if by_median:
        score = predictions.by_sample(predictions.gene_score)
        for rows in scored.cohort_rows().values():
            high[rows] = score[rows] > np.median(score[rows])
    weights = _balancing_weights(high, scored)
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
        "risk_groups": ratio.assign(n_low=(~high).sum(), n_high=high.sum(), by_median=by_median),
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
    effects, proportional = regress(design, outcome, weights, clusters, tests_hazards=True)
    effects[-1] = effects[-1].inflated(inflation)
    table = pd.DataFrame([effect.interval(outcome) for effect in effects])
    table["p"] = [effect.p for effect in effects]
    if isinstance(outcome, Survival):
        table["proportional_p"] = proportional
    return table


def _round_times(longest: float) -> Floats:
    """Return a few round times from 0, at which the numbers at risk are given."""
    steps = 10.0 ** np.floor(np.log10(longest / (_MOST_TICKS - 1) or 1.0)) * np.array([1, 2, 5, 10])
    step = steps[np.argmax(longest / steps < _MOST_TICKS)]
    return step * np.arange(longest // step + 1)

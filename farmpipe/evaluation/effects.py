"""Odds ratios, hazard ratios and risk groups, from one held-out score a sample."""

import numpy as np
from scipy.special import stdtr

from farmpipe.core.arrays import Columns, Floats, Indices
from farmpipe.core.dataset import Dataset
from farmpipe.core.missing import filled, observed_means
from farmpipe.core.outcomes import Outcome
from farmpipe.evaluation.intervals import t_interval
from farmpipe.evaluation.predictions import Predictions
from farmpipe.evaluation.standard_errors import Fit, fit_linear, fit_logistic
from farmpipe.evaluation.tables import from_rows, stack

EFFECTS = {"binary": "odds ratio", "continuous": "difference", "survival": "hazard ratio"}
GENE_SCORE = "gene score (per SD)"
SHARED_TRAINING = 2.0
"""What the variance of a held-out score's coefficient is multiplied by.

Each sample's outcome helped to train the scores of the others. Without signal, the products
outcome × score then come in equal pairs, and their sum has up to twice the usual variance.
"""


def effect_table(
    predictions: Predictions, data: Dataset, terms: list[str], inflation: float
) -> Columns:
    """The joint regression of the outcome on the gene score and the coded covariates."""
    samples = predictions.samples
    score = predictions.by_sample(predictions.gene_score)
    covariates = data.covariates[:, samples]
    covariates = filled(covariates, observed_means(covariates))
    design = np.vstack([covariates, score / (score.std() or 1.0)])
    table = _regress(
        design,
        data.outcome.take(samples),
        predictions.by_sample(predictions.weight),
        None if data.groups is None else data.groups[samples],
        inflation,
    )
    order = np.roll(np.arange(len(design)), 1)
    return {"term": [GENE_SCORE, *terms]} | {name: table[name][order] for name in table}


def risk_group_tables(
    predictions: Predictions, data: Dataset, inflation: float
) -> dict[str, Columns]:
    """A sample is high risk if most of the models that did not train on it said so."""
    from farmpipe.evaluation.hazards import kaplan_meier

    samples = predictions.samples
    high = predictions.by_sample(predictions.high_risk) > 0.5
    if high.all() or not high.any():
        return {}
    outcome = data.outcome.take(samples)
    assert outcome.time is not None
    time, ticks = outcome.time, _round_times(outcome.time.max())
    clusters = None if data.groups is None else data.groups[samples]
    ratio = _regress(high[None].astype(float), outcome, np.ones(len(high)), clusters, inflation)
    groups = {"low": ~high, "high": high}
    curves = {name: kaplan_meier(time[rows], outcome.value[rows]) for name, rows in groups.items()}
    at_risk = {
        name: {"time": ticks, "count": (time[rows] >= ticks[:, None]).sum(axis=1)}
        for name, rows in groups.items()
    }
    sizes = {f"n_{name}": [rows.sum()] for name, rows in groups.items()}
    return {
        "kaplan_meier": stack("group", curves),
        "at_risk": stack("group", at_risk),
        "risk_groups": sizes
        | {"hazard_ratio": ratio["estimate"]}
        | {name: ratio[name] for name in ("low", "high", "p")},
    }


def _regress(
    design: Floats, outcome: Outcome, weights: Floats, clusters: Indices | None, inflation: float
) -> Columns:
    """A row for each row of the (q, n) design, whose last is the score. NaN if not estimable."""
    centred, spread = design - design.mean(axis=1, keepdims=True), design.std(axis=1)
    varies = np.ptp(design, axis=1) > 0
    scaled = centred * (varies / np.where(varies, spread, 1.0))[:, None]
    usable = _independent_rows(scaled)
    estimate, error, proportional = np.full((3, len(design)), np.nan)
    freedom = np.inf
    if len(usable) and (outcome.kind == "continuous" or outcome.value.any()):
        fit, proportional[usable] = _fit(scaled[usable], outcome, weights, clusters)
        estimate[usable] = fit.coefficients[-len(usable) :] / spread[usable]
        error[usable], freedom = fit.errors[-len(usable) :] / spread[usable], fit.freedom
    error[-1] *= np.sqrt(inflation)
    table = from_rows(
        [t_interval(*row, freedom)._asdict() for row in zip(estimate, error, strict=True)]
    )
    if outcome.kind != "continuous":
        table = {name: np.exp(np.minimum(column, 700)) for name, column in table.items()}
    table["p"] = 2 * stdtr(freedom, -abs(estimate / error))
    return table | ({"proportional_p": proportional} if outcome.kind == "survival" else {})


def _fit(
    design: Floats, outcome: Outcome, weights: Floats, clusters: Indices | None
) -> tuple[Fit, Floats | float]:
    if outcome.kind == "survival":
        from farmpipe.evaluation.hazards import fit_cox

        assert outcome.time is not None
        return fit_cox(design, outcome.time, outcome.value, clusters)
    design = np.vstack([np.ones(len(outcome)), design])
    if outcome.kind == "continuous":
        return fit_linear(design, outcome.value, clusters), np.nan
    if clusters is None and outcome.time is not None:
        # Censoring weights are not counts, so they too need the sandwich.
        clusters = np.arange(len(outcome))
    return fit_logistic(design, outcome.value, weights, clusters), np.nan


def _independent_rows(design: Floats) -> list[int]:
    """Each row that the rows before it do not determine."""
    kept: list[int] = []
    for row in range(len(design)):
        if np.linalg.matrix_rank(design[[*kept, row]], tol=1e-6) > len(kept):
            kept.append(row)
    return kept


def _round_times(longest: float) -> Floats:
    """At most seven round times from 0, at which the numbers at risk are given."""
    steps = 10.0 ** np.floor(np.log10(longest / 6 or 1.0)) * np.array([1, 2, 5, 10])
    step = steps[np.argmax(longest / steps < 7)]
    return step * np.arange(longest // step + 1)

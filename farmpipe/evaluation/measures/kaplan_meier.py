"""Kaplan-Meier curves, whose samples may be weighted or clustered."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from farmpipe.core.arrays import Floats, Indices
from farmpipe.core.rows import ratio
from farmpipe.evaluation.measures.intervals import ALPHA


class _LifeTable:
    """The weight of the events, and of the samples at risk, at each distinct time."""

    def __init__(self, time: Floats, event: Floats, weights: Floats) -> None:
        self.times, self.time_of = np.unique(time, return_inverse=True)
        self.event, self.weights = event, weights
        self.deaths = np.bincount(self.time_of, weights * event).astype(np.float64)
        self.at_risk = np.cumsum(np.bincount(self.time_of, weights)[::-1])[::-1]
        self.survival = np.cumprod(1 - self.deaths / self.at_risk)
        """Just after each time."""


def survival_before(time: Floats, event: Floats) -> Floats:
    """Return Kaplan-Meier's estimate just before each sample's own time."""
    table = _LifeTable(time, event, np.ones(len(time)))
    return np.append(1.0, table.survival)[table.time_of]


def kaplan_meier(
    time: Floats, event: Floats, clusters: Indices | None = None, weights: Floats | None = None
) -> pd.DataFrame:
    """Return the steps from 0 to the last follow-up, with a log-log interval."""
    life = _LifeTable(time, event, np.ones(len(time)) if weights is None else weights)
    drops = life.deaths > 0
    deaths, at_risk, survival = life.deaths[drops], life.at_risk[drops], life.survival[drops]
    if clusters is None and weights is None:
        variance = np.cumsum(ratio(deaths, at_risk * (at_risk - deaths)))
    else:
        variance = _robust_variance(life, np.arange(len(time)) if clusters is None else clusters)
    with np.errstate(divide="ignore"):
        widening = np.exp(ndtri(1 - ALPHA / 2) * np.sqrt(variance) / -np.log(survival))
    steps = np.column_stack([survival, survival**widening, survival ** (1 / widening)])
    steps = np.vstack([np.ones(3), steps])
    table = pd.DataFrame(np.vstack([steps, steps[-1]]), columns=["survival", "low", "high"])
    table.insert(0, "time", np.concatenate([[0.0], life.times[drops], [time.max()]]))
    return table


def _robust_variance(life: _LifeTable, clusters: Indices) -> Floats:
    """Return that of log survival at each drop, from each cluster's influence on it.

    For clusters of one sample and equal weights this is Greenwood's variance.
    """
    influence, variances = np.zeros(clusters.max() + 1), []
    for when in np.flatnonzero(life.deaths):
        deaths, at_risk = life.deaths[when], life.at_risk[when]
        excess = life.event * (life.time_of == when) - (life.time_of >= when) * deaths / at_risk
        influence += np.bincount(clusters, life.weights * excess) / (at_risk - deaths or np.nan)
        variances.append(influence @ influence)
    return np.array(variances)
